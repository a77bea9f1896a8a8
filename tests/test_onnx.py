import json
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import kohonet
from kohonet.files.columns.record import TableRecord
from kohonet.files.guessing.notation import Notation
from kohonet.formats.model_file import stored_kinds
from kohonet.formats.onnx.layers import forward
from kohonet.layers.base import Beside, Chain, Layer, Sum
from kohonet.short_names import CLASSIFIERS

MODELS = [*CLASSIFIERS.values(), "FuzzyCMeans"]
TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(string)": object}


def table(n_rows=200, seed=0):
    """Overlapping classes, so that probabilities lie between 0 and 1."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    X = pd.DataFrame(
        {
            "почва": np.array(["глина", "песок", "торф"])[(y + rng.integers(2, size=n_rows)) % 3],
            "time": 1.7e9 + y + rng.normal(size=n_rows),
            "wet": rng.choice(["no", "None", "yes"], n_rows),
            "count": rng.poisson(1 + y),
            "price": np.exp(rng.normal(y, 2)),
            "site": 3.5,
        }
    )
    X.loc[::7, "почва"] = X.loc[::5, "price"] = None
    return X, np.array(["rose", "ирис", "aster"])[y]


def new_rows():
    X = table(seed=1)[0]
    X.loc[1, "почва"], X.loc[2, "wet"], X.loc[3, "time"], X.loc[4, "price"] = "?", None, None, 1e9
    X.loc[6] = None
    return X


@pytest.fixture
def export(tmp_path):
    def export(model, **options):
        kohonet.to_onnx(model, path := tmp_path / "model.onnx", **options)
        onnx.checker.check_model(path, full_check=True)
        return onnxruntime.InferenceSession(path)

    return export


def run(session, X):
    inputs = session.get_inputs()
    columns = [X] if isinstance(X, np.ndarray) else [X[[name]] for name in X]
    feed = {
        port.name: np.asarray(
            cells.fillna("") if "string" in port.type else cells, TYPES[port.type]
        )
        for port, cells in zip(inputs, columns, strict=True)
    }
    return session.run(None, feed)


def assert_same(session, model, X):
    labels, probabilities = run(session, X)
    wanted = model.predict_proba(X)
    np.testing.assert_allclose(probabilities, wanted, atol=0.001, equal_nan=False)
    clear = np.diff(np.sort(wanted))[:, -1] > 0.002
    assert labels[clear].tolist() == model.predict(X)[clear].tolist()


def test_every_kind_of_layer_has_a_rule():
    kinds = [kind for kind in stored_kinds() if issubclass(kind, Layer)]
    plain = [kind for kind in kinds if kind.leaves is Layer.leaves]
    assert {*plain, Beside, Chain, Sum} == set(forward.registry) - {object}


@pytest.mark.filterwarnings("ignore:Some centres coincide")
@pytest.mark.parametrize("name", MODELS)
def test_named_columns_with_text_gaps_and_unseen_categories(name, export):
    X, y = table()
    session = export(model := getattr(kohonet, name)(random_state=0).fit(X, y))
    assert [port.name for port in session.get_inputs()] == list(X)
    assert [port.name for port in session.get_outputs()] == ["label", "probabilities"]
    for rows in (X, new_rows(), X[:1]):
        assert_same(session, model, rows)


@pytest.mark.parametrize("scale", ["minmax", "quantile", None])
@pytest.mark.parametrize("name", ["HybridKohonenClassifier", "Perceptron", "FuzzyCMeans"])
def test_one_float_matrix_under_each_scaling(name, scale, export):
    X, y = table()
    X = 1000 + X[["count", "price", "site"]].assign(empty=np.nan).to_numpy(np.float32)
    with pytest.warns(UserWarning, match="wholly empty"):
        model = getattr(kohonet, name)(scale=scale, random_state=0).fit(X, y)
    session = export(model)
    assert [(port.type, port.shape) for port in session.get_inputs()] == [
        ("tensor(float)", ["rows", 4])
    ]
    X[0, 3] = 5
    assert_same(session, model, X)


def test_a_matrix_that_float32_would_blur_is_taken_as_double(export):
    X, y = table()
    X = X[["time", "count"]].to_numpy()
    model = kohonet.KohonenClassifier(random_state=0).fit(X, y)
    assert_same(export(model), model, X)


@pytest.mark.parametrize("several", [False, True])
def test_a_regressor_gives_its_prediction_and_interval(several, export):
    X, rng = table()[0], np.random.default_rng(0)
    X["lower"] = [f"town {n}" for n in rng.integers(40, size=len(X))]
    y = 1e9 + X["count"] + X["lower"].str[5:].astype(int) / 9 + rng.exponential(size=len(X))
    y = pd.DataFrame({"big": y, "small": X["count"] / 7}) if several else y
    wishes = {"price": "log10", "count": "sqrt", "site": "arcsinh:2"}
    model = kohonet.KohonenRegressor(transforms=wishes, random_state=0).fit(X, y)
    assert model.encoder_.coded == [6]
    for quantity in model.output_.quantities:  # every part of the formula has a say
        quantity.low, quantity.knots = quantity.offset - quantity.scale, np.array([-1, 0, 0.5])
        quantity.misses = quantity.misses[:1] * [[1], [3], [2]]
    session, new = export(model, coverage=0.8), new_rows().assign(lower=X["lower"])
    new.loc[8, "lower"], new.loc[9, "lower"], new.loc[11, ["price", "count"]] = "new", None, -2
    assert [port.name for port in session.get_outputs()] == ["prediction", "lower", "upper"]
    prediction, *ends = run(session, new)
    np.testing.assert_allclose(prediction, model.predict(new), rtol=0, atol=0.001)
    wanted = model.predict_interval(new, 0.8)
    np.testing.assert_allclose(np.stack(ends, axis=-1), wanted, rtol=0, atol=0.001)


def test_transforms_and_missing_marks_are_in_the_graph(export):
    X = table()[0].assign(site=np.random.default_rng(0).normal(0, 30, 200))
    wishes = {"price": "log10", "count": "sqrt", "site": "arcsinh:5"}
    som = kohonet.SelfOrganizingMap((3, 3), transforms=wishes)
    marks = {"price": Notation("number", missing=(-9999.0, -1.0))}
    som.fit(X).remember(TableRecord(list(X), notations=marks))
    X.loc[1:4, "price"], X.loc[8, "count"] = [-9999, -1, 0, -5], -4
    blank = X.assign(price=X["price"].replace([-9999, -1], np.nan))
    np.testing.assert_array_equal(som.transform(X), som.transform(blank))
    np.testing.assert_allclose(run(export(som), X)[1], som.transform(X), atol=1e-4)


@pytest.mark.filterwarnings("ignore:Rows with no value")
@pytest.mark.parametrize("weights", [None, {"count": 4, "wet": 0}])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_a_map_gives_its_winner_and_distances(metric, weights, export):
    som = kohonet.SelfOrganizingMap(
        (3, 5), metric=metric, feature_weights=weights, scale="quantile"
    )
    session, X = export(som.fit(table()[0])), new_rows()
    assert [port.name for port in session.get_outputs()] == ["label", "distances"]
    winners, distances = run(session, X)
    np.testing.assert_allclose(distances, som.transform(X), atol=1e-4, equal_nan=False)
    assert winners.tolist() == som.predict(X).tolist()


@pytest.mark.parametrize("labels", [np.uint8([30, 10]), [False, True], [-1.0, 2.0], ["NA", "да"]])
def test_labels_come_back_as_they_were(labels, export):
    X = np.random.default_rng(0).normal(size=(40, 1)).astype(np.float32)
    session = export(model := kohonet.Perceptron().fit(X, np.take(labels, X[:, 0] > 0)))
    assert_same(session, model, X)
    classes = session.get_modelmeta().custom_metadata_map["classes"]
    assert json.loads(classes) == model.classes_.tolist()


def test_columns_may_be_named_as_the_graphs_own_values(export):
    X, y = table()
    X.columns = ["label", "label_", "t0", "t1", "", "probabilities"]
    session = export(model := kohonet.Perceptron().fit(X, y))
    names = [port.name for port in session.get_inputs()]
    assert names == ["label__", "label_", "t0", "t1", "_", "probabilities_"]
    assert_same(session, model, X)


def test_text_columns_go_in_as_pandas_holds_them(export):
    X, y = table()
    X = X[["почва"]].assign(serial=[None, *(f"no. {row}" for row in range(199))])
    model = kohonet.MLPClassifier(random_state=0).fit(X, y)
    feed = {name: X[[name]].to_numpy(object) for name in X}
    np.testing.assert_allclose(export(model).run(None, feed)[1], model.predict_proba(X), atol=0.001)


def test_the_file_holds_standard_operators_that_old_runtimes_know(export, tmp_path):
    export(kohonet.KohonenClassifier().fit(*table()))
    proto = onnx.load(tmp_path / "model.onnx")
    assert proto.ir_version == 8
    assert {o.domain: o.version for o in proto.opset_import} == {"": 17, "ai.onnx.ml": 3}


def test_a_refusal_leaves_the_earlier_file(tmp_path, monkeypatch):
    (path := tmp_path / "model.onnx").write_text("earlier")
    with pytest.raises(NotFittedError):
        kohonet.to_onnx(kohonet.Perceptron(), path)
    with pytest.raises(ValueError, match="not a dict"):
        kohonet.to_onnx({}, path)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[onnx\]"'):
        kohonet.to_onnx(kohonet.Perceptron().fit(*table()), path)
    assert path.read_text() == "earlier"
