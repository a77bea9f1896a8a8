"""Epochs of the batch rule, on rows in memory or wherever they live."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from kohonet.cuda.card import card_in_use
from kohonet.cuda.winners import KeptRows
from kohonet.kernels.batch_rule import N_KINDS, move, run_epochs, tally, tally_kinds
from kohonet.kernels.simd.barrier import new_barrier
from kohonet.kernels.simd.vectors import LANES, aligned_zeros
from kohonet.layers.kohonen import Kohonen, Match
from kohonet.progress import track
from kohonet.rows.rows import Batch, Rows
from kohonet.rows.threads import in_parallel, n_threads

TEAM_BLOCK_WORK = 20_000_000  # multiply-adds; a team hands work over in microseconds
MOST_BLOCKS = 32
LEAST_TEAM_WORK = 15_000_000  # less is done before a second thread wakes
CALL_WORK = 3e10  # between looks at Ctrl-C


class Cells(NamedTuple):
    """What a pass over some rows finds."""

    sums: np.ndarray  # (neurons, features) of the rows that each neuron won
    masses: np.ndarray  # their weight: one column, or one a feature if rows have gaps
    distance: float  # from the winners, weighted and summed
    weight: float
    kinds: np.ndarray  # (2, neurons, kinds) see `tally_kinds`

    def means(self, prototypes: np.ndarray) -> np.ndarray:
        """Where a cell has no value, its prototype's stands in."""
        return np.divide(self.sums, self.masses, out=prototypes.copy(), where=self.masses > 0)


