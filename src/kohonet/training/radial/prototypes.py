"""Place the prototypes where the target is hard to tell, and none of them on a row."""

import numpy as np

from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.tables.categories import UNLISTED
from kohonet.training.blending import blended, blends_near, distinct
from kohonet.training.maps.kmeans import k_means
from kohonet.training.radial.branches import Branch
from kohonet.training.radial.metric_learning import draw

N_EPOCHS = 3
EASY_PROTOTYPES = 30  # about so many are spread evenly, for even an easy region needs some
MOST_ROWS = 20_000  # that move the prototypes


def train_prototypes(
    branch: Branch, difficulty: np.ndarray, budget: int, by_class: bool, rng: np.random.Generator
) -> np.ndarray:
    """A Kohonen layer in the branch's metric, on which hard rows start and pull most.

    A prototype amid one class's rows would tell a head the class of those among them that are held
    out, so `by_class` leaves those out, but for each class's first. The result is as the rows are
    before any warp.
    """
    labels = branch.examples.targets.argmax(axis=1)
    pulls = (difficulty + EASY_PROTOTYPES / budget).astype(np.float32)
    order = draw(pulls, rng)
    firsts = np.unique(labels[order], return_index=True)[1]  # no class goes without
    others = np.delete(order, firsts)
    others = others[~branch.examples.chooses[others]] if by_class else others
    order = np.append(order[firsts], others)[:MOST_ROWS]
    order = order[distinct(branch.examples.features[order])]
    rows = branch.examples.features[order] * branch.metric
    if budget < len(rows):
        batch = Batch(rows, labels[order], pulls[order])
        train = _k_means_by_class if by_class else _k_means
        points = blended(train(batch, budget, rng), rows, rng)
    else:
        points = blends_near(rows, rows, rng)
    return branch.warp.inverse(points / branch.metric).astype(np.float32)


def _k_means(batch: Batch, count: int, rng: np.random.Generator) -> np.ndarray:
    """Started on the first rows."""
    return k_means(batch, Kohonen(batch.features[:count]), N_EPOCHS, rng).prototypes


def _k_means_by_class(batch: Batch, count: int, rng: np.random.Generator) -> np.ndarray:
    """A class gets as many prototypes as it has of the first rows."""
    shares = zip(*np.unique(batch.labels[:count], return_counts=True), strict=True)
    return np.concatenate([_k_means(batch[batch.labels == label], n, rng) for label, n in shares])


def shared_codes(prototypes: np.ndarray, branch: Branch, codes: np.ndarray) -> np.ndarray:
    """For each prototype, the codes that its two nearest examples agree on, or else no code."""
    examples = Kohonen(branch.examples.features[:MOST_ROWS], stretch=branch.metric)
    first, _, second = examples.search(branch.warp.forward(prototypes), ranked=True)
    return np.where(codes[first] == codes[second], codes[first], UNLISTED)
