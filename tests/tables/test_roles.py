import numpy as np
import pandas as pd
import pytest

from kohonet.files.columns.roles import giveaways, holds_classes, reason_to_leave_out
from kohonet.files.columns.spelling import respelled, usual_spellings
from kohonet.files.columns.targets import holds_number

rng = np.random.default_rng(0)
N = 300
COLUMNS = [
    ("no", np.arange(N), "an identifier"),
    ("shuffled", rng.permutation(N) + 1000.0, "an identifier"),
    ("subset", rng.choice(4 * N, N, replace=False), "an identifier"),
    ("rising", np.cumsum(rng.integers(1, 10**5, N)), "an identifier"),
    ("patient_id", rng.integers(0, 10**8, N), "an identifier"),
    ("Unnamed: 0", np.tile(np.arange(N // 3), 3), "an identifier"),
    ("code", [f"S{row}" for row in range(N)], "an identifier"),
    ("note", [f"seen on day {row % 99} and sent home" for row in range(N)], "free text"),
    ("when", [f"2024-01-{row % 28 + 1:02}" for row in range(N)], "a date"),
    ("when", [f"{row % 28 + 1}.01.2024 10:30" for row in range(N)], "a date"),
    ("nothing", [np.nan] * N, "empty"),
    ("patient_id", np.arange(N) // 6 + 1000, "an identifier"),
    ("SampleID", [f"S{row // 6}" for row in range(N)], "an identifier"),
    ("joined", np.r_[0:200, 0:100], "an identifier"),
    ("batches", np.r_[0:250, 9000:9050] * 7, "an identifier"),
    ("order no", np.sort(rng.lognormal(12, 1, N).round()), "an identifier"),
    ("population", np.sort(rng.lognormal(12, 1, N).round())[::-1], None),
    ("hour", np.arange(N) % 24, None),
    ("area", rng.integers(20_000, 200_000, N), None),
    ("age", np.sort(rng.integers(18, 90, N)), None),
    ("depth", np.arange(N) / 2 + 0.25, None),
    ("acid", rng.integers(0, 10**6, N), None),
    ("subject", np.arange(N) // 30, "an identifier"),
    ("subject", rng.choice(["art", "law", "maths", "music", "physics"], N), None),
    ("USUBJID", np.arange(N) // 30, "an identifier"),
    ("speaker", rng.choice([*"ABCDEFGHIJKL"], N), "an identifier"),
    ("Well Name", rng.choice([*"ABCDEF"], N), "an identifier"),
    ("person", rng.choice(["driver", "passenger", "cyclist", "rider", "walker"], N), None),
    ("day", 20240101 + np.arange(N) % 28, "a date"),
    ("Date", 45000 + np.arange(N) // 3, "a date"),
    ("created_at", 1_700_000_000_000 + rng.integers(0, 10**9, N), "a date"),
    ("sales to date", rng.integers(20_000, 200_000, N), None),
    ("order no", 20240101 + np.arange(N) % 28, None),
    ("site_id", rng.integers(0, 5, N), None),
    ("town", [f"town {row % 60}" for row in range(N)], None),
]


@pytest.mark.parametrize(("name", "values", "reason"), COLUMNS, ids=[c[0] for c in COLUMNS])
def test_reason_to_leave_out(name, values, reason):
    assert reason_to_leave_out(name, pd.Series(values)) == reason


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (rng.integers(3, 9, N), True),
        (np.repeat(np.arange(200) * 10, 5), True),
        (rng.choice([0.5, 1.5], N), True),
        ([*"aab"], True),
        (np.repeat(rng.choice(900, 30, replace=False), [1] * 6 + [40] * 24), True),
        (np.repeat(np.arange(40), np.arange(40, 0, -1)), True),
        (np.repeat(np.arange(65, 91), 10), True),
        (rng.normal(200, 12, N).round(), False),
        (rng.normal(size=N).round(1), False),
        (rng.integers(300, 1700, 178), False),
        ([f"name {row}" for row in range(16)], False),
    ],
)
def test_holds_classes(values, expected):
    assert holds_classes(pd.Series(values)) == expected


def test_the_other_columns_tell_a_count_from_a_code():
    size = rng.gamma(4, 2, 2000)
    rings, features = pd.Series(size.astype(int)), pd.DataFrame({"size": size})
    assert holds_number(rings, features)
    assert not holds_number(rings.map(dict(enumerate(rng.permutation(rings.max() + 1)))), features)


def test_giveaways_among_columns_of_a_sorted_table():
    labels = pd.Series(np.repeat([0, 1, 2], N // 3))
    features = pd.DataFrame(
        {
            "code": labels.map({0: 7, 1: 3, 2: 5}),
            "score": labels + rng.random(N),
            "ward": [f"{row % 4}{'abc'[label]}" for row, label in labels.items()],
            "useful": labels + rng.normal(0, 0.4, N),
            "constant": 1,
            "colour": rng.choice(["red", "blue"], N),
        }
    )
    assert giveaways(features, labels) == ["code", "score", "ward"]


def test_a_rare_spelling_joins_the_usual_one_and_a_common_one_stays_apart():
    column = pd.Series(["rose"] * 30 + ["Rose", "ROSE"] + ["hid", "hId"] * 10 + [None])
    counts = respelled(column, usual_spellings(column)).value_counts()
    assert counts.to_dict() == {"rose": 32, "hid": 10, "hId": 10}
