"""How each branch sees a column of numbers."""

from typing import NamedTuple

import numpy as np

from kohonet.layers.grids import Grids
from kohonet.layers.scaling import BrokenLines
from kohonet.training.blending import FEWEST_ROWS, OVERSHOOT

MOST_ROWS = 10_000
N_PIECES = 32
CHANGE_POWER = 0.6  # of the summed squares; a half would be their typical size
LIMIT = 4.0  # deviations
TRIMMED = 0.005  # of the rows at each end do not count toward the deviation


class Scales(NamedTuple):
    """Each is (knots, features)."""

    places: np.ndarray
    ranks: np.ndarray
    values: np.ndarray  # standardised, and softened far out


def fit_scales(features: np.ndarray, is_share: np.ndarray, rng: np.random.Generator) -> Scales:
    """Features that are shares from 0 to 1, such as a category's, stay as they are.

    A value's share of the ranks is the root of its count, so that a column of mostly zeros still
    spreads out the rest.
    """
    ordered = np.sort(features[:MOST_ROWS].T, axis=1)
    ordered[:, 0], ordered[:, -1] = features.min(axis=0), features.max(axis=0)
    overshoots = rng.uniform(*OVERSHOOT, (len(ordered), 2))
    knots = np.ones((3, len(ordered), N_PIECES + 1))
    knots[:, :, 0] = 0
    for feature in np.flatnonzero(~is_share):
        knots[:, feature] = _column_knots(ordered[feature].astype(float), overshoots[feature])
    return Scales(*knots.transpose(0, 2, 1))


def fit_warp(
    scales: Scales, rank_share: float, cut_share: float, grids: list[Grids]
) -> BrokenLines:
    """A blend of values and ranks, stretched where the grids found the target to change."""
    levels = scales.values + rank_share * (scales.ranks - scales.values)
    if cut_share and (changes := _changes(scales.places, grids)).any():
        learned = np.pad(changes.cumsum(axis=0), [(1, 0), (0, 0)])
        learned *= np.ptp(levels, axis=0).sum() / changes.sum()
        levels += cut_share * (learned - learned[N_PIECES // 2] - levels)
    return BrokenLines.through(scales.places, levels)


def _changes(places: np.ndarray, grids: list[Grids]) -> np.ndarray:
    """For each piece of each feature, how much the grids' values change at cuts within it."""
    squares = np.zeros((N_PIECES, places.shape[1]))
    for layer in grids:
        cells = np.arange(layer.values.shape[2])
        for level, (features, cuts) in enumerate(zip(layer.features.T, layer.cuts.T, strict=True)):
            steps = np.square(layer.values - layer.values[:, :, cells ^ 1 << level]).mean(
                axis=(1, 2)
            )
            pieces = (places[:, features] < cuts).sum(axis=0) - 1
            np.add.at(squares, (pieces.clip(0, N_PIECES - 1), features), steps)
    return squares**CHANGE_POWER * (np.diff(places, axis=0) > 0)


def _column_knots(ordered: np.ndarray, overshoots: np.ndarray) -> tuple[np.ndarray, ...]:
    starts = np.flatnonzero(np.append(True, ordered[1:] > ordered[:-1]))
    shares = np.sqrt(np.diff(starts, append=len(ordered)))
    shares /= shares.sum()
    ends = shares.cumsum()
    quantiles = (1 - np.cos(np.linspace(0, np.pi, N_PIECES + 1))) / 2  # closer in the tails
    chosen = np.minimum(ends.searchsorted(quantiles), len(starts) - 1)
    places, ranks = ordered[starts[chosen]], (ends - shares / 2 - 0.5)[chosen] * np.sqrt(12)
    if len(starts) <= 2:  # as far apart as two categories, however rare one of them is
        levels = np.sqrt(2) * (places > places[0])
        return places, levels, levels

    places = _no_rows_values(places, ordered, overshoots)
    cut = int(TRIMMED * len(ordered))
    usual = np.clip(ordered, ordered[cut], ordered[-1 - cut])
    deviations = (places - usual.mean()) / (usual.std() or ordered.std() or 1)
    return places, ranks, deviations / np.hypot(1, deviations / LIMIT)


def _no_rows_values(places: np.ndarray, ordered: np.ndarray, overshoots: np.ndarray) -> np.ndarray:
    """A knot that few rows share becomes a mean of three values; an end moves out past its row."""
    firsts, lasts = ordered.searchsorted(places), ordered.searchsorted(places, "right")
    means = ordered[firsts.clip(1, len(ordered) - 2) + np.array([[-1], [0], [1]])].mean(axis=0)
    means[[0, -1]] += (places - means)[[0, -1]] * overshoots
    return np.sort(np.where(lasts - firsts < FEWEST_ROWS, means, places))
