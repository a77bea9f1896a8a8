"""Every row's distance to every prototype, by plain differences, which lose no precision."""

from typing import Any

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.simd.panels import PANEL, fill_panel, four_rows, store_pair
from kohonet.kernels.simd.vectors import LANES, absolute, fma, load, splat, sqrt

Pair = tuple[Any, Any]  # a panel's two vectors


@subroutine
def _add_gaps(sums: Pair, prototypes: Pair, cell: float, manhattan: bool) -> Pair:
    if np.isnan(cell):
        return sums
    low, high = prototypes[0] - splat(cell), prototypes[1] - splat(cell)
    if manhattan:
        return sums[0] + absolute(low), sums[1] + absolute(high)
    return fma(low, low, sums[0]), fma(high, high, sums[1])


@kernel
def all_distances(
    rows: np.ndarray, transposed: np.ndarray, manhattan: bool, out: np.ndarray
) -> None:
    """`transposed` holds the prototypes as (features, neurons). Empty cells are left out."""
    width, n_neurons = transposed.shape
    panel = np.empty((width, PANEL), np.float32)
    for first in range(0, n_neurons, PANEL):
        fill_panel(transposed, first, panel)
        for top in range(0, len(rows), 4):
            row0, row1, row2, row3 = four_rows(top, len(rows))
            sums0 = sums1 = sums2 = sums3 = (splat(0), splat(0))
            for j in range(width):
                prototypes = load(panel, j * PANEL), load(panel, j * PANEL + LANES)
                sums0 = _add_gaps(sums0, prototypes, rows[row0, j], manhattan)
                sums1 = _add_gaps(sums1, prototypes, rows[row1, j], manhattan)
                sums2 = _add_gaps(sums2, prototypes, rows[row2, j], manhattan)
                sums3 = _add_gaps(sums3, prototypes, rows[row3, j], manhattan)
            for row, (low, high) in ((row0, sums0), (row1, sums1), (row2, sums2), (row3, sums3)):
                if not manhattan:
                    low, high = sqrt(low), sqrt(high)
                store_pair(out, row, first, low, high)
