"""The composite network's start: the best of several small maps, joined into one."""

from collections.abc import Callable
from math import ceil

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.training.maps.kohonen import Trained


def composite_start(
    grid: Grid, train_map: Callable[[Grid], Trained], n_maps: int, n_joined: int
) -> Kohonen:
    """Train `n_maps` strips of the grid, and lay the `n_joined` of least error one after another.

    Where the strips do not divide the grid evenly, the last is cut short.
    """
    if grid.n_rows == 1:
        strip = Grid(1, ceil(grid.n_columns / n_joined))
    else:
        strip = Grid(ceil(grid.n_rows / n_joined), grid.n_columns)
    maps = sorted((train_map(strip) for _ in range(n_maps)), key=lambda small: small.cells.distance)
    return Kohonen(np.vstack([small.layer.prototypes for small in maps[:n_joined]])[: len(grid)])
