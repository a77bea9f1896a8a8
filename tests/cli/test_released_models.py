"""Models that released commands saved, with what those commands answered. Never save them again."""

from pathlib import Path

import pandas as pd
import pytest

import kohonet

RELEASED = Path(__file__).parents[1] / "saved_models"


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/commands/*.model")), ids=lambda p: f"{p.parts[-3]}-{p.stem}"
)
def test_a_released_model_answers_as_it_did(run, path):
    new_rows = "new_headerless.csv" if path.stem == "headerless" else "new.csv"
    assert run("predict", path, path.with_name(new_rows), "-o", "answers.csv").status == 0
    expected = pd.read_csv(path.with_suffix(".csv"))
    found = pd.read_csv("answers.csv")[expected.columns]
    if path.stem.startswith("map"):  # its cells are kept, and its regions are found anew
        if path.stem == "map_with_regions":
            assert kohonet.load(path).n_regions_ == expected["region"].nunique()
        found, expected = found.drop(columns="region"), expected.drop(columns="region")
    pd.testing.assert_frame_equal(found, expected, atol=1e-4)
