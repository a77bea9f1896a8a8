"""`device="cuda"` as a user meets it."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import kohonet
from kohonet import KohonenClassifier, KohonenRegressor, SelfOrganizingMap
from kohonet.cuda.card import Card
from kohonet.tables.stream import TableStream
from kohonet.training.radial import sampling


def table(n_rows, seed=0):
    """With text and empty cells, and a number that has a curve and a step."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    X["soil"] = rng.choice(["clay", "sand", "peat"], n_rows)
    y = np.sin(X["a"] + X["b"]) + (X["c"] > 0) + (X["soil"] == "peat") + rng.normal(0, 0.1, n_rows)
    X.loc[::9, "d"] = np.nan
    return X, y


def fitted_on_both(model, *data):
    return [clone(model).set_params(device=device).fit(*data) for device in ("cuda", "cpu")]


@pytest.mark.parametrize("kind", ["messy", "long", "wide", "streamed"])
def test_a_map_is_as_good_as_the_processors(launches, kind):
    X = table(30_000 if kind == "long" else 1500)[0]
    if kind == "wide":
        X = pd.DataFrame(X[list("abc")].to_numpy() @ np.random.default_rng(0).normal(size=(3, 140)))
    given = TableStream(lambda: [X[:700], X[700:]]) if kind == "streamed" else X
    found, expected = fitted_on_both(SelfOrganizingMap((6, 7), random_state=0), given)
    assert launches["nearest"] >= 20
    assert_allclose(found.errors_, expected.errors_, rtol=0.01)
    assert found.quantization_error(X) == pytest.approx(expected.quantization_error(X), rel=0.01)
    assert found.cell_weights_.sum() == pytest.approx(len(X))


@pytest.mark.filterwarnings("ignore:Rows with no value")
def test_a_map_answers_alike_on_either_device(launches):
    X = table(1000)[0]
    som = SelfOrganizingMap((12, 12), random_state=0, device="cuda").fit(X[:600])
    som.partial_fit(X[600:])
    X.iloc[0] = np.nan
    for method in (som.predict, som.distances, som.hits, som.topographic_error, som.is_novel):
        launches.clear()
        som.device = "cuda"
        found = method(X)
        assert launches["nearest"]
        som.device = "cpu"
        assert_allclose(found, method(X), atol=1e-4)


def test_a_maps_rows_go_to_the_card_once(launches, monkeypatch):
    X, shapes, put = np.random.default_rng(0).normal(size=(900, 5)), [], Card.put
    monkeypatch.setattr(Card, "put", lambda card, a: shapes.append(a.shape) or put(card, a))
    SelfOrganizingMap((3, 4), max_epochs=15, device="cuda").fit(X)
    assert launches["nearest"] == 15
    assert [shape for shape in shapes if shape[0] > 12] == [(900, 5), (900,)]


@pytest.mark.parametrize("is_sampled", [False, True])
@pytest.mark.parametrize("network", [KohonenClassifier, KohonenRegressor])
def test_a_network_is_as_good_as_the_processors(launches, monkeypatch, network, is_sampled):
    if is_sampled:  # so that the heads then learn from every row
        monkeypatch.setattr(sampling, "SAMPLE_ROWS", (600, 600))
    (X, y), (new, truth) = table(1500), table(1000, seed=1)
    if network is KohonenClassifier:
        y, truth = np.digitize(y, [0.3, 1.3]), np.digitize(truth, [0.3, 1.3])
    found, expected = fitted_on_both(network(100, random_state=0), X, y)
    assert launches["activate"] and launches["look_up"]
    assert found.score(new, truth) == pytest.approx(expected.score(new, truth), abs=0.01)
    answer = found.predict_proba if network is KohonenClassifier else found.predict_interval
    launches.clear()
    on_card = answer(new)
    assert launches["activate"]
    found.device = "cpu"
    assert_allclose(on_card, answer(new), atol=1e-3)


def test_one_seed_gives_one_map_on_any_number_of_threads(launches):
    X = np.random.default_rng(0).normal(size=(60_000, 12))
    maps = [SelfOrganizingMap((4, 4), random_state=0, n_jobs=n, device="cuda") for n in (1, 3)]
    assert_array_equal(maps[0].fit(X).prototypes_, maps[1].fit(X).prototypes_)


@pytest.mark.parametrize("kind", [SelfOrganizingMap, KohonenClassifier, KohonenRegressor])
def test_a_model_from_the_card_predicts_where_there_is_none(launches, with_cupy, tmp_path, kind):
    X, y = table(150)
    model = kind(random_state=0, device="cuda").fit(X, y.round())
    expected, pickled = model.predict(X), pickle.dumps(model)
    kohonet.save(model, tmp_path / "model")
    assert pickle.loads(pickled).device == "cuda"
    with_cupy(None)
    for copy in (pickle.loads(pickled), kohonet.load(tmp_path / "model")):
        assert copy.device == "cpu"
        assert_allclose(copy.predict(X), expected, atol=1e-3)


def test_what_is_missing_is_named(with_cupy):
    def count():
        raise RuntimeError("cudaErrorNoDevice")

    model = pickle.loads(pickle.dumps(KohonenRegressor(device="cuda")))
    with_cupy(None)
    with pytest.raises(ValueError, match=r"pip install 'kohonet\[cuda\]'"):
        model.fit(*table(50))
    with_cupy(SimpleNamespace(cuda=SimpleNamespace(runtime=SimpleNamespace(getDeviceCount=count))))
    with pytest.raises(ValueError, match=r"no NVIDIA card.*cudaErrorNoDevice"):
        model.fit(*table(50))


def test_what_the_card_cannot_do_is_refused():
    X = table(50)[0]
    with pytest.raises(ValueError, match="device must be 'cpu' or 'cuda', not 'gpu'"):
        SelfOrganizingMap(device="gpu").fit(X)
    with pytest.raises(ValueError, match="needs algorithm='batch'"):
        SelfOrganizingMap(algorithm="wtm", device="cuda").fit(X)
    on_dask = pytest.importorskip("dask.dataframe").from_pandas(X, 2)
    som = SelfOrganizingMap().fit(X).set_params(device="cuda")
    for method in (som.fit, som.predict):
        with pytest.raises(ValueError, match="not on Dask"):
            method(on_dask)
