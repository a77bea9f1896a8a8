"""Grids and their boosting against plain NumPy."""

from itertools import permutations

import numpy as np
import pytest

from kohonet.kernels.boosting import CROSS_ENTROPY, LOG_MEAN, SQUARES
from kohonet.layers.grids import Grids
from kohonet.layers.outputs import cross_entropy
from kohonet.training.radial.boosting import Booster, Stage
from kohonet.training.radial.examples import Examples


def random_grids(n_grids, n_cuts, n_outputs, rng):
    features = rng.integers(5, size=(n_grids, n_cuts), dtype=np.int32)
    values = rng.standard_normal((n_grids, n_outputs, 1 << n_cuts), np.float32)
    return Grids(features, rng.standard_normal(features.shape, np.float32).round(1), values)


def cells_of(grids, rows):
    return (rows[:, grids.features] > grids.cuts) @ (1 << np.arange(grids.cuts.shape[1]))


@pytest.mark.parametrize("n_rows", [1, 33, 700])
@pytest.mark.parametrize(
    ("n_grids", "n_cuts", "n_outputs"), [(1, 1, 1), (7, 6, 3), (30, 8, 1), (9, 6, 5), (6, 4, 19)]
)
def test_a_row_gets_the_sum_of_its_cells(n_rows, n_grids, n_cuts, n_outputs):
    rng = np.random.default_rng(0)
    grids = random_grids(n_grids, n_cuts, n_outputs, rng)
    rows = rng.standard_normal((n_rows, 6), np.float32).round(1)  # some lie on a cut
    expected = grids.values[np.arange(n_grids), :, cells_of(grids, rows)].sum(axis=1)
    np.testing.assert_allclose(grids.forward(rows), expected, atol=1e-5)


def test_shares_of_two_cuts_are_shapley_values():
    rng = np.random.default_rng(0)
    grids = random_grids(20, 2, 1, rng)
    start, end = rng.standard_normal((2, 1, 5), np.float32)
    expected = np.zeros(5)
    for order in permutations(range(5)):
        rows = np.where(np.argsort(order) < np.arange(6)[:, None], end, start)
        expected[list(order)] += np.diff(grids.forward(rows)[:, 0]) / 120
    np.testing.assert_allclose(grids.shares(start, end, np.ones((1, 1)))[0], expected, atol=1e-5)


def booster_for(targets_of, loss, n_rows=900):
    rng = np.random.default_rng(0)
    features = rng.integers(9, size=(n_rows, 3)).astype(np.float32)
    targets = targets_of(features, rng).astype(np.float32)
    weights = rng.uniform(0.5, 1.5, n_rows).astype(np.float32)
    examples = Examples.dealt(features, targets, weights, np.arange(n_rows), rng)
    return examples, Booster(examples, targets, loss, rng)


def step(features, rng):
    return (features[:, [1]] > 5) + rng.random((len(features), 1)) / 2


def shares(features, rng):
    return np.eye(3)[np.where(features[:, 1] > 5, 2, rng.integers(2, size=len(features)))]


LOSSES = [
    (step, SQUARES, lambda scores, targets: (scores - targets)[:, 0] ** 2 / 2),
    (step, LOG_MEAN, lambda scores, targets: (targets * np.exp(-scores) + scores)[:, 0]),
    (shares, CROSS_ENTROPY, lambda scores, targets: cross_entropy(scores, targets)[0]),
    (
        lambda features, rng: shares(features, rng)[:, :1],
        CROSS_ENTROPY,
        lambda scores, targets: (np.logaddexp(0, scores) - scores * targets)[:, 0],
    ),
]


@pytest.mark.parametrize(("targets_of", "loss", "losses"), LOSSES)
def test_a_grid_steps_down_the_gradient_by_finite_differences(targets_of, loss, losses):
    examples, booster = booster_for(targets_of, loss)
    damping = 1e4  # so much that a step is the gradient over it, whatever the curvature
    booster.grow(Stage(n_cuts=1, rate=1.0, most_rounds=1, damping=damping))
    [grids], taught = booster.sequences[0].stages, examples[examples.folds != 0]
    assert (grids.features[:, 0] == 1).mean() > 0.5
    first = Grids(grids.features[:1], grids.cuts[:1], grids.values[:1])
    scores, cells = np.tile(booster.start, (len(taught), 1)), cells_of(first, taught.features)[:, 0]
    for output, nudge in enumerate(1e-3 * np.eye(scores.shape[1])):
        rise = losses(scores + nudge, taught.targets) - losses(scores - nudge, taught.targets)
        pulls = -np.bincount(cells, taught.weights * rise / 2e-3)
        np.testing.assert_allclose(first.values[0, output] * damping, pulls + pulls.sum(), 0.1, 1)


def test_held_out_scores_come_from_grids_that_never_saw_the_row():
    examples, booster = booster_for(step, SQUARES)
    booster.grow(Stage(n_cuts=3, rate=0.3, most_rounds=40))
    assert np.std(booster.held_out - examples.targets) < 0.16  # the noise alone has 0.144
    held = examples.folds == 0  # it calibrates, and so has no say in when to stop
    examples.targets[held] += 100
    moved = Booster(examples, examples.targets, SQUARES, np.random.default_rng(0))
    moved.grow(Stage(n_cuts=3, rate=0.3, most_rounds=40))
    assert moved.held_out[held].max() < 3


def test_a_cell_of_one_row_holds_nothing_of_it():
    def one_spike(features, rng):
        features[0, 0] = 50
        return step(features, rng) + 30 * (features[:, [0]] == 50)

    _, booster = booster_for(one_spike, SQUARES)
    booster.grow(Stage(n_cuts=2, rate=0.3, most_rounds=40))
    [grids] = booster.layers()
    spike, beside = grids.forward(np.float32([[50, 4, 4], [8, 4, 4]]))
    assert abs(spike - beside) < 1
