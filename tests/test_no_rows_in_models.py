"""No array in a saved or exported model holds a training row, or nearly one."""

import json

import numpy as np
import onnx
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import is_classifier, is_regressor

import kohonet
from kohonet.formats.model_file import MODELS
from kohonet.layers.activation import Activation
from kohonet.layers.base import Chain
from kohonet.layers.dense import Relu
from kohonet.layers.fuzzy import Membership
from kohonet.rows.rows import Batch
from kohonet.training.blending import blended, column_bounds, rows_near

pytestmark = pytest.mark.filterwarnings("ignore:.*centres")

WIDTH = 7  # which no other axis of these models has
NEARLY = 0.1  # of the distance from the row to its nearest neighbour
# Points come nearer by chance behind a learned metric, and among the squares that an export holds.
EXACTLY = 0.005
NETWORKS = [name for name in MODELS.values() if "Kohonen" in name and name[0] != "K"]
SETTINGS = [
    *[(name, {}) for name in MODELS.values()],
    *[(name, {"n_prototypes": 60, "refine": False}) for name in NETWORKS],
    *[(name, {"n_prototypes": 60, "max_epochs": 1}) for name in NETWORKS],
    ("HybridKohonenClassifier", {"n_prototypes": 30, "refine": False, "algorithm": "wta"}),
    ("CompositeKohonenClassifier", {"shape": (6, 5), "refine": False, "algorithm": "wtm"}),
    ("DistributedKohonenClassifier", {"reduction": 0.9, "refine": False, "init": "pca"}),
    ("FuzzyCMeans", {"n_clusters": 30}),
    ("FuzzyMLPClassifier", {"n_memberships": 2}),
    ("Perceptron", {"variant": "averaged"}),
]


def table():
    """With copies, a heavy row, classes of one and two rows, and a row that tops every column."""
    rng = np.random.default_rng(0)
    y = np.array([0, 1] * 19 + [2, 2, 3])
    X = rng.normal(size=(len(y), WIDTH)) + 3 * (y[:, None] == 1) - 4 * (y[:, None] == 2)
    X[-1] = 6 + np.arange(WIDTH) ** 1.5
    chosen = np.r_[np.arange(len(y)), [0] * 9, [len(y) - 1] * 2]
    weights = np.where(chosen == 5, 25.0, 1.0)
    return pd.DataFrame(50 + X[chosen]).add_prefix("x"), y[chosen], weights


def points_in(array, width):
    """Every run along an axis of this width, and a perceptron's weights over their bias."""
    array = np.atleast_2d(np.asarray(array, float))
    for axis, size in enumerate(array.shape):
        lines = np.moveaxis(array, axis, -1).reshape(array.size // max(size, 1), size)
        if size == width:
            yield from lines
        elif size == width + 1:
            yield from (line[:-1] / line[-1] for line in lines if line[-1])


def nearness(arrays, rows):
    """The least distance from a point in any array to a row, over that row's to its neighbour."""
    rows = np.unique(rows, axis=0)
    points = [point for array in arrays for point in points_in(array, rows.shape[1])]
    if not points:
        return np.inf
    neighbours = np.sort(cdist(rows, rows), axis=1)[:, 1]
    return np.nanmin(cdist(np.nan_to_num(points, posinf=0, neginf=0), rows) / neighbours)


def inputs_within(layer, inputs):
    """The rows as each layer receives them, until they have become activations."""
    yield inputs
    for part in getattr(layer, "layers", []):
        yield from inputs_within(part, inputs)
        if isinstance(layer, Chain):
            inputs = part.forward(inputs)
            if inputs.shape[1] < WIDTH or isinstance(part, Activation | Membership | Relu):
                return


def assert_no_row_in(arrays, model, X, nearly=NEARLY):
    encoded = model.encoder_.encode(model.encoder_.read(X))
    assert nearness(arrays, X.to_numpy()) > nearly
    assert nearness(arrays, encoded) > nearly
    for rows in inputs_within(getattr(model, "network_", None), encoded):
        assert nearness(arrays, rows) > EXACTLY


def saved_arrays(model, path):
    kohonet.save(model, path)
    with np.load(path) as archive:
        assert "labels" not in json.loads(archive["description"].tobytes())["state"]
        return [archive[name] for name in archive if archive[name].dtype.kind == "f"]


def exported_arrays(model, path):
    kohonet.to_onnx(model, path)
    graph = onnx.load(path).graph
    tensors = [*graph.initializer, *(a.t for node in graph.node for a in node.attribute)]
    arrays = [onnx.numpy_helper.to_array(tensor) for tensor in tensors if tensor.dims]
    return [array for array in arrays if array.dtype.kind == "f"]


@pytest.mark.parametrize(("name", "settings"), SETTINGS, ids=str)
def test_no_saved_or_exported_array_holds_a_row(name, settings, tmp_path):
    X, y, weights = table()
    model = getattr(kohonet, name)(random_state=0, **settings)
    model.fit(X, X["x0"] + y if is_regressor(model) else y, sample_weight=weights)
    assert_no_row_in(saved_arrays(model, tmp_path / "model"), model, X)
    if is_classifier(model) or is_regressor(model):
        assert_no_row_in(exported_arrays(model, tmp_path / "model.onnx"), model, X, EXACTLY)


def test_the_search_finds_a_row_that_is_there():
    rows = table()[0].to_numpy()
    assert nearness([rows[3:5].T + 0.01], rows) < NEARLY
    assert nearness([-2 * np.append(rows[3], 1)], rows) < NEARLY


@pytest.mark.parametrize("variant", ["classic", "pocket", "averaged"])
def test_a_perceptron_that_one_row_taught_holds_a_blend(variant, tmp_path):
    y = np.arange(40) % 2
    X = pd.DataFrame(np.random.default_rng(0).normal(20 * y[:, None], 1, (40, WIDTH)))
    model = kohonet.Perceptron(variant=variant, shuffle=False).fit(X, y)
    assert model.mistakes_.sum() == 1
    assert model.score(X, y) == 1
    arrays = saved_arrays(model, tmp_path / "model")
    assert_no_row_in(arrays, model, X)


def test_a_prototype_of_one_or_two_rows_blends_three_and_the_others_stay():
    rows = np.eye(8, dtype=np.float32).repeat(2, axis=0)  # a point's features are its shares
    given = np.array([rows[0], rows[2:6].mean(axis=0), rows[6:].mean(axis=0)])
    found = blended(given, rows, np.random.default_rng(0))
    assert (found[:2] > 0.2).sum(axis=1).tolist() == [3, 3]
    assert found[0].argmax() == 0
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_array_equal(found[2], given[2])


def test_one_pass_finds_the_three_nearest_different_rows_in_any_block():
    rows = np.random.default_rng(0).normal(size=(40_000, 30)).astype(np.float32).repeat(2, axis=0)
    batch = Batch(rows, np.zeros(len(rows), int), np.ones(len(rows), np.float32))
    points = rows[[5, -5]]
    found, expected = (
        np.sort(cdist(points, some))[:, :3] for some in (rows_near(points, batch), rows[::2])
    )
    np.testing.assert_array_equal(found, expected)


def test_a_bound_is_a_value_only_where_three_rows_share_it():
    rows = np.column_stack([[0, 0, 0, 1, 5, 50], np.arange(6)]).astype(np.float32)
    low, high = column_bounds(rows, np.random.default_rng(0))[:, 0]
    assert low == 0
    assert high > 60
