"""Dealing rows into folds, for every step that holds some out."""

import numpy as np

from kohonet.rows.rows import Batch


def deal_folds(
    strata: np.ndarray, groups: np.ndarray | None, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Each row's fold. Whole groups go round the folds, stratum by stratum, the largest first.

    Unlike scikit-learn's splitters, this takes a stratum of one row.
    """
    return _turns(strata, groups, rng) % n_folds


def hold_out(batch: Batch, share: float, rng: np.random.Generator) -> tuple[Batch, Batch | None]:
    """The rows to train on, and about `share` of each class apart from them, in whole groups.

    Every class keeps rows to train on. Where no row can be spared, the second part is None.
    """
    turns, counts = _turns(batch.labels, batch.groups, rng), np.bincount(batch.labels)
    taken = np.diff(np.floor(np.arange(turns.max() + 2) * share + 0.5)) > 0
    taken[0] |= not taken.any()
    lost = np.bincount(batch.labels, taken[turns]) == counts
    for label in np.flatnonzero(lost & (counts > 0)):
        taken[turns[np.argmax(batch.labels == label)]] = False
    held = taken[turns]
    return (batch[~held], batch[held]) if held.any() else (batch, None)


def _turns(strata: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """For each row, its group's place in the order of dealing."""
    groups = np.arange(len(strata)) if groups is None else np.unique(groups, return_inverse=True)[1]
    _, strata, counts = np.unique(strata, return_inverse=True, return_counts=True)
    sizes = np.bincount(groups)
    # A group stands for its rarest stratum, since that one has the fewest others to turn to.
    ranks = np.full(len(sizes), len(counts))
    np.minimum.at(ranks, groups, np.argsort(np.argsort(counts, kind="stable"))[strata])
    return np.argsort(np.lexsort((rng.random(len(sizes)), -sizes, ranks)))[groups]
