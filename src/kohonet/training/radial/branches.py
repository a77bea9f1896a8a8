"""The ways in which the default network measures a row's distance from a prototype.

The Manhattan branch sees ranks, with a weight a feature: like a forest, it favours boundaries
along the columns. The Euclidean branch sees standardised values through a full matrix: it finds
smooth and oblique ones. They err on different rows, so their sum beats both.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kohonet.layers.grids import Grids
from kohonet.layers.radial import Radial
from kohonet.layers.scaling import BrokenLines
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.warps import fit_scales, fit_warp

CROWD = 400  # with more prototypes than this, each can be narrower
WIDEST_MATRIX = 512  # features; beyond this the Euclidean branch also has a weight a feature
WHITENING_ROWS = 5000
NARROW, KEPT_SPREAD = 32, 0.9  # so many directions, and so much of the spread, are always kept


class Distance(NamedTuple):
    """What sets a branch apart. Another line in `DISTANCES` gives the network another branch."""

    order: int  # of the norm: 1 or 2
    width: float  # of an activation, in mean distances between rows
    rank_share: float  # how far its warp takes a column's values toward their ranks
    cut_share: float  # and toward a count of the grids' cuts
    is_oblique: bool  # whether its metric is a matrix, or a weight a feature
    power: float  # of a direction's relevance, by which the metric stretches it


DISTANCES = (Distance(1, 0.7, 0.5, 0.5, False, 0.35), Distance(2, 1.0, 0, 0, True, 0.25))


@dataclass
class Branch:
    distance: Distance
    warp: BrokenLines
    examples: Examples  # warped
    basis: np.ndarray  # the metric before any relevance is learned
    metric: np.ndarray
    width: float = 1.0  # times the distance's own

    def layer(self, prototypes: np.ndarray) -> Radial:
        """A layer on warped prototypes, still without weights."""
        order, weights = self.distance.order, np.empty((0, len(prototypes)))
        layer = Radial(prototypes, self.metric, weights, manhattan=order == 1)
        placed = layer.place(self.examples.features[:1000])
        steps = np.concatenate([placed - np.roll(placed, shift, axis=0) for shift in (1, 2, 3)])
        width = np.linalg.norm(steps, ord=order, axis=1).mean() * self.distance.width * self.width
        width /= max(len(prototypes) / CROWD, 1) ** 0.3
        return replace(layer, metric=self.metric / np.float32(width or 1))


def start_branches(
    examples: Examples,
    unlabelled: np.ndarray,
    is_share: np.ndarray,
    grids: list[Grids],
    rng: np.random.Generator,
) -> list[Branch]:
    """A branch for each distance. Unlabelled rows help to place the ranks.

    `is_share` tells the features that stand for a category or an empty cell, which no warp bends.
    """
    scales = fit_scales(np.concatenate([examples.features, unlabelled]), is_share, rng)
    branches = []
    for distance in DISTANCES:
        warp = fit_warp(scales, distance.rank_share, distance.cut_share, grids)
        warped = replace(examples, features=warp.forward(examples.features))
        n_rows, width = warped.features.shape
        full = distance.is_oblique and width <= min(WIDEST_MATRIX, n_rows)
        basis = _whitening(warped[:WHITENING_ROWS]) if full else np.ones(width, np.float32)
        branches.append(Branch(distance, warp, warped, basis, basis))
    return branches


def narrowed(branch: Branch) -> Branch:
    """The branch without the directions that add least to its distances, where it has many.

    Prediction costs prototypes x directions, and most of a wide table's are rare categories.
    """
    features, metric = branch.examples.features[:WHITENING_ROWS], branch.metric
    if not NARROW < len(metric) <= WIDEST_MATRIX:
        return branch
    if metric.ndim == 1:
        gaps = abs(features - np.roll(features, 1, axis=0)) * metric
        spreads, axes = (gaps**branch.distance.order).mean(axis=0), np.diag(metric)
    else:
        spreads, turns = np.linalg.eigh(np.cov(features @ metric, rowvar=False))
        axes = metric @ turns
    order = np.argsort(-spreads, kind="stable")
    count = max(NARROW, 1 + int(spreads[order].cumsum().searchsorted(KEPT_SPREAD * spreads.sum())))
    if count > 0.7 * len(metric):  # the product with a matrix would cost what it saved
        return branch
    return replace(branch, metric=np.array(axes[:, order[:count]], np.float32, order="C"))


def rescaled(spread: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A function of a vector's entries or a symmetric matrix's eigenvalues, taken at mean 1."""
    if spread.ndim == 1:
        return function(spread / (spread.mean() or 1)).astype(np.float32)
    values, vectors = np.linalg.eigh(spread)
    return (vectors * rescaled(np.maximum(values, 0), function) @ vectors.T).astype(np.float32)


def _whitening(examples: Examples) -> np.ndarray:
    """Shrink, half of the way, the directions in which rows of one class differ most."""
    features, targets = examples.features, examples.targets
    means = targets.T @ features / np.maximum(targets.sum(axis=0), 1e-6)[:, None]
    within = features - (features.mean(axis=0) if examples.are_numbers else targets @ means)
    within = within.astype(float)
    doubt = 0.01 + 5 * within.shape[1] / len(within)  # few rows make false thin directions
    return rescaled(within.T @ within, lambda variance: (variance + doubt) ** -0.25)
