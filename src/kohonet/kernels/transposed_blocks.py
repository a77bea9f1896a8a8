"""Matrix products for kernels that keep their rows in the lanes.

A transposed block has a line for each feature or neuron, and a lane for each
row. However few the neurons are, every lane then works. Both products hold four lines by a strip
of vectors in registers. Parts of a tile that are never stored are compiled away.
"""

import numpy as np

from kohonet.kernels.compiling import subroutine
from kohonet.kernels.simd.vectors import (
    LANES,
    aligned_zeros,
    four_totals,
    load,
    load_first,
    maximum,
    splat,
    store,
    store_first,
    transpose,
    where_less,
)
from kohonet.kernels.winners import Four, Vector, add_products

BLOCK_ROWS = 256
STRIDE = BLOCK_ROWS + 16  # lines a power of two apart would fight over a few cache sets
STRIP = 4 if LANES == 16 else 3  # 4 x 4 sums would spill AVX2's sixteen registers
PLAIN, RECTIFIED, GATED = 0, 1, 2


def new_block(n_lines: int) -> np.ndarray:
    return aligned_zeros(n_lines + LANES, STRIDE)  # `lay_out` writes whole squares


@subroutine
def lay_out(rows: np.ndarray, first: int, count: int, block: np.ndarray, lane: int) -> None:
    """Transpose up to LANES rows into the block's top lines, and spoil up to LANES - 1 more."""
    width = rows.shape[1]
    for j in range(0, width, LANES):
        transpose(
            rows, first * width + j, width, count, width - j, block, j * STRIDE + lane, STRIDE
        )


@subroutine
def _finish(block: np.ndarray, at: int, value: Vector, ending: int) -> None:
    if ending == RECTIFIED:
        value = maximum(splat(0), value)
    elif ending == GATED:
        value = where_less(splat(0), load(block, at), value, splat(0))
    store(block, at, value)


@subroutine
def _finish_strip(block: np.ndarray, at: int, sums: Four, wide: bool, ending: int) -> None:
    _finish(block, at, sums[0], ending)
    if wide:
        _finish(block, at + LANES, sums[1], ending)
        _finish(block, at + 2 * LANES, sums[2], ending)
        if STRIP == 4:
            _finish(block, at + 3 * LANES, sums[3], ending)


@subroutine
def _combine_tile(
    left: np.ndarray,
    top: int,
    block: np.ndarray,
    source: int,
    target: int,
    wide: bool,
    ending: int,
) -> None:
    last = len(left) - 1
    i0, i1 = np.uintp(top), np.uintp(min(top + 1, last))  # unsigned: no test for negative indices
    i2, i3 = np.uintp(min(top + 2, last)), np.uintp(min(top + 3, last))
    sums0 = sums1 = sums2 = sums3 = (splat(0), splat(0), splat(0), splat(0))
    for k in range(left.shape[1]):
        at = source + k * STRIDE
        strip = (
            load(block, at),
            load(block, at + LANES),
            load(block, at + 2 * LANES),
            load(block, at + 3 * LANES),
        )
        sums0 = add_products(sums0, splat(left[i0, k]), strip)
        sums1 = add_products(sums1, splat(left[i1, k]), strip)
        sums2 = add_products(sums2, splat(left[i2, k]), strip)
        sums3 = add_products(sums3, splat(left[i3, k]), strip)
    _finish_strip(block, target, sums0, wide, ending)
    if top + 1 <= last:
        _finish_strip(block, target + STRIDE, sums1, wide, ending)
    if top + 2 <= last:
        _finish_strip(block, target + 2 * STRIDE, sums2, wide, ending)
    if top + 3 <= last:
        _finish_strip(block, target + 3 * STRIDE, sums3, wide, ending)


@subroutine
def combine(
    left: np.ndarray, block: np.ndarray, source: int, target: int, n_lanes: int, ending: int
) -> None:
    """Lines from `target` on = `left` @ lines from `source` on.

    RECTIFIED raises negative results to 0; GATED gives 0 where the target held nothing positive.
    """
    in_strips = n_lanes - n_lanes % (STRIP * LANES)
    for top in range(0, len(left), 4):
        start, end = source * STRIDE, (target + top) * STRIDE
        for lane in range(0, in_strips, STRIP * LANES):
            _combine_tile(left, top, block, start + lane, end + lane, True, ending)
        for lane in range(in_strips, n_lanes, LANES):
            _combine_tile(left, top, block, start + lane, end + lane, False, ending)


@subroutine
def _put_totals(out: np.ndarray, line: int, column: int, sums: Four, adding: bool) -> None:
    height, width = out.shape
    if line < height:
        at, count = line * width + column, min(STRIP, width - column)
        totals = four_totals(sums[0], sums[1], sums[2], sums[3] if STRIP == 4 else sums[2])
        store_first(out, at, count, totals + load_first(out, at, count) if adding else totals)


@subroutine
def correlate(
    block: np.ndarray, first: int, second: int, n_lanes: int, out: np.ndarray, adding: bool
) -> None:
    """`out[i, j]` is set to, or raised by, the dot product of lines `first + i` and `second + j`.

    A ragged edge reads up to three lines too many, and drops their sums.
    """
    for top in range(0, out.shape[0], 4):
        for column in range(0, out.shape[1], STRIP):
            sums0 = sums1 = sums2 = sums3 = (splat(0), splat(0), splat(0), splat(0))
            for lane in range(0, n_lanes, LANES):
                here, there = (first + top) * STRIDE + lane, (second + column) * STRIDE + lane
                strip = (
                    load(block, there),
                    load(block, there + STRIDE),
                    load(block, there + 2 * STRIDE),
                    load(block, there + 3 * STRIDE),
                )
                sums0 = add_products(sums0, load(block, here), strip)
                sums1 = add_products(sums1, load(block, here + STRIDE), strip)
                sums2 = add_products(sums2, load(block, here + 2 * STRIDE), strip)
                sums3 = add_products(sums3, load(block, here + 3 * STRIDE), strip)
            _put_totals(out, top, column, sums0, adding)
            _put_totals(out, top + 1, column, sums1, adding)
            _put_totals(out, top + 2, column, sums2, adding)
            _put_totals(out, top + 3, column, sums3, adding)
