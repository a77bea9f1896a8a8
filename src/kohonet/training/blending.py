"""Keep training rows out of a model, which people send to others.

A prototype that stands for one or two rows becomes a blend of three, and a column's quantiles
become means of three values. Copies of a row count as one row.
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
CHANCE = 0.01  # among few features, any point is that near so often that the share must be less
# Of the nearest row, and of the next two. Drawn at random, shares cannot be solved for the rows.
LEAST_SHARES, MOST_SHARES = (0.38, 0.25, 0.25), (0.46, 0.33, 0.33)
DRAWS = 8  # the farthest from its rows is taken: with rows in a line, one may fall on the middle
OVERSHOOT = (1.5, 2.5)  # of a bound, in steps from the mean of the last three values to the last


def distinct(rows: np.ndarray) -> np.ndarray:
    """The number of each different row's first copy, in order."""
    rows = np.ascontiguousarray(rows + np.float32(0))  # which makes -0 into 0
    return np.sort(np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True)[1])


def blended(
    prototypes: np.ndarray,
    rows: np.ndarray,
    rng: np.random.Generator,
    of_cells: bool | np.ndarray = True,
) -> np.ndarray:
    """The prototypes, with a blend of the three nearest rows in place of any that gives rows away.

    One does so if it lies nearly on a row or, being the mean of its cell (`of_cells`), if the cell
    holds fewer than three different rows.
    """
    rows = rows[distinct(rows)]
    whole_rows = filled(rows)
    revealing = _nearly_on_a_row(prototypes, whole_rows)
    if np.any(of_cells):
        winners = Kohonen(prototypes).search(rows, exact=False).winners
        revealing |= of_cells & (np.bincount(winners, minlength=len(prototypes)) < FEWEST_ROWS)
    prototypes = prototypes.copy()
    if revealing.any():
        prototypes[revealing] = blends_near(prototypes[revealing], whole_rows, rng)
    return prototypes


def blends_near(points: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each point, a blend of the three nearest of `rows`, which differ and have no gaps."""
    neighbours = rows[_nearest(points, rows, FEWEST_ROWS)]
    count, size = neighbours.shape[:2]
    shares = rng.uniform(LEAST_SHARES[:size], MOST_SHARES[:size], (count, DRAWS, size))
    draws = (shares / shares.sum(axis=2, keepdims=True)).astype(np.float32) @ neighbours
    gaps = [np.linalg.norm(draws - neighbours[:, [row]], axis=2) for row in range(size)]
    return draws[np.arange(count), np.min(gaps, axis=0).argmax(axis=1)]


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


def column_bounds(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(2, features): each column's least and most, or somewhat beyond one that few rows share."""
    inner, outer = blended_order(rows)[[0, -1]], np.array([rows.min(axis=0), rows.max(axis=0)])
    return (inner + (outer - inner) * rng.uniform(*OVERSHOOT, outer.shape)).astype(rows.dtype)


def _nearly_on_a_row(prototypes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    nearest, _, second = Kohonen(rows).search(prototypes, ranked=True)
    near, far = (np.linalg.norm(prototypes - rows[found], axis=1) for found in (nearest, second))
    return near < min(NEARLY, CHANCE ** (1 / rows.shape[1])) * far


def _nearest(points: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """The numbers of each point's nearest rows, the nearest first."""
    count, layer, found = min(count, len(rows)), Kohonen(rows), []
    for run in blocks(len(points), 0, len(rows)):
        distances = layer.forward(points[run])
        some = distances.argpartition(count - 1, axis=1)[:, :count]
        found.append(np.take_along_axis(some, np.take_along_axis(distances, some, 1).argsort(), 1))
    return np.concatenate(found)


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
