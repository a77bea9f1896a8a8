"""The two ways in which `KohonenClassifier` measures distance.

The Manhattan branch sees ranks, with a weight a feature: like a forest, it favours boundaries
along the columns. The Euclidean branch sees standardised values through a full matrix: it finds
smooth and oblique ones. They err on different rows, so their sum beats both.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from kohonet.layers.radial import Radial
from kohonet.layers.scaling import BrokenLines
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.warps import fit_warps

MANHATTAN_WIDTH = 0.7  # of an activation, in mean distances between rows; the Euclidean has 1
CROWD = 400  # with more prototypes than this, each can be narrower
WIDEST_MATRIX = 512  # features; beyond this the Euclidean branch also has a weight a feature
WHITENING_ROWS = 5000


@dataclass
class Branch:
    warp: BrokenLines
    manhattan: bool
    examples: Examples  # warped
    basis: np.ndarray  # the metric before any relevance is learned
    metric: np.ndarray

    def layer(self, prototypes: np.ndarray) -> Radial:
        """A layer on warped prototypes, still without weights."""
        layer = Radial(prototypes, self.metric, np.empty((0, len(prototypes))), self.manhattan)
        placed = layer.place(self.examples.features[:1000])
        steps = np.concatenate([placed - np.roll(placed, shift, axis=0) for shift in (1, 2, 3)])
        apart = np.linalg.norm(steps, ord=1 if self.manhattan else 2, axis=1).mean()
        width = apart * (MANHATTAN_WIDTH if self.manhattan else 1)
        width /= max(len(prototypes) / CROWD, 1) ** 0.3
        return replace(layer, metric=self.metric / np.float32(width or 1))


def start_branches(examples: Examples, unlabelled: np.ndarray) -> list[Branch]:
    """The Manhattan branch, then the Euclidean. Unlabelled rows help to place the ranks."""
    branches = []
    warps = fit_warps(np.concatenate([examples.features, unlabelled]))
    for warp, manhattan in zip(warps, (True, False), strict=True):
        warped = replace(examples, features=warp.forward(examples.features))
        n_rows, width = warped.features.shape
        full = not manhattan and width <= min(WIDEST_MATRIX, n_rows)
        basis = _whitening(warped[:WHITENING_ROWS]) if full else np.ones(width, np.float32)
        branches.append(Branch(warp, manhattan, warped, basis, basis))
    return branches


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
