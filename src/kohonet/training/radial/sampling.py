"""How many prototypes the default network gets, and the rows that its early stages learn from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kohonet.layers.scaling import Fill
from kohonet.progress import remark
from kohonet.rows.rows import Rows
from kohonet.training.radial.examples import Examples

USUAL_BUDGET = 1500
FOR_NUMBERS = 5 / 3
USUAL_WIDTH = 30  # features; a wider table gets as few as half the prototypes, to predict as fast
MOST_PROTOTYPES = 10_000  # training holds several prototypes x prototypes matrices
SAMPLE_ROWS = (50_000, 200_000)  # a fifth of the rows, within these
SAMPLE_CELLS, WIDE_CELLS = 8_000_000, 20_000_000  # the second where the first leaves few rows
PROTOTYPE_ROWS = 24_000  # of the sample; each costs the heads prototypes squared
LONG_ROWS = (250_000, 1_000_000)
LEAN_BUDGET, LEAN_PER_CLASS = 500, 125  # the fewest that a long table gets
RARE_ROWS = 32  # of a class, which are kept wherever it has them


def haste(rows: Rows) -> float:
    """From 1 to 3 as a table grows long, where a small network does nearly as well as a large."""
    return float(np.interp(len(rows), LONG_ROWS, (1, 3)))


def prototype_budget(rows: Rows, n_prototypes: int | str) -> int:
    if n_prototypes == "auto":
        affordable = max(USUAL_BUDGET // 2, USUAL_BUDGET * USUAL_WIDTH // rows.n_features)
        usual = USUAL_BUDGET if len(rows) <= USUAL_BUDGET else min(USUAL_BUDGET, affordable)
        if rows.target.is_number and len(rows) <= SAMPLE_ROWS[0]:  # a curve has detail everywhere
            usual = max(usual, min(int(usual * FOR_NUMBERS), len(rows) // 3))
        n_outputs = len(rows.target.counts)
        leanest = max(LEAN_BUDGET, LEAN_PER_CLASS * n_outputs)
        return max(min(usual, max(leanest, int(usual / haste(rows)))), n_outputs)
    if min(int(n_prototypes), len(rows)) > MOST_PROTOTYPES:
        raise ValueError(f"The network trains at most {MOST_PROTOTYPES:,} prototypes.")
    return int(n_prototypes)


def draw_examples(
    rows: Rows, fill: Fill, rng: np.random.Generator
) -> tuple[Examples, np.ndarray, bool]:
    """The rows with a target, the others' features, and whether none with a target is left out."""
    most = max(SAMPLE_CELLS, min(PROTOTYPE_ROWS * rows.n_features, WIDE_CELLS)) // rows.n_features
    size = min(int(np.clip(len(rows) // 5, *SAMPLE_ROWS)), most)
    if rows.target.is_number:  # the sample grows, since rows without a number teach nothing
        size = min(size * len(rows) // rows.target.counts[0], most)
    sample = rows.sample(size, rng)
    sample = replace(sample, features=fill.forward(sample.features))
    labelled = sample.labelled()
    if not len(labelled):
        raise ValueError("Every labelled row has weight 0, so there is nothing to learn from.")
    is_whole = len(labelled) >= rows.target.counts @ (rows.target.weights[:-1] > 0)
    if not is_whole:
        remark(
            f"The grids and the prototypes learn from {len(labelled):,} rows, drawn from the "
            "whole table; the prototypes' heads learn from every row."
        )
    unlabelled = sample.features[sample.labels < 0][:PROTOTYPE_ROWS]
    return Examples.of(labelled, rows.target, rng), unlabelled, bool(is_whole)


def for_prototypes(sample: Examples) -> tuple[np.ndarray, Examples]:
    """The places of about `PROTOTYPE_ROWS` examples, and those examples.

    Rare classes are kept more often, and weigh less to make up for it.
    """
    if len(sample) <= PROTOTYPE_ROWS:
        return np.arange(len(sample)), sample
    labels = sample.targets.argmax(axis=1)
    counts = np.bincount(labels)
    fair_share = max(RARE_ROWS, PROTOTYPE_ROWS / (4 * len(counts)))
    chances = np.clip(fair_share / np.maximum(counts, 1), PROTOTYPE_ROWS / len(sample), 1)
    ranks = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    places = np.flatnonzero(ranks < (chances * counts)[labels])
    places = places[np.argsort(ranks[places] / (chances * counts)[labels[places]], kind="stable")]
    kept = sample[places]
    weights = (kept.weights / chances[labels[places]]).astype(np.float32)
    groups = pd.factorize(kept.groups)[0]
    return places, replace(kept, weights=weights / weights.mean(), groups=groups)
