"""Activations of prototypes, and their weighted sums, four rows by two vectors at a time.

Prototypes come as columns, (features, neurons), so that one row alone still fills every lane.
Distances are summed from differences, which loses nothing to cancellation.
"""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.vectors import (
    LANES,
    absolute,
    exp,
    fma,
    load_first,
    splat,
    store_first,
    total,
    where_less,
)


@kernel
def activate(rows: np.ndarray, columns: np.ndarray, manhattan: bool, out: np.ndarray) -> None:
    """`exp(-distance)` for the Manhattan distance, `1 / (1 + distance^2)` for the Euclidean."""
    last, (width, n_neurons), stride = rows.shape[0] - 1, columns.shape, out.shape[1]
    zero, one = splat(0), splat(1)
    for neuron in range(0, n_neurons, 2 * LANES):
        low, high = n_neurons - neuron, n_neurons - neuron - LANES
        for row0 in range(0, last + 1, 4):
            row1, row2, row3 = min(row0 + 1, last), min(row0 + 2, last), min(row0 + 3, last)
            low0 = low1 = low2 = low3 = high0 = high1 = high2 = high3 = zero
            for feature in range(width):
                lows = load_first(columns, feature * n_neurons + neuron, low)
                highs = load_first(columns, feature * n_neurons + neuron + LANES, high)
                x0, x1 = splat(rows[row0, feature]), splat(rows[row1, feature])
                x2, x3 = splat(rows[row2, feature]), splat(rows[row3, feature])
                if manhattan:
                    low0, high0 = low0 + absolute(lows - x0), high0 + absolute(highs - x0)
                    low1, high1 = low1 + absolute(lows - x1), high1 + absolute(highs - x1)
                    low2, high2 = low2 + absolute(lows - x2), high2 + absolute(highs - x2)
                    low3, high3 = low3 + absolute(lows - x3), high3 + absolute(highs - x3)
                else:
                    near, far = lows - x0, highs - x0
                    low0, high0 = fma(near, near, low0), fma(far, far, high0)
                    near, far = lows - x1, highs - x1
                    low1, high1 = fma(near, near, low1), fma(far, far, high1)
                    near, far = lows - x2, highs - x2
                    low2, high2 = fma(near, near, low2), fma(far, far, high2)
                    near, far = lows - x3, highs - x3
                    low3, high3 = fma(near, near, low3), fma(far, far, high3)
            for row, lows, highs in (
                (row0, low0, high0),
                (row1, low1, high1),
                (row2, low2, high2),
                (row3, low3, high3),
            ):
                if manhattan:
                    lows, highs = exp(zero - lows), exp(zero - highs)
                else:
                    lows, highs = one / (one + lows), one / (one + highs)
                store_first(out, row * stride + neuron, low, lows)
                store_first(out, row * stride + neuron + LANES, high, highs)


@kernel
def weigh(activations: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """`out = activations @ weights.T`, four rows by two classes at a time.

    Few classes would leave most of `matmul`'s lanes empty; here the lanes run along the neurons.
    """
    last, (n_classes, n_neurons), stride = out.shape[0] - 1, weights.shape, activations.shape[1]
    for row0 in range(0, last + 1, 4):
        row1, row2, row3 = min(row0 + 1, last), min(row0 + 2, last), min(row0 + 3, last)
        for even in range(0, n_classes, 2):
            odd = min(even + 1, n_classes - 1)
            even0 = even1 = even2 = even3 = odd0 = odd1 = odd2 = odd3 = splat(0)
            for neuron in range(0, n_neurons, LANES):
                count = n_neurons - neuron
                evens = load_first(weights, even * n_neurons + neuron, count)
                odds = load_first(weights, odd * n_neurons + neuron, count)
                active = load_first(activations, row0 * stride + neuron, count)
                even0, odd0 = fma(active, evens, even0), fma(active, odds, odd0)
                active = load_first(activations, row1 * stride + neuron, count)
                even1, odd1 = fma(active, evens, even1), fma(active, odds, odd1)
                active = load_first(activations, row2 * stride + neuron, count)
                even2, odd2 = fma(active, evens, even2), fma(active, odds, odd2)
                active = load_first(activations, row3 * stride + neuron, count)
                even3, odd3 = fma(active, evens, even3), fma(active, odds, odd3)
            for row, evens, odds in (
                (row0, even0, odd0),
                (row1, even1, odd1),
                (row2, even2, odd2),
                (row3, even3, odd3),
            ):
                out[row, even], out[row, odd] = total(evens), total(odds)


@kernel
def sum_signs(rows: np.ndarray, columns: np.ndarray, pulls: np.ndarray, out: np.ndarray) -> None:
    """The sum over neurons of `pull * sign(prototype - row)`, for each row and feature."""
    (width, n_neurons), zero = columns.shape, splat(0)
    for row in range(rows.shape[0]):
        for feature in range(width):
            value, above, below = splat(rows[row, feature]), zero, zero
            for neuron in range(0, n_neurons, LANES):
                pull = load_first(pulls, row * n_neurons + neuron, n_neurons - neuron)
                other = load_first(columns, feature * n_neurons + neuron, n_neurons - neuron)
                above = where_less(value, other, above + pull, above)
                below = where_less(other, value, below + pull, below)
            out[row, feature] = total(above - below)
