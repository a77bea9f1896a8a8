import copy

import numpy as np
import pytest
from scipy.special import log_softmax

from kohonet.kernels.descent import GRADIENT, VALUES
from kohonet.layers.base import Chain, Sum
from kohonet.layers.fuzzy import FuzzySets, Membership
from kohonet.rows.rows import Batch
from kohonet.rows.splits import hold_out
from kohonet.rows.threads import using_threads
from kohonet.training.descent import dense_objective
from kohonet.training.descent.backprop import Descent, backpropagate, dense_layers, weight_decay
from kohonet.training.descent.dense_objective import DenseObjective
from kohonet.training.descent.objective import Objective, Penalty


def random_batch(n_rows, n_features, n_classes, rng):
    features = rng.standard_normal((n_rows, n_features), np.float32)
    labels = rng.integers(n_classes, size=n_rows, dtype=np.int32)
    return Batch(features, labels, rng.uniform(0.5, 1.5, n_rows).astype(np.float32))


def test_gradients_through_branches_and_fuzzy_layers_equal_finite_differences():
    rng = np.random.default_rng(0)
    batch = random_batch(20, 3, 3, rng)
    sets = FuzzySets(np.array([0, 0, 1, 2, 3]), *rng.uniform(0.3, 1, (2, 5)).astype(np.float32))
    branches = [Chain(dense_layers([4, 3], rng)), Chain([sets, *dense_layers([5, 3], rng)])]
    membership = Membership(rng.standard_normal((4, 2), np.float32), 1.7)
    network = Chain([*dense_layers([3, 2], rng), membership, Sum(branches)])
    objective = Objective(network, [], len(batch))
    loss = objective.differentiate(batch)

    own = log_softmax(network.forward(batch.features), axis=1)[np.arange(20), batch.labels]
    assert loss == pytest.approx(-batch.weights @ own, rel=1e-5)
    for at in range(network.n_weights - sets.n_weights):
        losses, value = [], objective.values[at]
        for nudge in (3e-3, -3e-3, 0):
            objective.values[at] = value + nudge
            losses.append(objective.loss(batch))
        assert objective.gradient[at] == pytest.approx((losses[0] - losses[1]) / 6e-3, abs=1e-2)


@pytest.mark.parametrize("n_rows", [1, 17, 200, 600])
@pytest.mark.parametrize("sizes", [[1, 2], [5, 1, 3], [16, 32, 4], [37, 21, 10, 19]])
def test_the_kernel_equals_the_layers_own_gradients(sizes, n_rows):
    rng = np.random.default_rng(0)
    batch, network = random_batch(n_rows, sizes[0], sizes[-1], rng), Chain(dense_layers(sizes, rng))
    plain, fast = (kind(copy.deepcopy(network), [], n_rows) for kind in (Objective, DenseObjective))
    assert fast.differentiate(batch) == pytest.approx(plain.differentiate(batch), rel=1e-4)
    assert fast.loss(batch) == pytest.approx(plain.loss(batch), rel=1e-4)
    np.testing.assert_allclose(fast.gradient, plain.gradient, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("kind", [Objective, DenseObjective])
@pytest.mark.parametrize("adam", [False, True])
def test_steps_follow_the_textbook_formulas(adam, kind):
    rng = np.random.default_rng(0)
    batch, network = random_batch(50, 6, 3, rng), Chain(dense_layers([6, 9, 3], rng))
    twin, order = copy.deepcopy(network), rng.permutation(50)
    fast = kind(network, weight_decay(network, 2.0), 50)
    fast.descend(batch, order, 15, 0.05, adam)

    plain, mean, square = Objective(twin, weight_decay(twin, 2.0), 50), 0, 0
    for number, start in enumerate(range(0, 50, 15), 1):
        some = batch[order[start : start + 15]]
        plain.differentiate(some)
        slope = plain.state[GRADIENT] / len(some) + plain.penalty()[1]
        if adam:
            mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
            slope = mean / (1 - 0.9**number) / (np.sqrt(square / (1 - 0.999**number)) + 1e-8)
        plain.state[VALUES] -= 0.05 * slope
    np.testing.assert_allclose(fast.values, plain.values, atol=1e-3)


@pytest.mark.parametrize("n_threads", [2, 5])
def test_threads_that_share_a_step_change_no_digit(n_threads, monkeypatch):
    monkeypatch.setattr(dense_objective, "THREAD_WORK", 1)
    results = []
    for threads in (1, n_threads):
        rng = np.random.default_rng(0)
        batch, network = random_batch(2000, 30, 5, rng), Chain(dense_layers([30, 50, 22, 5], rng))
        with using_threads(threads):
            curve = backpropagate(network, batch, Descent(max_epochs=5, batch_size=300), rng)
        results.append(np.append(curve, network.layers[0].weights))
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
def test_a_strong_penalty_holds_a_field_at_its_anchor(solver):
    rng = np.random.default_rng(0)
    batch, network = random_batch(100, 4, 2, rng), Chain(dense_layers([4, 2], rng))
    anchor = np.array([0.5, 0.5], np.float32)
    penalty = Penalty(network.layers[0], "weights", 3000, anchor)
    backpropagate(network, batch, Descent(solver, 1000, anneal=True), rng, [penalty])
    np.testing.assert_allclose(network.layers[0].weights, 0.5, atol=0.02)


def test_held_rows_are_a_share_of_each_class():
    rng = np.random.default_rng(0)
    batch = random_batch(1001, 2, 2, rng)
    batch.labels[:] = np.repeat([0, 1, 2, 3], [800, 180, 20, 1])
    trained, held = hold_out(batch, 0.1, rng)
    assert np.bincount(held.labels).tolist() == [80, 18, 2]
    assert np.bincount(trained.labels).tolist() == [720, 162, 18, 1]


@pytest.mark.parametrize("seed", range(10))
def test_groups_are_held_out_whole_and_every_class_keeps_rows(seed):
    rng = np.random.default_rng(seed)
    batch = random_batch(200, 2, 3, rng)
    batch.groups = rng.integers(8, size=200)
    batch.labels[batch.groups == 5] = 3
    trained, held = hold_out(batch, 0.5, rng)
    assert not set(trained.groups) & set(held.groups)
    assert set(trained.labels) == {0, 1, 2, 3}
    assert len(trained) + len(held) == 200


def test_a_lone_group_is_not_held_out():
    rng = np.random.default_rng(0)
    batch = random_batch(30, 2, 2, rng)
    batch.groups = np.zeros(30, int)
    assert hold_out(batch, 0.2, rng)[1] is None
