"""Spend a budget of prototypes where the classes are hard to tell apart."""

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.training.branches import Branch
from kohonet.training.kohonen import train_kohonen
from kohonet.training.relevance import draw
from kohonet.training.rows import Batch
from kohonet.training.schedule import Schedule
from kohonet.training.threads import in_parallel

P = dict(epochs=2, easy=0)


def train_prototypes(
    branch: Branch, difficulty: np.ndarray, budget: int, rng: np.random.Generator
) -> np.ndarray:
    """A Kohonen group for each class, in the branch's space; difficult rows start and pull most."""
    examples = branch.examples
    difficulty = difficulty + P["easy"]
    labels = examples.targets.argmax(axis=1)
    batch = Batch(examples.features, labels, difficulty.astype(np.float32))
    order = draw(difficulty, rng)
    firsts = np.unique(labels[order], return_index=True)[1]  # no class goes without
    starts = np.append(order[firsts], np.delete(order, firsts))[:budget]

    def train_group(task: tuple[int, np.random.Generator]) -> np.ndarray:
        label, generator = task
        start = Kohonen(batch.features[starts[labels[starts] == label]], stretch=branch.metric)
        line, winners_alone = Grid(1, start.n_neurons), Schedule(P["epochs"], 0, 0)
        return train_kohonen(
            batch[labels == label], start, line, winners_alone, generator
        ).layer.prototypes

    present = np.unique(labels[starts])
    groups = in_parallel(train_group, list(zip(present, rng.spawn(len(present)), strict=True)))
    return branch.warp.inverse(np.concatenate(list(groups))).astype(np.float32)
