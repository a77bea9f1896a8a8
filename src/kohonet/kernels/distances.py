"""Every row's distance to every prototype, by plain differences, which lose no precision."""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.simd.vectors import LANES, absolute, fma, load_first, splat, sqrt, store_first


@kernel
def all_distances(
    rows: np.ndarray, transposed: np.ndarray, manhattan: bool, out: np.ndarray
) -> None:
    """`transposed` holds the prototypes as (features, neurons). Empty cells are left out."""
    width, n_neurons = transposed.shape
    for first in range(0, n_neurons, 2 * LANES):
        n_low, n_high = n_neurons - first, n_neurons - first - LANES
        for row in range(len(rows)):
            low = high = splat(0)
            for j in range(width):
                if not np.isnan(rows[row, j]):
                    value, at = splat(rows[row, j]), j * n_neurons + first
                    low_gap = load_first(transposed, at, n_low) - value
                    high_gap = load_first(transposed, at + LANES, n_high) - value
                    if manhattan:
                        low, high = low + absolute(low_gap), high + absolute(high_gap)
                    else:
                        low, high = fma(low_gap, low_gap, low), fma(high_gap, high_gap, high)
            if not manhattan:
                low, high = sqrt(low), sqrt(high)
            store_first(out, row * n_neurons + first, n_low, low)
            store_first(out, row * n_neurons + first + LANES, n_high, high)
