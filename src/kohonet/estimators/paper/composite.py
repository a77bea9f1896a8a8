"""The composite hybrid network: section 2 of the paper."""

from dataclasses import dataclass, replace
from math import ceil
from typing import ClassVar

import numpy as np

from kohonet.estimators.paper.staged import (
    PROTOTYPES,
    StagedClassifier,
    activation_for,
    network_docs,
    train_blended,
)
from kohonet.estimators.settings import NONE, Rule, whole
from kohonet.layers.base import Layer
from kohonet.layers.grid import LONGEST_SIDE, Grid
from kohonet.rows.rows import Batch
from kohonet.training.maps.kohonen import Trained, train_kohonen
from kohonet.training.paper.composite import composite_start

JOINED_SIGMA = 1.0  # a wider first neighbourhood would wipe the start out
SHAPE = Rule(
    lambda value: (
        np.shape(value) == (2,)
        and all(map(PROTOTYPES.allows, value))
        and PROTOTYPES.allows(np.prod(value))
    ),
    f"(rows, columns), up to {LONGEST_SIDE:,} neurons",
)


@network_docs
@dataclass(repr=False, eq=False, kw_only=True)
class CompositeKohonenClassifier(StagedClassifier):
    """The hybrid network, whose Kohonen layer starts as the best of several small maps, joined.

    Parameters
    ----------
    <staged>
    shape : tuple of two ints, optional
        The rows and columns of a rectangular grid, in place of a line of `n_prototypes`.
    n_maps : int, default=5
        How many small maps train.
    n_joined : int, default=2
        How many of them are kept.
    <width>
    <fitted>

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import CompositeKohonenClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = CompositeKohonenClassifier(shape=(2, 4), random_state=0).fit(X[::2], y[::2])
    >>> model.prototypes_.shape, bool(model.score(X[1::2], y[1::2]) > 0.9)
    ((8, 4), True)
    """

    shape: tuple[int, int] | None = None
    n_maps: int = 5
    n_joined: int = 2
    width: float | str = "auto"

    _rules: ClassVar = StagedClassifier._rules | {
        "shape": NONE | SHAPE,
        "n_maps": whole(),
        "n_joined": whole(),
    }

    def _stages(self, batch: Batch, rng: np.random.Generator) -> list[Layer]:
        grid = self._grid(batch, rng)

        # 1. Small maps train for a third of the epochs; the best are joined.
        def train_small(small: Grid) -> Trained:
            brief = replace(self._schedule(small), n_epochs=ceil(self.kohonen_epochs / 3))
            return train_kohonen(batch, self._start(batch, small, rng), small, brief, rng)

        start = composite_start(grid, train_small, self.n_maps, self.n_joined)
        # 2. From there, the network trains as the hybrid does.
        schedule = replace(self._schedule(grid), sigma_start=JOINED_SIGMA)
        kohonen, self.kohonen_errors_, _ = train_blended(batch, start, grid, schedule, rng)
        front: list[Layer] = [kohonen, activation_for(kohonen, self.width, batch, rng)]
        return [*front, self._perceptron(front, batch, rng)]

    def _grid(self, batch: Batch, rng: np.random.Generator) -> Grid:
        if self.n_joined > self.n_maps:
            raise ValueError(f"n_joined ({self.n_joined}) must not exceed n_maps ({self.n_maps}).")
        if self.shape is None:
            return Grid(1, self._size(batch, rng))
        if self.n_prototypes not in ("auto", np.prod(self.shape)):
            raise ValueError("Give shape or n_prototypes, not both.")
        return Grid(int(self.shape[0]), int(self.shape[1]))
