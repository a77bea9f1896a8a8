from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kohonet


@pytest.fixture
def cells():
    """Two kinds of cell, in other shares in each of two samples."""
    rng, kind = np.random.default_rng(0), np.repeat([0, 1, 0, 1], [90, 30, 60, 60])
    frame = pd.DataFrame(rng.normal(20 + 10 * kind[:, None], 1, (240, 3)).round(2)).add_prefix("CD")
    return frame.assign(sample=np.repeat(["ill", "well"], 120), kind=np.array(["B", "T"])[kind])


@pytest.mark.parametrize("reading", ["--stream", "--no-stream"])
def test_files_give_profiles_abundances_and_prototypes(run, cells, reading):
    for name, own in cells.groupby("sample"):
        own.to_csv(f"{name}.csv", index=False)
    tables = ("--profiles", "p.csv", "--abundances", "a.csv", "--prototypes", "w.csv")
    choices = ("--columns", "CD*", "--transform", "CD0=arcsinh:5", reading)
    outcome = run("map", "ill.csv", "well.csv", *choices, *tables)
    assert "Scaling: robust" in outcome.err
    assert outcome.table["region"].tolist() == cells["kind"].map({"B": "0", "T": "1"}).tolist()
    profiles, medians = pd.read_csv("p.csv"), cells.groupby("kind")[["CD0", "CD1", "CD2"]].median()
    assert profiles["rows"].tolist() == [150, 90]
    np.testing.assert_allclose(profiles[medians.columns], medians)
    assert pd.read_csv("a.csv", index_col="file").to_numpy().tolist() == [[0.75, 0.25], [0.5, 0.5]]
    assert pd.read_csv("w.csv")["CD0"].between(17, 33).all()


def test_noise_is_said_to_have_no_groups(run):
    pd.DataFrame(np.random.default_rng(0).random((200, 4))).add_prefix("x").to_csv(
        "t.csv", index=False
    )
    assert "no separate groups" in run("map", "t.csv").err
    assert "--group" in run("map", "t.csv", "--abundances", "a.csv").refusal


def test_new_rows_get_names_labels_and_novelty(run, cells):
    cells.to_csv("t.csv", index=False)
    run("map", "t.csv", "--keep", "sample", "--target", "kind", "--regions", 3, "-o", "m")
    som = kohonet.load("m")
    assert (som.encoder_.columns, som.n_regions_) == (["CD0", "CD1", "CD2"], 3)
    kinds = cells.groupby(som.predict_region(cells))["kind"].first()
    kinds.rename_axis("region").rename("name").to_csv("names.csv")
    Path("new.csv").write_text("CD0,CD1,CD2,id\n20,20,20,a\n,,,b\n30,30,30,c\n90,30,30,d\n")
    found = run("predict", "m", "new.csv", "--names", "names.csv").table
    assert found["region"].tolist() == found["prediction"].tolist() == ["B", "", "T", "T"]
    assert found["novel"].str.lower().tolist() == ["false", "", "false", "true"]
    assert float(found["distance"][3]) > 10 * float(found["distance"][2])
    Path("names.csv").write_text("region,name\n7,NK\n")
    assert "0 to 2" in run("predict", "m", "new.csv", "--names", "names.csv").refusal


def test_impute_fills_gaps_and_changes_nothing_else(run, cells):
    cells["count"] = cells["CD2"].round().astype("Int64")
    cells.insert(0, "id", [f"{row:04}" for row in range(240)])
    gapped = cells.copy()
    gapped.loc[[0, 100], ["CD0", "kind", "count"]] = None
    gapped.to_csv("t.csv", index=False, sep=";", decimal=",")
    assert "Cells filled: 6" in run("impute", "t.csv", "-o", "out.csv").err
    found = pd.read_csv("out.csv", dtype={"id": str, "count": "Int64"})
    pd.testing.assert_frame_equal(found.drop([0, 100]), cells.drop([0, 100]))
    assert found["kind"].equals(cells["kind"])
    assert (found["CD0"] - cells["CD0"]).abs().max() < 3


def test_impute_adds_a_column_that_the_file_lacks(run, cells):
    cells.to_csv("t.csv", index=False)
    run("map", "t.csv", "-o", "t.model")
    cells.drop(columns=["CD1", "kind"]).to_csv("new.csv", index=False)
    found = run("impute", "new.csv", "--model", "t.model").table
    assert found["kind"].tolist() == cells["kind"].tolist()
    assert (found["CD1"].astype(float) - cells["CD1"]).abs().mean() < 1.5
    assert run("impute", "t.model", "new.csv").table.equals(found)
