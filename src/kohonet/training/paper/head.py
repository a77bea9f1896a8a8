"""The perceptron that ends each of the paper's networks: its start, and its backpropagation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.dense import Dense
from kohonet.layers.linear import Linear
from kohonet.rows.rows import Batch
from kohonet.training.descent.backprop import Descent, backpropagate, dense_layers
from kohonet.training.descent.objective import Penalty

SPREAD_ROWS = 1000
DIRECT_DECAY, HIDDEN_DECAY = 0.1, 1.0  # hidden units are left what direct weights cannot do


def mean_targets(front: Layer, labelled: Batch, n_classes: int) -> np.ndarray:
    """For each output of `front`, the mean one-hot class of the rows where it is the largest."""
    won = labelled.sum(partial(_classes_won, front, n_classes), front.n_weights, front.width)
    return won / np.maximum(won.sum(axis=1, keepdims=True), 1e-30)


def _classes_won(front: Layer, n_classes: int, block: Batch) -> np.ndarray:
    outputs = front.forward(block.features)
    cells = outputs.argmax(axis=1) * n_classes + block.labels
    return np.bincount(cells, block.weights, outputs.shape[1] * n_classes).reshape(-1, n_classes)


def start_head(direct: np.ndarray, hidden_sizes: Sequence[int], rng: np.random.Generator) -> Layer:
    """These weights straight to the outputs, beside hidden layers that add nothing yet."""
    (n_inputs, n_classes), direct = direct.shape, direct.astype(np.float32)
    no_bias = np.zeros(n_classes, np.float32)
    if not len(hidden_sizes):
        return Dense(direct, no_bias)
    hidden = dense_layers([n_inputs, *hidden_sizes, n_classes], rng)
    hidden[-1] = Dense(np.zeros((hidden_sizes[-1], n_classes), np.float32), no_bias)
    return Sum([Linear(direct), Chain(hidden)])


def train_head(
    front: Layer,
    head: Layer,
    labelled: Batch,
    descent: Descent,
    rng: np.random.Generator,
    penalties: Sequence[Penalty] = (),
) -> np.ndarray:
    """Train the head in place, and whatever in `front` is not `Frozen`. Return the loss curve.

    Activations, their means and memberships differ a hundredfold in spread. So that one rate and
    one penalty suit them all, the head trains on inputs that are centred and brought to one spread.
    """
    inputs = front.forward(labelled.sample(SPREAD_ROWS, rng).features)
    spread = max(np.sqrt(inputs.var(axis=0).sum()), 1e-3)
    scaling = _Scaling(inputs.mean(axis=0), np.float32(1 / spread))
    direct, *hidden = [leaf for leaf in head.leaves() if leaf.trainable]
    decay = [Penalty(direct, "weights", DIRECT_DECAY)]
    decay += [Penalty(layer, "weights", HIDDEN_DECAY) for layer in hidden]

    _absorb(head, -scaling.mean * scaling.gain, 1 / scaling.gain)
    network = Chain([front, scaling, head])
    losses = backpropagate(network, labelled, descent, rng, [*penalties, *decay])
    _absorb(head, scaling.mean, scaling.gain)
    return losses


@dataclass
class Frozen(Layer):
    """A first layer whose weights backpropagation does not see."""

    layer: Layer

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        return self.layer.forward(inputs)

    @property
    def width(self) -> int:
        return self.layer.width


@dataclass
class _Scaling(Layer):
    mean: np.ndarray
    gain: np.float32

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        return (inputs - self.mean) * self.gain

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return slope * self.gain


def _absorb(head: Layer, mean: np.ndarray, gain: np.float32) -> None:
    """Change the head so that it gives for `x` what it gave for `(x - mean) * gain`."""
    output = head.leaves()[-1]
    for branch in head.layers if isinstance(head, Sum) else [head]:
        first = branch.leaves()[0]
        assert isinstance(first, Linear) and isinstance(output, Dense)
        first.weights *= gain
        (first if isinstance(first, Dense) else output).bias -= mean @ first.weights
