"""Training a perceptron: the classic rule, with Gallant's pocket or with averaging."""

import math
import zlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kohonet.kernels.perceptron import LAGS, POCKET, WEIGHTS, present, shuffle
from kohonet.kernels.simd.vectors import LANES, aligned_zeros
from kohonet.layers.dense import Dense
from kohonet.layers.outputs import cross_entropy
from kohonet.progress import track
from kohonet.rows.rows import Batch
from kohonet.training.blending import blends_near, distinct

TIE = 1e-12  # the first class's handicap: a threshold unit fires at exactly 0
CALIBRATION_CELLS = 2000  # rows x classes
SAME = 1e-4  # as a share of the largest feature: rounding, and no more
CROWDED = 4  # among fewer features of whole numbers, as in a truth table, weights match by chance


@dataclass
class Learner:
    """What a perceptron carries from call to call. Matrices are (outputs, features + bias).

    They count in steps of `unit`, the first learning rate. From a start at zero the rate only
    scales the weights, and without it whole numbers stay whole and ties stay ties.
    """

    unit: float
    latest: np.ndarray
    summed: np.ndarray  # over every row shown so far
    kept: np.ndarray  # the weights that answer
    n_shown: int = 0

    @classmethod
    def blank(cls, n_features: int, n_classes: int, rate: float) -> Self:
        zeros = np.zeros((1 if n_classes == 2 else n_classes, n_features + 1))
        return cls(float(rate), zeros, zeros, zeros)


def train_perceptron(
    learner: Learner,
    batch: Batch,
    variant: str,
    rate: float,
    max_epochs: int,
    rng: np.random.Generator | None,
) -> tuple[Learner, list[int]]:
    """Go on until an epoch has no mistake. Also return each epoch's. `rng` shuffles the rows."""
    n_outputs, n_features = len(learner.latest), batch.features.shape[1]
    if batch.labels.max() >= max(n_outputs, 2):  # kernels check no bounds
        raise ValueError("The rows have more classes than the perceptron has outputs.")
    state = aligned_zeros(3, n_outputs, -(-n_features // LANES) * LANES + LANES)
    used = np.append(np.arange(n_features), -1)
    state[WEIGHTS][:, used] = learner.latest
    rows, order = (
        (batch.features, batch.labels, batch.weights),
        np.arange(len(batch), dtype=np.uint32),
    )
    pocket = _Pocket(batch, state)
    if variant == "pocket" and learner.n_shown:
        state[POCKET][:, used] = learner.kept
        pocket.offer(state[POCKET])

    summed, mistakes = np.zeros(state.shape[1:]), []
    for _ in track(range(max_epochs), "Training the perceptron"):
        if rng is not None:
            shuffle(order, np.uint64(rng.integers(2**63)))
        state[LAGS] = 0
        mistakes.append(present(*rows, order, float(rate / learner.unit), state)[0])
        summed += np.float64(len(batch)) * state[WEIGHTS] - state[LAGS]
        if variant == "pocket":
            if mistakes[-1]:
                pocket.offer(state[POCKET])
            pocket.offer(state[WEIGHTS])
        # Weights that needed blending must prove themselves in another epoch.
        if not mistakes[-1] and not _blend_single_rows(state[WEIGHTS], batch):
            break
    if not np.isfinite(summed).all():
        raise ValueError("The training diverged; scale the columns.")

    # The epochs that were spared would have changed nothing, but they count in the average.
    latest = state[WEIGHTS][:, used].astype(float)
    summed = learner.summed + summed[:, used] + latest * len(batch) * (max_epochs - len(mistakes))
    n_shown = learner.n_shown + len(batch) * int(max_epochs)
    kept = {"classic": latest, "pocket": pocket.weights[:, used], "averaged": summed / n_shown}
    answering = kept[variant].astype(float)
    for weights in (latest, summed, answering):
        _blend_single_rows(weights, batch)
    return replace(learner, latest=latest, summed=summed, kept=answering, n_shown=n_shown), mistakes


def _blend_single_rows(weights: np.ndarray, batch: Batch) -> bool:
    """An output that erred on one row alone holds a multiple of it. Put a blend in its place.

    A line of `weights` starts with the features and ends with the bias. True if any changed.
    """
    rows, changed = batch.features, False
    for line in weights:
        if not line[-1]:
            continue
        point = (line[: rows.shape[1]] / line[-1]).astype(np.float32)
        if len(point) < CROWDED and not (point % 1).any():
            continue
        telling = np.abs(point).argmax()  # one column rules out nearly all rows
        suspects = rows[np.abs(rows[:, telling] - point[telling]) <= SAME * abs(point[telling])]
        if (np.abs(suspects - point).max(axis=1) <= SAME * abs(point[telling])).any():
            # Seeded by the row, so that a run without shuffling repeats.
            rng = np.random.default_rng(zlib.crc32(point.tobytes()))
            line[: len(point)] = line[-1] * blends_near(point[None], rows[distinct(rows)], rng)[0]
            changed = True
    return changed


class _Pocket:
    """Of the weights offered, the last ones with the least error on the rows."""

    def __init__(self, batch: Batch, state: np.ndarray) -> None:
        self._rows = batch.features, batch.labels, batch.weights
        self._order = np.arange(len(batch), dtype=np.uint32)
        self._trial, self._error = aligned_zeros(*state.shape), np.inf
        self.weights = state[WEIGHTS]

    def offer(self, weights: np.ndarray) -> None:
        self._trial[WEIGHTS] = weights
        error = present(*self._rows, self._order, 0.0, self._trial)[1]
        if error <= self._error:
            self._error, self.weights = error, weights.copy()


def class_scores(learner: Learner, gain: float) -> Dense:
    """The layer whose highest output is the perceptron's answer."""
    matrix = learner.kept * gain
    if len(matrix) == 1:
        matrix = np.vstack([np.zeros_like(matrix), matrix])
        matrix[0, -1] = -TIE
    return Dense(
        np.array(matrix[:, :-1].T, np.float32, order="C"), matrix[:, -1].astype(np.float32)
    )


def calibrated_gain(learner: Learner, batch: Batch) -> float:
    """The power of two that makes the scores' softmax fit the rows best. It changes no answer."""
    layer = class_scores(learner, 1)
    sample = batch[:: -(-len(batch) // max(300, CALIBRATION_CELLS // layer.n_neurons))]
    scores = layer.forward(sample.features).T.astype(float, order="C")
    scores -= scores.max(axis=0)
    # Platt's softened targets keep the gain finite on rows that a line separates.
    doubt = 1 / (len(sample) + 2)
    own = np.arange(layer.n_neurons)[:, None] == sample.labels
    shares = (1 - doubt) * own + doubt / layer.n_neurons

    def loss(gain: float) -> float:
        return float(sample.weights @ cross_entropy(gain * scores, shares, axis=0)[0])

    gain = 2.0 ** round(math.log2(4 / max(-scores.mean(), 1e-6)))
    least, first = loss(gain), gain
    for factor in (2, 0.5):
        while 2**-8 < gain * factor / first < 2**8 and (tried := loss(gain * factor)) < least:
            gain, least = gain * factor, tried
    return gain
