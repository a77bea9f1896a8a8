"""The graph of cells: each row links its own cell to the next nearest (Taşdemir's CONN)."""

import numpy as np
from scipy import sparse

from kohonet.layers.kohonen import Kohonen
from kohonet.training.maps.regions.cloud import Cloud

N_LINKS = 8
RANK_WEIGHTS = np.arange(1, N_LINKS + 1) ** -1.5
CANDIDATES = 24  # the cells nearest to a row's own, among which its links are sought
REACH = 3  # a link fades by e over this many times the usual detour to a row's third link


class Links:
    """Two symmetric graphs of shape (cells, cells)."""

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.linked, self.detours = _next_nearest(cloud)
        self.weights = np.outer(cloud.weights, RANK_WEIGHTS[: self.linked.shape[1]])

    def by_rank(self) -> sparse.csr_array:
        return self._graph(self.weights)

    def faded(self) -> sparse.csr_array:
        """A link across empty space counts for the row's own cell instead.

        Else a group too rare to have cells for all its links would be tied to strangers.
        """
        usual = np.median(self.detours[:, min(2, self.detours.shape[1] - 1)])
        kept = self.weights * np.exp(-self.detours / (REACH * usual + 1e-30))
        lost = np.bincount(self.cloud.cells, (self.weights - kept).sum(axis=1))
        return (self._graph(kept) + sparse.diags_array(2 * lost)).tocsr()

    def _graph(self, strengths: np.ndarray) -> sparse.csr_array:
        size = len(self.cloud.means)
        places = self.cloud.cells[:, None] * size + self.linked
        ties = np.bincount(places.ravel(), strengths.ravel(), size * size)
        used = np.flatnonzero(ties > 0)
        one_way = sparse.csr_array((ties[used], np.divmod(used, size)), (size, size))
        return one_way + one_way.T


def _next_nearest(cloud: Cloud) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest other cells, and how much their squared distances exceed its own's."""
    means = cloud.means
    between = Kohonen(means).forward(means)
    np.fill_diagonal(between, np.inf)
    count = min(CANDIDATES, len(means) - 1)
    candidates = between.argpartition(count - 1, axis=1)[:, :count]
    by_cell = np.split(cloud.rows - means[cloud.cells], np.bincount(cloud.cells).cumsum()[:-1])
    detours = []
    for mean, others, offsets in zip(means, means[candidates], by_cell, strict=True):
        steps = others - mean
        detours.append(np.square(steps).sum(axis=1) - 2 * offsets @ steps.T)
    joined = np.concatenate(detours)
    nearest = joined.argsort(axis=1)[:, :N_LINKS]
    linked = candidates[cloud.cells[:, None], nearest]
    return linked, np.maximum(np.take_along_axis(joined, nearest, axis=1), 0)
