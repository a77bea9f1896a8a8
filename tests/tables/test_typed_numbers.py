"""Numbers as people type them, marks of missing ones, and dates."""
# ruff: noqa: E501

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kohonet import read_table
from kohonet.files.guessing.cell_types import as_text
from kohonet.files.guessing.frames import guess_notation, read_series
from kohonet.files.guessing.notation import Notation
from kohonet.files.guessing.sentinels import marks_outside, repeated_marks

nan = np.nan
MEASURED = np.random.default_rng(0).normal(30, 4, 60).round(1)


@pytest.fixture
def read(tmp_path):
    """The column that these cells make, beside one of text."""

    def read(cells, **options):
        rows = "".join(f"{cell}\t{'xy'[at % 2]}\n" for at, cell in enumerate(cells))
        (tmp_path / "t").write_text(f"a\tb\n{rows}", encoding="utf-8")
        return read_table(tmp_path / "t", header=True, **options)["a"]

    return read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("$1,912.70|$20|-$3.5|$-4|($5.25)|$(6)| $-  ", [1912.7, 20, -3.5, -4, -5.25, -6, 0]),
        ("$1,912|$20|$3", [1912, 20, 3]),
        ("1.912,70 €|20 €|-3,5 €|- €", [1912.7, 20, -3.5, 0]),
        ("R$ 10,5|R$ 3", [10.5, 3]),
        ("20.-|Fr. 3.50|Fr. 4.-|5-", [20, 3.5, 4, -5]),
        ("%32|%4.5", [32, 4.5]),
        ("2.5 ± 0.1|3+/-1|4", [2.5, 3, 4]),
        ("850 sq ft|1200 sq ft", [850, 1200]),
        ("120 mm Hg|85 mm Hg", [120, 85]),
        ("3.5 per cent|12 per cent", [3.5, 12]),
        ("3.5％|12%|＜1％", [3.5, 12, 0.5]),
        ('15.6"|13.3"', [15.6, 13.3]),
        ("USD 10.5|USD 3|USD 4", [10.5, 3, 4]),
        ("32%|4.5 %|(2%)|0", [32, 4.5, -2, 0]),
        ("5.0|(1.8)|2.5-", [5, -1.8, -2.5]),
        ("1.5 kg|2 kg|3.25kg", [1.5, 2, 3.25]),
        ("12 µg/m3|7 µg/m3", [12, 7]),
        ("21.5°C|-3°C", [21.5, -3]),
        ("1 month|36 months|60 months", [1, 36, 60]),
        ("1.0D+03|-2.5d-01", [1000, -0.25]),
        ("1,00,000.5|12", [100_000.5, 12]),
        ("13:50|0:05|1:30 PM|12:10 am|10:00:30", [830, 5, 810, 10, 600.5]),
        ("18.00.00|09.30.00", [1080, 570]),
        ("0 days 06:00:00|1 day, 12:00:00|3:00:00|-1 days +18:00:00", [0.25, 1.5, 0.125, -0.25]),
        ("<0.05|1.5|< 0.1|>100", [0.025, 1.5, 0.05, 100]),
        ("<0,5|1,5|<0,5|<0,5", [0.25, 1.5, 0.25, 0.25]),
        ("<1|<1|<1", [0.5] * 3),
        ("1.5|***|..|n.d.|\\N|#DIV/0!|#WERT!|<LOD|—", [1.5] + [nan] * 8),
        ("n.d.|" * 1500 + "1.5", [nan] * 1500 + [1.5]),
        ("950|1.200|875|12.500", [950, 1200, 875, 12500]),
        ("1.200|1.234.567", [1200, 1_234_567]),
        ("0|1.200|3.450", [0, 1.2, 3.45]),
        ("2.5|2.50|2.1|2.10", [2.5, 2.5, 2.1, 2.1]),
        ("100000000000000000000|5", [1e20, 5]),
    ],
)  # fmt: skip
def test_cells_that_are_numbers(read, cells, values):
    np.testing.assert_array_equal(read(cells.split("|")), values)


