"""Each category's effect on the target, shrunk toward none by how few rows have the category.

An example sees effects that were learned without its fold. With its own target in them, a rare
category would seem to tell the answer, and would fool every held-out score.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from kohonet.layers.effects import CategoryEffects
from kohonet.layers.encoder import Encoder
from kohonet.layers.scaling import Fill
from kohonet.rows.rows import Batch, Rows
from kohonet.rows.targets import Target
from kohonet.training.radial.examples import Examples

MOST_EFFECTS = 8  # of one category; more classes are projected on so many directions
FEWEST_ROWS = 3  # of a category with an effect, which would otherwise tell a row's target
LEAST_SHRINKAGE, MOST_SHRINKAGE = 0.5, 200  # in rows of no effect, added to each category


def fit_effects(
    rows: Rows, fill: Fill, examples: Examples, is_whole: bool, rng: np.random.Generator
) -> tuple[CategoryEffects, Examples]:
    """The layer, and the examples as it would give them had it not seen them.

    Unless they are the whole table, a pass adds the other rows; but not where rows come in groups,
    whose other rows would vouch for an example.
    """
    encoder, axes = rows.encoder, _axes(examples.targets.shape[1], rng)
    spread = [n for n, known in enumerate(encoder.spread_categories) if len(known or ()) > 2]
    columns = [*encoder.coded, *spread]
    sizes = np.array([len(encoder.categories[n] or ()) + 1 for n in columns], int)
    bounds = np.append(0, sizes.cumsum())
    locate = partial(_lines, encoder, columns, bounds)
    lines, aims = locate(examples.features), (examples.targets - examples.prior) @ axes
    folds = [examples.folds == fold for fold in np.unique(examples.folds)]
    by_fold = [_sums(lines[own], aims[own], bounds[-1]) for own in folds]
    whole = np.sum(by_fold, axis=0)
    if encoder.coded and not is_whole and examples.groups.max() > len(examples) / 2:
        statistic = partial(
            _block_sums, fill, rows.target, examples.prior, axes, locate, bounds[-1]
        )
        whole = rows.sum(statistic, 200 * len(columns) + bounds[-1] / 10)
    whole[whole[:, 0] < FEWEST_ROWS, 1:] = 0
    shrinkages = [_shrinkage(own, aims) for own in np.split(whole, bounds[1:-1])[: len(columns)]]
    shrinkage = np.repeat(shrinkages, sizes)[:, None]

    def layer(sums: np.ndarray) -> CategoryEffects:
        effects = sums[:, 1:] / (np.maximum(sums[:, :1], 0) + shrinkage)
        effects[(whole[:, 0] < FEWEST_ROWS) | np.isin(np.arange(len(sums)), bounds)] = 0
        n_coded = len(encoder.coded)
        commonness = np.log(np.maximum(whole[:, 0], 1))
        commonness[bounds[:-1]] = 0
        table = np.column_stack([effects, commonness])[: bounds[n_coded]].astype(np.float32)
        telling = [n for n in range(n_coded, len(columns)) if shrinkages[n] < MOST_SHRINKAGE]
        starts = encoder.starts[np.array(columns, int)[telling]]
        weights = np.zeros((examples.features.shape[1], len(telling)), np.float32)
        for place, (n, start) in enumerate(zip(telling, starts, strict=True)):
            own = slice(bounds[n] + 1, bounds[n + 1])
            leading = np.linalg.svd(whole[own, 1:], full_matrices=False).Vh[0]
            weights[start : start + sizes[n] - 1, place] = effects[own] @ leading
        coded = np.flatnonzero(encoder.is_coded)
        return CategoryEffects(coded, bounds[:n_coded] + 1, table, starts, weights)

    final = layer(whole)
    if not len(final.coded) + len(final.starts):
        return final, examples
    features = np.empty((len(examples), len(final.sources)), np.float32)
    for own, sums in zip(folds, by_fold, strict=True):
        features[own] = layer(whole - sums).forward(examples.features[own])
    return final, replace(examples, features=features)


def _axes(n_outputs: int, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal directions among the targets. Classes' shares sum to 1, so one is left out."""
    if n_outputs == 1:
        return np.ones((1, 1))
    steps = np.eye(n_outputs, min(n_outputs - 1, MOST_EFFECTS))
    steps = steps if n_outputs <= MOST_EFFECTS + 1 else rng.standard_normal(steps.shape)
    return np.linalg.qr(steps - steps.mean(axis=0)).Q


def _lines(
    encoder: Encoder, columns: list[int], bounds: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """For each row and column, its category's line among all. A column's first is for none."""
    lines = np.empty((len(features), len(columns)), np.intp)
    for place, column in enumerate(columns):
        own = features[:, np.flatnonzero(encoder.sources == column)]
        found = (
            own[:, 0] + 1 if column in encoder.coded else (own == 1) @ (1 + np.arange(len(own.T)))
        )
        lines[:, place] = bounds[place] + found.astype(np.intp)
    return lines


def _sums(lines: np.ndarray, aims: np.ndarray, n_lines: int) -> np.ndarray:
    """Each category's rows, and then the sums of their aims."""
    starts = np.arange(len(lines) + 1) * lines.shape[1]
    members = csr_array((np.ones(lines.size), lines.ravel(), starts), (len(lines), n_lines))
    return members.T @ np.column_stack([np.ones(len(aims)), aims])


def _block_sums(
    fill: Fill,
    target: Target,
    prior: np.ndarray,
    axes: np.ndarray,
    locate: partial[np.ndarray],
    n_lines: int,
    block: Batch,
) -> np.ndarray:
    block = block[(block.labels >= 0) & (block.weights > 0)]
    aims = (target.matrix(block.labels, block.values) - prior) @ axes
    return _sums(locate(fill.forward(block.features)), aims, n_lines)


def _shrinkage(sums: np.ndarray, aims: np.ndarray) -> float:
    """The variance within a column's categories over that between them, by their moments."""
    sums = sums[sums[:, 0] >= FEWEST_ROWS]
    counts, variance = sums[:, 0], np.square(aims).sum(axis=1).mean()
    if counts.sum() <= len(counts) or not variance:
        return MOST_SHRINKAGE
    explained = np.square(sums[:, 1:]).sum(axis=1) @ (1 / counts)
    within = max(variance * counts.sum() - explained, 0) / (counts.sum() - len(counts))
    between = (explained - len(counts) * within) / counts.sum()
    if between * MOST_SHRINKAGE <= within:
        return MOST_SHRINKAGE
    return max(float(within / between), LEAST_SHRINKAGE)
