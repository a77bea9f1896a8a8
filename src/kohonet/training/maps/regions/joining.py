"""Which communities of cells are no groups of their own, and whom they join."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kohonet.training.maps.regions.cloud import Cloud, renumbered
from kohonet.training.maps.regions.communities import contracted
from kohonet.training.maps.regions.valleys import Valley, Valleys

FEWEST_ROWS = 5  # of a region
EVIDENCE = 0.8, 3.0  # the standard errors that a valley needs: with the links' word, and without
LEAST_DEPTH = 0.1
HALF_PARTED = 0.6  # a valley's depth
ALONG_ONE_COLUMN = 0.5, 0.9  # one column's share of a squared gap
NEAR = 0.55, 0.8  # at those shares: of the usual gap from a region to the nearest


def without_strays(cloud: Cloud, graph: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """A few rows stand apart from anything, so they join the group that they link to most."""
    least = min(FEWEST_ROWS, max(2, len(cloud.rows) / 6))
    while labels.max() and (sizes := np.bincount(labels[cloud.cells])).min() < least:
        stray = sizes.argmin()
        ties = contracted(graph, labels)[[stray]].toarray()[0]
        ties[stray] = -1
        labels = renumbered(np.where(labels == stray, ties.argmax(), labels))
    return labels


def joined_unless_parted(labels: np.ndarray, valleys: Valleys, flatness: float) -> np.ndarray:
    """All neighbours with no valley between them join at once, so that a ring's arcs close."""
    while labels.max():
        sizes = np.bincount(labels[valleys.cloud.cells])
        joins, placed = np.eye(len(sizes), dtype=bool), set()
        by_evidence = sorted(
            valleys.of_neighbours(labels).items(), key=lambda pair: pair[1].evidence
        )
        for pair, valley in by_evidence:
            small, large = sorted(pair, key=lambda label: sizes[label])
            if not _parts(valley, flatness):
                # A small group shows no valley on any side, and must not bridge two large ones.
                joins[pair] = small not in placed or 3 * sizes[small] > sizes[large]
                placed.add(small)
        if not placed:
            break
        labels = connected_components(joins, directed=False)[1][labels]
    return labels


def _parts(valley: Valley, flatness: float) -> bool:
    """Few links between two groups are evidence too, unless their rows are flat or like noise."""
    doubt = flatness if valley.is_correlated else 1
    is_evident = valley.evidence >= float(np.interp(doubt, (0, 1), EVIDENCE))
    return (is_evident and valley.depth >= LEAST_DEPTH) or (valley.is_shoulder and doubt < 0.5)


def without_subtypes(labels: np.ndarray, valleys: Valleys) -> np.ndarray:
    """Join groups that are half parted and far nearer than most: they are of a finer order.

    Kinds differ in many ways. A dip along one column alone is more often a state of one kind.
    """
    while labels.max() > 1:
        means = valleys.cloud.means_of(labels)
        squares = np.square(means[:, None] - means, dtype=float) + 1e-60
        gaps = np.sqrt(squares.sum(axis=2))
        np.fill_diagonal(gaps, np.inf)
        shares = np.interp(squares.max(axis=2) / gaps**2, ALONG_ONE_COLUMN, NEAR)
        gaps /= shares * np.quantile(gaps.min(axis=1), 0.75)
        borders = valleys.of_neighbours(labels)
        pairs = [pair for pair in borders if gaps[pair] < 1 and borders[pair].depth < HALF_PARTED]
        if not pairs:
            break
        kept, joining = min(pairs, key=gaps.item)
        labels = renumbered(np.where(labels == joining, kept, labels))
    return labels
