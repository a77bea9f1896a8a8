"""A wide sparse table as a few dense columns, among which prototypes can be placed.

They are its leading components, its few well-filled columns and, where there is a target, a ridge
regression's scores. A training row is scored by a regression that did not see its group: its own
would nearly repeat its target, and the network would learn to trust that.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from kohonet.progress import remark
from kohonet.rows.counting import FEWEST_ROWS
from kohonet.rows.parts import Part
from kohonet.rows.sources import InMemory, Source
from kohonet.rows.splits import deal_folds
from kohonet.rows.threads import in_parallel
from kohonet.tables.sparse import is_sparse, without_gaps
from kohonet.tables.table import Table
from kohonet.training.sparse_ridge import SparseRidge

WIDEST_DENSE = 300  # columns; up to here a sparse table is learned exactly as a dense one
N_COMPONENTS, N_BESIDE_SCORES = 50, 20
MOST_FILLED = 32  # columns that most rows have a value in, and that pass through as they are
OUTSIZE = 4  # times the usual column's largest value; a column beyond it is scaled down to there
MOST_SCORES = 128  # more classes share so many scores, each class with its own signs
N_FOLDS = 5


class Columns(NamedTuple):
    names: list[str]
    weights: np.ndarray  # (the table's columns, these)
    values: np.ndarray  # (rows, these), for the training rows


def projected(source: Source, rng: np.random.Generator) -> tuple[Source, np.ndarray | None]:
    """The rows to train on, and the weights that make such rows. Any other table stays as it is."""
    if not (isinstance(source, InMemory) and is_sparse(source.part.data)):
        return source, None
    part = source.part
    if part.data.shape[1] <= WIDEST_DENSE:
        return source, None
    matrix = without_gaps(part.data)
    weighty = matrix if part.weights.all() else matrix[part.weights > 0]
    counts = np.bincount(weighty.indices, minlength=matrix.shape[1])
    gains = _gains(weighty, counts)
    scaled = matrix.copy()
    scaled.data *= gains[scaled.indices]

    scores = _scores(scaled, part, rng)
    count = N_BESIDE_SCORES if scores else N_COMPONENTS
    found = [*scores, _components(scaled, part.weights > 0, count, rng)]
    found = [each._replace(weights=each.weights * gains[:, None]) for each in found]
    found += [_filled(matrix, counts / weighty.shape[0])] if scores else []
    names = [name for each in found for name in each.names]
    remark(f"The {matrix.shape[1]:,} sparse columns are learned through {len(names)} dense ones.")
    frame = pd.DataFrame(np.hstack([each.values for each in found]), columns=names)
    dense = InMemory(replace(part, data=frame, table=Table.read(frame, names)))
    return dense, np.hstack([each.weights for each in found], dtype=np.float32)


def _gains(matrix: Any, counts: np.ndarray) -> np.ndarray:
    """A column of too few rows gets 0, since its weights would tell of those rows."""
    if not (is_shared := counts >= FEWEST_ROWS).any():
        raise ValueError(f"No column of the sparse table has a value in {FEWEST_ROWS} rows.")
    peaks = np.zeros(len(counts), np.float32)
    np.maximum.at(peaks, matrix.indices, np.abs(matrix.data))
    return is_shared / np.maximum(peaks, OUTSIZE * np.median(peaks[is_shared]))


def _components(matrix: Any, counted: np.ndarray, count: int, rng: np.random.Generator) -> Columns:
    taught = matrix if counted.all() else matrix[counted]
    count = min(count, taught.shape[0] // FEWEST_ROWS)
    directions = randomized_svd(taught, count, n_iter=4, random_state=rng.integers(2**31))[2]
    heaviest = np.argsort(-np.abs(directions), axis=1)[:, :3]
    names = [
        f"component {number} ({', '.join(f'x{column}' for column in own)})"
        for number, own in enumerate(heaviest, 1)
    ]
    return Columns(names, directions.T, matrix @ directions.T)


def _filled(matrix: Any, shares: np.ndarray) -> Columns:
    chosen = np.argsort(-shares, kind="stable")[:MOST_FILLED]
    chosen = np.sort(chosen[shares[chosen] > 0.5])
    weights = (np.arange(len(shares))[:, None] == chosen).astype(np.float32)
    return Columns([f"x{column}" for column in chosen], weights, matrix @ weights)


def _scores(matrix: Any, part: Part, rng: np.random.Generator) -> list[Columns]:
    names, targets = _targets(part, rng)
    weights = (part.weights / part.weights.max())[:, None] * ~np.isnan(targets)
    if not weights.any():
        return []
    targets, totals = np.nan_to_num(targets), np.maximum(weights.sum(axis=0), 1e-30)
    targets -= (targets * weights).sum(axis=0) / totals
    targets = (targets / np.maximum(np.abs(targets * (weights > 0)).max(axis=0), 1e-300)).astype(
        "f"
    )
    weights = (weights * np.count_nonzero(weights, axis=0) / totals).astype("f")
    strata = np.zeros(len(targets), int) if part.labels is None else part.labels
    folds = deal_folds(strata, part.groups, N_FOLDS, rng)
    ridges = [SparseRidge(matrix, targets, weights, folds == fold) for fold in np.unique(folds)]
    penalty = ridges[0].best_penalty()
    values, total = np.zeros_like(targets), np.zeros((matrix.shape[1], len(names)), np.float32)
    for ridge, own in zip(ridges, in_parallel(lambda r: r.solve(penalty), ridges), strict=True):
        values[ridge.held] = ridge.scores(own)[ridge.held]
        total += own
    mean = total / len(ridges)
    return [Columns(names, mean, values + ridges[0].means @ mean)]  # new rows are not centred


def _targets(part: Part, rng: np.random.Generator) -> tuple[list[str], np.ndarray]:
    """Each score's name, and (rows, scores) of what it aims at: NaN where a row has no target."""
    if part.values is not None:
        return [f"score for {name}" for name in part.value_names or ["the target"]], part.values
    if part.labels is None:
        return [], np.empty((len(part.weights), 0))
    labels = part.distinct_labels.tolist()
    if len(labels) > MOST_SCORES:
        names = [f"score {number}" for number in range(1, MOST_SCORES + 1)]
        codes = rng.choice([-1.0, 1.0], (len(labels), MOST_SCORES))
    else:
        first = int(len(labels) == 2)  # one class's score mirrors the other's
        names, codes = [f"score for {label!r}" for label in labels], np.eye(len(labels))
        names, codes = names[first:], codes[:, first:]
    return names, np.vstack([codes, np.full(len(names), np.nan)])[part.labels]