@pytest.mark.parametrize(
    "cells",
    [
        "<=50K|>50K|<=50K",
        "1|2|>2|>2|1",
        "2D|3D|3D",
        "1st|2nd|3rd",
        "<18|18-25|26-40|>40",
        "*|**|***",
        "1.1|1.2|1.10|1.1|1.10",
        "12345678901234567890|12345678901234567891",
        "500100|500107|STD1|500121|500128|500135|STD2|500149",
        "-9999|" * 40 + "wind 12|clear sky",
        "1|2|3|X|X|2|1|Y",
        "|".join(f"{1000 + n}|QC" for n in range(40)),
        "1 low|" * 99 + "2 high",
        "10.03.04|11.03.04",
        "12 Main St|14 Main St",
    ],
)
def test_cells_that_stay_text(read, cells):
    assert read(cells.split("|")).tolist() == cells.split("|")


@pytest.mark.parametrize("n_marks", [1, 60, 2000])
@pytest.mark.parametrize(
    "mark", ["NR", ":", "(X)", "M", "not detected", "-1.#IND", "欠測", "(blank)"]
)
def test_a_short_mark_among_measurements_is_missing_however_often(read, mark, n_marks):
    np.testing.assert_array_equal(
        read([*MEASURED, *[mark] * n_marks]), [*MEASURED, *[nan] * n_marks]
    )


@pytest.mark.parametrize("n_words", [1, 60, 2000])
@pytest.mark.parametrize("word", ["trace", "T", "free"])
def test_a_word_that_may_be_an_amount_is_refused_however_often(read, word, n_words):
    with pytest.raises(ValueError, match=f"'{word}' is not a number"):
        read([*MEASURED, *[word] * n_words])


def test_later_rows_may_have_only_the_short_marks_that_the_first_had():
    notation = guess_notation(pd.Series([*map(str, MEASURED), "NR"]))
    np.testing.assert_array_equal(read_series(pd.Series(["NR", "2"]), notation), [nan, 2])
    with pytest.raises(ValueError, match="'F' is not a number"):
        read_series(pd.Series(["F", "2"]), notation)


def test_long_whole_numbers_stay_distinct_beside_a_gap(read, tmp_path):
    stored = pa.array([2**63 + 5, None, 2**63 + 6], pa.uint64())
    pq.write_table(pa.table({"a": stored}), tmp_path / "p")
    assert read_table(tmp_path / "p")["a"].nunique() == 2
    assert read([2**62, "", 2**62 + 1]).nunique() == 2


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{n}.5 {'kg' if n % 3 else 'g'}" for n in range(30)], "'0.5 g' is not a number in kg"),
        ([f"{n}k" for n in range(1, 30)] + ["900"], "'900' is not a number in k"),
        ([*MEASURED, "3x"], "'3x' is not a number"),
        ([f"{n % 24}:30" for n in range(60)] + ["noon"], "'noon' is not a time"),
        ([950, "1.234", 875], "may hold a decimal point or a thousands point"),
    ],
)
def test_cells_that_are_refused(read, cells, message):
    with pytest.raises(ValueError, match=message):
        read(cells)


def test_every_troubled_column_is_named_and_the_advice_works(tmp_path):
    table = pd.DataFrame({name: MEASURED.astype(object) for name in "abc"})
    table.loc[5, "a"], table.loc[9, "c"] = "lost", "broken"
    table.to_csv(tmp_path / "t", index=False)
    with pytest.raises(ValueError, match=r"Line 7, column 'a'.*Line 11, column 'c'.*`missing=`"):
        read_table(tmp_path / "t")
    assert read_table(tmp_path / "t", missing=["lost", "broken"]).count().tolist() == [59, 60, 59]
    assert read_table(tmp_path / "t", text=["a", "c"])["a"][5] == "lost"


@pytest.mark.parametrize("mark", [-9999, -999.25, -200, -99, -9, 999, 9999.9, -3.4e38, 1e30])
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_far_mark_that_repeats_is_missing(tmp_path, mark, name):
    table = pd.DataFrame({"a": np.append(MEASURED, [mark, mark]), "b": "x"})
    table.to_csv(tmp_path / "t.csv", index=False)
    table.astype({"a": np.float32}).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / name)["a"].isna().tolist() == [False] * 60 + [True] * 2
    assert read_table(tmp_path / name, missing=[])["a"].notna().all()
    assert read_table(tmp_path / name, missing=[mark])["a"].count() == 60


