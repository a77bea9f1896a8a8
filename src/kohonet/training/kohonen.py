"""Train a Kohonen layer by the batch rule, or hand it to the row-by-row rules."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kohonet.kernels.vectors import LANES, aligned_zeros
from kohonet.kernels.winners import tally
from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.progress import track
from kohonet.training.online_map import train_by_row
from kohonet.training.rows import Batch, Rows
from kohonet.training.schedule import Schedule
from kohonet.training.starts import leading_subspace
from kohonet.training.threads import blocks, in_parallel

WIDE = 128  # features, from which early epochs work on a projection
PROJECTED = 32  # axes


class Cells(NamedTuple):
    """What a pass over some rows finds. Blocks' results add up."""

    sums: np.ndarray  # (neurons, features) of the rows that each neuron won
    masses: np.ndarray  # their weight: one column, or one a feature if rows have gaps
    distance: float  # from the winners, weighted and summed
    weight: float


class Trained(NamedTuple):
    layer: Kohonen
    errors: np.ndarray  # each epoch's mean distance from the winners, as the epoch met them
    cells: Cells


def train_kohonen(
    batch: Batch,
    start: Kohonen,
    grid: Grid,
    schedule: Schedule,
    rng: np.random.Generator,
    every_row: Rows | Batch | None = None,
) -> Trained:
    """Train from `start`. With `every_row`, `batch` is its shuffled sample, for early epochs."""
    if isinstance(every_row, Rows):
        gaps = bool(every_row.encoder.gaps.any())
    else:
        gaps = bool(np.isnan(batch.features.sum()))
    if schedule.algorithm != "batch":
        layer, errors = train_by_row(batch, start, grid, schedule, rng)
        return Trained(layer, errors, _cells(batch, layer, gaps))
    if every_row is None:
        batch, every_row = batch[rng.permutation(len(batch))], batch
    return _train_by_batch(batch, every_row, gaps, start, grid, schedule, rng)


def _train_by_batch(
    sample: Batch,
    every_row: Rows | Batch,
    gaps: bool,
    layer: Kohonen,
    grid: Grid,
    schedule: Schedule,
    rng: np.random.Generator,
) -> Trained:
    """Each epoch moves every prototype to the mean of the rows that its neighbourhood won.

    Early epochs see a run of the sample, and the last every row. For wide rows, they also see
    only the leading axes; the last but one finds winners there, and brings whole rows back in.
    """
    sizes = np.minimum(schedule.sample_sizes(grid, len(every_row)), len(sample))
    firsts = rng.integers(len(sample) - sizes + 1)
    last, errors = schedule.n_epochs - 1, []
    plain = layer.metric == "euclidean" and layer.stretch is None and not gaps
    wide = plain and last > 2 and sample.features.shape[1] >= WIDE and len(sample) > PROJECTED
    early, unseen = sample, 0.0
    if wide:
        axes = leading_subspace(sample.features, PROJECTED, rng)
        early, layer = _projected(sample, axes), Kohonen(layer.prototypes @ axes)
        # The squared length that projection drops, so that all epochs' errors are comparable.
        unseen = np.square(sample.features[:256] - early.features[:256] @ axes.T).sum(1).mean()

    for epoch, sigma in enumerate(track(schedule.epoch_sigmas, "Training the map")):
        run = slice(firsts[epoch], firsts[epoch] + sizes[epoch])
        if wide and epoch == last - 1:
            statistic = partial(_block_cells, layer, gaps, axes)
            cells = Cells(*sample[run].sum(statistic, layer.cost + axes.size))
            layer = Kohonen(layer.prototypes @ axes.T)
        else:
            cells = _cells(every_row if epoch == last else early[run], layer, gaps)
        width = cells.sums.shape[1]
        smoothed = grid.smooth(np.concatenate(cells[:2], axis=1, dtype=float), sigma)
        sums, masses = smoothed[:, :width], smoothed[:, width:]
        moved = np.divide(sums, masses, out=layer.prototypes.copy(), where=masses > 0)
        layer = replace(layer, prototypes=moved)
        errors.append(math.sqrt((cells.distance / cells.weight) ** 2 + unseen * (epoch < last)))
    return Trained(layer, np.array(errors), cells)


def _projected(batch: Batch, axes: np.ndarray) -> Batch:
    runs = blocks(len(batch), axes.size)
    parts = in_parallel(lambda run: batch.features[run] @ axes, runs)
    return replace(batch, features=np.concatenate(list(parts)))


def _cells(rows: Rows | Batch, layer: Kohonen, gaps: bool) -> Cells:
    return Cells(*rows.sum(partial(_block_cells, layer, gaps, None), layer.cost))


def _block_cells(layer: Kohonen, gaps: bool, axes: np.ndarray | None, block: Batch) -> Cells:
    rows, width = block.features, block.features.shape[1]
    winners, distances, _ = layer.search(rows if axes is None else rows @ axes, exact=False)
    sums = aligned_zeros(layer.n_neurons, -(-width // LANES) * LANES)
    masses = aligned_zeros(layer.n_neurons, sums.shape[1] if gaps else 1)
    tally(rows, block.weights, winners, sums, masses)
    distance, weight = float(distances @ block.weights), float(block.weights.sum())
    return Cells(sums[:, :width], masses[:, :width], distance, weight)
