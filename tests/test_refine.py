"""The layers of the paper's networks, and the pieces of `refine`."""

import numpy as np
import pytest
from scipy.stats import skew

from kohonet.layers.activation import Activation, GroupMean
from kohonet.layers.linear import Linear
from kohonet.rows.rows import Batch
from kohonet.training.descent.backprop import Descent
from kohonet.training.paper.head import Frozen, start_head, train_head
from kohonet.training.paper.jitter import Jitter
from kohonet.training.paper.refine import _Measured
from kohonet.training.paper.skew import straighten


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def batch_of(features, labels=0, groups=None):
    labels = np.broadcast_to(labels, len(features)).astype(np.int32)
    return Batch(features.astype("f"), labels, np.ones(len(features), "f"), groups)


def finite_differences(loss, values, step=2e-3):
    found = np.empty(values.shape)
    for at in np.ndindex(values.shape):
        kept = values[at]
        values[at] = kept + step
        above = loss()
        values[at] = kept - step
        found[at], values[at] = (above - loss()) / (2 * step), kept
    return found


@pytest.mark.parametrize(
    "layer",
    [
        Activation(normal(19) / 3),
        GroupMean(np.array([1, 11, 7])),
        Linear(normal(19, 4)),
        _Measured(
            normal(19, 4),
            normal(6, 19).round(1) + 0.05,
            -np.ones(19, "f"),
            np.ones(19, "f"),
            np.float32(0.5),
        ),
    ],
    ids=lambda layer: type(layer).__name__,
)
def test_gradients_match_finite_differences(layer):
    inputs = normal(5, 19)
    outputs = layer.forward(inputs)
    slope = normal(*outputs.shape)
    found = layer.gradients(inputs, outputs, slope)
    arrays = [getattr(layer, name) for name in layer.trainable]
    if not isinstance(layer, _Measured):  # which is always first
        found, arrays = [*found, layer.backward(inputs, outputs, slope)], [*arrays, inputs]
    for gradient, array in zip(found, arrays, strict=True):
        expected = finite_differences(
            lambda: (layer.forward(inputs) * slope).sum(dtype=float), array
        )
        assert np.allclose(gradient, expected, atol=0.01)


def test_an_activation_refuses_distances_of_another_layer():
    with pytest.raises(ValueError, match="number of neurons"):
        Activation(normal(3)).forward(normal(2, 4))


@pytest.mark.parametrize("hidden", [(), (5,), (5, 4)])
def test_scaling_the_heads_inputs_leaves_no_trace(hidden):
    rng, rows = np.random.default_rng(0), 3 + normal(50, 6) / 20
    head = start_head(normal(6, 3), hidden, rng)
    head.leaves()[-1].weights += 0.5
    before = head.forward(rows)
    train_head(
        Frozen(Linear(np.eye(6, dtype="f"))), head, batch_of(rows), Descent(max_epochs=0), rng
    )
    assert np.allclose(head.forward(rows), before, atol=1e-3)


def test_straightening_keeps_order_mean_and_spread():
    plain = normal(3000, 3)
    tails = np.exp(plain[:, :2] * 0.7) * [1, -1]
    rows = np.column_stack([tails, plain[:, 2], plain[:, 2] > 2, np.ones(3000)]).astype("f")
    curves = straighten(batch_of(rows), np.arange(5) == 3, np.random.default_rng(0))
    straight = curves.forward(rows)
    assert (np.abs(skew(straight[:, :2])) < np.abs(skew(tails)) / 2).all()  # bending has a cost
    assert np.allclose(straight[:, 2], rows[:, 2], atol=1e-4)
    assert np.allclose(straight.mean(axis=0), rows.mean(axis=0), atol=0.07)
    assert np.allclose(straight.std(axis=0), rows.std(axis=0), rtol=0.1)
    assert np.array_equal(straight[:, 3:], rows[:, 3:])
    assert np.allclose(curves.inverse(straight), rows, atol=1e-3)


def test_jitter_follows_each_classs_own_scatter_and_copies_do_not_shrink_it():
    rng, labels = np.random.default_rng(0), np.arange(100) % 2
    rows = np.column_stack([normal(100, 3), labels / 100])

    def spread(*rows, weights=(1, 1, 1, 1)):
        return Jitter.like(batch_of(*rows), Linear(np.diag(weights)), rng).pool.std(axis=0)

    once = spread(rows, labels)
    assert once[3] == 0 < once[0]
    measured = spread(rows, labels, weights=(1, 0, 0, 0))
    assert measured[0] < once[0] / 5
    assert measured[1] > once[1] * 2
    twice, both = np.vstack([rows, rows]), np.tile(labels, 2)
    assert np.allclose(spread(twice, both), once, rtol=0.2)
    twice[:, 0] += normal(200) / 1000
    assert np.allclose(spread(twice, both, np.arange(200) % 100), once, rtol=0.2)