@dataclass
class Epochs:
    """Each moves every prototype to the mean of the rows that its neighbourhood won."""

    steps: tuple[np.ndarray, np.ndarray]  # the grid's `squared_steps`
    gaps: bool  # whether any row has an empty cell

    def on_runs(
        self,
        batch: Batch,
        layer: Kohonen,
        runs: np.ndarray,
        sigmas: np.ndarray,
        axes: np.ndarray | None = None,
        projected: np.ndarray | None = None,
    ) -> tuple[Kohonen, np.ndarray, Cells]:
        """An epoch on each run (first row, length): the layer, the errors, the last one's cells.

        A single epoch may find its winners among rows that were `projected` on `axes`.
        """
        prototypes = np.array(layer.prototypes, np.float32, order="C")
        features = np.ascontiguousarray(batch.features, np.float32)
        placed = layer.place(features) if projected is None else projected
        mean_weight = float(batch.weights.mean())
        rows = features, placed, np.divide(batch.weights, mean_weight, dtype=np.float32)
        if card := card_in_use():
            return self._on_kept_runs(KeptRows(card, *rows), batch, layer, runs, sigmas, axes)
        stretch = np.ones(features.shape[1], np.float32) if layer.stretch is None else layer.stretch
        metric = stretch, layer.metric == "manhattan", layer.metric == "cosine"

        work = runs[:, 1] * layer.n_neurons * (placed.shape[1] + 4)
        n_blocks = np.minimum(work // TEAM_BLOCK_WORK, runs[:, 1] // layer.n_neurons) // 2 * 2
        plan = np.column_stack([runs, np.minimum(np.maximum(n_blocks, 2), MOST_BLOCKS)])
        most_blocks = int(plan[:, 2].max())
        totals = aligned_zeros(most_blocks, layer.n_neurons, _line(features.shape[1], self.gaps))
        distances = np.zeros((len(plan), most_blocks, 2))
        winners = np.zeros(len(features), np.float32)
        n_working = min(n_threads(), most_blocks) if work.sum() > LEAST_TEAM_WORK else 1
        stride = max(1, int(CALL_WORK / work.mean()))
        for start in track(range(0, len(plan), stride), "Training the map"):
            some = slice(start, start + stride)
            searched = layer.place(prototypes).copy() if axes is None else prototypes @ axes
            given = rows, (prototypes, searched, *metric), self.steps, plan[some], sigmas[some]
            found = totals, distances[some], winners
            run = partial(run_epochs, *given, self.gaps, *found, new_barrier(n_working))
            list(in_parallel(run, range(n_working)))
        summed, weights = distances.sum(axis=1).T
        last = slice(runs[-1, 0], runs[-1].sum())
        cells = Cells(
            *_unpadded(mean_weight * totals[0], features.shape[1], self.gaps),
            mean_weight * summed[-1],
            mean_weight * weights[-1],
            kinds_of(features[last], batch.weights[last], winners[last], layer.n_neurons),
        )
        return replace(layer, prototypes=prototypes), summed / weights, cells

    def _on_kept_runs(
        self,
        kept: KeptRows,
        batch: Batch,
        layer: Kohonen,
        runs: np.ndarray,
        sigmas: np.ndarray,
        axes: np.ndarray | None,
    ) -> tuple[Kohonen, np.ndarray, Cells]:
        """As `on_runs`. The card finds each epoch's totals, and the prototypes move here."""
        prototypes, errors = np.array(layer.prototypes, np.float32, order="C"), []
        unit = float(batch.weights.mean())  # of the kept weights
        for epoch in track(range(len(runs)), "Training the map"):
            run = slice(int(runs[epoch, 0]), int(runs[epoch].sum()))
            searched = layer.place(prototypes) if axes is None else prototypes @ axes
            winners, distance = kept.search(run, searched, layer.metric)
            sums, masses = kept.totals(run, winners, layer.n_neurons, self.gaps)
            self.move(prototypes, sums, masses, sigmas[epoch])
            weight = float(batch.weights[run].sum(dtype=np.float64))
            errors.append(unit * distance / weight)
        winners = kept.card.get(winners)
        kinds = kinds_of(batch.features[run], batch.weights[run], winners, layer.n_neurons)
        cells = Cells(unit * sums, unit * masses, unit * distance, weight, kinds)
        return replace(layer, prototypes=prototypes), np.array(errors), cells

    def on_all(
        self, rows: Rows | Batch, layer: Kohonen, sigma: float, axes: np.ndarray | None = None
    ) -> tuple[Kohonen, Cells]:
        """One epoch through the block runner. With `axes`, winners are found along those alone."""
        searched = layer if axes is None else _Projected.of(layer, axes)
        cells = Cells(*rows.sum(partial(_block_cells, searched, self.gaps), layer.cost))
        prototypes, per_weight = layer.prototypes.copy(), len(rows) / cells.weight
        self.move(prototypes, per_weight * cells.sums, per_weight * cells.masses, sigma)
        return replace(layer, prototypes=prototypes), cells

    def move(self, points: np.ndarray, sums: np.ndarray, masses: np.ndarray, sigma: float) -> None:
        """Set each neuron's point to its neighbourhood's sums over its masses, where it has any."""
        totals = aligned_zeros(len(sums), _line(sums.shape[1], self.gaps))
        own_sums, own_masses = _unpadded(totals, sums.shape[1], self.gaps)
        own_sums[:], own_masses[:] = sums, masses
        move(totals, self.gaps, *self.steps, float(sigma), points)


@dataclass
class _Projected:
    """Euclidean prototypes that differ little but along some orthonormal axes."""

    axes: np.ndarray
    along: Kohonen
    rest: np.ndarray  # what the axes leave of the mean prototype

    @classmethod
    def of(cls, layer: Kohonen, axes: np.ndarray) -> "_Projected":
        middle = layer.prototypes.mean(axis=0)
        return cls(axes, Kohonen(layer.prototypes @ axes), middle - axes @ (middle @ axes))

    @property
    def n_neurons(self) -> int:
        return self.along.n_neurons

    def search(self, rows: np.ndarray, exact: bool) -> Match:
        projected = rows @ self.axes
        found = self.along.search(projected, exact=exact)
        across = np.vecdot(rows, rows) - np.vecdot(projected, projected)
        across += self.rest @ self.rest - 2 * (rows @ self.rest)
        return found._replace(distances=np.sqrt(found.distances**2 + np.maximum(across, 0)))


def _line(width: int, gaps: bool) -> int:
    """The floats of a neuron's totals, which kernels pad for this processor's vectors."""
    return 2 * -(-width // LANES) * LANES if gaps else (width // LANES + 1) * LANES


def _unpadded(totals: np.ndarray, width: int, gaps: bool) -> tuple[np.ndarray, np.ndarray]:
    """Views of the sums and the masses."""
    start = totals.shape[1] // 2 if gaps else width
    return totals[:, :width], totals[:, start : start + (width if gaps else 1)]


def _block_cells(layer: "Kohonen | _Projected", gaps: bool, block: Batch) -> tuple[Any, ...]:
    """The fields of `Cells`. This may run on another kind of processor than adds them up."""
    winners, distances, _ = layer.search(block.features, exact=False)
    sums = float(distances @ block.weights), float(block.weights.sum())
    kinds = kinds_of(block.features, block.weights, winners, layer.n_neurons)
    return *won_by_each(block, winners, layer.n_neurons, gaps), *sums, kinds


def won_by_each(
    block: Batch, winners: np.ndarray, count: int, gaps: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The sums and the masses of `Cells`."""
    rows, weights = np.ascontiguousarray(block.features, np.float32), block.weights
    totals = aligned_zeros(count, _line(rows.shape[1], gaps))
    tally(rows, np.array(weights, np.float32), winners.astype(np.float32), gaps, totals)
    return _unpadded(totals, rows.shape[1], gaps)


def kinds_of(rows: np.ndarray, weights: np.ndarray, winners: np.ndarray, count: int) -> np.ndarray:
    rows, kinds = np.ascontiguousarray(rows, np.float32), np.zeros((2, count, N_KINDS))
    weights, winners = np.array(weights, np.float32), np.asarray(winners, np.float32)
    tally_kinds(rows, weights, winners, _hash_keys(rows.shape[1]), kinds)
    return kinds


@cache
def _hash_keys(width: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(1, 2, width).astype(np.float32)
