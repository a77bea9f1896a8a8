"""A matrix's columns, two vectors' worth at a time, copied so that inner loops need no masks.

ARM has no masked load: there one is a branch for every lane.
"""

from typing import Any

import numpy as np

from kohonet.kernels.compiling import subroutine
from kohonet.kernels.simd.vectors import LANES, load_first, store, store_first

PANEL = 2 * LANES


@subroutine
def fill_panel(matrix: np.ndarray, column: int, panel: np.ndarray) -> None:
    """`panel` is (the matrix's rows, PANEL). Beyond the matrix's last column it gets zeros."""
    width = matrix.shape[1]
    for row in range(len(matrix)):
        for lane in range(0, PANEL, LANES):
            at, count = row * width + column + lane, width - column - lane
            store(panel, row * PANEL + lane, load_first(matrix, at, count))


@subroutine
def four_rows(top: int, height: int) -> tuple[Any, Any, Any, Any]:
    """A ragged edge repeats its last row. Unsigned, they need no test for negative indices."""
    last = height - 1
    second, third, fourth = min(top + 1, last), min(top + 2, last), min(top + 3, last)
    return np.uintp(top), np.uintp(second), np.uintp(third), np.uintp(fourth)


@subroutine
def store_pair(out: np.ndarray, row: int, column: int, low: Any, high: Any) -> None:
    """A panel's two vectors, into as much of a row as there is from `column` on."""
    at, count = np.intp(row) * out.shape[1] + column, out.shape[1] - column
    store_first(out, at, count, low)
    if count > LANES:
        store_first(out, at + LANES, count - LANES, high)
