"""Fewer regions than were found, by joining them, and more, by cutting them."""

import heapq
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from kohonet.training.maps.regions.cloud import Cloud, renumbered
from kohonet.training.maps.regions.communities import bisect, contracted


def nest(cloud: Cloud, graph: sparse.csr_array, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Regions.leaves` and `Regions.parents`, down to single cells and by way of `found`."""
    leaves, parents = np.zeros(len(found), int), [0]
    for cells in [*reversed(list(_joins(cloud, graph, found))), *_cuts(graph.toarray(), found)]:
        parents.append(leaves[cells[0]])
        leaves[cells] = len(parents) - 1
    return leaves, np.array(parents)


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
