"""Activations of prototypes, and their weighted sums, with eight sums in registers at a time.

The lanes run along the prototypes, so that one row alone fills them. Prototypes come in panels,
(panels, features, PANEL), each of which stays in the first cache while the rows go by; every other
array with a column for each prototype is padded to whole panels.

`|a - b| = 2 max(a, b) - a - b` takes two operations a feature where the plain form takes three. It
costs a rounding error of 1e-7 of the rows' own lengths, so they should be centred.
"""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.matmul import matmul
from kohonet.kernels.vectors import LANES, exp, fma, load, maximum, splat, store, total, where_less

PANEL = 2 * LANES


@kernel
def activate(
    rows: np.ndarray, sums: np.ndarray, panels: np.ndarray, manhattan: bool, out: np.ndarray
) -> None:
    """`exp(-distance)` for the Manhattan distance, `1 / (1 + distance^2)` for the Euclidean.

    `sums` holds the sum of each row.
    """
    last, width, stride = rows.shape[0] - 1, rows.shape[1], out.shape[1]
    zero, one, two = splat(0), splat(1), splat(2)
    for neuron in range(0, stride, PANEL):
        low_sums = high_sums = zero
        for at in range(neuron * width, (neuron + PANEL) * width, PANEL):
            low_sums, high_sums = low_sums + load(panels, at), high_sums + load(panels, at + LANES)
        for top in range(0, last + 1, 4):
            # A ragged edge repeats its last row. Unsigned: no test for negative indices.
            row0, row1 = np.uintp(top), np.uintp(min(top + 1, last))
            row2, row3 = np.uintp(min(top + 2, last)), np.uintp(min(top + 3, last))
            low0 = low1 = low2 = low3 = high0 = high1 = high2 = high3 = zero
            for feature in range(width):
                at = neuron * width + feature * PANEL
                lows, highs = load(panels, at), load(panels, at + LANES)
                x0, x1 = splat(rows[row0, feature]), splat(rows[row1, feature])
                x2, x3 = splat(rows[row2, feature]), splat(rows[row3, feature])
                if manhattan:
                    low0, high0 = (
                        fma(maximum(lows, x0), two, low0),
                        fma(maximum(highs, x0), two, high0),
                    )
                    low1, high1 = (
                        fma(maximum(lows, x1), two, low1),
                        fma(maximum(highs, x1), two, high1),
                    )
                    low2, high2 = (
                        fma(maximum(lows, x2), two, low2),
                        fma(maximum(highs, x2), two, high2),
                    )
                    low3, high3 = (
                        fma(maximum(lows, x3), two, low3),
                        fma(maximum(highs, x3), two, high3),
                    )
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
                    lows = exp(low_sums + splat(sums[row]) - lows)
                    highs = exp(high_sums + splat(sums[row]) - highs)
                else:
                    lows, highs = one / (one + lows), one / (one + highs)
                store(out, np.intp(row) * stride + neuron, lows)
                store(out, np.intp(row) * stride + neuron + LANES, highs)


@kernel
def weigh(activations: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """`out = activations @ weights.T`, four rows by two classes at a time."""
    last, (n_classes, stride) = out.shape[0] - 1, weights.shape
    for row0 in range(0, last + 1, 4):
        row1, row2, row3 = min(row0 + 1, last), min(row0 + 2, last), min(row0 + 3, last)
        for even in range(0, n_classes, 2):
            odd = min(even + 1, n_classes - 1)
            even0 = even1 = even2 = even3 = odd0 = odd1 = odd2 = odd3 = splat(0)
            for neuron in range(0, stride, LANES):
                evens = load(weights, even * stride + neuron)
                odds = load(weights, odd * stride + neuron)
                active = load(activations, row0 * stride + neuron)
                even0, odd0 = fma(active, evens, even0), fma(active, odds, odd0)
                active = load(activations, row1 * stride + neuron)
                even1, odd1 = fma(active, evens, even1), fma(active, odds, odd1)
                active = load(activations, row2 * stride + neuron)
                even2, odd2 = fma(active, evens, even2), fma(active, odds, odd2)
                active = load(activations, row3 * stride + neuron)
                even3, odd3 = fma(active, evens, even3), fma(active, odds, odd3)
            for row, evens, odds in (
                (row0, even0, odd0),
                (row1, even1, odd1),
                (row2, even2, odd2),
                (row3, even3, odd3),
            ):
                out[row, even], out[row, odd] = total(evens), total(odds)


@kernel
def score(
    rows: np.ndarray,
    sums: np.ndarray,
    panels: np.ndarray,
    manhattan: bool,
    weights: np.ndarray,
    buffer: np.ndarray,
    out: np.ndarray,
) -> None:
    """Activate and weigh as many rows at a time as `buffer` holds.

    The loop is here because threads that come back to Python this often wait on the GIL.
    """
    for start in range(0, len(rows), len(buffer)):
        stop = start + len(buffer)
        activate(rows[start:stop], sums[start:stop], panels, manhattan, buffer)
        weigh(buffer, weights, out[start:stop])


@kernel
def add_error_gradient(
    rows: np.ndarray,
    sums: np.ndarray,
    panels: np.ndarray,
    manhattan: bool,
    weights: np.ndarray,
    buffer: np.ndarray,
    row_weights: np.ndarray,
    misses: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Add the scores to `misses`, weigh them by row, and add `misses.T @ activations` up."""
    scores, product = np.empty((len(buffer), len(weights)), np.float32), np.empty_like(gradient)
    for start in range(0, len(rows), len(buffer)):
        stop = min(start + len(buffer), len(rows))
        score(
            rows[start:stop],
            sums[start:stop],
            panels,
            manhattan,
            weights,
            buffer,
            scores[: stop - start],
        )
        for row in range(start, stop):
            for label in range(len(weights)):
                misses[row, label] += scores[row - start, label]
                misses[row, label] *= row_weights[row]
        matmul(misses[start:stop].T, buffer[: stop - start], product)
        for at in range(0, gradient.size, LANES):
            store(gradient, at, load(gradient, at) + load(product, at))


@kernel
def sum_signs(rows: np.ndarray, panels: np.ndarray, pulls: np.ndarray, out: np.ndarray) -> None:
    """The sum over neurons of `pull * sign(prototype - row)`, for each row and feature."""
    width, stride = rows.shape[1], pulls.shape[1]
    for feature in range(width):
        for row in range(rows.shape[0]):
            value = splat(rows[row, feature])
            above0 = above1 = below0 = below1 = splat(0)
            for neuron in range(0, stride, PANEL):
                here, there = row * stride + neuron, neuron * width + feature * PANEL
                pull, other = load(pulls, here), load(panels, there)
                above0 = where_less(value, other, above0 + pull, above0)
                below0 = where_less(other, value, below0 + pull, below0)
                pull, other = load(pulls, here + LANES), load(panels, there + LANES)
                above1 = where_less(value, other, above1 + pull, above1)
                below1 = where_less(other, value, below1 + pull, below1)
            out[row, feature] = total(above0 + above1 - below0 - below1)
