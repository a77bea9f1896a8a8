"""Group a map's cells into regions, by Ward's clustering of what the cells hold."""

from functools import partial

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_score

from kohonet.layers.kohonen import Kohonen

MOST_CELLS = 2000  # Ward's clustering holds all pairs; the other cells join the nearest of these
MOST_REGIONS = 30
# Two regions' distance over the sum of their deviations along it. The halves of one evenly
# filled cluster reach 1.73, and two Gaussians four deviations apart reach 2.
APART = 2.0
SOLID_SHARE = 0.04  # of all rows; a region that outweighs two average cells is solid too


def find_regions(
    points: np.ndarray, weights: np.ndarray, blur: float, n_regions: int | None
) -> np.ndarray:
    """A region for each cell, numbered in the order of their first cells.

    `points` are the cells' places and `weights` their rows'. `blur` is the deviation of a cell's
    rows along one axis.
    """
    n_used = max(np.count_nonzero(weights), n_regions or 1)
    used = np.sort(np.argsort(-weights, kind="stable")[: min(n_used, MOST_CELLS)])
    if n_regions is not None and n_regions > len(used):
        raise ValueError(f"This map can have at most {len(used)} regions.")
    if len(used) < 2:
        return np.zeros(len(points), int)
    cells, distances = points[used].astype(float), pdist(points[used])
    tree = linkage(distances, "ward")
    if n_regions is None:
        counts = range(2, max(2, min(MOST_REGIONS, len(used) // 2)) + 1)
        n_solid = partial(_n_solid, weights[used])
        cuts = [fcluster(tree, count, "maxclust") for count in counts]
        cuts = [cut for cut in cuts if n_solid(cut) > 1] or cuts
        if separate := [cut for cut in cuts if _stand_apart(cells, weights[used], cut, blur)]:
            labels = max(separate, key=n_solid)  # the first of equals, which has fewest strays
        else:
            labels = _best_silhouette(squareform(distances), cuts)
    else:
        labels = fcluster(tree, n_regions, "maxclust")
    labels = labels[Kohonen(points[used]).search(points).winners]
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[labels]


def _n_solid(weights: np.ndarray, labels: np.ndarray) -> int:
    """How many regions are more than a stray row or two, which stand apart from anything."""
    least = min(2 * weights.mean(), SOLID_SHARE * weights.sum())
    return int(np.count_nonzero(np.bincount(labels, weights) >= least))


def _stand_apart(cells: np.ndarray, weights: np.ndarray, labels: np.ndarray, blur: float) -> bool:
    members = [labels == label for label in np.unique(labels)]
    centres = np.array([np.average(cells[own], axis=0, weights=weights[own]) for own in members])
    gaps = squareform(pdist(centres))
    deviations = np.empty_like(gaps)
    for region, own in enumerate(members):
        axes = (centres - centres[region]) / np.maximum(gaps[region], 1e-30)[:, None]
        along = (cells[own] - centres[region]) @ axes.T
        deviations[region] = np.sqrt(np.average(along**2, axis=0, weights=weights[own]) + blur**2)
    return bool((gaps >= APART * (deviations + deviations.T))[np.triu_indices(len(gaps), 1)].all())


def _best_silhouette(distances: np.ndarray, cuts: list[np.ndarray]) -> np.ndarray:
    proper = [cut for cut in cuts if 1 < cut.max() < min(13, len(cut))]
    scores = [silhouette_score(distances, cut, metric="precomputed") for cut in proper]
    return proper[int(np.argmax(scores))] if proper else cuts[0]
