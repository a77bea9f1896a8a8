"""Rows that are streamed from files, memory-mapped, or spread over a Dask cluster."""

import os
from functools import partial

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.dataset as ds
import pytest
from distributed import Client, LocalCluster, wait
from sklearn.base import clone

import kohonet
from kohonet.rows.rows import Rows
from kohonet.rows.sources import open_source


@pytest.fixture(scope="module")
def table():
    """Sorted by class, with a category and an empty cell that only the last rows have."""
    rng = np.random.default_rng(0)
    labels = np.sort(rng.integers(4, size=24_000))
    numbers = 1.2 * rng.normal(size=(4, 6))[labels] + rng.normal(size=(24_000, 6)) + 1000
    table = pd.DataFrame(numbers, columns=list("abcdef"))
    table["site"] = np.where(np.arange(24_000) < 23_900, rng.choice(["n", "s"], 24_000), "late")
    table.loc[23_999, "a"] = np.nan
    return table.assign(kind=np.array(["w", "x", "y", "z"])[labels])


@pytest.fixture(scope="module")
def dataset(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for number in range(6):
        table[number * 4000 :][:4000].to_parquet(folder / f"{number}.parquet", index=False)
    return ds.dataset(folder)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(params=["stream", "cluster"])
def elsewhere(request, table):
    if request.param == "stream":
        return request.getfixturevalue("dataset")
    request.getfixturevalue("client")
    return dd.from_pandas(table, npartitions=10)


def _totals(block):
    return np.nansum(block.features, axis=0), np.bincount(block.labels, minlength=4)


def survey(X):
    rows = Rows.survey(open_source(X, "kind"), "standard", np.random.default_rng(0))
    return rows.with_classes(rows.summary.classes(), None)


def test_scaling_categories_classes_and_sums_come_from_all_rows(table, elsewhere):
    rows, local = survey(elsewhere), survey(table)
    assert rows.encoder.categories[-1] == ["late", "n", "s"]
    assert list(rows.target.labels) == ["w", "x", "y", "z"]
    for name in ("offset", "gain", "gaps"):
        np.testing.assert_allclose(getattr(rows.encoder, name), getattr(local.encoder, name))
    for ours, expected in zip(rows.sum(_totals, 1), _totals(local.all()), strict=True):
        np.testing.assert_allclose(ours, expected, atol=0.1)
    assert set(rows.sample(400, np.random.default_rng(0)).labels[:50]) == {0, 1, 2, 3}


def test_a_map_is_as_good_and_predicts_every_row_in_order(table, elsewhere):
    model = kohonet.SelfOrganizingMap((8, 9), random_state=0)
    local = clone(model).fit(table).quantization_error(table)
    assert model.fit(elsewhere).quantization_error(elsewhere) == pytest.approx(local, rel=0.01)
    assert model.cell_weights_.sum() == pytest.approx(len(table))  # the last epoch saw them all
    np.testing.assert_array_equal(np.asarray(model.predict(elsewhere)), model.predict(table))


def test_c_means_reaches_the_same_centres(table, elsewhere):
    model = kohonet.FuzzyCMeans(4, fuzziness=1.3, random_state=0)
    local = np.sort(clone(model).fit(table).cluster_centers_, axis=0)
    centres = np.sort(model.fit(elsewhere).cluster_centers_, axis=0)
    np.testing.assert_allclose(centres, local, atol=0.05)


def test_the_classifier_is_as_accurate(table, elsewhere):
    model = kohonet.KohonenClassifier(n_prototypes=100, random_state=0)
    local = clone(model).fit(table, "kind").score(table, table["kind"])
    predicted = np.asarray(model.fit(elsewhere, "kind").predict(elsewhere))
    assert np.mean(predicted == table["kind"]) == pytest.approx(local, abs=0.005)


def test_a_dask_array_takes_labels_beside_it(client, table):
    X, y = table[list("bcdef")].to_numpy(), table["kind"].factorize()[0]
    spread = da.from_array(X, (5000, 2))
    model = kohonet.KohonenClassifier(n_prototypes=50).fit(spread, da.from_array(y, 7000))
    probabilities = model.predict_proba(spread)
    assert probabilities.shape == (24_000, 4)
    np.testing.assert_allclose(probabilities.compute(), model.predict_proba(X), atol=1e-5)
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize(
    ("name", "settings"), [("SelfOrganizingMap", {"algorithm": "wtm"}), ("MLPClassifier", {})]
)
def test_other_estimators_refuse_without_computing_anything(name, settings):
    model = getattr(kohonet, name)(**settings)
    poisoned = da.zeros((10, 2)).map_blocks(lambda block: 1 / 0, meta=np.empty((0, 2)))
    with pytest.raises(ValueError, match="needs its rows in memory"):
        model.fit(poisoned, np.arange(10) % 2)


def test_a_memory_mapped_array_gives_the_same_map(table, tmp_path):
    X = table[list("abcdef")].to_numpy()
    np.save(tmp_path / "rows.npy", X)
    model = kohonet.SelfOrganizingMap((5, 6), random_state=0)
    mapped = clone(model).fit(np.load(tmp_path / "rows.npy", mmap_mode="r"))
    np.testing.assert_array_equal(mapped.prototypes_, model.fit(X).prototypes_)


def _die_on_second_pass(folder, frame):
    if frame.index[0] == 12_000:
        (folder / f"pass{len(list(folder.iterdir()))}").touch()
        if len(list(folder.iterdir())) == 2:
            os._exit(1)
    return frame


def test_a_worker_that_dies_changes_nothing(client, table, tmp_path):
    spread = dd.from_pandas(table, npartitions=10).persist()
    wait(spread)
    model = kohonet.SelfOrganizingMap((8, 9), random_state=0)
    expected = clone(model).fit(spread).prototypes_
    fragile = spread.map_partitions(partial(_die_on_second_pass, tmp_path), meta=spread)
    np.testing.assert_array_equal(model.fit(fragile).prototypes_, expected)
    assert len(list(tmp_path.iterdir())) == 5  # four passes, one of them twice


def test_score_and_hits_are_sums_over_the_parts(table, elsewhere):
    model = kohonet.KohonenClassifier(n_prototypes=20, random_state=0).fit(table[::20], "kind")
    expected = np.mean(model.predict(table) == table["kind"])
    assert model.score(elsewhere, "kind") == pytest.approx(expected)
    som = kohonet.SelfOrganizingMap((3, 4)).fit(table[::20])
    winners = som.predict(table)
    np.testing.assert_array_equal(som.hits(elsewhere), np.bincount(winners, minlength=12))


def test_labels_stay_beside_a_frame_whose_parquet_reads_dask_would_fuse(client, table, dataset):
    frame = dd.read_parquet(dataset.files)
    source = open_source(frame[["a", "b"]], frame["kind"])
    rows = Rows.survey(source, None, np.random.default_rng(0))
    labels = rows.with_classes(rows.summary.classes(), None).all().labels
    np.testing.assert_array_equal(labels, table["kind"].factorize()[0])


@pytest.mark.parametrize("kind", [list, pd.Series, pd.Categorical])
def test_labels_in_memory_keep_their_gaps_beside_a_dask_array(client, kind):
    source = open_source(da.from_array(np.eye(5), 2), kind(["a", np.nan, "b", "b", "a"]))
    rows = Rows.survey(source, None, np.random.default_rng(0))
    labels = rows.with_classes(rows.summary.classes(), None).all().labels
    assert labels.tolist() == [0, -1, 1, 1, 0]


def test_what_needs_rows_in_memory_never_gathers_them():
    model = kohonet.SelfOrganizingMap((2, 2)).fit(np.eye(2))
    poisoned = da.zeros((10, 2)).map_blocks(lambda block: 1 / 0, meta=np.empty((0, 2)))
    for call in (model.impute, partial(model.summarize, values=np.arange(10))):
        with pytest.raises(ValueError, match="Dask"):
            call(poisoned)


def test_a_stream_without_rows_gets_no_predictions(table, dataset):
    model = kohonet.SelfOrganizingMap((3, 4)).fit(table[::20])
    assert model.transform(dataset.filter(ds.field("b") < 0)).shape == (0, 12)
