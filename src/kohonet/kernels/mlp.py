"""Backpropagation through dense layers and rectifiers, an epoch in one call.

The sheet (see `sheets`) holds every layer's signals, each followed by a line of ones. A layer's
bias follows its weights in the flat vector, so the two are one matrix. On the way back, slopes
replace the signals.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.descent import GRADIENT, VALUES, step
from kohonet.kernels.sheets import (
    GATED,
    PLAIN,
    RECTIFIED,
    SHEET_ROWS,
    STRIDE,
    combine,
    correlate,
    lay_out,
)
from kohonet.kernels.vectors import (
    LANES,
    absolute,
    exp,
    load,
    load_first,
    logarithm,
    maximum,
    splat,
    store,
    total,
    where_less,
)

WEIGHTS, LABELS = -1, -2  # the sheet's last lines


@subroutine
def _gather(features: np.ndarray, chosen: np.ndarray, sheet: np.ndarray, rows: np.ndarray) -> None:
    width = features.shape[1]
    for lane in range(0, len(chosen), LANES):
        count = min(LANES, len(chosen) - lane)
        for row in range(count):
            start = chosen[lane + row] * width
            for j in range(0, width, LANES):
                store(rows, row * width + j, load_first(features, start + j, width - j))
        lay_out(rows, 0, count, sheet, lane)


@subroutine
def _cross_entropy(sheet: np.ndarray, line: int, n_classes: int, n_lanes: int) -> float:
    """Return the weighted sum, and turn the scores into its slopes."""
    losses = zero = splat(0)
    for lane in range(0, n_lanes, LANES):
        first, end = line * STRIDE + lane, (line + n_classes) * STRIDE
        weight = load(sheet, sheet.size + WEIGHTS * STRIDE + lane)
        label = load(sheet, sheet.size + LABELS * STRIDE + lane)
        top, totals, own, gap = splat(-np.inf), zero, zero, label
        for at in range(first, end, STRIDE):
            top = maximum(top, load(sheet, at))
        for at in range(first, end, STRIDE):
            score = load(sheet, at) - top
            own, gap = where_less(absolute(gap), splat(0.5), score, own), gap - splat(1)
            power = exp(maximum(splat(-30), score))  # smaller slopes would breed denormals
            store(sheet, at, power)
            totals += power
        losses += weight * (logarithm(totals) - own)
        share, gap = weight / totals, label
        for at in range(first, end, STRIDE):
            target, gap = where_less(absolute(gap), splat(0.5), weight, zero), gap - splat(1)
            store(sheet, at, load(sheet, at) * share - target)
    return total(losses)


@kernel
def propagate(
    features: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    chosen: np.ndarray,
    sizes: np.ndarray,
    values: np.ndarray,
    gradient: np.ndarray,
    sheet: np.ndarray,
    rows: np.ndarray,
) -> float:
    """The chosen rows' summed loss. Writes its gradient, unless `gradient` is empty.

    `sizes` counts the inputs, then each layer's neurons. `sheet` and `rows` are scratch space.
    """
    loss, depth = 0.0, len(sizes) - 1
    for first in range(0, len(chosen), SHEET_ROWS):
        some = chosen[first : first + SHEET_ROWS]
        n_lanes = -(-len(some) // LANES) * LANES
        _gather(features, some, sheet, rows)
        for lane in range(n_lanes):
            row = some[min(lane, len(some) - 1)]
            sheet[LABELS, lane] = labels[row]
            sheet[WEIGHTS, lane] = weights[row] if lane < len(some) else 0

        line = at = 0
        for layer in range(depth):
            n_in, n_out = sizes[layer] + 1, sizes[layer + 1]
            for lane in range(n_lanes):
                sheet[line + n_in - 1, lane] = 1
            matrix = values[at : at + n_in * n_out].reshape(n_in, n_out)
            ending = RECTIFIED if layer < depth - 1 else PLAIN
            combine(matrix.T, sheet, line, line + n_in, n_lanes, ending)
            line, at = line + n_in, at + n_in * n_out

        loss += _cross_entropy(sheet, line, sizes[depth], n_lanes)

        for layer in range(depth - 1 if len(gradient) else -1, -1, -1):
            n_in, n_out = sizes[layer] + 1, sizes[layer + 1]
            line, at = line - n_in, at - n_in * n_out
            slopes = gradient[at : at + n_in * n_out].reshape(n_in, n_out)
            correlate(sheet, line, line + n_in, n_lanes, slopes, first > 0)
            if layer:
                matrix = values[at : at + (n_in - 1) * n_out].reshape(n_in - 1, n_out)
                combine(matrix, sheet, line + n_in, line, n_lanes, GATED)
    return loss


@kernel
def take_steps(
    features: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    state: np.ndarray,
    sheet: np.ndarray,
    rows: np.ndarray,
    batch_size: int,
    rate: float,
    adam: bool,
    n_steps: int,
) -> float:
    """A step for every `batch_size` rows of `order`, after `n_steps` earlier ones."""
    loss, values, gradient = 0.0, state[VALUES], state[GRADIENT]
    for first in range(0, len(order), batch_size):
        chosen = order[first : first + batch_size]
        loss += propagate(features, labels, weights, chosen, sizes, values, gradient, sheet, rows)
        n_steps += 1
        step(state, len(chosen), rate, adam, n_steps)
    return loss
