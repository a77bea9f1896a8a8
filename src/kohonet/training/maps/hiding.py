"""Keep single rows out of a trained map, which people send to others.

The last epoch sorts each cell's weight by a hash of the rows. Rows that share a hash count as one,
so the test errs toward blending, and it needs no pass of its own.
"""

from dataclasses import replace

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.layers.scaling import CROWD
from kohonet.rows.threads import blocks
from kohonet.training.maps.epochs import Cells, Epochs

MOST_SQUARES = 0.4  # the rows' shares in a mean, squared and summed: 1/3 for three, 1/2 for two
OWN_SHARE = 0.5  # of a blend; the rest goes evenly to two other cells


def hide_rows(layer: Kohonen, cells: Cells, grid: Grid, sigma: float) -> tuple[Kohonen, np.ndarray]:
    """The layer and the cells' means, such that each blends at least three different rows.

    A prototype that does not moves toward the means of two other cells, and takes the place of
    such a mean. `sigma` is the last neighbourhood's.
    """
    prototypes = layer.prototypes.copy()
    means = cells.means(prototypes)
    weights, squares = cells.kinds
    few = np.where(weights * weights < (CROWD - 0.5) * squares, weights, 0)
    masses = weights.sum(axis=1, keepdims=True)

    shares, per_mass = np.ones(few.shape, np.float32), len(masses) / masses.sum()
    Epochs(grid.squared_steps(), gaps=False).move(shares, per_mass * few, per_mass * masses, sigma)
    if (revealing := np.square(shares).sum(axis=1) > MOST_SQUARES).any():
        others = _other_means(layer, prototypes[revealing], means[masses[:, 0] > 0])
        prototypes[revealing] += (1 - OWN_SHARE) * (others - prototypes[revealing])
    is_safe = np.square(few).sum(axis=1, keepdims=True) < MOST_SQUARES * masses * masses
    return replace(layer, prototypes=prototypes), np.where(is_safe, means, prototypes)


def _other_means(layer: Kohonen, points: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The middle of each point's second and third nearest means. The nearest may be its row."""
    count, cells, middles = min(3, len(means)), replace(layer, prototypes=means), []
    for run in blocks(len(points), 0, len(means)):
        nearest = cells.forward(points[run]).argpartition(range(count), axis=1)
        middles.append(means[nearest[:, min(1, count - 1) : count]].mean(axis=1))
    return np.concatenate(middles)
