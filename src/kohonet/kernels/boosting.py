"""Grow small grids one after another, each a Newton step on what the earlier ones left.

Arrays are (outputs or features, rows), with the rows padded to whole vectors by ones of weight 0.
A histogram's gradient and curvature are whole numbers in the two halves of one int64, so that a
row costs one addition a feature.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.simd.vectors import LANES, exp, load, logarithm, maximum, splat, store

SQUARES, CROSS_ENTROPY, LOG_MEAN = range(3)  # the last fits the logarithm of positive targets' mean
FEWEST_ROWS = 3  # of a cell with a value of its own, which would otherwise tell a row's target
WHOLE = 2.0**30  # what a histogram's magnitudes sum to


@subroutine
def _differentiate(
    loss: int, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Write the weighted pulls, curvatures and (in one line) losses. A lone class's rival is 0."""
    (n_outputs, n_rows), zero, one = scores.shape, splat(0), splat(1)
    for row in range(0, n_rows, LANES):
        weight, losses, peak, mass = load(weights, row), zero, zero, one
        if loss == CROSS_ENTROPY:
            for at in range(row, scores.size, n_rows):
                peak = maximum(peak, load(scores, at))
            mass = exp(zero - peak) if n_outputs == 1 else zero
            for at in range(row, scores.size, n_rows):
                mass += exp(load(scores, at) - peak)
            losses = logarithm(mass) + peak
        for at in range(row, scores.size, n_rows):
            score, target = load(scores, at), load(targets, at)
            if loss == CROSS_ENTROPY:
                chance = exp(score - peak) / mass
                pull, curvature = target - chance, chance * (one - chance)
                losses -= target * score
            elif loss == LOG_MEAN:
                ratio = target * exp(zero - score)
                pull, curvature = ratio - one, one
                losses += ratio + score
            else:
                pull, curvature = target - score, one
                losses += pull * pull * splat(0.5)
            store(out, at, pull * weight)
            store(out, scores.size + at, curvature * weight)
        store(out, 2 * scores.size + row, losses * weight)


@subroutine
def _pack(
    slopes: np.ndarray, mix: np.ndarray, first: int, lines: np.ndarray, packed: np.ndarray
) -> np.float32:
    """Mix the outputs into one, from row `first` on. Return a unit of curvature's whole number."""
    pulls, curvatures, magnitude, mass = lines[0], lines[1], np.float32(1e-20), np.float32(1e-20)
    for row in range(len(packed)):
        pulls[row] = curvatures[row] = 0
    for output in range(len(mix)):
        own_pulls, own_curvatures = slopes[output, first:], slopes[len(mix) + output, first:]
        share = mix[output]
        for row in range(len(packed)):
            pulls[row] += share * own_pulls[row]
            curvatures[row] += share * share * own_curvatures[row]
    for row in range(len(packed)):
        magnitude += abs(pulls[row])
        mass += curvatures[row]
    per_pull, per_curvature = np.float32(WHOLE / magnitude), np.float32(WHOLE / mass)
    for row in range(len(packed)):
        pull, curvature = np.int32(pulls[row] * per_pull), np.int32(curvatures[row] * per_curvature)
        packed[row] = (np.int64(pull) << 32) + curvature
    return per_curvature


@subroutine
def _gain(left: np.int64, whole: np.int64, damping: float) -> np.float32:
    right = whole - left
    left_pull, right_pull = np.float32(np.int32(left >> 32)), np.float32(np.int32(right >> 32))
    left_mass = np.float32(np.int32(left)) + damping
    right_mass = np.float32(np.int32(right)) + damping
    both = left_pull * left_pull * right_mass + right_pull * right_pull * left_mass
    return both / (left_mass * right_mass)


@subroutine
def _best_cut(
    bins: np.ndarray,
    n_bins: int,
    cells: np.ndarray,
    level: int,
    packed: np.ndarray,
    damping: float,
    histogram: np.ndarray,
) -> tuple[np.float32, int]:
    """The greatest gain from cutting every cell at one bin of this feature, and that bin."""
    n_cells, shift = 1 << level, np.uint32(level)
    for at in range(n_bins * n_cells):
        histogram[at] = 0
    for row in range(len(packed)):
        histogram[np.uintp(np.uint32(bins[row]) << shift | cells[row])] += packed[row]
    for place in range(1, n_bins):
        earlier, own = histogram[(place - 1) * n_cells :], histogram[place * n_cells :]
        for cell in range(n_cells):
            own[cell] += earlier[cell]
    wholes, most, best = histogram[(n_bins - 1) * n_cells :], np.float32(-1), 0
    for place in range(n_bins - 1):
        lefts, gain = histogram[place * n_cells :], np.float32(0)
        for cell in range(n_cells):
            gain += _gain(lefts[cell], wholes[cell], damping)
        if gain > most:
            most, best = gain, place
    return most, best


