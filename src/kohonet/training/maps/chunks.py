"""Training on one more chunk of rows, in which the earlier ones take part by their cells' means."""

from dataclasses import replace

import numpy as np

from kohonet.kernels.batch_rule import N_KINDS
from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.training.maps.epochs import Cells, kinds_of
from kohonet.training.maps.kohonen import Trained, train_kohonen
from kohonet.training.maps.schedule import Schedule


def as_trained(
    layer: Kohonen, errors: np.ndarray, means: np.ndarray, weights: np.ndarray
) -> Trained:
    """From what a saved map holds. Its means are blends already, and count as crowds."""
    kinds = np.zeros((2, len(means), N_KINDS))
    kinds[0] = weights[:, None] / N_KINDS
    cells = Cells(means * weights[:, None], weights[:, None], 0, float(weights.sum()), kinds)
    return Trained(layer, errors, cells)


def with_chunk(past: Trained, chunk: Batch) -> Batch:
    weights = past.cells.masses.max(axis=1).astype(np.float32)
    means = Batch(past.cells.means(past.layer.prototypes), np.full(len(weights), -1), weights)
    return Batch.join([means[weights > 0], chunk])


def train_further(
    past: Trained,
    chunk: Batch,
    start: Kohonen,
    grid: Grid,
    schedule: Schedule,
    rng: np.random.Generator,
) -> Trained:
    """The neighbourhood reopens, and the rate rises, by the chunk's share of all the weight."""
    batch = with_chunk(past, chunk)
    share = chunk.weights.sum() / batch.weights.sum()
    schedule = replace(
        schedule,
        sigma_start=max(schedule.sigma_end, schedule.sigma_start * share),
        learning_rate=schedule.learning_rate * share,
    )
    layer, errors, cells = train_kohonen(batch, start, grid, schedule, rng)
    # A mean is not one row, but all those that it stands for.
    of_means, of_chunk = np.split(layer.search(batch.features).winners, [-len(chunk)])
    kinds = kinds_of(chunk.features, chunk.weights, of_chunk, len(grid))
    for own, earlier in zip(kinds, past.cells.kinds, strict=True):
        np.add.at(own, of_means, earlier[past.cells.masses.any(axis=1)])
    return Trained(layer, np.append(past.errors, errors), cells._replace(kinds=kinds))
