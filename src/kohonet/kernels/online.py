"""Kohonen's row-by-row rule, vectorised across neurons."""

from typing import Any

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.simd.vectors import (
    LANES,
    absolute,
    exp,
    fma,
    load,
    minimum,
    splat,
    store,
    total,
    where_less,
)

NEGLIGIBLE_PULL = 1e-4  # as a share of the winner's
TOGETHER = 4  # bundles whose distances are summed side by side; the layer is padded to that


@subroutine
def _add_gap(summed: Any, weight: Any, stretch: Any, negated: Any, manhattan: bool) -> Any:
    gap = fma(weight, stretch, negated)
    return summed + absolute(gap) if manhattan else fma(gap, gap, summed)


@kernel
def learn_rows(
    rows: np.ndarray,
    schedule: np.ndarray,
    stretch: np.ndarray,
    manhattan: bool,
    places: np.ndarray,
    periods: np.ndarray,
    bundles: np.ndarray,
    fatigue: np.ndarray,
    distances: np.ndarray,
) -> None:
    """For each row in turn, `w += rate * neighbourhood * (x - w)`. Empty cells pull nothing.

    `schedule` has a rate, a sigma and a rest for each row. A winner sits out the next `rest` rows;
    `fatigue` counts them down, and is infinite for padding. `bundles` holds the prototypes as
    (neurons / LANES, features, LANES), and `places` their grid coordinates as (2, neurons).
    `distances` receives each row's distance from its winner, squared unless `manhattan`.
    """
    n_bundles, width = bundles.shape[:2]
    padded = n_bundles * LANES
    leaders = np.empty((2, LANES), np.float32)
    for row in range(len(rows)):
        best, best_bundle = splat(np.inf), splat(0)
        for first in range(0, n_bundles, TOGETHER):
            sum0 = sum1 = sum2 = sum3 = splat(0)
            for j in range(width):
                if not np.isnan(rows[row, j]):
                    at, step = (first * width + j) * LANES, width * LANES
                    term = splat(stretch[j]), splat(-stretch[j] * rows[row, j]), manhattan
                    sum0 = _add_gap(sum0, load(bundles, at), *term)
                    sum1 = _add_gap(sum1, load(bundles, at + step), *term)
                    sum2 = _add_gap(sum2, load(bundles, at + 2 * step), *term)
                    sum3 = _add_gap(sum3, load(bundles, at + 3 * step), *term)
            for bundle, score in enumerate((sum0, sum1, sum2, sum3), first):
                tired = load(fatigue, bundle * LANES)
                store(fatigue, bundle * LANES, tired - splat(1))
                score = where_less(tired, splat(1), score, splat(np.inf))
                best_bundle = where_less(score, best, splat(bundle), best_bundle)
                best = minimum(score, best)
        store(leaders, 0, best)
        store(leaders, LANES, best_bundle)
        lane = 0
        for other in range(1, LANES):
            lane = other if leaders[0, other] < leaders[0, lane] else lane
        winner = int(leaders[1, lane]) * LANES + lane
        distances[row], fatigue[winner] = leaders[0, lane], schedule[2, row]

        sigma = max(schedule[1, row], 0.01)  # at which the winner moves alone
        falloff = splat(-0.5 / (sigma * sigma))
        for bundle in range(n_bundles):
            squares = splat(0)
            for axis in range(2):
                step = load(places, axis * padded + bundle * LANES) - splat(places[axis, winner])
                step = minimum(absolute(step), splat(periods[axis]) - absolute(step))
                squares = fma(step, step, squares)
            pull = exp(squares * falloff)
            if total(pull) > NEGLIGIBLE_PULL:
                pull *= splat(schedule[0, row])
                for j in range(width):
                    if not np.isnan(rows[row, j]):
                        at = (bundle * width + j) * LANES
                        weight = load(bundles, at)
                        store(bundles, at, fma(pull, splat(rows[row, j]) - weight, weight))
