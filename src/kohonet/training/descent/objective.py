"""What backpropagation minimises: the weighted cross-entropy of a network, and an L2 penalty."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from kohonet.kernels.descent import ANCHORS, GRADIENT, MEAN_SQUARE, STRENGTHS, VALUES, step
from kohonet.kernels.simd.vectors import aligned_zeros
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.joint import JointLayer, Slopes
from kohonet.layers.outputs import cross_entropy
from kohonet.rows.rows import Batch

# From the slope at a layer's outputs: the slope at its inputs, and its leaves' gradients.
Pullback = Callable[[np.ndarray], Slopes]


class Penalty(NamedTuple):
    """Adds `strength * (value - anchor)^2 / 2` for each value of a layer's trainable field."""

    layer: Layer
    field: str
    strength: float | np.ndarray
    anchor: float | np.ndarray = 0


class Objective:
    """Holds a network's parameters in one flat vector, of which the layers' fields are views."""

    def __init__(self, network: Chain, penalties: Sequence[Penalty], n_rows: int) -> None:
        self.network, self.n_steps = network, 0
        fields = [(leaf, name) for leaf in network.leaves() for name in leaf.trainable]
        shapes = [np.shape(getattr(leaf, name)) for leaf, name in fields]
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])
        self.state = aligned_zeros(MEAN_SQUARE + 1, -(-ends[-1] // 16) * 16)
        self.values, self.gradient = self.state[VALUES], self.state[GRADIENT]
        self._size, self._width = int(ends[-1]), network.width
        for (leaf, name), shape, end in zip(fields, shapes, ends, strict=True):
            lines = self.state[:, end - np.prod(shape, dtype=int) : end]
            lines[VALUES] = np.ravel(getattr(leaf, name))
            for penalty in penalties:
                if penalty.layer is leaf and penalty.field == name:
                    lines[STRENGTHS] = np.broadcast_to(penalty.strength, shape).ravel() / n_rows
                    lines[ANCHORS] = np.broadcast_to(penalty.anchor, shape).ravel()
            setattr(leaf, name, lines[VALUES].reshape(shape))

    def release(self) -> None:
        """Give the layers arrays of their own again."""
        for leaf in self.network.leaves():
            for name in leaf.trainable:
                setattr(leaf, name, getattr(leaf, name).copy())

    def penalty(self) -> tuple[float, np.ndarray]:
        """Its value and its gradient."""
        offsets = self.values - self.state[ANCHORS]
        pulls = self.state[STRENGTHS] * offsets
        return float(pulls @ offsets) / 2, pulls

    def loss(self, batch: Batch) -> float:
        """The sum over the rows of weight times cross-entropy."""

        return batch.sum(self._block_loss, self._size, self._width)

    def differentiate(self, batch: Batch) -> float:
        """Return `loss`, and leave its gradient in `gradient`."""
        loss, gradient = batch.sum(self._block_gradient, 3 * self._size, self._width)
        self.gradient[: self._size] = gradient
        return loss

    def descend(self, batch: Batch, order: np.ndarray, size: int, rate: float, adam: bool) -> float:
        """Take a step for every `size` rows of `order`. Return the sum of the losses met."""
        total = 0.0
        for start in range(0, len(order), size):
            some = batch[order[start : start + size]]
            total += self.differentiate(some)
            self.n_steps += 1
            step(self.state, 0, len(self.values), len(some), rate, adam, self.n_steps)
        return total

    def _block_loss(self, block: Batch) -> float:
        return _cross_entropy(self.network.forward(block.features), block)[0]

    def _block_gradient(self, block: Batch) -> tuple[float, np.ndarray]:
        scores, pullback = _traced(self.network, block.features, first=True)
        loss, slope = _cross_entropy(scores, block)
        return loss, np.concatenate(pullback(slope)[1], axis=None)


def _cross_entropy(scores: np.ndarray, batch: Batch) -> tuple[float, np.ndarray]:
    """The weighted sum over the rows, and its slope at the scores."""
    shares = batch.labels == np.arange(scores.shape[1])[:, None]
    losses, slope = cross_entropy(np.ascontiguousarray(scores.T), shares.astype(np.float32), axis=0)
    return float(losses @ batch.weights.astype(float)), np.ascontiguousarray(
        (slope * batch.weights).T
    )


def _traced(layer: Layer, inputs: np.ndarray, first: bool) -> tuple[np.ndarray, Pullback]:
    """A forward pass that remembers its way back. Nothing needs the slope before the `first`."""
    if isinstance(layer, Chain):
        pullbacks = []
        for link in layer.layers:
            inputs, pullback = _traced(link, inputs, first)
            pullbacks.append(pullback)
            first = first and not any(leaf.trainable for leaf in link.leaves())

        def through_chain(slope: np.ndarray) -> Slopes:
            gradients: list[np.ndarray] = []
            for pullback in reversed(pullbacks):
                slope, more = pullback(slope)
                gradients = more + gradients
            return slope, gradients

        return inputs, through_chain

    if isinstance(layer, Sum):
        branches = [_traced(branch, inputs, first) for branch in layer.layers]

        def through_sum(slope: np.ndarray) -> Slopes:
            found = [pullback(slope) for _, pullback in branches]
            gradients = [gradient for _, more in found for gradient in more]
            return slope if first else reduce(add, [own for own, _ in found]), gradients

        return reduce(add, [outputs for outputs, _ in branches]), through_sum

    outputs = layer.forward(inputs)
    if isinstance(layer, JointLayer):
        return outputs, partial(layer.slopes, inputs, outputs)
    return outputs, lambda slope: (
        slope if first else layer.backward(inputs, outputs, slope),
        layer.gradients(inputs, outputs, slope),
    )
