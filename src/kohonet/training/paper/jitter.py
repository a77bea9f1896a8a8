"""Noise for training rows, shaped like the gaps between neighbours of one class.

It is strong where rows are few for their dimension, and fades as they fill the space. Among
neighbours in a learned metric it fades along the directions that matter, and grows along the rest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kohonet.layers.base import Layer
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch

SEARCHED_ROWS, GAPS, POOL_ROWS = 4000, 400, 1024
STRENGTH = 0.7  # about a row's own scatter, since a gap holds that of two rows
MIXED = 4  # gaps in each row of noise


@dataclass
class Jitter:
    """Adds fresh noise each time."""

    pool: np.ndarray  # (rows, features)
    rng: np.random.Generator

    @classmethod
    def like(cls, labelled: Batch, metric: Layer, rng: np.random.Generator) -> Self:
        gaps = _neighbours_gaps(labelled.sample(SEARCHED_ROWS, rng), metric, rng)
        factors = rng.standard_normal((MIXED, POOL_ROWS, 1), np.float32) * (STRENGTH / MIXED**0.5)
        pool = np.zeros((POOL_ROWS, gaps.shape[1]), np.float32)
        for factor in factors:
            pool += factor * gaps[rng.integers(len(gaps), size=POOL_ROWS)]
        return cls(pool, rng)

    def shake(self, inputs: np.ndarray) -> np.ndarray:
        return inputs + self.pool.take(self.rng.integers(len(self.pool), size=len(inputs)), axis=0)


def _neighbours_gaps(rows: Batch, metric: Layer, rng: np.random.Generator) -> np.ndarray:
    """From some rows to the nearest of their class that is neither a copy nor of their group."""
    some = rows.sample(GAPS, rng)
    distances = Kohonen(metric.forward(rows.features)).forward(metric.forward(some.features))
    unfit = (distances == 0) | (some.labels[:, None] != rows.labels)
    if some.groups is not None:
        unfit |= some.groups[:, None] == rows.groups
    distances[unfit] = np.inf
    gaps = (some.features - rows.features[distances.argmin(axis=1)])[~unfit.all(axis=1)]
    if not len(gaps):
        return np.zeros_like(rows.features[:1])
    lengths = np.linalg.norm(gaps, axis=1, keepdims=True)
    return gaps * np.minimum(1, 2 * np.median(lengths) / lengths)  # outliers set no pattern
