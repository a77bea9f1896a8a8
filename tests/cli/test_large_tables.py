"""Streaming and clusters, on small files cut into small blocks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.dataset as ds
import pytest
from dask.distributed import LocalCluster

import kohonet
from kohonet.files.readers import delimited, parquet
from kohonet.tables import stream

N_ROWS = 3000


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for module, name, size in [
        (stream, "FRAME_CELLS", 2500),
        (parquet, "FRAME_CELLS", 2500),
        (parquet, "LARGE_CELLS", 1000),
        (delimited, "BLOCK_BYTES", 15_000),
        (delimited, "PARSED_BYTES", 5_000),
        (delimited, "LARGE_BYTES", 1000),
    ]:
        monkeypatch.setattr(module, name, size)


@pytest.fixture
def table(run):
    """Sorted by class. The last rows bring a new class, a new category and the first gaps."""
    rng = np.random.default_rng(0)
    label = np.repeat([0, 1, 2, 3], [1000, 1000, 990, 10])
    x, z = rng.normal(6 * label, 1, (2, N_ROWS)).round(3)
    site = np.where(label == 3, "late\nsite", rng.choice(["north", "south"], N_ROWS))
    frame = pd.DataFrame({"no": range(N_ROWS), "x": x, "z": z, "site": site, "label": label})
    frame.loc[N_ROWS - 2 :, "z"] = np.nan
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet", row_group_size=700)
    frame.to_parquet("folder", partition_cols=["label"], index=False)
    return frame


def check_fit_and_predict(run, table, data, *options):
    outcome = run("fit", data, "-o", "model", *options)
    assert "trained on all 3,000 rows" in outcome.out, outcome.err
    assert "random sample" in outcome.out
    model = kohonet.load("model")
    assert model.encoder_.columns == ["x", "z", "site"]
    assert model.encoder_.categories[2] == ["late\nsite", "north", "south"]
    answers = run("predict", "model", data, "--keep", "no", *options).table
    assert answers["no"].astype(int).tolist() == list(range(N_ROWS))
    assert answers["prediction"].astype(int).tolist() == model.predict(table).tolist()
    assert set(answers["prediction"]) == {"0", "1", "2", "3"}
    assert (model.predict(table) == table["label"]).mean() > 0.99


@pytest.mark.parametrize("data", ["t.csv", "t.parquet", "folder"])
def test_a_sorted_file_is_streamed(run, table, data):
    check_fit_and_predict(run, table, data)


@pytest.mark.parametrize(
    ("name", "form", "words"),
    [
        ("patient_id", "P{}".format, "in whole groups of 'patient_id'"),
        ("day", lambda n: f"{n % 25 + 1}.{n // 25 + 1}.2024", "in stretches of 'day'"),
    ],
)
def test_a_streamed_files_ties_reach_the_error_and_the_model(
    run, table, monkeypatch, name, form, words
):
    def fit(self, X, y, sample_weight=None, groups=None):
        if isinstance(groups, str):
            seen.extend(pd.concat(X)[groups])
        return real_fit(self, X, y, sample_weight, groups)

    seen, real_fit = [], kohonet.KohonenClassifier.fit
    monkeypatch.setattr(kohonet.KohonenClassifier, "fit", fit)
    unit = table["no"] % 100
    table.assign(**{name: unit.map(form)}).to_csv("tied.csv", index=False)
    outcome = run("fit", "tied.csv", "-o", "model", "--target", "label", "--prototypes", 20)
    assert words in outcome.out, outcome.err
    assert "random sample" in outcome.out
    assert pd.Series(seen).groupby(unit).nunique().max() == 1
    assert len(set(seen)) == (10 if name == "day" else 100)


def test_a_streamed_map_is_as_good_as_one_in_memory(run, table):
    errors = []
    for way in ("--stream", "--no-stream"):
        assert len(run("map", "t.parquet", "-o", "map", "--shape", "4x5", way).table) == N_ROWS
        errors.append(kohonet.load("map").quantization_error(table))
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


def test_a_late_stray_word_is_reported_by_its_line_and_nothing_is_written(run, table):
    run("fit", "t.csv", "-o", "model")
    table.assign(x=table["x"].astype(object).mask(table["no"] == 2900, "oops")).to_csv("bad.csv")
    for command in ("fit bad.csv -o out", "predict model bad.csv -o out"):
        assert run(*command.split()).refusal.startswith("Line 2,902, column 'x': 'oops'")
        assert not Path("out").exists()


def test_a_late_fraction_among_whole_labels(run, table):
    labels = table["label"].astype(object).mask(table["no"] == 2900, 2.5)
    table.assign(label=labels).to_csv("bad.csv", index=False)
    assert "holds 2.5 among whole numbers" in run("fit", "bad.csv", "-o", "out").refusal


def test_a_few_labels_in_a_large_file_are_all_found(run, table):
    table.assign(label=table["label"].where(table["no"] % 100 == 7)).to_parquet("few.parquet")
    outcome = run("fit", "few.parquet", "-o", "model")
    assert "Without a label: 2,970 rows" in outcome.out
    assert "on 30 held-out rows" in outcome.out


def test_a_dataset_does_not_stream_the_index_that_pandas_stored(table):
    table.sample(frac=1, random_state=0).to_parquet("shuffled.parquet")
    frames = stream.TableStream.from_dataset(ds.dataset("shuffled.parquet"))
    assert list(next(iter(frames))) == list(table)


def test_a_filtered_dataset_streams_only_its_rows(table):
    dataset = ds.dataset("t.parquet").filter(ds.field("label") == 2)
    frames = stream.TableStream.from_dataset(dataset)
    assert pd.concat(frames)["no"].tolist() == list(range(2000, 2990))


def test_commands_on_a_cluster(run, table):
    settings = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **settings) as cluster:
        remote = ("--scheduler", cluster.scheduler_address)
        check_fit_and_predict(run, table, "t.csv", *remote)
        cells = run("map", "t.parquet", "-o", "map", "--shape", "4x5", *remote).table
        assert cells["cell"].astype(int).tolist() == kohonet.load("map").predict(table).tolist()
        Path("open.csv").write_text(Path("t.csv").read_text() + '1,2,3,x,"0\n1,2,3,x,0\n')
        assert "opens a quote" in run("predict", "model", "open.csv", *remote).refusal
        assert "block by block" in run("fit", "t.csv", "-o", "m", "--model", "mlp", *remote).refusal
