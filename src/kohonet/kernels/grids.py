"""Looking rows up in small grids.

A grid has a few cuts, each on one feature. A row's cell has a bit for each cut that it exceeds.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine

RUN = 256  # rows whose columns stay in the cache while the grids go by


@subroutine
def _set_bit(values: np.ndarray, cut: float, bit: int, cells: np.ndarray) -> None:
    for row in range(len(cells)):
        cells[row] |= np.uint32(bit) if values[row] > cut else np.uint32(0)


@kernel
def look_up(
    columns: np.ndarray, features: np.ndarray, cuts: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
    """Add each grid's `values[grid, output, cell]` to `out`. Both ends are (features, rows)."""
    buffer = np.empty(RUN, np.uint32)
    for start in range(0, columns.shape[1], RUN):
        cells = buffer[: columns.shape[1] - start]
        for grid in range(len(features)):
            for row in range(len(cells)):
                cells[row] = 0
            for level in range(features.shape[1]):
                own = columns[features[grid, level], start:]
                _set_bit(own, cuts[grid, level], 1 << level, cells)
            for output in range(len(out)):
                table, sums = values[grid, output], out[output, start:]
                for row in range(len(cells)):
                    sums[row] += table[cells[row]]


@kernel
def share_changes(
    start: np.ndarray,
    rows: np.ndarray,
    features: np.ndarray,
    cuts: np.ndarray,
    values: np.ndarray,
    slope: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each feature's share of `slope . (outputs at the row - outputs at start)` to `out`.

    It is the mean over two orders of crossing the cuts, first to last and last to first, which
    is the Shapley value wherever cuts interact in pairs.
    """
    for grid in range(len(features)):
        origin = 0
        for level in range(features.shape[1]):
            origin |= (start[features[grid, level]] > cuts[grid, level]) << level
        for row in range(len(rows)):
            cell = 0
            for level in range(features.shape[1]):
                cell |= (rows[row, features[grid, level]] > cuts[grid, level]) << level
            crossed = cell ^ origin
            for level in range(features.shape[1]):
                bit, change = crossed & (1 << level), np.float32(0)
                earlier = crossed & ((1 << level) - 1)
                first, last = origin ^ earlier, cell ^ earlier
                for output in range(values.shape[1]):
                    steps = values[grid, output, first ^ bit] - values[grid, output, first]
                    steps += values[grid, output, last] - values[grid, output, last ^ bit]
                    change += slope[row, output] * steps
                out[row, features[grid, level]] += change / 2
