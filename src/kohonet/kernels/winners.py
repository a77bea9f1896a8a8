"""The winner search, which is nearly all of a map's cost.

Two vectors' worth of rows are transposed into a tile and held against four prototypes at a time:
eight sums in registers, and no rows x neurons matrix. Euclidean scores come from the expansion
|w|^2 / 2 - x.w, one multiply-add a feature. Its rounding grows with |x|^2, so a tile where that
could matter is searched again by plain differences, as are tiles with empty cells.
"""

from typing import Any

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.simd.vectors import (
    LANES,
    absolute,
    fma,
    load,
    load_first,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    store_first,
    total,
    transpose,
    where_less,
)

TILE = 2 * LANES
EXPANDED, SQUARED, ABSOLUTE = 0, 1, 2
# As shares of |x|^2: below these, the expansion may misorder two scores, or misjudge a tile's
# distances as a whole. One row that sits on its prototype may get 5e-4 |x| in place of 0.
CLOSE_CALL, CLOSE_ROWS = 1e-6, 1e-5

Vector = Any  # exists only inside kernels
Four = tuple[Vector, Vector, Vector, Vector]
Leaders = Four  # each lane's best score, second best, winner and runner-up


@subroutine
def add_products(sums: Four, values: Vector, weights: Four) -> Four:
    return (
        fma(values, weights[0], sums[0]),
        fma(values, weights[1], sums[1]),
        fma(values, weights[2], sums[2]),
        fma(values, weights[3], sums[3]),
    )


@subroutine
def _add_gaps(sums: Four, negated: Vector, filled: Vector, weights: Four, squared: bool) -> Four:
    gap0, gap1 = fma(filled, weights[0], negated), fma(filled, weights[1], negated)
    gap2, gap3 = fma(filled, weights[2], negated), fma(filled, weights[3], negated)
    if squared:
        return (
            fma(gap0, gap0, sums[0]),
            fma(gap1, gap1, sums[1]),
            fma(gap2, gap2, sums[2]),
            fma(gap3, gap3, sums[3]),
        )
    return (
        sums[0] + absolute(gap0),
        sums[1] + absolute(gap1),
        sums[2] + absolute(gap2),
        sums[3] + absolute(gap3),
    )


@subroutine
def spread_cells(matrix: np.ndarray, rows: tuple[Any, ...], column: int) -> Four:
    """Four cells of a column, each in every lane."""
    return (
        splat(matrix[rows[0], column]),
        splat(matrix[rows[1], column]),
        splat(matrix[rows[2], column]),
        splat(matrix[rows[3], column]),
    )


