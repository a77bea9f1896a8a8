"""Fuzzy C-means: spread the centres, then move each to its members' mean until they rest."""

from functools import partial

import numpy as np

from kohonet.kernels.cmeans import move
from kohonet.layers.fuzzy import Membership
from kohonet.layers.kohonen import Kohonen
from kohonet.progress import track
from kohonet.training.rows import Batch, Rows
from kohonet.training.starts import filled

START_ROWS, START_ROWS_A_CLUSTER = 500, 30
CANDIDATES = 32  # for each centre of the start
HELD_CELLS = 8_000_000  # of a sample that settles the centres before every row is read


def fuzzy_c_means(
    rows: Batch | Rows,
    n_clusters: int,
    rng: np.random.Generator,
    fuzziness: float = 2.0,
    max_epochs: int = 100,
    tol: float = 1e-4,
) -> tuple[Membership, np.ndarray]:
    """Return the layer, and each epoch's weighted sum of membership^fuzziness x distance^2.

    It stops when no coordinate of a centre moves by `tol` times the features' typical deviation.
    """
    start_size = max(START_ROWS, START_ROWS_A_CLUSTER * n_clusters)
    if isinstance(rows, Rows):
        # Passes over a file or a cluster are dear, so a large sample does most of the work.
        sample = rows.sample(max(start_size, HELD_CELLS // rows.n_features), rng)
        layer, losses = fuzzy_c_means(sample, n_clusters, rng, fuzziness, max_epochs, tol)
        if len(sample) == len(rows):
            return layer, losses
        points = filled(sample.sample(start_size, rng).features)
    else:
        sample = rows.sample(start_size, rng)
        points = filled(sample.features)
        layer = Membership(_spread_start(points, sample.weights, n_clusters, rng), float(fuzziness))

    rest, curve = tol * (np.sqrt(points.var(axis=0, dtype=float).mean()) or 1), []
    statistics, cost = partial(_statistics, layer), layer.cost
    for _ in track(range(max_epochs), "Fuzzy C-means"):
        loss, sums = rows.sum(statistics, cost)
        curve.append(loss)
        if move(sums.astype(float), layer.centres) < rest:
            break
    return layer, np.array(curve)


def _statistics(layer: Membership, batch: Batch) -> tuple[float, np.ndarray]:
    return layer.statistics(batch.features, batch.weights)


def _spread_start(
    points: np.ndarray, weights: np.ndarray, n_clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """The cells' means after greedy k-means++.

    From random memberships every centre would begin at the mean of all rows, and many stay there.
    A centre that began on a row would cling to it, since that row has membership 1.
    """
    nearest, chances = np.full(len(points), np.inf, np.float32), weights
    chosen: list[int] = []
    for draws in rng.random((n_clusters, CANDIDATES)):
        bounds = np.cumsum(chances, dtype=float)
        candidates = bounds.searchsorted(draws * bounds[-1])
        squares = np.minimum(Kohonen(points[candidates]).forward(points) ** 2, nearest[:, None])
        best = (weights @ squares).argmin() if chosen else 0
        chosen.append(candidates[best])
        nearest = squares[:, best].copy()
        # Half the draws favour far rows even more, or the last lone cluster is sometimes missed.
        near = weights * nearest.astype(float)
        far = near * nearest
        chances = near * far.sum() + far * near.sum()
    crisp = Membership(points[chosen], fuzziness=1.01)
    move(crisp.statistics(points, weights)[1].astype(float), crisp.centres)
    return crisp.centres
