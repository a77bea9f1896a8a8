"""How many prototypes the default network gets, and the rows that its early stages learn from."""

from dataclasses import replace

import numpy as np

from kohonet.layers.scaling import Fill
from kohonet.progress import remark
from kohonet.rows.rows import Rows
from kohonet.training.radial.examples import Examples

USUAL_BUDGET = 1500
USUAL_WIDTH = 30  # features; a wider table gets as few as half the prototypes, to predict as fast
MOST_PROTOTYPES = 10_000  # training holds several prototypes x prototypes matrices
SAMPLE_ROWS = (20_000, 80_000)  # a tenth of the rows, within these
SAMPLE_CELLS = 20_000_000


def prototype_budget(rows: Rows, n_prototypes: int | str) -> int:
    if n_prototypes == "auto":
        affordable = max(USUAL_BUDGET // 2, USUAL_BUDGET * USUAL_WIDTH // rows.n_features)
        usual = USUAL_BUDGET if len(rows) <= USUAL_BUDGET else min(USUAL_BUDGET, affordable)
        return max(usual, len(rows.target.counts))
    if min(int(n_prototypes), len(rows)) > MOST_PROTOTYPES:
        raise ValueError(f"The network trains at most {MOST_PROTOTYPES:,} prototypes.")
    return int(n_prototypes)


def draw_examples(
    rows: Rows, fill: Fill, rng: np.random.Generator
) -> tuple[Examples, np.ndarray, bool]:
    """The rows with a target, the others' features, and whether none with a target is left out."""
    size = min(int(np.clip(len(rows) // 10, *SAMPLE_ROWS)), SAMPLE_CELLS // rows.n_features)
    if rows.target.is_number:  # the sample grows, since rows without a number teach nothing
        size = min(size * len(rows) // rows.target.counts[0], SAMPLE_CELLS // rows.n_features)
    sample = rows.sample(size, rng)
    sample = replace(sample, features=fill.forward(sample.features))
    labelled = sample.labelled()
    if not len(labelled):
        raise ValueError("Every labelled row has weight 0, so there is nothing to learn from.")
    is_whole = len(labelled) >= rows.target.counts @ (rows.target.weights[:-1] > 0)
    if not is_whole:
        remark(
            f"The grids, the metrics and the prototypes learn from {len(labelled):,} rows, drawn "
            "from the whole table; the prototypes' heads learn from every row."
        )
    unlabelled = sample.features[sample.labels < 0][: SAMPLE_ROWS[0]]
    return Examples.of(labelled, rows.target, rng), unlabelled, bool(is_whole)
