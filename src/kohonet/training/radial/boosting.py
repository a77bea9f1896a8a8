"""Boost small grids, a sequence for each held-out fold, for as long as those folds' loss falls.

The sequences are averaged, so every grid that is kept was judged on rows that it never saw.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from kohonet.kernels.boosting import CROSS_ENTROPY, LOG_MEAN, boost
from kohonet.kernels.simd.vectors import LANES
from kohonet.layers.grids import Grids
from kohonet.rows.threads import in_parallel
from kohonet.training.radial.examples import Examples

MOST_BINS, FEWEST_BINS, ROWS_PER_BIN = 256, 16, 8
FEATURE_SHARE, FEWEST_FEATURES, MOST_FEATURES = 0.4, 3, 100  # drawn for each cut
MOST_SEARCHED_ROWS = 16_000  # a grid's cuts are searched on half the rows, up to these
ROUNDS_PER_CALL = 20
LEAST_GAIN = 2e-4  # of the loss, over two calls
OVERSHOOT = 1.15  # the mean of the sequences bears more rounds than one alone


class Stage(NamedTuple):
    n_cuts: int  # at most 8, since the kernel keeps a row's cell in a byte
    rate: float
    most_rounds: int
    damping: float = 1.5  # the curvature at which a cell takes half of its own step


@dataclass
class _Sequence:
    """One fold's grids. Its rows are in its own order: those it learns from, then the held out."""

    order: np.ndarray
    n_taught: int
    bins: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    votes: np.ndarray
    scores: np.ndarray
    rng: np.random.Generator
    stages: list[Grids] = field(default_factory=list)