@pytest.mark.parametrize(
    "values",
    [
        np.append(MEASURED + 1000, [0, 0]),
        np.append(MEASURED, -9999),
        np.append(MEASURED, [500, 500]),
        np.append(np.arange(18, 90), [99, 99]),
        np.append(np.arange(1, 400), [-1] * 50),
        np.append(np.arange(-190, 200, 10), [-200] * 5),
        np.append(np.arange(5, 30) + 0.99, [99.99] * 3),
        np.array([-100, -100, 100, 100]),
        np.append(np.arange(-7, 30), [-9] * 5),
    ],
)
def test_values_that_are_no_marks(values):
    assert repeated_marks(values) == []


def test_a_mark_holds_for_every_column_that_it_lies_outside():
    wide, signed = np.arange(0, 5000, 50), np.arange(-1000, 1000, 50)
    marks = set(repeated_marks(np.append(MEASURED, [-200, -200, -300, -300])))
    assert (marks_outside(wide, marks), marks_outside(signed, marks)) == ((-300, -200), ())


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y/%m/%d %H:%M", "%d.%m.%Y", "%d/%m/%y", "%m/%d/%Y %I:%M %p", "%d-%b-%Y", "%B %d, %Y", "%Y-%m-%dT%H:%M:%S%z",
             "%a, %d %b %Y %H:%M:%S GMT", "%Y年%m月%d日", "%d%b%Y", "%d%b%y:%H:%M:%S"]
)  # fmt: skip
@pytest.mark.parametrize("n_days", [10, 400])
def test_dates_agree_with_pandas(form, n_days):
    written = pd.Series(pd.date_range("2023-03-01 15:30+0200", periods=n_days).strftime(form))
    dates = pd.to_datetime(written, format=form, utc=True)
    days = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    notation = guess_notation(written)
    np.testing.assert_allclose(read_series(written, notation), days, rtol=1e-12)
    assert read_series(written[1:2], notation) == pytest.approx(days[1], rel=1e-12)


def test_dates_at_the_edges():
    assert np.isnan(read_series(pd.Series(["9999-12-31", "NA"]), Notation("date"))).all()
    with pytest.raises(ValueError, match="'2023-02-29' is not a date"):
        read_series(pd.Series(["2023-02-29"]), Notation("date"))
    with pytest.raises(ValueError, match="day or the month first"):
        read_series(pd.Series(["03/04/2024"]), Notation("date"))


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_is_days_whatever_its_unit(tmp_path, unit):
    hours = pa.array([6 * 3600, None], pa.duration("s")).cast(pa.duration(unit))
    pa.table({"a": hours, "b": [1, 2]}).to_pandas().to_parquet(tmp_path / "t")
    np.testing.assert_array_equal(read_table(tmp_path / "t")["a"], [0.25, nan])


def test_an_accent_has_one_spelling(read):
    assert read(["été", "e\u0301te\u0301"]).tolist() == ["été", "été"]


@pytest.mark.parametrize("odd", ["b", " b", "b\t", "?", "", None, "#N/A", "\\N", "e\u0301", "!"])
def test_a_long_column_of_text_is_tidied_as_a_short_one_is(odd):
    long = pa.chunked_array([["a", None] * 6000, pa.array(["x", "a", odd, "c"])[1:]])
    assert as_text(long)[-3:].equals(as_text(long[-3:]))


def test_na_is_missing_in_text_where_it_marks_the_numbers_gaps(tmp_path):
    (tmp_path / "t").write_text("x,sex,market\n1,male,EU\nNA,NA,NA\nNA,female,NA\n2,NA,EU\n")
    assert read_table(tmp_path / "t").count().tolist() == [2, 2, 4]
    assert read_table(tmp_path / "t", missing=[]).count().tolist() == [2, 4, 4]
