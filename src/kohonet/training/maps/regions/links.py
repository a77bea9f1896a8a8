"""The graph of cells: each row links its own cell to the next nearest (Taşdemir's CONN)."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from kohonet.layers.kohonen import Kohonen
from kohonet.training.maps.regions.cloud import Cloud

N_LINKS = 8
RANK_WEIGHTS = np.arange(1, N_LINKS + 1) ** -1.5
CANDIDATES = 24  # the cells nearest to a row's own, among which its links are sought
REACH = 3  # a link fades by e over this many times the usual detour to a row's third link


class Links(NamedTuple):
    """Symmetric, (cells, cells)."""

    by_rank: sparse.csr_array
    # A link across empty space counts for the row's own cell instead. Else a group too rare to
    # have cells for all its links would be tied to strangers.
    faded: sparse.csr_array


def link_cells(cloud: Cloud) -> Links:
    linked, detours = _next_nearest(cloud)
    n_cells, n_links = len(cloud.means), linked.shape[1]
    weights = np.outer(cloud.weights, RANK_WEIGHTS[:n_links])
    usual = np.median(detours[:, min(2, n_links - 1)])
    faded = weights * np.exp(-detours / (REACH * usual + 1e-30))

    def graph(strengths: np.ndarray) -> sparse.csr_array:
        places = cloud.cells.repeat(n_links), linked.ravel()
        one_way = sparse.csr_array((strengths.ravel(), places), (n_cells, n_cells))
        return one_way + one_way.T

    loops = sparse.diags_array(2 * np.bincount(cloud.cells, (weights - faded).sum(axis=1)))
    return Links(graph(weights), (graph(faded) + loops).tocsr())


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
