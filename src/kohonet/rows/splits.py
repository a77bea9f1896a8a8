"""Rows set aside from training, to say when it should stop."""

import numpy as np

from kohonet.rows.rows import Batch


def hold_out(batch: Batch, share: float, rng: np.random.Generator) -> tuple[Batch, Batch | None]:
    """The rows to train on, and about `share` of each class apart from them, in whole groups.

    Every class keeps rows to train on. Where no row can be spared, the second part is None.
    """
    groups = np.arange(len(batch)) if batch.groups is None else batch.groups
    groups = np.unique(groups, return_inverse=True)[1]
    sizes, counts = np.bincount(groups), np.bincount(batch.labels)
    # A group stands for its rarest class, since that class has the fewest others to turn to.
    by_rarity = np.argsort(counts, kind="stable")
    ranks = np.full(len(sizes), len(counts))
    np.minimum.at(ranks, groups, np.argsort(by_rarity)[batch.labels])
    # Along the groups, shuffled within each class, take one at even intervals.
    order = np.lexsort((rng.random(len(sizes)), ranks))
    due = np.floor(np.arange(len(sizes) + 1) * share + 0.5)
    taken = np.zeros(len(sizes), bool)
    taken[order[np.diff(due) > 0]] = True
    taken[order[0]] |= not taken.any()
    lost = np.bincount(batch.labels, taken[groups]) == counts
    for label in np.flatnonzero(lost & (counts > 0)):
        taken[groups[np.argmax(batch.labels == label)]] = False
    held = taken[groups]
    return (batch[~held], batch[held]) if held.any() else (batch, None)
