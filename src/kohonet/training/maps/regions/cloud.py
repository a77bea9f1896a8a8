"""A sample of rows, sorted into the cells that won them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

SHRINKAGE = 0.3  # of the mean variance, added along every axis before whitening


@dataclass
class Cloud:
    """Cells are numbered from 0, and each has rows."""

    rows: np.ndarray  # without empty cells, in the order of their cells
    cells: np.ndarray  # each row's
    weights: np.ndarray  # of mean 1

    @cached_property
    def masses(self) -> np.ndarray:
        return np.bincount(self.cells, self.weights)

    @cached_property
    def means(self) -> np.ndarray:
        return _means(self.rows, self.weights, self.cells)

    def means_of(self, labels: np.ndarray) -> np.ndarray:
        """The mean row of each group of cells."""
        return _means(self.means, self.masses, labels)

    def scatter(self, labels: np.ndarray) -> np.ndarray:
        """The covariance within groups of cells, pooled."""
        offsets = self.rows - self.means_of(labels)[labels[self.cells]]
        return (offsets.T * self.weights) @ offsets / len(offsets)

    def whitened(self, labels: np.ndarray) -> Self:
        """In the metric in which these groups are round on average."""
        variances, axes = np.linalg.eigh(self.scatter(labels))
        if not variances.max() > 0:
            return self
        stretch = axes / np.sqrt(variances / variances.mean() + SHRINKAGE)
        return replace(self, rows=self.rows @ stretch.astype(np.float32))

    def n_dimensions(self, labels: np.ndarray) -> float:
        """Along how many axes the groups spread: the participation ratio of their variances."""
        scatter = self.scatter(labels)
        return float(np.trace(scatter) ** 2 / (np.square(scatter).sum() or 1))


def _means(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    shares = weights / np.bincount(labels, weights)[labels]
    members = sparse.csr_array((shares, (labels, np.arange(len(labels)))))
    return (members @ points).astype(np.float32)


def renumbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]
