"""Column by column: moments, scaling to float32, categories, and ranks.

Each takes a vector's worth of columns down a run of rows, with what it needs of them in registers.
"""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.simd.float64_vectors import load_row, prefetch_row, splat_double, store_row
from kohonet.kernels.simd.vectors import (
    LANES,
    fma,
    load_first,
    maximum,
    minimum,
    splat,
    store_first,
    total,
    where_less,
)

RUN = 16  # rows; prefetching asks for the run after next, as no processor foresees this order
LARGEST = np.finfo(float).max


@kernel
def add_moments(cells: np.ndarray, weights: np.ndarray, moments: np.ndarray) -> None:
    """Update seven lines: weight, origin, sum and squares about it, least, most, and "has gaps".

    An origin that comes as infinity becomes the column's first value: summing about one of its
    own values keeps the squares from cancelling. Rows of weight 0 are passed over.
    """
    zero, one, infinity = splat_double(0), splat_double(1), splat_double(np.inf)
    for top in range(0, len(cells), RUN):
        for at in range(0, cells.shape[1], LANES):
            mass, origin = load_row(moments, 0, at), load_row(moments, 1, at)
            first, second = load_row(moments, 2, at), load_row(moments, 3, at)
            low, high = load_row(moments, 4, at), load_row(moments, 5, at)
            gaps = load_row(moments, 6, at)
            for row in range(top, min(top + RUN, len(cells))):
                if weights[row] > 0:
                    value = load_row(cells, row, at)
                    prefetch_row(cells, row + 2 * RUN, at)
                    origin = where_less(origin, infinity, origin, value)
                    weight = where_less(value, infinity, splat_double(weights[row]), zero)
                    step = where_less(value, infinity, value - origin, zero)
                    mass, first = mass + weight, first + weight * step
                    second += weight * step * step
                    low, high = minimum(value, low), maximum(value, high)
                    gaps = where_less(value, infinity, gaps, one)
            for line, values in enumerate((mass, origin, first, second, low, high, gaps)):
                store_row(moments, line, at, values)


@kernel
def rescale(cells: np.ndarray, scaling: np.ndarray, out: np.ndarray) -> bool:
    """`out = (cells - scaling[0]) * scaling[1]`, rounded at the end. False if a cell is infinite.

    Values are held within 1e15, so that their squares sum in float32.
    """
    least, most, peaks = splat_double(-1e15), splat_double(1e15), np.empty((1, LANES))
    low = high = splat_double(0)
    for top in range(0, len(cells), RUN):
        for at in range(0, cells.shape[1], LANES):
            offset, gain = load_row(scaling, 0, at), load_row(scaling, 1, at)
            for row in range(top, min(top + RUN, len(cells))):
                value = load_row(cells, row, at)
                prefetch_row(cells, row + 2 * RUN, at)
                low, high = minimum(value, low), maximum(value, high)
                store_row(out, row, at, maximum(least, minimum(most, (value - offset) * gain)))
    store_row(peaks, 0, 0, maximum(splat_double(0) - low, high))
    for peak in peaks[0]:  # noqa: SIM110 (Numba takes no generator)
        if peak > LARGEST:
            return False
    return True


@kernel
def spread(cells: np.ndarray, widths: np.ndarray, out: np.ndarray) -> None:
    """Widen each column to its features, in zeros. Width 0 is a copy; otherwise a code sets a 1."""
    for row in range(len(cells)):
        at = 0
        for column in range(len(widths)):
            value, width = cells[row, column], widths[column]
            if not width:
                out[row, at] = value
            elif 0 <= value < width:
                out[row, at + int(value)] = 1
            elif np.isnan(value):
                for feature in range(at, at + width):
                    out[row, feature] = value
            at += max(width, 1)


@kernel
def interpolate(
    rows: np.ndarray, knots: np.ndarray, slopes: np.ndarray, base: np.ndarray, out: np.ndarray
) -> None:
    """A broken line a column, as a sum of clipped ramps, which needs no search. NaN stays NaN."""
    (n_rows, width), zero = rows.shape, splat(0)
    for column in range(0, width, LANES):
        count, n_pieces = width - column, 1
        for piece in range(len(slopes)):  # a category's line has one piece, and then level ones
            slope = load_first(slopes, piece * width + column, count)
            n_pieces = piece + 1 if total(maximum(slope, zero - slope)) > 0 else n_pieces
        for row in range(0, n_rows, 2):
            here, below = row * width + column, min(row + 1, n_rows - 1) * width + column
            upper, lower = load_first(rows, here, count), load_first(rows, below, count)
            upper_sum = lower_sum = load_first(base, column, count)
            low = load_first(knots, column, count)
            for piece in range(n_pieces):
                high = load_first(knots, (piece + 1) * width + column, count)
                slope = load_first(slopes, piece * width + column, count)
                upper_sum = fma(maximum(zero, minimum(high, upper) - low), slope, upper_sum)
                lower_sum = fma(maximum(zero, minimum(high, lower) - low), slope, lower_sum)
                low = high
            store_first(out, here, count, upper_sum)
            store_first(out, below, count, lower_sum)
