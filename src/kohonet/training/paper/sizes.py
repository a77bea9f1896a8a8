"""How many prototypes a table needs."""

import numpy as np

from kohonet.rows.rows import Batch
from kohonet.rows.splits import hold_out
from kohonet.training.maps.kmeans import k_means

MOST_PROTOTYPES = 512  # so that time grows no faster than the rows
SEARCH_ROWS = 20_000
MARGIN = 1.5  # standard errors, by which a larger size must win


def choose_size(labelled: Batch, n_classes: int, density: float, rng: np.random.Generator) -> int:
    """The smallest of three sizes that held-out rows cannot tell from the best.

    They are 1, 2 and 4 times `density * sqrt(rows x classes)`, and at least two a class. Each is
    tried as a bare Kohonen layer that answers with its winner's mean target, which costs little.
    """
    least = max(2 * n_classes, round(density * np.sqrt(len(labelled) * n_classes)))
    most = min(max(MOST_PROTOTYPES, n_classes), len(labelled))
    sizes = np.unique(np.minimum([least, 2 * least, 4 * least], most)).tolist()
    taught, held = hold_out(labelled.sample(SEARCH_ROWS, rng), 1 / 3, rng)
    if held is None or len(sizes) == 1:
        return sizes[0]
    losses = np.array([_brier_scores(taught, held, size, n_classes, rng) for size in sizes])
    shares = held.weights / held.weights.sum()
    means = losses @ shares
    # A score lies between 0 and 2, which bounds a mean's standard error. One estimated from a few
    # dozen rows is often far too small.
    return sizes[np.argmax(means <= means.min() + MARGIN * np.linalg.norm(shares))]


def _brier_scores(
    taught: Batch, held: Batch, size: int, n_classes: int, rng: np.random.Generator
) -> np.ndarray:
    kohonen = k_means(taught, size, 4, rng)
    won = np.full((size, n_classes), taught.weights.mean() / n_classes)  # a row's worth of doubt
    np.add.at(won, (kohonen.search(taught.features).winners, taught.labels), taught.weights)
    targets, winners = won / won.sum(axis=1, keepdims=True), kohonen.search(held.features).winners
    return 1 - 2 * targets[winners, held.labels] + (targets**2).sum(axis=1)[winners]
