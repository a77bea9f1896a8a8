"""Train a Kohonen layer: by the batch rule, or row by row (WTM and WTA)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kohonet.kernels.online import learn_rows
from kohonet.kernels.vectors import LANES, aligned_zeros
from kohonet.kernels.winners import tally
from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.progress import track
from kohonet.training.rows import Batch, Rows
from kohonet.training.threads import blocks

ROWS_PER_NEIGHBOURHOOD = 100  # in a sampled epoch; a mean of that many is steady enough
FEWEST_SAMPLED_ROWS = 500
LAST_RATE = 0.02  # as a share of the first
LONGEST_REST = 0.75  # of a WTA winner, in rows for each neuron of the layer


@dataclass(frozen=True)
class Schedule:
    """Sigma is the neighbourhood's standard deviation in grid steps; at 0 a winner moves alone."""

    n_epochs: int
    sigma_start: float
    sigma_end: float
    algorithm: str = "batch"
    learning_rate: float = 0.5  # the first of WTM and WTA

    def sigmas(self, progress: np.ndarray) -> np.ndarray:
        """A geometric fall, as `progress` goes from 0 to 1."""
        if self.algorithm == "wta" or self.sigma_start == 0:
            return np.zeros_like(progress)
        floor = self.sigma_end or min(0.25, self.sigma_start)  # no ratio leads to 0
        sigmas = self.sigma_start * (floor / self.sigma_start) ** progress
        return np.where(progress < 1, sigmas, self.sigma_end)

    def sample_sizes(self, n_neurons: int, line: bool = False) -> np.ndarray:
        """The rows that each batch epoch needs: few while a neighbourhood spans many neurons."""
        spans = np.maximum(np.sqrt(2 * np.pi) * self.epoch_sigmas(), 1) ** (1 if line else 2)
        sizes = ROWS_PER_NEIGHBOURHOOD * n_neurons / spans
        return np.maximum(sizes, FEWEST_SAMPLED_ROWS).astype(int)

    def epoch_sigmas(self) -> np.ndarray:
        return self.sigmas(np.linspace(1, 0, self.n_epochs)[::-1])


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
    every_row: Rows | None = None,
) -> Trained:
    """Train from `start`, on `batch`. If that is a sample, the last batch epoch sees `every_row`."""
    gaps = every_row.encoder.gaps.any() if every_row else np.isnan(batch.features).any()
    if schedule.algorithm == "batch":
        return _train_by_batch(batch, start, grid, schedule, rng, every_row or batch, bool(gaps))
    layer, errors = _train_by_row(batch, start, grid, schedule, rng)
    return Trained(layer, errors, _cells(batch, layer, bool(gaps)))


def _train_by_batch(
    batch: Batch,
    layer: Kohonen,
    grid: Grid,
    schedule: Schedule,
    rng: np.random.Generator,
    every_row: Rows | Batch,
    gaps: bool,
) -> Trained:
    """Each epoch moves every prototype to the mean of the rows that its neighbourhood won."""
    sigmas, errors = schedule.epoch_sigmas(), []
    sizes = schedule.sample_sizes(len(grid), line=1 in grid.shape)
    for epoch in track(range(schedule.n_epochs), "Training the map"):
        last = epoch == schedule.n_epochs - 1
        rows = every_row if last else batch.sample(sizes[epoch], rng)
        cells = _cells(rows, layer, gaps)
        width = cells.sums.shape[1]
        smoothed = grid.smooth(np.hstack([cells.sums, cells.masses], dtype=float), sigmas[epoch])
        sums, masses = smoothed[:, :width], smoothed[:, width:]
        moved = np.divide(sums, masses, out=layer.prototypes.copy(), where=masses > 0)
        layer = replace(layer, prototypes=moved)
        errors.append(cells.distance / cells.weight)
    return Trained(layer, np.array(errors), cells)


def _cells(rows: Rows | Batch, layer: Kohonen, gaps: bool) -> Cells:
    return Cells(*rows.sum(partial(_block_cells, layer, gaps), layer.cost))


def _block_cells(layer: Kohonen, gaps: bool, block: Batch) -> Cells:
    n_neurons, width = layer.prototypes.shape
    winners, distances, _ = layer.search(block.features, exact=False)
    sums = aligned_zeros(n_neurons, -(-width // LANES) * LANES)
    masses = aligned_zeros(n_neurons, sums.shape[1] if gaps else 1)
    tally(block.features, block.weights, winners, sums, masses)
    distance, weight = float(distances @ block.weights), float(block.weights.sum())
    return Cells(sums[:, :width], masses[:, :width], distance, weight)


def _train_by_row(
    batch: Batch, layer: Kohonen, grid: Grid, schedule: Schedule, rng: np.random.Generator
) -> tuple[Kohonen, np.ndarray]:
    """Each epoch presents every row once, in a new order."""
    n_neurons, width = layer.prototypes.shape
    features, prototypes, stretch = batch.features, layer.prototypes, layer.stretch
    if cosine := layer.metric == "cosine":  # among rows of one length, chords order as angles do
        features, prototypes = _at_one_length(features, prototypes, stretch)
    stretch = np.ones(width, np.float32) if stretch is None else stretch

    neurons = np.arange(-(-n_neurons // LANES) * LANES)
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
            steps = _steps(schedule, seen / (schedule.n_epochs * len(batch)), n_neurons)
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


def _steps(schedule: Schedule, progress: np.ndarray, n_neurons: int) -> np.ndarray:
    """Rates, sigmas and rests. In WTA's first half a winner rests, so that no neuron stays dead."""
    rests = np.maximum(1 - 2 * progress, 0) * LONGEST_REST * (n_neurons - 1)
    rates = schedule.learning_rate * LAST_RATE**progress
    is_wta = schedule.algorithm == "wta"
    return np.array([rates, schedule.sigmas(progress), rests * is_wta], np.float32)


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
