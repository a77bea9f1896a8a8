"""Keep a few wild values of a target, such as slips of the keyboard, from ruling its squares."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np

from kohonet.rows.rows import Rows
from kohonet.rows.sources import Part
from kohonet.rows.summary import Moments
from kohonet.rows.targets import Numbers

FEW, FEW_SHARE, MOST_SHARE = 3, 1 / 2000, 1 / 20  # of the rows; more than these are a true tail
REACH = 3  # spans of all the other values, beyond which those few are wild
USUAL_REACH = 6  # deviations; where no value lies farther out, none can be wild


def tamed(rows: Rows, target: Numbers) -> Numbers:
    """The target with fences, and scaled by the values within them. Most need none."""
    moments, n_rows, column = rows.summary.value_moments, target.counts[0], target.column
    assert moments is not None
    low, high = moments.low[column], moments.high[column]
    n_few = int(min(max(FEW, FEW_SHARE * n_rows), MOST_SHARE * n_rows))
    farthest = max(high - target.offset, target.offset - low) / target.scale
    if not n_few or farthest < min(USUAL_REACH, np.sqrt(n_rows / n_few) / 2):
        return target
    step, ends = "Surveying the target", partial(_ends, n_few + 1)
    found = rows.source.reduce(partial(_ends_of_part, n_few + 1, column), ends, step)
    first, last = found[n_few], found[-1 - n_few]
    fences = first - REACH * (last - first), last + REACH * (last - first)
    if first == last or (fences[0] <= low and high <= fences[1]):
        return target
    n_wild = np.count_nonzero((found < fences[0]) | (found > fences[1]))
    warnings.warn(
        f"Target values far beyond all the others, such as {high if high > fences[1] else low:g}: "
        f"{n_wild:,}. Training holds them within {fences[0]:g} and {fences[1]:g}.",
        stacklevel=3,
    )
    held = rows.source.reduce(partial(_moments, fences, column), Moments.__add__, step)
    scale = float(np.sqrt(held.squares[0] / held.weight[0]))
    return replace(target, offset=float(held.mean[0]), scale=scale, fences=fences)


def _ends(count: int, *parts: np.ndarray) -> np.ndarray:
    """The least and the greatest values, so many of each, in order."""
    values = np.sort(np.concatenate(parts))
    return np.delete(values, slice(count, max(count, len(values) - count)))


def _ends_of_part(count: int, column: int, part: Part) -> np.ndarray:
    assert part.values is not None
    values = part.values[:, column]
    return _ends(count, values[(part.weights > 0) & ~np.isnan(values)])


def _moments(fences: tuple[float, float], column: int, part: Part) -> Moments:
    assert part.values is not None
    return Moments.of(part.values[:, [column]].clip(*fences), part.weights)
