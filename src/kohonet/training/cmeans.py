"""Fuzzy C-means: spread the centres, then move each to its members' mean until they rest."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from kohonet.kernels.cmeans import move
from kohonet.layers.fuzzy import Membership
from kohonet.layers.kohonen import Kohonen
from kohonet.progress import track
from kohonet.rows.rows import Batch, Rows
from kohonet.training.blending import blended, rows_near
from kohonet.training.maps.starts import filled

START_ROWS, START_ROWS_A_CLUSTER = 500, 30
CANDIDATES = 32  # for each centre of a start
TRIAL_EPOCHS = 3
FUZZINESSES = (2.0, 1.5, 1.25, 1.1, 1.03)
HELD_ROWS, HELD_CELLS = 20_000, 8_000_000  # of a sample that settles the centres first


def fuzzy_c_means(
    rows: Batch | Rows,
    n_clusters: int,
    rng: np.random.Generator,
    fuzziness: float | None = 2.0,
    max_epochs: int = 100,
    tol: float = 1e-4,
    start: np.ndarray | None = None,
) -> tuple[Membership, np.ndarray]:
    """Return the layer, and each epoch's weighted sum of membership^fuzziness x distance^2.

    It stops when no coordinate of a centre moves by `tol` times the features' typical deviation.
    A `fuzziness` of None is the first of FUZZINESSES at which the centres stay apart.
    Rows in memory at a given fuzziness may `start` from given centres.
    """
    start_size = max(START_ROWS, START_ROWS_A_CLUSTER * n_clusters)
    if isinstance(rows, Rows):
        # Passes over a file or a cluster are dear, so a sample does most of the work.
        sample = rows.sample(max(start_size, min(HELD_ROWS, HELD_CELLS // rows.n_features)), rng)
        layer, losses = fuzzy_c_means(sample, n_clusters, rng, fuzziness, max_epochs, tol)
        if len(sample) == len(rows):
            return layer, losses
    elif fuzziness is None:
        for tried in FUZZINESSES:
            layer, losses = fuzzy_c_means(rows, n_clusters, rng, tried, max_epochs, tol)
            if not coinciding(layer, losses[-1] / rows.weights.sum()).any():
                break
        return layer, losses
    elif start is not None:
        sample, layer = rows, Membership(start, float(fuzziness))
    else:
        sample = rows.sample(4 * start_size, rng)
        layer = _better_start(sample, start_size, n_clusters, float(fuzziness), rng)

    deviation = np.sqrt(filled(sample.sample(START_ROWS, rng).features).var(axis=0).mean())
    curve = []
    for _ in track(range(max_epochs), "Fuzzy C-means"):
        loss, moved = _epoch(layer, rows)
        curve.append(loss)
        if moved < tol * (deviation or 1):
            break
    return layer, np.array(curve)


def coinciding(layer: Membership, mean_loss: float) -> np.ndarray:
    """For each centre, whether another lies on it.

    Too much fuzziness draws centres into one point, the sooner the more features there are.
    """
    return (cdist(layer.centres, layer.centres) <= 0.01 * np.sqrt(mean_loss)).sum(axis=1) > 1


def blend_centres(
    layer: Membership, rows: Batch | Rows, mean_loss: float, rng: np.random.Generator
) -> int:
    """Move centres that stand for one or two rows toward their neighbours. Return how many."""
    sample = rows.sample(max(START_ROWS, START_ROWS_A_CLUSTER * layer.n_neurons), rng).features
    if len(sample) < len(rows):
        sample = np.vstack([sample, rows_near(layer.centres, rows)])
    before, has_own_rows = layer.centres, ~coinciding(layer, mean_loss)
    layer.centres = blended(before, sample, rng, of_cells=has_own_rows)
    return int((layer.centres != before).any(axis=1).sum())


def _epoch(layer: Membership, rows: Batch | Rows) -> tuple[float, float]:
    """Move the centres. Return the loss before, and the largest change of a coordinate."""
    loss, sums = rows.sum(partial(_statistics, layer), layer.cost)
    return loss, move(sums.astype(float), layer.centres)


def _statistics(layer: Membership, batch: Batch) -> tuple[float, np.ndarray]:
    return layer.statistics(batch.features, batch.weights)


def _better_start(
    sample: Batch, size: int, n_clusters: int, fuzziness: float, rng: np.random.Generator
) -> Membership:
    """Plain distances waste no centre on outliers; squares find small, far clusters. Try both.

    From random memberships every centre would begin at the mean of all rows, and many stay there.
    """
    layers, losses = [], []
    for power in (1, 2):
        seeds = sample.sample(size, rng)
        # A centre that began on a row would cling to it, so a nearly crisp epoch comes first.
        crisp = Membership(_spread_rows(seeds, n_clusters, power, rng), fuzziness=1.01)
        _epoch(crisp, seeds)
        layers.append(Membership(crisp.centres, fuzziness))
        losses.append([_epoch(layers[-1], sample)[0] for _ in range(TRIAL_EPOCHS)][-1])
    return layers[np.argmin(losses)]


def _spread_rows(batch: Batch, count: int, power: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: each next row is the candidate that most lowers the distances^power."""
    points, weights = filled(batch.features), batch.weights
    chosen = [rng.integers(len(points))]
    nearest = Kohonen(points[chosen]).forward(points)[:, 0]
    for draws in rng.random((count - 1, 2, CANDIDATES // 2)):
        # Half the draws favour far rows strongly, so that no lone cluster is missed; the other
        # half mildly, so that outliers have rivals.
        mild, squares = weights * nearest, np.square(nearest, dtype=float)
        lines = zip(np.cumsum([mild, mild * squares**2], axis=1), draws, strict=True)
        candidates = np.concatenate([line.searchsorted(some * line[-1]) for line, some in lines])
        distances = np.minimum(Kohonen(points[candidates]).forward(points), nearest[:, None])
        own = weights[candidates] * nearest[candidates] ** power  # which earns a candidate nothing
        best = (weights @ distances**power + own).argmin()
        chosen.append(candidates[best])
        nearest = distances[:, best].copy()
    return points[chosen]
