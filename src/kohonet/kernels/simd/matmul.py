"""A float32 matrix product for operands that fit the cache, callable from other kernels."""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.simd.vectors import LANES, fma, load_first, splat, store_first


@kernel
def matmul(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """`out = left @ right`, four rows by two vectors at a time. `left` may be a transposed view."""
    height, width = out.shape
    for column in range(0, width, 2 * LANES):
        low, high = width - column, width - column - LANES
        for row0 in range(0, height, 4):
            last = height - 1  # a ragged edge computes its last row more than once
            row1, row2, row3 = min(row0 + 1, last), min(row0 + 2, last), min(row0 + 3, last)
            low0 = low1 = low2 = low3 = high0 = high1 = high2 = high3 = splat(0)
            for inner in range(right.shape[0]):
                lows = load_first(right, inner * width + column, low)
                highs = load_first(right, inner * width + column + LANES, high)
                factor = splat(left[row0, inner])
                low0, high0 = fma(factor, lows, low0), fma(factor, highs, high0)
                factor = splat(left[row1, inner])
                low1, high1 = fma(factor, lows, low1), fma(factor, highs, high1)
                factor = splat(left[row2, inner])
                low2, high2 = fma(factor, lows, low2), fma(factor, highs, high2)
                factor = splat(left[row3, inner])
                low3, high3 = fma(factor, lows, low3), fma(factor, highs, high3)
            for row, lows, highs in (
                (row0, low0, high0),
                (row1, low1, high1),
                (row2, low2, high2),
                (row3, low3, high3),
            ):
                store_first(out, row * width + column, low, lows)
                store_first(out, row * width + column + LANES, high, highs)
