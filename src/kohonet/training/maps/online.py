"""Train a Kohonen layer row by row: WTM moves the winner's neighbours too, WTA does not."""

from dataclasses import replace

import numpy as np

from kohonet.kernels.online import TOGETHER, learn_rows
from kohonet.kernels.simd.vectors import LANES, aligned_zeros
from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.progress import track
from kohonet.rows.rows import Batch
from kohonet.rows.threads import blocks
from kohonet.training.maps.schedule import Schedule


def train_by_row(
    batch: Batch, layer: Kohonen, grid: Grid, schedule: Schedule, rng: np.random.Generator
) -> tuple[Kohonen, np.ndarray]:
    """Each epoch presents every row once, in a new order."""
    n_neurons, width = layer.prototypes.shape
    features, prototypes, stretch = batch.features, layer.prototypes, layer.stretch
    if cosine := layer.metric == "cosine":  # among rows of one length, chords order as angles do
        features, prototypes = _at_one_length(features, prototypes, stretch)
    stretch = np.ones(width, np.float32) if stretch is None else stretch

    neurons = np.arange(-(-n_neurons // (TOGETHER * LANES)) * TOGETHER * LANES)
    real = np.minimum(neurons, n_neurons - 1)
    bundles = aligned_zeros(len(neurons) // LANES, width, LANES)
    bundles[:] = prototypes[real].reshape(-1, LANES, width).swapaxes(1, 2)
    places = np.ascontiguousarray(grid.positions[real].T, np.float32)
    fatigue = np.where(neurons < n_neurons, 0, np.inf).astype(np.float32)
    fixed = (stretch, layer.metric == "manhattan", places, grid.periods, bundles, fatigue)

    weights, errors = batch.weights / batch.weights.mean(), np.zeros(schedule.n_epochs)
    for epoch in track(range(schedule.n_epochs), "Training the map"):
        order = rng.permutation(len(batch))
        for run in blocks(len(batch), layer.cost, width):  # Ctrl-C waits for one block only
            chosen = order[run]
            seen = epoch * len(batch) + np.arange(run.start, run.stop) + 1
            steps = schedule.row_steps(seen / (schedule.n_epochs * len(batch)), n_neurons)
            steps[0] = np.minimum(steps[0] * weights[chosen], 1)
            distances = np.empty(len(chosen), np.float32)
            learn_rows(features.take(chosen, axis=0), steps, *fixed, distances)
            if cosine:
                distances /= 2 * np.nansum((features[0] * stretch) ** 2) + 1e-30
            elif layer.metric == "euclidean":
                distances = np.sqrt(distances)
            errors[epoch] += distances @ weights[chosen] / len(batch)
    trained = bundles.swapaxes(1, 2).reshape(-1, width)[:n_neurons].copy()
    return replace(layer, prototypes=trained), errors


def _at_one_length(
    rows: np.ndarray, prototypes: np.ndarray, stretch: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    row_lengths, prototype_lengths = (
        np.sqrt(np.nansum((points if stretch is None else points * stretch) ** 2, axis=1)) + 1e-15
        for points in (rows, prototypes)
    )
    typical = row_lengths.mean()
    return rows * (typical / row_lengths)[:, None], prototypes * (typical / prototype_lengths)[
        :, None
    ]
