"""The inner step of Louvain's method, on a sparse symmetric graph."""

import numpy as np

from kohonet.kernels.compiling import kernel

MOST_SWEEPS = 30


@kernel
def move_nodes(
    graph: tuple[np.ndarray, np.ndarray, np.ndarray],
    degrees: np.ndarray,
    resolution: float,
    order: np.ndarray,
    labels: np.ndarray,
    volumes: np.ndarray,
    pulls: np.ndarray,
) -> None:
    """Move each node in turn to the community that gains most modularity, until none moves.

    `graph` is compressed by rows, and its weights sum to 1. `volumes` holds each label's summed
    degrees, and `pulls` a zero for each. A node that no community suits goes to an empty one.
    """
    starts, neighbours, weights = graph
    for _ in range(MOST_SWEEPS):
        moved = False
        for node in order:
            own, price = labels[node], resolution * degrees[node]
            volumes[own] -= degrees[node]
            for link in range(starts[node], starts[node + 1]):
                if neighbours[link] != node:
                    pulls[labels[neighbours[link]]] += weights[link]
            best, gain = own, pulls[own] - price * volumes[own] + 1e-15
            for link in range(starts[node], starts[node + 1]):
                other = labels[neighbours[link]]
                if pulls[other] - price * volumes[other] > gain:
                    best, gain = other, pulls[other] - price * volumes[other]
            for link in range(starts[node], starts[node + 1]):
                pulls[labels[neighbours[link]]] = 0
            if gain < 0:
                for other in range(len(volumes)):
                    best = other if volumes[other] < volumes[best] else best
            moved |= best != own
            labels[node] = best
            volumes[best] += degrees[node]
        if not moved:
            break
