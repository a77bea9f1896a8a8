"""Plain k-means: the batch rule on a line of neurons whose winners move alone."""

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.training.maps.kohonen import train_kohonen
from kohonet.training.maps.schedule import Schedule
from kohonet.training.maps.starts import sampled_start


def k_means(
    rows: Batch | np.ndarray, start: Kohonen | int, n_epochs: int, rng: np.random.Generator
) -> Kohonen:
    """Train from a layer, or from that many random rows. A centre may end on a lone row."""
    if isinstance(rows, np.ndarray):
        rows = Batch(rows, np.full(len(rows), -1), np.ones(len(rows), np.float32))
    if not isinstance(start, Kohonen):
        start = Kohonen(sampled_start(rows, start, rng))
    line = Grid(1, start.n_neurons)
    return train_kohonen(rows, start, line, Schedule(n_epochs, 0, 0), rng).layer
