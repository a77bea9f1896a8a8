"""Column by column: moments, scaling to float32, and ranks."""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.vectors import LANES, fma, load_first, maximum, minimum, splat, store_first


@kernel
def add_moments(
    lines: np.ndarray, weights: np.ndarray, origin: np.ndarray, moments: np.ndarray
) -> None:
    """Update each column's weight, sum and sum of squares about `origin`, and its extremes.

    The last line of `moments` becomes 1 for a column with an empty cell.
    """
    weight, first, second = moments[0], moments[1], moments[2]
    low, high, gaps = moments[3], moments[4], moments[5]
    for line in range(lines.shape[0]):
        line_weight = np.float64(weights[line])
        for column in range(lines.shape[1]):
            value = np.float64(lines[line, column])
            present = line_weight if value == value else 0.0
            step = value - origin[column] if value == value else 0.0
            weight[column] += present
            first[column] += present * step
            second[column] += present * step * step
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
            gaps[column] = gaps[column] if value == value else 1.0


@kernel
def rescale(rows: np.ndarray, offset: np.ndarray, gain: np.ndarray, out: np.ndarray) -> bool:
    """`out = (rows - offset) * gain`, rounded only at the end. False if a cell is infinite.

    Values are held within 1e15, so that their squares sum in float32.
    """
    infinite = False
    for row in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            value: float = np.float64(rows[row, column])
            infinite |= abs(value) == np.inf
            value = (value - offset[column]) * gain[column]
            value = 1e15 if value > 1e15 else value
            out[row, column] = -1e15 if value < -1e15 else value
    return not infinite


@kernel
def interpolate(
    rows: np.ndarray, knots: np.ndarray, slopes: np.ndarray, base: np.ndarray, out: np.ndarray
) -> None:
    """A broken line a column, as a sum of clipped ramps, which needs no search. NaN stays NaN."""
    width = rows.shape[1]
    for row in range(rows.shape[0]):
        for column in range(0, width, LANES):
            count = width - column
            value = load_first(rows, row * width + column, count)
            result, low = load_first(base, column, count), load_first(knots, column, count)
            for piece in range(slopes.shape[0]):
                high = load_first(knots, (piece + 1) * width + column, count)
                covered = maximum(splat(0), minimum(high, value) - low)
                result = fma(covered, load_first(slopes, piece * width + column, count), result)
                low = high
            store_first(out, row * width + column, count, result)
