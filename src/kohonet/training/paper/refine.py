"""The last stage: a metric, the prototypes, the widths or centres, and the head, trained together.

So flexible a network would learn a small table by heart. Penalties alone did not stop it, since
it can trade one layer's scale for another's; shaking the rows by their own local scatter does.
"""

from dataclasses import dataclass, replace

import numpy as np

from kohonet.layers.activation import Activation
from kohonet.layers.base import Chain, Layer
from kohonet.layers.fuzzy import Membership
from kohonet.layers.joint import pulled
from kohonet.layers.kohonen import Kohonen
from kohonet.layers.linear import Linear
from kohonet.rows.rows import Batch
from kohonet.training.descent.backprop import Descent
from kohonet.training.descent.objective import Penalty
from kohonet.training.maps.starts import leading_subspace
from kohonet.training.paper.head import train_head
from kohonet.training.paper.jitter import Jitter

SAMPLE_ROWS = 1000
RATE = 0.06
MOST_AXES = 32  # of the metric
LAG = 1.4  # the typical one, in the metric's first units
METRIC_DECAY, WIDTH_TIE, PLACE_TIE = 10, 3, 0.3  # penalties: toward zero, and toward the start
TOUCHING = 1e-4  # a distance; the direction of a shorter one is lost in rounding
NARROW = 16  # features; beyond, the steps of the metric's weights shrink as they grow in number


def typical_lag(kohonen: Layer, batch: Batch, rng: np.random.Generator) -> float:
    """How much farther a neuron is from a row than the winner is, on average."""
    distances = kohonen.forward(batch.sample(SAMPLE_ROWS, rng).features)
    return float((distances - distances.min(axis=1, keepdims=True)).mean()) or 1.0


def refine(
    layers: list[Layer],
    batch: Batch,
    is_text: np.ndarray,
    descent: Descent,
    rng: np.random.Generator,
) -> tuple[Linear, np.ndarray, np.ndarray]:
    """Train a Kohonen layer behind a metric, and in place the layers after it and the head.

    Return the metric, the prototypes as they lie before it, and the loss curve. They stay within
    the rows' range, and keep their shares of each category (`is_text`), so they still read as rows.
    """
    kohonen, *middle, head = layers
    assert isinstance(kohonen, Kohonen)
    sample = batch.sample(SAMPLE_ROWS, rng).features
    # Adam moves every weight by about the same step, so all are trained in units near 1.
    unit = np.float32(sample.std(axis=0).max() or 1)
    step = np.float32(typical_lag(kohonen, batch, rng) / LAG)
    damping = np.float32(max(1, sample.shape[1] / NARROW) ** -0.5)
    start = kohonen.prototypes
    low = np.where(is_text, start, batch.features.min(axis=0))
    high = np.where(is_text, start, batch.features.max(axis=0))
    metric = _first_metric(sample, rng) * unit / step / damping
    measured = _Measured(metric, start / unit, low / unit, high / unit, damping)

    penalties = [
        Penalty(measured, "metric", METRIC_DECAY * float(damping) ** 2),
        Penalty(measured, "prototypes", PLACE_TIE, start / unit),
        _carry_over(middle[0], kohonen.forward(sample), measured.forward(sample / unit), step),
    ]
    labelled = batch.labelled()
    labelled = replace(labelled, features=labelled.features / unit)
    front = Chain([measured, *middle])
    losses, half = np.empty(0), descent.max_epochs // 2
    # Halfway, the noise is shaped anew by the metric so far, and the rate begins to fall.
    for n_epochs, anneal in ((half, False), (descent.max_epochs - half, True)):
        noise = Jitter.like(labelled, Linear(measured.metric), rng)
        steps = replace(
            descent, max_epochs=n_epochs, learning_rate=RATE, anneal=anneal, shake=noise.shake
        )
        losses = np.append(losses, train_head(front, head, labelled, steps, rng, penalties))

    weights = measured.metric * (damping / unit)
    prototypes = measured.bounded() * unit
    return Linear(weights), prototypes, losses


def _first_metric(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The plain distance or, for wide rows, that along their main directions."""
    if rows.shape[1] <= MOST_AXES:
        return np.eye(rows.shape[1], dtype=np.float32)
    return leading_subspace(rows - rows.mean(axis=0), MOST_AXES, rng)


def _carry_over(layer: Layer, before: np.ndarray, after: np.ndarray, step: np.float32) -> Penalty:
    """Move the layer that reads distances from the old ones to the new, and tie it there.

    The new are the old divided by `step`, unless the metric has dropped axes.
    """
    if isinstance(layer, Activation):
        layer.log_widths = layer.log_widths - np.log(step)
        return Penalty(layer, "log_widths", WIDTH_TIE, layer.log_widths)
    assert isinstance(layer, Membership)
    pulls = layer.forward(before) ** layer.fuzziness + np.float32(1e-20)
    layer.centres = layer.centres / step + (pulls / pulls.sum(axis=0)).T @ (after - before / step)
    return Penalty(layer, "centres", PLACE_TIE, layer.centres)


@dataclass
class _Measured(Layer):
    """Distances `|(row - prototype) @ metric|`, times `damping`."""

    metric: np.ndarray
    prototypes: np.ndarray
    low: np.ndarray
    high: np.ndarray
    damping: np.float32

    trainable = ("metric", "prototypes")

    @property
    def n_neurons(self) -> int:
        return len(self.prototypes)

    def bounded(self) -> np.ndarray:
        return np.minimum(np.maximum(self.prototypes, self.low), self.high)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        metric = self.metric * self.damping
        return Kohonen(self.bounded() @ metric).forward(inputs @ metric)

    def gradients(
        self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray
    ) -> list[np.ndarray]:
        metric, prototypes = self.metric * self.damping, self.bounded()
        pulls = slope / (outputs + np.float32(TOUCHING))
        by_rows, by_prototypes = pulled(inputs @ metric, prototypes @ metric, pulls)
        return [
            (inputs.T @ by_rows + prototypes.T @ by_prototypes) * self.damping,
            by_prototypes @ metric.T * (prototypes == self.prototypes),
        ]
