"""Spend a budget of prototypes where the classes are hard to tell apart."""

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.rows.threads import in_parallel
from kohonet.training.maps.kohonen import Schedule, train_kohonen
from kohonet.training.radial.branches import Branch
from kohonet.training.radial.examples import number_rows
from kohonet.training.radial.metric_learning import draw

WINNERS_ALONE = Schedule(n_epochs=3, sigma_start=0, sigma_end=0)
EASY_PROTOTYPES = 30  # about so many are spread evenly, for even an easy region needs some


def train_prototypes(
    branch: Branch, difficulty: np.ndarray, budget: int, rng: np.random.Generator
) -> np.ndarray:
    """A Kohonen group for each class, in the branch's metric. Hard rows start and pull most."""
    labels = branch.examples.targets.argmax(axis=1)
    pulls = difficulty + EASY_PROTOTYPES / budget
    batch = Batch(branch.examples.features, labels, pulls.astype(np.float32))
    order = draw(pulls, rng)
    order = order[np.unique(number_rows(batch.features[order]), return_index=True)[1]]  # no twins
    firsts = np.unique(labels[order], return_index=True)[1]  # no class goes without
    starts = np.append(order[firsts], np.delete(order, firsts))[:budget]

    def train_group(task: tuple[int, np.random.Generator]) -> np.ndarray:
        label, generator = task
        start = Kohonen(batch.features[starts[labels[starts] == label]], stretch=branch.metric)
        own, line = batch[labels == label], Grid(1, start.n_neurons)
        return train_kohonen(own, start, line, WINNERS_ALONE, generator).layer.prototypes

    present = np.unique(labels[starts])
    groups = in_parallel(train_group, list(zip(present, rng.spawn(len(present)), strict=True)))
    return branch.warp.inverse(np.concatenate(list(groups))).astype(np.float32)