class Booster:
    """`targets` is (rows, outputs), and `loss` one of `kernels.boosting`'s.

    Attributes
    ----------
    start : (outputs,) the score to which the grids add.
    held_out : (rows, outputs) from the sequence that did not see the row; `start` if there is none.
    is_improving : whether the last stage ran out of rounds before it ran out of gain.
    """

    def __init__(
        self, examples: Examples, targets: np.ndarray, loss: int, rng: np.random.Generator
    ) -> None:
        self.features, self.loss, self.is_improving = examples.features, loss, True
        most = int(np.clip(len(examples) // ROWS_PER_BIN, FEWEST_BINS, MOST_BINS))
        cuts, bins = zip(*in_parallel(partial(_binned, most), [*self.features.T]), strict=True)
        self.n_bins = np.array([len(own) + 1 for own in cuts])
        self.cuts = np.array([np.pad(own, (0, MOST_BINS - len(own))) for own in cuts], np.float32)
        self.start = _best_constant(
            np.average(targets, 0, examples.weights * ~examples.calibrates), loss
        )
        self.held_out = np.tile(self.start, (len(examples), 1))
        self.sequences = [
            self._sequence(examples, np.array(bins), targets, held, rng.spawn(1)[0])
            for held in examples.held_folds()
        ]

    def grow(self, stage: Stage) -> None:
        """Add the stage's grids, up to the round of the least held-out loss."""
        if not self.sequences or self.n_bins.max() < 2:
            self.is_improving = False
            return
        calls, losses = [], np.empty(0)
        while self.is_improving and len(losses) < stage.most_rounds:
            calls.append(list(in_parallel(partial(self._call, stage), self.sequences)))
            losses = np.append(losses, np.sum([call[-1] for call in calls[-1]], axis=0))
            earlier = losses[: -2 * ROUNDS_PER_CALL].min(initial=np.inf)
            is_stalled = earlier - losses.min() < LEAST_GAIN * abs(losses.min())
            is_past = len(losses) - losses.argmin() > max(15, losses.argmin() / 4)
            self.is_improving = not (is_stalled or is_past)
        kept = int(losses.argmin() * OVERSHOOT)
        for sequence, own in zip(self.sequences, zip(*calls, strict=True), strict=True):
            features, bins, values, _ = (np.concatenate(p)[:kept] for p in zip(*own, strict=True))
            sequence.stages.append(Grids(features, self.cuts[features, bins], values))
            held = sequence.order[sequence.n_taught :]
            self.held_out[held] += sequence.stages[-1].forward(self.features[held])

    def layers(self, share: float = 1) -> list[Grids]:
        """For each stage, the mean of the sequences' grids, times `share`."""
        layers = []
        for stage in zip(*(sequence.stages for sequence in self.sequences), strict=True):
            parts = zip(*[(own.features, own.cuts, own.values) for own in stage], strict=True)
            features, cuts, values = map(np.concatenate, parts)
            layers.append(Grids(features, cuts, values * np.float32(share / len(stage))))
        return [layer for layer in layers if len(layer.features)]

    def _sequence(
        self,
        examples: Examples,
        bins: np.ndarray,
        targets: np.ndarray,
        held: np.ndarray,
        rng: np.random.Generator,
    ) -> _Sequence:
        order, padding = np.argsort(held, kind="stable"), -len(held) % LANES
        padded = np.pad(order, (0, padding))
        weights = np.pad(examples.weights[order], (0, padding)).astype(np.float32)
        own_targets = np.array(targets[padded].T, np.float32, order="C")
        votes, scores = examples.chooses[held].astype(np.float32), np.empty_like(own_targets)
        scores[:] = self.start[:, None]
        rows = bins.take(padded, axis=1), own_targets, weights, votes, scores
        return _Sequence(order, int(np.count_nonzero(~held)), *rows, rng)

    def _call(self, stage: Stage, own: _Sequence) -> tuple[np.ndarray, ...]:
        """Some more rounds: their features, the bins that they cut at, values and losses."""
        rng, usable, shape = (
            own.rng,
            np.flatnonzero(self.n_bins > 1),
            (ROUNDS_PER_CALL, stage.n_cuts),
        )
        # The rows are in random order, so a run of them is a fair sample.
        n_searched = min(max(own.n_taught // 2, min(own.n_taught, 100)), MOST_SEARCHED_ROWS)
        last = own.n_taught - n_searched
        firsts = rng.integers(-n_searched // 2, last + n_searched // 2 + 1, shape[0]).clip(0, last)
        n_drawn = int(np.clip(np.ceil(FEATURE_SHARE * len(usable)), FEWEST_FEATURES, MOST_FEATURES))
        drawn = usable[rng.random((*shape, len(usable))).argsort(axis=2)[:, :, :n_drawn]].copy()
        mixes = rng.standard_normal((shape[0], len(own.scores)), np.float32)
        mixes /= np.linalg.norm(mixes, axis=1, keepdims=True)
        values = np.empty((shape[0], len(own.scores), 1 << stage.n_cuts), np.float32)
        grids, losses = (*np.empty((2, *shape), np.int32), values), np.empty(shape[0])
        rows = own.bins, own.targets, own.weights, own.votes, own.scores
        settings, draws = (self.loss, stage.rate, stage.damping), (firsts, drawn, mixes)
        boost(rows, self.n_bins, own.n_taught, n_searched, settings, draws, grids, losses)
        return (*grids, losses)


def _binned(most: int, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cuts that lie between the column's values, closer in its tails, and each row's bin."""
    values, counts = np.unique(column, return_counts=True)
    below = np.arange(len(values) - 1)
    if len(values) > most:
        ends, even = np.sqrt(counts).cumsum(), np.linspace(0, 1, most + 1)[1:-1]
        places = ends.searchsorted((even / 2 + (1 - np.cos(np.pi * even)) / 4) * ends[-1])
        below = np.unique(np.minimum(places, len(values) - 2))
    cuts = values[below] + (values[below + 1] - values[below]) / 2
    return cuts, cuts.searchsorted(column).astype(np.uint8)


def _best_constant(mean: np.ndarray, loss: int) -> np.ndarray:
    if loss == CROSS_ENTROPY and len(mean) == 1:
        return np.log((mean + 1e-6) / (1 - mean + 1e-6)).astype(np.float32)
    return (np.log(mean + 1e-6) if loss in (CROSS_ENTROPY, LOG_MEAN) else mean).astype(np.float32)
