"""Epochs of the batch rule, on rows in memory or wherever they live."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kohonet.kernels.batch_rule import move, run_epochs, tally
from kohonet.kernels.simd.barrier import new_team
from kohonet.kernels.simd.vectors import LANES, aligned_zeros
from kohonet.layers.kohonen import Kohonen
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
        stretch = np.ones(features.shape[1], np.float32) if layer.stretch is None else layer.stretch
        metric = stretch, layer.metric == "manhattan", layer.metric == "cosine"

        work = runs[:, 1] * layer.n_neurons * (placed.shape[1] + 4)
        n_blocks = np.minimum(work // TEAM_BLOCK_WORK, runs[:, 1] // layer.n_neurons) // 2 * 2
        plan = np.column_stack([runs, np.minimum(np.maximum(n_blocks, 2), MOST_BLOCKS)])
        most_blocks = int(plan[:, 2].max())
        totals = aligned_zeros(most_blocks, layer.n_neurons, self._line(features.shape[1]))
        distances = np.zeros((len(plan), most_blocks, 2))
        n_members = min(n_threads(), most_blocks) if work.sum() > LEAST_TEAM_WORK else 1
        stride = max(1, int(CALL_WORK / work.mean()))
        for start in track(range(0, len(plan), stride), "Training the map"):
            some = slice(start, start + stride)
            searched = layer.place(prototypes).copy() if axes is None else prototypes @ axes
            given = rows, (prototypes, searched, *metric), self.steps, plan[some], sigmas[some]
            team = new_team(n_members)
            run = partial(run_epochs, *given, self.gaps, totals, distances[some], team)
            list(in_parallel(run, range(n_members)))
        summed, weights = distances.sum(axis=1).T
        last = (mean_weight * total for total in (totals[0], summed[-1], weights[-1]))
        return replace(layer, prototypes=prototypes), summed / weights, self._cells(layer, *last)

    def on_all(self, rows: Rows | Batch, layer: Kohonen, sigma: float) -> tuple[Kohonen, Cells]:
        """One epoch through the block runner."""
        statistic = partial(_block_totals, layer, self.gaps, self._line(layer.prototypes.shape[1]))
        totals, distance, weight = rows.sum(statistic, layer.cost)
        prototypes = layer.prototypes.copy()
        scaled = (totals * (len(rows) / weight)).astype(np.float32)
        move(scaled, self.gaps, *self.steps, sigma, prototypes)
        return replace(layer, prototypes=prototypes), self._cells(layer, totals, distance, weight)

    def _line(self, width: int) -> int:
        """The floats of a neuron's totals."""
        return 2 * -(-width // LANES) * LANES if self.gaps else (width // LANES + 1) * LANES

    def _cells(self, layer: Kohonen, totals: np.ndarray, distance: float, weight: float) -> Cells:
        width = layer.prototypes.shape[1]
        masses = totals[:, totals.shape[1] // 2 :][:, :width] if self.gaps else totals[:, [width]]
        return Cells(totals[:, :width], masses, distance, weight)


def _block_totals(
    layer: Kohonen, gaps: bool, line: int, block: Batch
) -> tuple[np.ndarray, float, float]:
    winners, distances, _ = layer.search(block.features, exact=False)
    totals = aligned_zeros(layer.n_neurons, line)
    tally(block.features, block.weights, winners, gaps, totals)
    return totals, float(distances @ block.weights), float(block.weights.sum())
