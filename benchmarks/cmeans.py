"""Whole fits of fuzzy C-means beside scikit-fuzzy's, for the same number of iterations.

Both sides get the same standardised float64 rows, which is the peer's own type. The loss is
computed here, from each side's centres: the mean of membership^m x squared distance.
"""

import sys
import warnings

import skfuzzy
from scipy.spatial.distance import cdist
from timing import clusters, in_turns, peak_megabytes, print_table, real_table

import kohonet

ITERATIONS = 30
SIZES = [  # rows, features, clusters, fuzziness
    (2_000, 8, 5, 2),
    (20_000, 4, 3, 2),
    (50_000, 16, 10, 2),
    (50_000, 16, 10, 1.5),
    (300_000, 30, 4, 2),
    (30_000, 64, 25, 1.3),
    (5_000, 784, 10, 1.3),
]


def loss(X, centres, fuzziness):
    squares = cdist(X, centres, "sqeuclidean")
    return ((squares ** (1 / (1 - fuzziness))).sum(axis=1) ** (1 - fuzziness)).mean()


def race(name, X, n_clusters, fuzziness):
    X = X.astype(float)
    ours = kohonet.FuzzyCMeans(
        n_clusters, fuzziness=fuzziness, max_epochs=ITERATIONS, tol=0, scale=None, random_state=0
    ).fit(X)

    def peer(iterations=ITERATIONS):
        return skfuzzy.cmeans(X.T, n_clusters, fuzziness, error=0, maxiter=iterations, seed=0)[0]

    (peer_seconds, centres), (our_seconds, _) = in_turns(peer, lambda: ours.fit(X), repeats=10)
    return {
        "Data": name,
        "Rows x features": f"{len(X):,} x {X.shape[1]}",
        "Clusters": n_clusters,
        "Fuzziness": fuzziness,
        "scikit-fuzzy, ms": 1000 * peer_seconds,
        "Ours, ms": 1000 * our_seconds,
        "Lead": peer_seconds / our_seconds,
        "Our loss / its": loss(X, ours.cluster_centers_, fuzziness) / loss(X, centres, fuzziness),
        "Its MB": peak_megabytes(lambda: peer(2)),
        "Our MB": peak_megabytes(lambda: ours.fit(X)),
    }


def races():
    for n_rows, n_features, n_clusters, fuzziness in SIZES:
        yield race("clusters", clusters(n_rows, n_features, n_clusters)[0], n_clusters, fuzziness)
    for name, n_clusters in (("dry_bean", 7), ("shuttle", 7)) if len(sys.argv) > 1 else ():
        yield race(name, real_table(sys.argv[1], name)[0], n_clusters, 2)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Some centres coincide")
    print_table(f"Fuzzy C-means, {ITERATIONS} iterations", races())
