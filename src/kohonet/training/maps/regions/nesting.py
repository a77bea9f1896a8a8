"""Fewer regions than were found, by joining them, and more, by cutting them."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist

from kohonet.training.maps.regions.cloud import Cloud, renumbered
from kohonet.training.maps.regions.communities import bisect, contracted

SPECTRAL_CUTS = 64  # they take long, and finer parts are told apart as well by distance alone


def nest(splits: list[np.ndarray], n_cells: int) -> tuple[np.ndarray, np.ndarray]:
    """`Regions.leaves` and `Regions.parents`, from the cells that each split takes away."""
    leaves, parents = np.zeros(n_cells, int), [0]
    for cells in splits:
        parents.append(leaves[cells[0]])
        leaves[cells] = len(parents) - 1
    return leaves, np.array(parents)


def coarser(cloud: Cloud, graph: sparse.csr_array, labels: np.ndarray) -> list[np.ndarray]:
    """The splits that lead from one region to these."""
    return list(_joins(cloud, graph, labels))[::-1]


def finer(cloud: Cloud, graph: sparse.csr_array, labels: np.ndarray) -> list[np.ndarray]:
    """The splits that lead from these regions to single cells."""
    splits, labels = list(islice(_cuts(graph.toarray(), labels), SPECTRAL_CUTS)), labels.copy()
    for cells in splits:
        labels[cells] = labels.max() + 1
    merges = []
    for label in np.flatnonzero(np.bincount(labels) > 1):
        cells = np.flatnonzero(labels == label)
        clusters = list(cells[:, None])
        for first, second, height, _ in linkage(cloud.means[cells], "ward"):
            merges.append((height, clusters[int(second)]))
            clusters.append(np.append(clusters[int(first)], clusters[int(second)]))
    return splits + [cells for _, cells in sorted(merges, key=lambda merge: merge[0])[::-1]]


def _joins(cloud: Cloud, graph: sparse.csr_array, labels: np.ndarray) -> Iterator[np.ndarray]:
    """The cells of each region as it joins the one with which it shares the most of its links."""
    while labels.max():
        ties, means = contracted(graph, labels).toarray(), cloud.means_of(labels)
        shares, distances = ties / ties.sum(axis=1), cdist(means, means)
        closeness = shares + shares.T - 1e-9 * distances / (distances.max() or 1)
        np.fill_diagonal(closeness, -np.inf)
        kept, joining = divmod(closeness.argmax(), len(ties))
        yield np.flatnonzero(labels == joining)
        labels = renumbered(np.where(labels == joining, kept, labels))


def _cuts(graph: np.ndarray, labels: np.ndarray) -> Iterator[np.ndarray]:
    """The cells that each next cut takes away: the cheapest cut of any region comes first."""
    waiting: list[tuple[float, int, np.ndarray, np.ndarray]] = []

    def offer(cells: np.ndarray) -> None:
        if len(cells) > 1:
            side, cost = bisect(graph[np.ix_(cells, cells)])
            heapq.heappush(waiting, (cost, cells[0], cells[side], cells[~side]))

    for label in range(labels.max() + 1):
        offer(np.flatnonzero(labels == label))
    while waiting:
        *_, taken, left = heapq.heappop(waiting)
        yield taken
        offer(taken)
        offer(left)
