"""Plain k-means. It needs few of a map's kernels, which take seconds to compile."""

from functools import partial

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.training.maps.epochs import won_by_each
from kohonet.training.maps.schedule import Schedule
from kohonet.training.maps.starts import sampled_start


def k_means(
    rows: Batch | np.ndarray, start: Kohonen | int, n_epochs: int, rng: np.random.Generator
) -> Kohonen:
    """Train from a layer, or from that many random rows. A centre may end on a lone row."""
    if isinstance(rows, np.ndarray):
        rows = Batch(rows, np.full(len(rows), -1), np.ones(len(rows), np.float32))
    layer = start if isinstance(start, Kohonen) else Kohonen(sampled_start(rows, start, rng))
    rows, gaps = rows[rng.permutation(len(rows))], bool(np.isnan(rows.features.min()))
    # As on a map, early epochs see a run of the rows each, and the last sees them all.
    sizes = Schedule(n_epochs, 0, 0).sample_sizes(Grid(1, layer.n_neurons), len(rows))
    sizes = np.append(np.minimum(sizes[:-1], len(rows)), len(rows))
    for first, size in zip(rng.integers(len(rows) - sizes + 1), sizes, strict=True):
        sums, masses = rows[first : first + size].sum(partial(_totals, layer, gaps), layer.cost)
        means = np.divide(sums, masses, out=layer.prototypes.astype(np.float32), where=masses > 0)
        layer = Kohonen(means, layer.metric, layer.stretch)
    return layer


def _totals(layer: Kohonen, gaps: bool, block: Batch) -> tuple[np.ndarray, np.ndarray]:
    winners = layer.search(block.features, exact=False).winners
    return won_by_each(block, winners, layer.n_neurons, gaps)
