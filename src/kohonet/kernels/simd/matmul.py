"""A float32 matrix product for operands that fit the cache, callable from other kernels."""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.simd.panels import PANEL, fill_panel, four_rows, store_pair
from kohonet.kernels.simd.vectors import LANES, fma, load, splat


@kernel
def matmul(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """`out = left @ right`, four rows by two vectors at a time. `left` may be a transposed view."""
    (height, width), panel = out.shape, np.empty((len(right), PANEL), np.float32)
    for column in range(0, width, PANEL):
        fill_panel(right, column, panel)
        for top in range(0, height, 4):
            row0, row1, row2, row3 = four_rows(top, height)
            low0 = low1 = low2 = low3 = high0 = high1 = high2 = high3 = splat(0)
            for inner in range(right.shape[0]):
                lows, highs = load(panel, inner * PANEL), load(panel, inner * PANEL + LANES)
                factor = splat(left[row0, inner])
                low0, high0 = fma(factor, lows, low0), fma(factor, highs, high0)
                factor = splat(left[row1, inner])
                low1, high1 = fma(factor, lows, low1), fma(factor, highs, high1)
                factor = splat(left[row2, inner])
                low2, high2 = fma(factor, lows, low2), fma(factor, highs, high2)
                factor = splat(left[row3, inner])
                low3, high3 = fma(factor, lows, low3), fma(factor, highs, high3)
            store_pair(out, row0, column, low0, high0)
            store_pair(out, row1, column, low1, high1)
            store_pair(out, row2, column, low2, high2)
            store_pair(out, row3, column, low3, high3)