@subroutine
def _sum_gaps(
    sums: Four,
    tile: np.ndarray,
    lane: int,
    prototypes: np.ndarray,
    neurons: tuple[int, ...],
    squared: bool,
) -> Four:
    for j in range(prototypes.shape[1]):
        negated, filled = load(tile, j * TILE + lane), load(tile, tile.size // 2 + j * TILE + lane)
        sums = _add_gaps(sums, negated, filled, spread_cells(prototypes, neurons, j), squared)
    return sums


@subroutine
def _admit(leaders: Leaders, scores: Four, first: int, ranked: bool) -> Leaders:
    best, second, winner, runner_up = leaders
    neuron = splat(first)
    for score in scores:
        if ranked:
            runner_up = where_less(score, second, neuron, runner_up)
            runner_up = where_less(score, best, winner, runner_up)
        winner = where_less(score, best, neuron, winner)
        second = minimum(second, maximum(best, score))
        best = minimum(score, best)
        neuron += splat(1)
    return best, second, winner, runner_up


@subroutine
def _scan(
    tile: np.ndarray, prototypes: np.ndarray, starts: np.ndarray, way: int, ranked: bool
) -> tuple[Leaders, Leaders]:
    last, width = prototypes.shape[0] - 1, prototypes.shape[1]
    low_leaders = high_leaders = (splat(np.inf), splat(np.inf), splat(0), splat(0))
    for k0 in range(0, last + 1, 4):
        k1, k2, k3 = min(k0 + 1, last), min(k0 + 2, last), min(k0 + 3, last)
        low = high = (
            splat(starts[way, k0]),
            splat(starts[way, k0 + 1]),
            splat(starts[way, k0 + 2]),
            splat(starts[way, k0 + 3]),
        )
        neurons = (k0, k1, k2, k3)
        if way == EXPANDED:
            for j in range(width):
                weights = spread_cells(prototypes, neurons, j)
                low = add_products(low, load(tile, j * TILE), weights)
                high = add_products(high, load(tile, j * TILE + LANES), weights)
        else:  # half a tile at a time: the whole needs more registers than AVX2 has
            low = _sum_gaps(low, tile, 0, prototypes, neurons, way == SQUARED)
            high = _sum_gaps(high, tile, LANES, prototypes, neurons, way == SQUARED)
        low_leaders = _admit(low_leaders, low, k0, ranked)
        high_leaders = _admit(high_leaders, high, k0, ranked)
    return low_leaders, high_leaders


@kernel
def search(
    rows: np.ndarray,
    prototypes: np.ndarray,
    manhattan: bool,
    exact: bool,
    ranked: bool,
    found: np.ndarray,
) -> None:
    """Write each row's winner, distance and (if `ranked`) runner-up into the 3 lines of `found`.

    Without `exact`, a neuron that is as near as the winner but for rounding may be named instead.
    """
    n_rows, width = rows.shape
    size = 2 * -(-width // LANES) * LANES * TILE  # the negated rows, then 1 for each filled cell
    spare = np.empty(size + 16, np.float32)
    skipped = -np.intp(spare.ctypes.data) % 64 // 4  # to start on a cache line
    tile = spare[skipped : skipped + size]
    starts = np.empty((3, len(prototypes) + 3), np.float32)  # what each way's sums start at
    for neuron in range(len(prototypes)):
        squares = splat(0)
        for j in range(0, width, LANES):
            weight = load_first(prototypes, neuron * width + j, width - j)
            squares = fma(weight, weight, squares)
        starts[EXPANDED, neuron] = total(squares) / 2
        starts[SQUARED, neuron] = starts[ABSOLUTE, neuron] = 0
    for way in range(3):
        store_first(starts, way * starts.shape[1] + len(prototypes), 3, splat(np.inf))

    zero, one, filled = splat(0), splat(1), tile.size // 2
    for first in range(0, n_rows, TILE):
        low_norms = high_norms = zero
        for lane in range(0, TILE, LANES):
            top = min(first + lane, n_rows - 1)
            for j in range(0, width, LANES):
                start = top * width + j
                transpose(rows, start, width, n_rows - top, width - j, tile, j * TILE + lane, TILE)
        for at in range(0, width * TILE, TILE):
            lows, highs = load(tile, at), load(tile, at + LANES)
            low_norms, high_norms = fma(lows, lows, low_norms), fma(highs, highs, high_norms)
            store(tile, at, zero - lows)
            store(tile, at + LANES, zero - highs)

        way = SQUARED if np.isnan(total(low_norms + high_norms)) else EXPANDED
        way = ABSOLUTE if manhattan else way
        while True:
            if way != EXPANDED:
                for at in range(0, width * TILE, LANES):
                    values = load(tile, at)
                    store(tile, at, where_less(values, splat(np.inf), values, zero))
                    store(tile, filled + at, where_less(values, splat(np.inf), one, zero))
            low, high = _scan(tile, prototypes, starts, way, ranked)
            doubts = slack = zero
            for at, leaders, norms in ((first, low, low_norms), (first + LANES, high, high_norms)):
                distance, second, winner, runner_up = leaders
                if way == EXPANDED:
                    margin, distance = second - distance, fma(distance, splat(2), norms)
                    distance = maximum(distance, zero)
                    slack += distance - norms * splat(CLOSE_ROWS)
                    if exact:
                        limit = (norms + distance) * splat(CLOSE_CALL)
                        doubts = where_less(margin, limit, one, doubts)
                distance = distance if manhattan else sqrt(distance)
                store_first(found, at, n_rows - at, winner)
                store_first(found, n_rows + at, n_rows - at, distance)
                store_first(found, 2 * n_rows + at, n_rows - at, runner_up)
            if total(doubts) == 0 and total(slack) >= 0:
                break
            way = SQUARED
