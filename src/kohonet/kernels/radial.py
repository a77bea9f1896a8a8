"""Activations of prototypes, and their weighted sums, with eight sums in registers at a time.

The lanes run along the prototypes, so that one row alone fills them. Prototypes come in panels,
(panels, features, PANEL), each of which stays in the first cache while the rows go by; every other
array with a column for each prototype is padded to whole panels.

`|a - b| = 2 max(a, b) - a - b` and `(a - b)^2 = a^2 + b^2 - 2ab` each save an operation a feature.
They cost a rounding error of 1e-7 of the rows' own lengths, so rows should be centred.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.simd.matmul import matmul
from kohonet.kernels.simd.vectors import (
    LANES,
    exp,
    fma,
    load,
    maximum,
    splat,
    store,
    total,
    where_less,
)
from kohonet.kernels.winners import Four, Vector, add_products, spread_cells

PANEL = 2 * LANES


@subroutine
def _add_maxima(sums: Four, prototypes: Vector, cells: Four) -> Four:
    """Plain additions: on AMD's processors a multiply-add would compete with the maxima."""
    return (
        maximum(prototypes, cells[0]) + sums[0],
        maximum(prototypes, cells[1]) + sums[1],
        maximum(prototypes, cells[2]) + sums[2],
        maximum(prototypes, cells[3]) + sums[3],
    )


@subroutine
def _starts(prototypes: Vector, rows: Four) -> Four:
    """Added at the end, lengths would be summed in an order that depends on the row's place."""
    factor = splat(-0.5)
    return (
        (prototypes + rows[0]) * factor,
        (prototypes + rows[1]) * factor,
        (prototypes + rows[2]) * factor,
        (prototypes + rows[3]) * factor,
    )


@subroutine
def _activation(summed: Vector, manhattan: bool) -> Vector:
    one, factor = splat(1), splat(-2)
    return exp(summed * factor) if manhattan else one / maximum(fma(summed, factor, one), one)


@kernel
def activate(
    rows: np.ndarray, lengths: np.ndarray, panels: np.ndarray, manhattan: bool, out: np.ndarray
) -> None:
    """`exp(-distance)` for the Manhattan distance, `1 / (1 + distance^2)` for the Euclidean.

    `lengths` is a column: each row's sum for the first, and its sum of squares for the second.
    """
    last, width, stride = rows.shape[0] - 1, rows.shape[1], out.shape[1]
    zero, one = splat(0), splat(1)
    for neuron in range(0, stride, PANEL):
        low_lengths = high_lengths = zero
        for at in range(neuron * width, (neuron + PANEL) * width, PANEL):
            lows, highs = load(panels, at), load(panels, at + LANES)
            low_lengths = fma(lows, one if manhattan else lows, low_lengths)
            high_lengths = fma(highs, one if manhattan else highs, high_lengths)
        for top in range(0, last + 1, 4):
            # A ragged edge repeats its last row. Unsigned: no test for negative indices.
            four = (
                np.uintp(top),
                np.uintp(min(top + 1, last)),
                np.uintp(min(top + 2, last)),
                np.uintp(min(top + 3, last)),
            )
            own = spread_cells(lengths, four, 0)
            low, high = _starts(low_lengths, own), _starts(high_lengths, own)
            for feature in range(width):
                at = neuron * width + feature * PANEL
                lows, highs = load(panels, at), load(panels, at + LANES)
                cells = spread_cells(rows, four, feature)
                if manhattan:
                    low, high = _add_maxima(low, lows, cells), _add_maxima(high, highs, cells)
                else:
                    low, high = add_products(low, lows, cells), add_products(high, highs, cells)
            for row, lows, highs in (
                (four[0], low[0], high[0]),
                (four[1], low[1], high[1]),
                (four[2], low[2], high[2]),
                (four[3], low[3], high[3]),
            ):
                store(out, np.intp(row) * stride + neuron, _activation(lows, manhattan))
                store(out, np.intp(row) * stride + neuron + LANES, _activation(highs, manhattan))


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
    lengths: np.ndarray,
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
        activate(rows[start:stop], lengths[start:stop], panels, manhattan, buffer)
        weigh(buffer, weights, out[start:stop])


@kernel
def add_error_gradient(
    rows: np.ndarray,
    lengths: np.ndarray,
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
            lengths[start:stop],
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
