import numpy as np
import pytest
from scipy.spatial.distance import cdist

from kohonet.kernels.lapack import factorise, invert_upper
from kohonet.layers.radial import Radial

SHAPES = [(1, 1, 1, 2), (7, 5, 33, 3), (203, 19, 1501, 7)]  # rows, features, neurons, classes
KINDS = [(True, False), (False, False), (False, True)]  # Manhattan, with a full metric


def layer_and_rows(shape, manhattan, full):
    n_rows, width, n_neurons, n_classes = shape
    rng = np.random.default_rng(0)
    metric = rng.standard_normal((width, width) if full else width, np.float32) / width
    prototypes = rng.standard_normal((n_neurons, width), np.float32)
    weights = rng.standard_normal((n_classes, n_neurons), np.float32)
    rows = rng.standard_normal((n_rows, width), np.float32)
    return Radial(prototypes, metric, weights, manhattan), rows


def plain_activations(layer, rows):
    metric = np.diag(layer.metric) if layer.metric.ndim == 1 else layer.metric
    placed = rows @ metric.astype(float), layer.prototypes @ metric.astype(float)
    if layer.manhattan:
        return np.exp(-cdist(*placed, "cityblock"))
    return 1 / (1 + cdist(*placed, "sqeuclidean"))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", KINDS)
def test_activations_and_scores_equal_a_float64_oracle(shape, kind):
    layer, rows = layer_and_rows(shape, *kind)
    expected = plain_activations(layer, rows)
    np.testing.assert_allclose(layer.activations(rows), expected, rtol=2e-5)
    np.testing.assert_allclose(layer.forward(rows), expected @ layer.weights.T, atol=5e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_a_rows_scores_do_not_depend_on_its_place(kind):
    layer, rows = layer_and_rows(SHAPES[-1], *kind)
    np.testing.assert_array_equal(layer.forward(rows[1:]), layer.forward(rows)[1:])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", KINDS)
def test_backward_equals_finite_differences(shape, kind):
    layer, rows = layer_and_rows(shape, *kind)
    slope = np.random.default_rng(1).standard_normal((len(rows), len(layer.weights)))
    found = layer.backward(rows, layer.forward(rows), slope)
    for feature, step in list(enumerate(1e-9 * np.eye(rows.shape[1])))[:3]:
        change = plain_activations(layer, rows + step) - plain_activations(layer, rows - step)
        expected = (change @ layer.weights.T * slope).sum(axis=1) / 2e-9
        np.testing.assert_allclose(found[:, feature], expected, atol=1e-3)


def test_the_squared_errors_gradient_equals_the_plain_product():
    layer, rows = layer_and_rows(SHAPES[-1], manhattan=True, full=False)
    rng = np.random.default_rng(1)
    offsets, row_weights = rng.normal(size=(len(rows), 7)), rng.random(len(rows))
    activations = plain_activations(layer, rows)
    misses = (activations @ layer.weights.T + offsets) * row_weights[:, None]
    expected = misses.T @ np.column_stack([activations, np.ones(len(rows))])
    found = layer.squared_error_gradient(rows, offsets, row_weights)
    np.testing.assert_allclose(found, expected, atol=0.02)


def test_rows_of_another_width_are_refused_before_a_kernel_reads_them():
    layer, rows = layer_and_rows(SHAPES[1], manhattan=True, full=False)
    with pytest.raises(ValueError, match="number of features"):
        layer.forward(rows[:, :1])


def test_the_cholesky_factor_inverts_its_matrix_and_an_indefinite_one_is_reported():
    points = np.random.default_rng(0).standard_normal((50, 9), np.float32)
    matrix = points.T @ points
    root = matrix.copy()
    assert factorise(root)
    invert_upper(root)
    np.testing.assert_allclose(np.triu(root) @ np.triu(root).T @ matrix, np.eye(9), atol=1e-5)
    assert not factorise(-matrix)
