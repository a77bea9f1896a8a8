"""Train a Kohonen layer by the batch rule, or hand it to the row-by-row rules."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch, Rows
from kohonet.rows.threads import blocks, in_parallel
from kohonet.training.maps.epochs import Cells, Epochs
from kohonet.training.maps.online import train_by_row
from kohonet.training.maps.schedule import Schedule
from kohonet.training.maps.starts import leading_subspace

WIDE = 128  # features, from which early epochs work on a projection
PROJECTED = 32  # axes
LAST_PROJECTED = 48  # and of the last epoch, which are those of the prototypes
_NO_STEPS = (np.empty((0, 0), np.float32),) * 2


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
    if start.prototypes.shape != (len(grid), batch.features.shape[1]):  # kernels check no bounds
        raise ValueError("The layer needs a prototype for each cell, as wide as the rows.")
    if isinstance(every_row, Rows):
        gaps = bool(every_row.encoder.gaps.any())
    else:
        gaps = bool(np.isnan(batch.features.min()))
    if schedule.algorithm != "batch":
        layer, errors = train_by_row(batch, start, grid, schedule, rng)
        return Trained(layer, errors, Epochs(_NO_STEPS, gaps).on_all(batch, layer, 0.0)[1])
    if every_row is None:
        every_row = batch = batch[rng.permutation(len(batch))]

    # Early epochs see a run of the sample each, and the last sees every row.
    epochs = Epochs(grid.squared_steps() if schedule.sigma_start else _NO_STEPS, gaps)
    sizes = np.minimum(schedule.sample_sizes(grid, len(every_row)), len(batch))
    sizes[-1] = len(batch)
    runs, sigmas = (
        np.column_stack([rng.integers(len(batch) - sizes + 1), sizes]),
        schedule.epoch_sigmas,
    )
    plain = start.metric == "euclidean" and start.stretch is None and not gaps
    axes = None
    if plain and len(runs) > 3 and batch.features.shape[1] >= WIDE and len(batch) > PROJECTED:
        layer, errors = _on_leading_axes(epochs, batch, start, runs[:-1], sigmas[:-1], rng)
        axes = _prototypes_axes(layer, rng)
    elif every_row is batch:
        return Trained(*epochs.on_runs(batch, start, runs, sigmas))
    elif len(runs) > 1:
        layer, errors, _ = epochs.on_runs(batch, start, runs[:-1], sigmas[:-1])
    else:
        layer, errors = start, np.empty(0)
    layer, cells = epochs.on_all(every_row, layer, sigmas[-1], axes)
    return Trained(layer, np.append(errors, cells.distance / cells.weight), cells)


def _prototypes_axes(layer: Kohonen, rng: np.random.Generator) -> np.ndarray | None:
    """The directions in which the prototypes differ, if a search along them saves enough."""
    n_neurons, width = layer.prototypes.shape
    if LAST_PROJECTED * (n_neurons + width) > n_neurons * width / 2:
        return None
    steps = rng.permutation(layer.prototypes - layer.prototypes.mean(axis=0))
    return leading_subspace(steps, LAST_PROJECTED, rng)


def _on_leading_axes(
    epochs: Epochs,
    batch: Batch,
    layer: Kohonen,
    runs: np.ndarray,
    sigmas: np.ndarray,
    rng: np.random.Generator,
) -> tuple[Kohonen, np.ndarray]:
    """Epochs on a projection. The last of them finds winners there, and moves to whole rows."""
    axes = leading_subspace(batch.features, PROJECTED, rng)
    parts = in_parallel(lambda run: batch.features[run] @ axes, blocks(len(batch), axes.size))
    narrow = replace(batch, features=np.concatenate(list(parts)))
    small, early, _ = epochs.on_runs(
        narrow, Kohonen(layer.prototypes @ axes), runs[:-1], sigmas[:-1]
    )
    lifted = Kohonen(small.prototypes @ axes.T)
    layer, late, _ = epochs.on_runs(batch, lifted, runs[-1:], sigmas[-1:], axes, narrow.features)
    # Adding the squared length that projection drops makes all epochs' errors comparable.
    unseen = np.square(batch.features[:256] - narrow.features[:256] @ axes.T).sum(axis=1).mean()
    return layer, np.sqrt(np.append(early, late) ** 2 + unseen)
