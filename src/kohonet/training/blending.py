"""Keep training rows out of a model, which people send to others.

A prototype that stands for one or two rows becomes a blend of three, and a column's extremes and
quantiles become means of three values. Copies of a row count as one row.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch, Rows
from kohonet.rows.threads import blocks
from kohonet.training.maps.starts import filled

FEWEST_ROWS = 3
NEARLY = 1 / 3  # of the distance to the second nearest row; anything nearer gives the first away
# Of the nearest row, and of the next two. Drawn at random, shares cannot be solved for the rows.
LEAST_SHARES, MOST_SHARES = (0.38, 0.25, 0.25), (0.46, 0.33, 0.33)
DRAWS = 8  # a blend of rows that lie in a line may fall on the middle one


def distinct(rows: np.ndarray) -> np.ndarray:
    """The number of each different row's first copy, in order."""
    rows = np.ascontiguousarray(rows + np.float32(0))  # which makes -0 into 0
    return np.sort(np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True)[1])


def blended(
    prototypes: np.ndarray, rows: np.ndarray, rng: np.random.Generator, of_cells: bool = True
) -> np.ndarray:
    """The prototypes, with a blend of the three nearest rows in place of any that gives rows away.

    One does so if it lies nearly on a row or, being the mean of its cell (`of_cells`), if the cell
    holds fewer than three different rows.
    """
    rows = rows[distinct(rows)]
    whole_rows = filled(rows)
    revealing = _nearly_on_a_row(prototypes, whole_rows)
    if of_cells:
        winners = Kohonen(prototypes).search(rows, exact=False).winners
        revealing |= np.bincount(winners, minlength=len(prototypes)) < FEWEST_ROWS
    prototypes = prototypes.copy()
    if revealing.any():
        neighbours = _nearest(prototypes[revealing], whole_rows, FEWEST_ROWS)
        prototypes[revealing] = _blend(whole_rows[neighbours], rng)
    return prototypes


def rows_near(prototypes: np.ndarray, rows: Batch | Rows) -> np.ndarray:
    """Those that a sample could miss and `blended` must see, from one pass over every row."""
    return rows.sum(partial(_Near.in_block, prototypes), 3 * prototypes.size, len(prototypes)).rows


def blended_order(rows: np.ndarray) -> np.ndarray:
    """Each column's values in order, as means of three in turn: (different rows - 2, features)."""
    ordered = np.sort(rows[distinct(rows)].T).T
    if len(ordered) < FEWEST_ROWS:
        return ordered.mean(axis=0, keepdims=True)
    # In float64, so that three equal values give that very value.
    return ((ordered[:-2].astype(float) + ordered[1:-1] + ordered[2:]) / 3).astype(rows.dtype)


def _nearly_on_a_row(prototypes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    nearest, _, second = Kohonen(rows).search(prototypes, ranked=True)
    near, far = (np.linalg.norm(prototypes - rows[found], axis=1) for found in (nearest, second))
    return near < NEARLY * far


def _nearest(points: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """The numbers of each point's nearest rows, the nearest first."""
    count, layer, found = min(count, len(rows)), Kohonen(rows), []
    for run in blocks(len(points), 0, len(rows)):
        distances = layer.forward(points[run])
        some = distances.argpartition(count - 1, axis=1)[:, :count]
        found.append(np.take_along_axis(some, np.take_along_axis(distances, some, 1).argsort(), 1))
    return np.concatenate(found)


def _blend(neighbours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each (rows, features) of `neighbours`, the draw that lies farthest from all its rows."""
    count, size = neighbours.shape[:2]
    shares = rng.uniform(LEAST_SHARES[:size], MOST_SHARES[:size], (count, DRAWS, size))
    draws = (shares / shares.sum(axis=2, keepdims=True)).astype(np.float32) @ neighbours
    gaps = [np.linalg.norm(draws - neighbours[:, [row]], axis=2) for row in range(size)]
    return draws[np.arange(count), np.min(gaps, axis=0).argmax(axis=1)]


@dataclass
class _Near:
    """The rows nearest to some points. Adding two keeps the nearest of both."""

    points: np.ndarray
    rows: np.ndarray

    @staticmethod
    def in_block(points: np.ndarray, block: Batch) -> "_Near":
        rows = block.features if block.weights.all() else block.features[block.weights > 0]
        if not len(rows):
            return _Near(points, rows)
        # Some of the nearest may be copies, which cost too much to find among all rows.
        return _Near(points, rows[np.unique(_nearest(points, filled(rows), 4 * FEWEST_ROWS))])

    def __add__(self, other: "_Near") -> "_Near":
        if not len(rows := np.vstack([self.rows, other.rows])):
            return self
        rows = rows[distinct(rows)]
        return _Near(self.points, rows[np.unique(_nearest(self.points, filled(rows), FEWEST_ROWS))])
