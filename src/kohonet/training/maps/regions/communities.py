"""Parts of a graph with few links between them: by modularity, and by a normalised cut."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from kohonet.kernels.modularity import move_nodes
from kohonet.rows.threads import in_parallel
from kohonet.training.maps.regions.cloud import renumbered

FAINT = 1e-4  # of all links, spread over every pair, so that no graph is in pieces


def communities(
    graph: sparse.csr_array, resolution: float, n_tries: int, rng: np.random.Generator
) -> np.ndarray:
    """Each node's label, from the best of some runs of Louvain's method."""
    graph = graph / graph.sum()

    def modularity(labels: np.ndarray) -> float:
        between = contracted(graph, labels)
        return between.trace() - resolution * np.square(between.sum(axis=1)).sum()

    return max(
        in_parallel(partial(_louvain, graph, resolution), rng.spawn(n_tries)), key=modularity
    )


def contracted(graph: sparse.csr_array, labels: np.ndarray) -> sparse.csr_array:
    """The graph whose nodes are the groups."""
    sources, size = labels.repeat(np.diff(graph.indptr)), labels.max() + 1
    if size * size > len(sources):
        return sparse.csr_array((graph.data, (sources, labels[graph.indices])), (size, size))
    ties = np.bincount(sources * size + labels[graph.indices], graph.data, size * size)  # sooner
    return sparse.csr_array(ties.reshape(size, size))


def bisect(graph: np.ndarray) -> tuple[np.ndarray, float]:
    """One side of the best cut along the Fiedler vector, and that cut's normalised weight."""
    degrees = graph.sum(axis=1) + 1e-9
    graph = graph + FAINT * np.outer(degrees, degrees) / degrees.sum()
    degrees = graph.sum(axis=1)
    scaled = (graph / np.sqrt(np.outer(degrees, degrees))).astype(np.float32)
    second = eigh(scaled, subset_by_index=[len(graph) - 2] * 2, check_finite=False)[1][:, 0]
    order = np.argsort(second / np.sqrt(degrees))
    ahead = np.triu(graph[np.ix_(order, order)], 1)
    cuts = (ahead.sum(axis=1) - ahead.sum(axis=0)).cumsum()[:-1]
    volumes = degrees[order].cumsum()[:-1]
    costs = cuts / volumes + cuts / (degrees[order[::-1]].cumsum()[-2::-1])
    return order.argsort() <= costs.argmin(), float(costs.min())


def _louvain(graph: sparse.csr_array, resolution: float, rng: np.random.Generator) -> np.ndarray:
    """Nodes move again on the way back from each coarser level, which frees small groups."""
    labels = _moved(graph, np.arange(graph.shape[0]), resolution, rng)
    if labels.max() + 1 == len(labels):
        return labels
    coarse = _louvain(contracted(graph, labels), resolution, rng)
    return _moved(graph, coarse[labels], resolution, rng)


def _moved(
    graph: sparse.csr_array, labels: np.ndarray, resolution: float, rng: np.random.Generator
) -> np.ndarray:
    degrees, count = graph.sum(axis=1), len(labels)
    arrays = graph.indptr.astype(np.intp), graph.indices.astype(np.intp), graph.data
    volumes, order = np.bincount(labels, degrees, count), rng.permutation(count)
    move_nodes(arrays, degrees, float(resolution), order, labels, volumes, np.zeros(count))
    return renumbered(labels)
