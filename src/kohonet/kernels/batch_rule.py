"""Kohonen's batch rule: total the rows that each neuron wins, smooth over the grid, divide.

`totals` has a line for each neuron, padded to whole vectors: the weighted sum of its rows, then
their weight. Where rows have empty cells, each feature has its own weight, in the second half.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.simd.barrier import portion, take_part
from kohonet.kernels.simd.matmul import matmul
from kohonet.kernels.simd.vectors import (
    LANES,
    exp,
    fma,
    load,
    load_first,
    splat,
    store,
    store_first,
    total,
    where_less,
)
from kohonet.kernels.winners import TILE, search

REACH = -25  # the exponent beyond which a Gaussian counts as 0: products of two stay normal
LEAST_MASS = 1e-30  # of rows whose mean weight is 1
N_KINDS = 16


@kernel
def tally(
    rows: np.ndarray, weights: np.ndarray, winners: np.ndarray, gaps: bool, totals: np.ndarray
) -> None:
    """Add each row to its winner's totals."""
    width, padded = rows.shape[1], totals.shape[1]
    for row in range(len(rows)):
        weight, winner = splat(weights[row]), int(winners[row])
        for j in range(0, width, LANES):
            values, at = load_first(rows, row * width + j, width - j), winner * padded + j
            if gaps:
                counted = where_less(values, splat(np.inf), weight, splat(0))
                store(totals, at + padded // 2, load(totals, at + padded // 2) + counted)
                values = where_less(values, splat(np.inf), values, splat(0))
            store(totals, at, fma(weight, values, load(totals, at)))
        if not gaps:
            totals[winner, width] += weights[row]


@kernel
def tally_kinds(
    rows: np.ndarray, weights: np.ndarray, winners: np.ndarray, keys: np.ndarray, kinds: np.ndarray
) -> None:
    """Add each row's weight and its square to `kinds[:, winner, a hash of the row]`.

    Copies of a row, and nearly always rows that agree to four digits, share a hash.
    """
    width, zero = rows.shape[1], splat(0)
    for row in range(len(rows)):
        mixed = filled = zero
        for j in range(0, width, LANES):
            values, key = (
                load_first(rows, row * width + j, width - j),
                load_first(keys, j, width - j),
            )
            mixed = fma(where_less(values, splat(np.inf), values, zero), key, mixed)
            filled += where_less(values, splat(np.inf), key, zero)
        if total(filled) > 0:
            kind = (np.float32(total(mixed)).view(np.int32) >> 10) * 40503 >> 12 & N_KINDS - 1
            kinds[0, int(winners[row]), kind] += weights[row]
            kinds[1, int(winners[row]), kind] += np.float64(weights[row]) * weights[row]


@subroutine
def _gaussian(squares: np.ndarray, sigma: float, curve: np.ndarray) -> None:
    falloff = splat(-0.5 / (sigma * sigma))
    for at in range(0, squares.size, LANES):
        exponent = load_first(squares, at, squares.size - at) * falloff
        store_first(
            curve,
            at,
            squares.size - at,
            where_less(splat(REACH), exponent, exp(exponent), splat(0)),
        )


@kernel
def move(
    totals: np.ndarray,
    gaps: bool,
    down: np.ndarray,
    across: np.ndarray,
    sigma: float,
    prototypes: np.ndarray,
) -> None:
    """Move each prototype to its neighbourhood's mean, if it has one. See `Grid.squared_steps`."""
    (n_neurons, padded), width = totals.shape, prototypes.shape[1]
    smoothed = totals
    if sigma > 0:
        n_rows, n_columns = down.shape[1], n_neurons // down.shape[1]
        downs, curves = np.empty(down.shape, np.float32), np.empty(across.shape, np.float32)
        _gaussian(down, sigma, downs)
        _gaussian(across, sigma, curves)
        partial = np.empty((len(down), n_columns * padded), np.float32)
        matmul(downs, totals.reshape((n_rows, n_columns * padded)), partial)
        smoothed, kinds = np.empty(totals.shape, np.float32), len(down) // n_rows
        lines = partial.reshape((len(down) * n_columns, padded))
        for row in range(n_rows):
            first, own = row * n_columns, row % kinds * n_columns
            line = lines[first * kinds : (first + n_columns) * kinds]
            matmul(curves[own : own + n_columns], line, smoothed[first : first + n_columns])
    for neuron in range(n_neurons):
        for j in range(0, width, LANES):
            at, place = neuron * padded + j, neuron * width + j
            mass = load(smoothed, at + padded // 2) if gaps else splat(smoothed[neuron, width])
            mean, before = load(smoothed, at) / mass, load_first(prototypes, place, width - j)
            store_first(
                prototypes, place, width - j, where_less(splat(LEAST_MASS), mass, mean, before)
            )


@kernel
def run_epochs(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    layer: tuple[np.ndarray, np.ndarray, np.ndarray, bool, bool],
    grid: tuple[np.ndarray, np.ndarray],
    plan: np.ndarray,
    sigmas: np.ndarray,
    gaps: bool,
    totals: np.ndarray,
    distances: np.ndarray,
    winners: np.ndarray,
    barrier: np.ndarray,
    thread: int,
) -> None:
    """Whole epochs on rows in memory, by several threads.

    `rows` is (features, the same placed in the metric's space, weights), and `layer` is
    (prototypes, the same placed, stretch, manhattan, cosine). Each line of `plan` is an epoch's
    first row, its rows, and its number of blocks, each with its own `totals`; the first ends as
    the sum. `distances` receives each epoch's and block's weighted distances and weight, and
    `winners` each row's latest.
    """
    features, placed_rows, weights = rows
    prototypes, placed, stretch, manhattan, cosine = layer
    size = totals.shape[1] * totals.shape[2]
    for epoch in range(len(plan)):
        first, n_rows, n_blocks = plan[epoch, 0], plan[epoch, 1], plan[epoch, 2]
        step = -(-n_rows // (n_blocks * TILE)) * TILE
        while take_part(barrier, thread):
            low, high = portion(barrier, thread, n_blocks, 1)
            for block in range(low, high):
                start, stop = (
                    first + min(block * step, n_rows),
                    first + min(block * step + step, n_rows),
                )
                found = np.empty((3, stop - start), np.float32)
                search(placed_rows[start:stop], placed, manhattan, False, False, found)
                for at in range(0, size, LANES):
                    store(totals, block * size + at, splat(0))
                tally(features[start:stop], weights[start:stop], found[0], gaps, totals[block])
                summed = weight = 0.0
                for row in range(stop - start):
                    distance = found[1, row] * (found[1, row] / 2 if cosine else 1)
                    summed += distance * weights[start + row]
                    weight += weights[start + row]
                    winners[start + row] = found[0, row]
                distances[epoch, block, 0], distances[epoch, block, 1] = summed, weight
        while take_part(barrier, thread):
            if portion(barrier, thread, 1, 1) == (0, 1):
                for block in range(1, n_blocks):
                    for at in range(0, size, LANES):
                        store(totals, at, load(totals, at) + load(totals, block * size + at))
                move(totals[0], gaps, grid[0], grid[1], sigmas[epoch], prototypes)
                if epoch + 1 < len(plan):
                    _place(prototypes, stretch, cosine, placed)


@subroutine
def _place(prototypes: np.ndarray, stretch: np.ndarray, cosine: bool, out: np.ndarray) -> None:
    """As `Kohonen.place`."""
    for neuron in range(len(prototypes)):
        squares = np.float32(1e-30)
        for j in range(len(stretch)):
            out[neuron, j] = prototypes[neuron, j] * stretch[j]
            squares += out[neuron, j] * out[neuron, j]
        if cosine:
            for j in range(len(stretch)):
                out[neuron, j] /= np.sqrt(squares)
