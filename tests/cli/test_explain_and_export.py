import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pyarrow as pa
import pytest

import kohonet
from kohonet.cli import reasons
from kohonet.files.opened import Loaded


@pytest.fixture
def model(run, flowers):
    flowers.to_csv("flowers.csv", index=False)
    kohonet.save(fitted := kohonet.KohonenClassifier().fit(flowers, "kind"), "model")
    return fitted


def test_explain_tells_of_the_model_and_the_first_rows(run, model, flowers):
    out = run("explain", "model", "flowers.csv", "--plot", "columns.png").out
    assert out == f"{kohonet.explain(model, flowers.iloc[:, :4].set_axis(range(1, 91)))}\n"
    assert out.splitlines()[1].endswith("length")
    assert Path("columns.png").read_bytes().startswith(b"\x89PNG")


def test_chosen_rows_are_counted_from_one(run, model, flowers):
    out = run("explain", "model", "flowers.csv", "--row", 90, "--row", 4, "--plot", "row.svg").out
    last, fourth = out.split("\n\n")
    assert last.startswith("Row 90: rose")
    assert f"length = {flowers['length'][89]}" in last
    assert fourth.startswith("Row 4: aster")
    assert "width = empty" in fourth
    assert "Answer: rose" in Path("row.svg").read_text()


def test_a_number_is_explained_in_its_units(run, flowers):
    flowers.drop(columns="kind").to_csv("flowers.csv", index=False)
    kohonet.save(model := kohonet.KohonenRegressor().fit(flowers.iloc[:, :4], "length"), "model")
    assert run("explain", "model", "flowers.csv", "-o", "why.csv").status == 0
    written = pd.read_csv("why.csv")
    np.testing.assert_allclose(written.iloc[:, 1:].sum(axis=1), model.predict(flowers), atol=1e-4)
    lines = run("explain", "model", "flowers.csv", "--effect", "Width").out.splitlines()
    assert lines[0] == "What width adds to the prediction, over 90 rows"
    assert ("+" in lines[2], "-" in lines[-2], lines[-1].split()[0]) == (True, True, "empty")


def test_a_wide_libsvm_file_is_explained(run):
    rows = [f"{row % 2} {5 + row % 2}:1 {2500 + row % 7}:1\n" for row in range(40)]
    Path("train").write_text("".join(rows))
    assert run("fit", "train", "-o", "model").status == 0
    assert run("explain", "model", "train", "--row", 8).out.startswith("Row 8: 1, ")
    assert "Row 3: 0, " in run("explain", "model", "train").out


def test_a_date_is_shown_as_one(run, flowers):
    flowers.assign(length=pd.date_range("2020-01-01", periods=90)).to_csv("days.csv", index=False)
    assert run("fit", "days.csv", "--use", "length", "-o", "model").status == 0
    out = run("explain", "model", "days.csv", "--row", 3).out
    assert out.startswith("Row 3: aster")
    assert "length = 2020-01-03\n" in out
    assert "around length = 2020-01-" in out


def test_a_table_in_blocks_is_sampled_from_end_to_end(model, flowers, monkeypatch):
    source = Loaded(cells := pa.table(flowers))
    monkeypatch.setattr(source, "blocks", lambda: (cells[at : at + 9] for at in range(0, 90, 9)))
    monkeypatch.setattr(reasons, "SAMPLED_ROWS", 30)
    sample = reasons._read_rows(model, source, [])
    assert (len(sample), list(sample.index[:3])) == (30, [1, 2, 3])
    assert set(flowers["kind"][sample.index - 1]) == {"aster", "iris", "rose"}
    assert sample["length"].tolist() == flowers["length"][sample.index - 1].tolist()
    assert reasons._read_rows(model, source, [77, 2])["seeds"].tolist() == list(
        flowers["seeds"][[76, 1]]
    )


def test_every_rows_contributions_are_written(run, model, flowers):
    assert run("explain", "model", "flowers.csv", "-o", "why.csv", "--keep", "kind").status == 0
    written, found = pd.read_csv("why.csv"), kohonet.explain(model, flowers.iloc[:, :4])
    wanted = pd.concat([flowers["kind"], found.answers, found.contributions], axis=1)
    pd.testing.assert_frame_equal(written, wanted, atol=1e-5, check_dtype=False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--row", 91], "no row 91: the table has 90"),
        (["-o", "flowers.csv"], "change this command's input"),
        (["-o", "why.csv", "--row", 1], "-o writes every row"),
        (["--keep", "kind"], "needs -o"),
        (["--plot", "why.doc"], "'doc' is not supported"),
    ],
)
def test_explain_refuses(run, model, options, words):
    assert words in run("explain", "model", "flowers.csv", *options).refusal
    assert sorted(path.name for path in Path().iterdir()) == ["flowers.csv", "model"]


@pytest.mark.parametrize("options", [[], ["-o", "why.csv"]])
def test_a_map_has_no_answer_to_explain(run, model, flowers, options):
    kohonet.save(kohonet.SelfOrganizingMap((2, 3)).fit(flowers), "map")
    assert "Only kohonet's classifiers" in run("explain", "map", "flowers.csv", *options).refusal


def test_export_runs_without_kohonet(run, model, flowers):
    assert run("export", "model", "-o", "model.onnx").status == 0
    feed = {name: flowers[[name]].to_numpy(float) for name in ("length", "width", "seeds")}
    feed["soil"] = flowers[["soil"]].to_numpy(object)
    labels, probabilities = onnxruntime.InferenceSession("model.onnx").run(None, feed)
    assert labels.tolist() == model.predict(flowers).tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(flowers), atol=0.001)


def test_export_refuses(run, model, monkeypatch):
    assert "change this command's input" in run("export", "model", "-o", "model").refusal
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert run("export", "model", "-o", "model.onnx").refusal.endswith('pip install ".[onnx]"')
