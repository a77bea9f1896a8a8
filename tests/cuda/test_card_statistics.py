"""The card's statistics, against the processor's. Sizes straddle the kernels' tiles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kohonet.cuda import radial, winners
from kohonet.cuda.card import card_in_use, using_device
from kohonet.layers.grid import Grid
from kohonet.layers.grids import Grids
from kohonet.layers.kohonen import Kohonen
from kohonet.layers.radial import Radial
from kohonet.rows.rows import Batch
from kohonet.rows.threads import in_parallel, using_threads
from kohonet.training.maps.epochs import Epochs
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.ridge import Normal

SIZES = [(1, 2, 1), (127, 129, 16), (1000, 300, 37), (257, 128, 5)]  # rows, prototypes, features
METRICS = ["euclidean", "manhattan", "cosine"]


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def on_both(launches, call):
    """The card's result, and the processor's."""
    before = launches.total()
    expected = call()
    assert launches.total() == before
    with using_device("cuda"):
        found = call()
    assert launches.total() > before
    return found, expected


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("n_rows", "n_neurons", "width"), SIZES)
def test_the_search_finds_the_nearest_two(launches, n_rows, n_neurons, width, metric, gaps):
    rows, layer = normal(0, n_rows, width), Kohonen(normal(1, n_neurons, width), metric)
    if gaps:
        rows[: n_rows // 2][normal(2, n_rows // 2, width) > 1] = np.nan
    found, expected = on_both(launches, lambda: layer.search(rows, ranked=True))
    assert_allclose(found.distances, expected.distances, atol=1e-4)
    distances = layer.forward(rows)
    chosen = np.take_along_axis(distances, np.column_stack(found[::2]), axis=1)
    assert_allclose(chosen, np.sort(distances)[:, :2], atol=1e-5)
    assert (found.winners != found.runners_up).all()


def test_of_equal_prototypes_the_first_wins_even_far_from_zero(launches):
    prototypes = np.tile(normal(0, 150, 4) + 10_000, (2, 1))
    with using_device("cuda"):
        found = Kohonen(prototypes).search(prototypes[:150], ranked=True)
    assert_array_equal(found.winners, np.arange(150))
    assert_array_equal(found.runners_up, np.arange(150, 300))
    assert not found.distances.any()


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("metric", METRICS)
def test_epochs_move_the_prototypes_alike(launches, monkeypatch, metric, gaps):
    monkeypatch.setattr(winners, "SUMMED_CELLS", 1000)
    rows, weights = normal(0, 700, 6), abs(normal(1, 700)) * 3
    if gaps:
        rows[normal(2, 700, 6) > 1.5] = np.nan
    batch, epochs = Batch(rows, np.full(700, -1), weights), Epochs(Grid(4, 5).squared_steps(), gaps)
    start = Kohonen(normal(3, 20, 6), metric, abs(normal(4, 6)) + 0.5)
    runs, sigmas = np.array([[100, 300], [350, 350], [0, 700]]), np.array([2, 1, 0.5])
    found, expected = on_both(launches, lambda: epochs.on_runs(batch, start, runs, sigmas))
    assert_allclose(found[0].prototypes, expected[0].prototypes, atol=1e-5)
    assert_allclose(found[1], expected[1], rtol=1e-5)
    for own, other in zip(found[2], expected[2], strict=True):
        assert_allclose(own, other, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize(("n_rows", "n_neurons", "width"), SIZES)
def test_a_head_has_the_same_products(launches, monkeypatch, n_rows, n_neurons, width, manhattan):
    monkeypatch.setattr(radial, "HELD_ACTIVATIONS", 200 * n_neurons)
    monkeypatch.setattr(radial, "GRAM_ROWS", 150)
    metric = abs(normal(0, width)) if manhattan else normal(0, width, width)
    layer = Radial(normal(1, n_neurons, width), metric / width, normal(2, 3, n_neurons), manhattan)
    rows, targets, weights = normal(3, n_rows, width), normal(4, n_rows, 3), abs(normal(5, n_rows))
    examples = Examples(rows, targets, weights, *np.zeros((4, n_rows), int))
    centre = abs(normal(6, n_neurons))

    def products():
        sums = Normal.of(layer, centre, examples)
        gradient = layer.squared_error_gradient(rows, targets, weights)
        return layer.forward(rows), gradient, sums.gram, sums.pull

    for found, expected in zip(*on_both(launches, products), strict=True):
        assert_allclose(found, expected, atol=3e-5 * abs(expected).max())


@pytest.mark.parametrize(("n_rows", "n_grids", "n_outputs"), [(1, 1, 1), (300, 40, 11), (9, 0, 2)])
def test_grids_give_the_same_sums(launches, n_rows, n_grids, n_outputs):
    features = np.random.default_rng(0).integers(7, size=(n_grids, 5), dtype=np.int32)
    layer = Grids(features, normal(1, n_grids, 5).round(), normal(2, n_grids, n_outputs, 32))
    rows = normal(3, n_rows, 7).round()  # many lie on a cut
    assert_allclose(*on_both(launches, lambda: layer.forward(rows)), atol=1e-5)


def test_a_block_without_rows_has_no_gradient(launches):
    layer, none = Radial(normal(0, 9, 2), np.ones(2, "f"), normal(1, 2, 9), True), normal(2, 0, 2)
    with using_device("cuda"):
        assert_array_equal(layer.squared_error_gradient(none, none, none[:, 0]), np.zeros((2, 10)))


def test_the_threads_follow_their_caller_to_the_card_and_back(launches):
    with using_threads(3):
        with using_device("cuda"):
            assert all(in_parallel(lambda _: card_in_use(), range(50)))
        assert not any(in_parallel(lambda _: card_in_use(), range(50)))