@subroutine
def _step(
    pulls: np.ndarray,
    curvatures: np.ndarray,
    cells: np.ndarray,
    damping: float,
    sums: np.ndarray,
    values: np.ndarray,
) -> None:
    """Each cell's Newton step, shrunk toward that of the cell which it was cut from.

    `sums` holds, for a level of n cells, their sums from line n on.
    """
    n_cells = len(values)
    for at in range(2 * n_cells):
        sums[at, 0] = sums[at, 1] = sums[at, 2] = 0
    finest = sums[n_cells:]
    for row in range(len(cells)):
        finest[cells[row], 0] += pulls[row]
        finest[cells[row], 1] += curvatures[row]
        finest[cells[row], 2] += np.float32(curvatures[row] > 0)
    size = n_cells // 2
    while size:
        for cell in range(size):
            for kind in range(3):
                sums[size + cell, kind] = sums[2 * size + cell, kind] + sums[3 * size + cell, kind]
        size //= 2
    values[0], size = sums[1, 0] / (sums[1, 1] + damping), 2
    while size <= n_cells:
        for cell in range(size - 1, -1, -1):
            before, at = values[cell % (size // 2)], size + cell
            own = (sums[at, 0] + damping * before) / (sums[at, 1] + damping)
            values[cell] = own if sums[at, 2] >= FEWEST_ROWS else before
        size *= 2


@subroutine
def _cut(bins: np.ndarray, limit: np.uint8, bit: np.uint8, cells: np.ndarray) -> None:
    for row in range(len(cells)):
        cells[row] += np.uint8(bins[row] > limit) * bit


@kernel
def boost(
    rows: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    n_bins: np.ndarray,
    n_taught: int,
    n_searched: int,
    settings: tuple[int, float, float],
    draws: tuple[np.ndarray, np.ndarray, np.ndarray],
    grids: tuple[np.ndarray, np.ndarray, np.ndarray],
    losses: np.ndarray,
) -> None:
    """Write a grid for each of the `draws`, add it to the scores, and note the loss before it.

    The first `n_taught` rows set the values, and a run of `n_searched` of them the cuts. The loss
    is that of the other rows, times their `votes`. A draw is the run's start, the features that
    each level may cut, and the outputs' mix.
    """
    (bins, targets, weights, votes, scores), (loss, rate, damping) = rows, settings
    (firsts, candidates, mixes), (features, cuts, values) = draws, grids
    n_outputs, n_rows = scores.shape
    slopes = np.empty((2 * n_outputs + 1, n_rows), np.float32)
    lines, sums = (
        np.empty((2, n_searched), np.float32),
        np.empty((2 * values.shape[2], 3), np.float32),
    )
    cells, packed = np.empty(n_rows, np.uint8), np.empty(n_searched, np.int64)
    histogram = np.empty(128 * values.shape[2], np.int64)
    for grid in range(len(firsts)):
        _differentiate(loss, scores, targets, weights, slopes)
        held, loss_sum = slopes[2 * n_outputs, n_taught:], 0.0
        for row in range(len(votes)):
            loss_sum += held[row] * votes[row]
        losses[grid], first = loss_sum, firsts[grid]
        scaled = np.float32(damping * _pack(slopes, mixes[grid], first, lines, packed))
        for row in range(n_rows):
            cells[row] = 0
        for level in range(features.shape[1]):
            most, best, best_cut = np.float32(-2), 0, 0
            for feature in candidates[grid, level]:
                own = bins[feature, first:], n_bins[feature], cells[first:]
                gain, cut = _best_cut(own[0], own[1], own[2], level, packed, scaled, histogram)
                if gain > most:
                    most, best, best_cut = gain, feature, cut
            features[grid, level], cuts[grid, level] = best, best_cut
            _cut(bins[best], np.uint8(best_cut), np.uint8(1 << level), cells)
        for output in range(n_outputs):
            table, own_scores = values[grid, output], scores[output]
            curvatures = slopes[n_outputs + output]
            _step(slopes[output], curvatures, cells[:n_taught], damping, sums, table)
            for cell in range(len(table)):
                table[cell] = rate * max(-4.0, min(table[cell], 4.0))
            for row in range(n_rows):
                own_scores[row] += table[cells[row]]
