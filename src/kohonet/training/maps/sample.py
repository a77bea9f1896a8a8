"""The rows from which a map's regions and limits of novelty are found, when first asked for."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.rows.summary import Summary

ROWS_PER_CELL = 40
MOST_FLOATS = 4_000_000
FEWEST_ROWS = 4000


@dataclass
class Sample:
    """It stays in memory alone: no file or pickle holds it."""

    batch: Batch  # shuffled
    n_rows: float  # that it stands for
    summary: Summary | None  # None for stand-ins
    seed: int

    @staticmethod
    def size(n_cells: int, n_features: int) -> int:
        return max(FEWEST_ROWS, min(ROWS_PER_CELL * n_cells, MOST_FLOATS // n_features))

    @classmethod
    def of_stand_ins(cls, means: np.ndarray, weights: np.ndarray, error: float | None) -> Self:
        """Rows scattered about the cells' means, for a map that came without its regions."""
        rng, shares = np.random.default_rng(0), weights / weights.sum(dtype=float)
        if error is None:  # about half the way to the next cell
            nearest = Kohonen(means).search(means, ranked=True).runners_up
            error = float(np.median(np.linalg.norm(means - means[nearest], axis=1))) / 2
        count = int(min(max(weights.sum(), 3 * len(means)), cls.size(*means.shape)))
        cells = rng.permutation(shares.cumsum().searchsorted((np.arange(count) + 0.5) / count))
        noise = rng.normal(0, error / np.sqrt(means.shape[1]), (count, means.shape[1]))
        rows = (means[cells] + noise).astype(np.float32)
        return cls(Batch(rows, np.full(count, -1), np.ones(count, np.float32)), count, None, 0)

    def joined(self, chunk: Batch, summary: Summary, size: int, rng: np.random.Generator) -> Self:
        """An even sample of the earlier rows and the chunk."""
        n_rows = self.n_rows + len(chunk)
        parts = (self.batch, self.n_rows), (chunk, len(chunk))
        batch = Batch.join([rows.sample(round(size * n / n_rows), rng) for rows, n in parts])
        shuffled = batch[rng.permutation(len(batch))]
        return type(self)(shuffled, n_rows, self.summary or summary, self.seed)
