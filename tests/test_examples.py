"""Each example finds what it was written to show."""

import runpy
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(scratch_folder):
    """Run an example, and give its variables."""
    return lambda name: runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")


def test_cell_types(run):
    found = run("cell_types")
    truth, answers = found["truth"].to_numpy(), found["answers"]
    assert (answers[truth == "stem"] == "unknown").all()
    assert (answers[truth == "dendritic"] == "dendritic").mean() > 0.6
    assert (truth[answers == "dendritic"] == "dendritic").all()
    assert (answers == truth)[truth != "stem"].mean() > 0.95


def test_land_cover(run):
    assert run("land_cover")["wrong"].mean() < 0.05
    assert Path("land-cover.png").exists()


def test_perceptron_tutorial(run):
    found = run("perceptron_tutorial")
    assert found["model"].mistakes_.tolist() == [2, 2, 3, 2, 1, 0]
    assert found["losses"][0] > found["losses"][-1] == 0


def test_redshifts(run):
    found = run("redshifts")
    known, truth = found["known"], found["true_redshift"].mean()
    by_cells = np.average(found["means"][known], weights=found["mass"][known])
    assert abs(by_cells - truth) < abs(found["redshift"].mean() - truth) / 2
    assert found["miss"] < 0.03
    assert 0.8 < found["covered"] < 0.95


def test_rock_types(run):
    found = run("rock_types")
    assert (found["held_out"] != found["y"]).mean() < 0.12
    prototypes = found["prototypes"]
    means = prototypes.groupby(found["model"].predict(prototypes)).mean()
    for rock, logs in found["ROCKS"].items():
        assert (np.abs(means.loc[rock] - logs) < 1.5 * found["NOISE"]).all()
    assert Path("well-E.csv").exists() and Path("rock-types.html").exists()


def test_each_example_has_a_test():
    assert all(f"test_{path.stem}" in globals() for path in EXAMPLES.glob("*.py"))
