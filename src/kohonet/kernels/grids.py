"""Looking rows up in small grids.

A grid has a few cuts, each on one feature. A row's cell has a bit for each cut that it exceeds.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.simd.vectors import LANES, load, splat, store, where_less

RUN = 256  # rows whose columns stay in the cache while the grids go by
STEP = 4 * LANES  # rows whose cells are found at once
LOW_BITS = 2.0**23  # added to this, a small whole number shows in the float's last bits


@subroutine
def _find_cells(
    columns: np.ndarray, start: int, features: np.ndarray, cuts: np.ndarray, cells: np.ndarray
) -> None:
    zero = splat(0)
    for row in range(0, min(RUN, columns.shape[1] - start), STEP):
        first = second = third = fourth = splat(LOW_BITS)
        bit = splat(1)
        for level in range(len(features)):
            at, cut = features[level] * columns.shape[1] + start + row, splat(cuts[level])
            first += where_less(cut, load(columns, at), bit, zero)
            second += where_less(cut, load(columns, at + LANES), bit, zero)
            third += where_less(cut, load(columns, at + 2 * LANES), bit, zero)
            fourth += where_less(cut, load(columns, at + 3 * LANES), bit, zero)
            bit += bit
        store(cells, row, first)
        store(cells, row + LANES, second)
        store(cells, row + 2 * LANES, third)
        store(cells, row + 3 * LANES, fourth)


@subroutine
def _add_four(
    cells: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    fourth: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in range(len(sums)):
        low = np.uintp(2 * row)  # the half of a float that holds its last bits
        sums[row] += (
            first[cells[0, low]]
            + second[cells[1, low]]
            + third[cells[2, low]]
            + fourth[cells[3, low]]
        )


@kernel
def look_up(
    columns: np.ndarray, features: np.ndarray, cuts: np.ndarray, values: np.ndarray, out: np.ndarray
) -> None:
    """Add each grid's `values[grid, output, cell]` to `out`, four grids in a pass.

    Both ends are (features, rows), and `columns` is padded to whole `STEP`s.
    """
    found = np.empty((4, RUN), np.float32)
    cells, none = found.view(np.uint16), np.zeros(values.shape[2], np.float32)
    last = len(features) - 1
    for start in range(0, out.shape[1], RUN):
        for grid in range(0, last + 1, 4):
            for place in range(4):
                own = min(grid + place, last)
                _find_cells(columns, start, features[own], cuts[own], found[place])
            for output in range(len(out)):
                first = values[grid, output]
                second = values[grid + 1, output] if grid + 1 <= last else none
                third = values[grid + 2, output] if grid + 2 <= last else none
                fourth = values[grid + 3, output] if grid + 3 <= last else none
                _add_four(cells, first, second, third, fourth, out[output, start : start + RUN])


@kernel
def look_up_lines(
    columns: np.ndarray, features: np.ndarray, cuts: np.ndarray, lines: np.ndarray, out: np.ndarray
) -> None:
    """As `look_up`, for many outputs, which a vector adds at once.

    `lines` is (grids, cells, outputs) and `out` (rows, outputs), both padded to whole vectors.
    """
    found, (n_grids, n_cells, width) = np.empty(RUN, np.float32), lines.shape
    cells = found.view(np.uint16)
    for start in range(0, len(out), RUN):
        for grid in range(n_grids):
            _find_cells(columns, start, features[grid], cuts[grid], found)
            for output in range(0, width, LANES):
                first = grid * n_cells * width + output
                for row in range(min(RUN, len(out) - start)):
                    at, cell = (start + row) * width + output, cells[np.uintp(2 * row)]
                    store(out, at, load(out, at) + load(lines, first + cell * width))


@subroutine
def _tabulate_steps(values: np.ndarray, origin: int, steps: np.ndarray) -> None:
    """What each cut changes on the way from the origin to each cell."""
    for level in range(len(steps)):
        for output in range(len(values)):
            for cell in range(values.shape[1]):
                crossed = cell ^ origin
                bit, earlier = crossed & (1 << level), crossed & ((1 << level) - 1)
                first, last = np.uintp(origin ^ earlier), np.uintp(cell ^ earlier)
                change = values[output, first ^ np.uintp(bit)] - values[output, first]
                change += values[output, last] - values[output, last ^ np.uintp(bit)]
                steps[level, output, cell] = change / 2


@subroutine
def _add_steps(cells: np.ndarray, steps: np.ndarray, slope: np.ndarray, shares: np.ndarray) -> None:
    for row in range(len(shares)):
        shares[row] += slope[row] * steps[cells[np.uintp(2 * row)]]


@kernel
def share_changes(
    start: np.ndarray,
    columns: np.ndarray,
    features: np.ndarray,
    cuts: np.ndarray,
    values: np.ndarray,
    slope: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each feature's share of `slope . (outputs at the row - outputs at start)` to `out`.

    It is the mean over two orders of crossing the cuts, first to last and last to first, which
    is the Shapley value wherever cuts interact in pairs. Arrays lie as in `look_up`.
    """
    (n_grids, n_outputs, n_cells), n_levels = values.shape, features.shape[1]
    steps, found = np.empty((n_levels, n_outputs, n_cells), np.float32), np.empty(RUN, np.float32)
    cells = found.view(np.uint16)
    for grid in range(n_grids):
        origin = 0
        for level in range(n_levels):
            origin |= (start[features[grid, level]] > cuts[grid, level]) << level
        _tabulate_steps(values[grid], origin, steps)
        for top in range(0, out.shape[1], RUN):
            _find_cells(columns, top, features[grid], cuts[grid], found)
            for level in range(n_levels):
                shares = out[features[grid, level], top : top + RUN]
                for output in range(n_outputs):
                    _add_steps(cells, steps[level, output], slope[output, top:], shares)
