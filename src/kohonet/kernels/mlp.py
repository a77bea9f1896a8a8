"""Backpropagation through dense layers and rectifiers, an epoch in one call.

A transposed block holds every layer's signals, each followed by a line of ones. A layer's bias
follows its weights in the flat vector, so the two are one matrix. On the way back, slopes replace
the signals. Threads split each product by its lines, so their number changes no digit.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.descent import GRADIENT, VALUES, step
from kohonet.kernels.simd.barrier import held_part, new_barrier, portion, take_part
from kohonet.kernels.simd.vectors import (
    LANES,
    absolute,
    aligned_zeros,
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
from kohonet.kernels.transposed_blocks import (
    BLOCK_ROWS,
    GATED,
    PLAIN,
    RECTIFIED,
    STRIDE,
    combine,
    correlate,
    lay_out,
    new_block,
)

WEIGHTS, LABELS = -1, -2  # the block's last lines

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]  # features, labels, weights
Scratch = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def new_scratch(sizes: np.ndarray, n_parts: int) -> Scratch:
    """The block, room to gather rows in, the barrier, and the loss so far."""
    rows = aligned_zeros(n_parts, LANES + LANES // int(sizes[0]) + 1, int(sizes[0]))
    return new_block(int((sizes + 1).sum())), rows, new_barrier(n_parts), np.zeros(1)


@subroutine
def _gather(
    batch: Batch, chosen: np.ndarray, lane: int, block: np.ndarray, rows: np.ndarray
) -> None:
    """Bring one vector's worth of rows into the block. Spare lanes get weight 0."""
    features, labels, weights = batch
    width = features.shape[1]
    for offset in range(LANES):
        row = chosen[min(lane + offset, len(chosen) - 1)]
        for j in range(0, width, LANES):
            store(rows, offset * width + j, load_first(features, row * width + j, width - j))
        block[LABELS, lane + offset] = labels[row]
        block[WEIGHTS, lane + offset] = weights[row] if lane + offset < len(chosen) else 0
    lay_out(rows, 0, LANES, block, lane)


@subroutine
def _cross_entropy(block: np.ndarray, line: int, n_classes: int, n_lanes: int) -> float:
    """Return the weighted sum, and turn the scores into its slopes."""
    losses = zero = splat(0)
    for lane in range(0, n_lanes, LANES):
        first, end = line * STRIDE + lane, (line + n_classes) * STRIDE
        weight = load(block, block.size + WEIGHTS * STRIDE + lane)
        label = load(block, block.size + LABELS * STRIDE + lane)
        top, totals, own, gap = splat(-np.inf), zero, zero, label
        for at in range(first, end, STRIDE):
            top = maximum(top, load(block, at))
        for at in range(first, end, STRIDE):
            score = load(block, at) - top
            own, gap = where_less(absolute(gap), splat(0.5), score, own), gap - splat(1)
            power = exp(maximum(splat(-30), score))  # smaller slopes would breed denormals
            store(block, at, power)
            totals += power
        losses += weight * (logarithm(totals) - own)
        share, gap = weight / totals, label
        for at in range(first, end, STRIDE):
            target, gap = where_less(absolute(gap), splat(0.5), weight, zero), gap - splat(1)
            store(block, at, load(block, at) * share - target)
    return total(losses)


@kernel
def propagate(
    batch: Batch,
    chosen: np.ndarray,
    sizes: np.ndarray,
    values: np.ndarray,
    gradient: np.ndarray,
    scratch: Scratch,
    thread: int,
) -> None:
    """Add the chosen rows' loss to the scratch's. Write its gradient, unless `gradient` is empty.

    `sizes` counts the inputs, then each layer's neurons.
    """
    (block, rows, barrier, loss), depth = scratch, len(sizes) - 1
    for first in range(0, len(chosen), BLOCK_ROWS):
        some = chosen[first : first + BLOCK_ROWS]
        n_lanes = -(-len(some) // LANES) * LANES
        while take_part(barrier, thread):
            low, high = portion(barrier, thread, n_lanes, LANES)
            for lane in range(low, high, LANES):
                _gather(batch, some, lane, block, rows[thread])
                ones = -1
                for layer in range(depth):
                    ones += sizes[layer] + 1
                    store(block, ones * STRIDE + lane, splat(1))

        line = at = 0
        for layer in range(depth):
            n_in, n_out = sizes[layer] + 1, sizes[layer + 1]
            matrix = values[at : at + n_in * n_out].reshape(n_in, n_out)
            ending = RECTIFIED if layer < depth - 1 else PLAIN
            while take_part(barrier, thread):
                low, high = portion(barrier, thread, n_out, 4)
                combine(matrix.T[low:high], block, line, line + n_in + low, n_lanes, ending)
            line, at = line + n_in, at + n_in * n_out

        while take_part(barrier, thread):
            if held_part(barrier, thread) == 0:
                loss[0] += _cross_entropy(block, line, sizes[depth], n_lanes)

        for layer in range(depth - 1 if len(gradient) else -1, -1, -1):
            n_in, n_out = sizes[layer] + 1, sizes[layer + 1]
            line, at = line - n_in, at - n_in * n_out
            matrix = values[at : at + (n_in - 1) * n_out].reshape(n_in - 1, n_out)
            slopes = gradient[at : at + n_in * n_out].reshape(n_in, n_out)
            while take_part(barrier, thread):
                low, high = portion(barrier, thread, n_in, 4)
                correlate(block, line + low, line + n_in, n_lanes, slopes[low:high], first > 0)
                if layer:
                    combine(matrix[low:high], block, line + n_in, line + low, n_lanes, GATED)


@kernel
def take_steps(
    batch: Batch,
    order: np.ndarray,
    sizes: np.ndarray,
    state: np.ndarray,
    scratch: Scratch,
    batch_size: int,
    rate: float,
    adam: bool,
    n_steps: int,
    thread: int,
) -> None:
    """A step for every `batch_size` rows of `order`, after `n_steps` earlier ones."""
    barrier = scratch[2]
    for first in range(0, len(order), batch_size):
        chosen, n_steps = order[first : first + batch_size], n_steps + 1
        propagate(batch, chosen, sizes, state[VALUES], state[GRADIENT], scratch, thread)
        while take_part(barrier, thread):
            low, high = portion(barrier, thread, state.shape[1], LANES)
            step(state, low, high, len(chosen), rate, adam, n_steps)
