"""Fuzzy C-means' memberships and sums, on transposed blocks, with no rows x clusters matrix.

Distances come from plain differences, so a row that equals a centre is at exactly 0.
The block's lines: the features; ones, if no cell is empty; otherwise a 0/1 "is filled" line for
each feature; then a line for each centre.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.simd.vectors import (
    LANES,
    exp,
    fma,
    load,
    load_first,
    logarithm,
    minimum,
    splat,
    store,
    total,
    where_less,
)
from kohonet.kernels.transposed_blocks import BLOCK_ROWS, STRIDE, correlate, lay_out
from kohonet.kernels.winners import Four, Vector

NEAREST = 1e-15  # a distance counts as at least this, so a centre's own row has membership 1


def block_lines(centres: np.ndarray) -> int:
    return 2 * centres.shape[1] + 1 + len(centres)


@subroutine
def _add_squares(sums: Four, block: np.ndarray, at: int, places: Four, filled_at: int) -> Four:
    value = load(block, at)
    gaps = (places[0] - value, places[1] - value, places[2] - value, places[3] - value)
    if filled_at:
        filled = load(block, filled_at + at)
        gaps = (gaps[0] * filled, gaps[1] * filled, gaps[2] * filled, gaps[3] * filled)
    return (
        fma(gaps[0], gaps[0], sums[0]),
        fma(gaps[1], gaps[1], sums[1]),
        fma(gaps[2], gaps[2], sums[2]),
        fma(gaps[3], gaps[3], sums[3]),
    )


@subroutine
def _measure(block: np.ndarray, n_lanes: int, centres: np.ndarray, gapped: bool) -> None:
    """Write the squared distances, two vectors of rows by four centres at a time."""
    last, width = len(centres) - 1, centres.shape[1]
    floor, filled_at = splat(NEAREST**2), (width + 1) * STRIDE if gapped else 0
    for lane in range(0, n_lanes, 2 * LANES):
        for top in range(0, last + 1, 4):
            k0, k1 = np.uintp(top), np.uintp(min(top + 1, last))
            k2, k3 = np.uintp(min(top + 2, last)), np.uintp(min(top + 3, last))
            low = high = (floor, floor, floor, floor)
            for j in range(width):
                places = (
                    splat(centres[k0, j]),
                    splat(centres[k1, j]),
                    splat(centres[k2, j]),
                    splat(centres[k3, j]),
                )
                low = _add_squares(low, block, j * STRIDE + lane, places, filled_at)
                high = _add_squares(high, block, j * STRIDE + lane + LANES, places, filled_at)
            at = (2 * width + 1 + top) * STRIDE + lane
            for k in range(4):
                store(block, at + k * STRIDE, minimum(low[k], splat(1e38)))
                store(block, at + k * STRIDE + LANES, minimum(high[k], splat(1e38)))


@subroutine
def _power(base: Vector, exponent: float) -> Vector:
    return base if exponent == 1 else exp(logarithm(base) * splat(exponent))


@subroutine
def _mark_gaps(block: np.ndarray, width: int, n_lanes: int) -> bool:
    """If there are empty cells, make them 0 and write the "is filled" lines."""
    sums = zero = splat(0)
    for j in range(width):
        line = zero
        for lane in range(0, n_lanes, LANES):
            line += load(block, j * STRIDE + lane)
        sums += line
    if not np.isnan(total(sums)):
        return False
    for j in range(width):
        for at in range(j * STRIDE, j * STRIDE + n_lanes, LANES):
            value, large = load(block, at), splat(np.inf)
            store(block, at, where_less(value, large, value, zero))
            store(block, at + (width + 1) * STRIDE, where_less(value, large, splat(1), zero))
    return True


@kernel
def assign(
    rows: np.ndarray,
    weights: np.ndarray,
    centres: np.ndarray,
    fuzziness: float,
    block: np.ndarray,
    out: np.ndarray,
) -> float:
    """With empty `weights`, write the memberships into `out`, which is (rows, clusters).

    Otherwise return the loss, and add the sums that `move` needs into `out`, which is
    (2 x clusters, features + 1). Each row counts by its weight x membership^fuzziness.
    """
    (n_clusters, width), summing = centres.shape, len(weights) > 0
    line, exponent, loss = 2 * width + 1, 1 / (fuzziness - 1), 0.0
    for first in range(0, len(rows), BLOCK_ROWS):
        count = min(BLOCK_ROWS, len(rows) - first)
        n_lanes, losses = -(-count // LANES) * LANES, splat(0)
        for lane in range(0, count, LANES):
            lay_out(rows, first + lane, count - lane, block, lane)
        gapped = _mark_gaps(block, width, n_lanes)
        _measure(block, n_lanes, centres, gapped)

        for lane in range(0, count, LANES):
            store(block, width * STRIDE + lane, splat(not gapped))
            start, end = line * STRIDE + lane, (line + n_clusters) * STRIDE
            least, totals = splat(np.inf), splat(0)
            for at in range(start, end, STRIDE):
                least = minimum(least, load(block, at))
            for at in range(start, end, STRIDE):
                ratio = least / load(block, at)
                share = _power(ratio, exponent)
                store(block, at, share * ratio if summing else share)  # share^fuzziness
                totals += share
            factor = splat(1) / totals
            if summing:
                weight = load_first(weights, first + lane, count - lane)
                row_loss = weight * _power(factor, fuzziness - 1)
                losses, factor = fma(row_loss, least, losses), row_loss * factor
            for at in range(start, end, STRIDE):
                store(block, at, load(block, at) * factor)

        if summing:
            loss += total(losses)
            for half in range(1 + gapped):
                part = out[half * n_clusters : (half + 1) * n_clusters]
                correlate(block, line, half * (width + 1), n_lanes, part, True)
        else:
            for row in range(np.uintp(count)):  # unsigned: no test for negative indices
                for cluster in range(np.uintp(n_clusters)):
                    out[np.uintp(first) + row, cluster] = block[np.uintp(line) + cluster, row]
    return loss


@kernel
def move(sums: np.ndarray, centres: np.ndarray) -> float:
    """Put each centre at its rows' mean. Return the largest change of a coordinate."""
    (n_clusters, width), largest = centres.shape, 0.0
    for cluster in range(n_clusters):
        for j in range(width):
            mass = sums[cluster, width] + sums[n_clusters + cluster, j]
            if mass > 0:
                mean = sums[cluster, j] / mass
                largest = max(largest, abs(mean - centres[cluster, j]))
                centres[cluster, j] = mean
    return largest
