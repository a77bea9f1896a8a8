"""Improve heads that were fitted on a sample, until they are the ridge solution for every row.

The sample's Gram matrix preconditions conjugate gradients. A pass costs prototypes x classes a
row, where the whole Gram matrix would cost prototypes squared; and every step has its exact
length, so that none can make a head worse, however unlike the rest the sample is.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from kohonet.layers.base import Layer
from kohonet.training.ridge import Head, Problem, cholesky, solve_factored
from kohonet.training.rows import Batch, Rows

N_STEPS = 2  # each cuts what is left to gain by about prototypes / sampled rows


def learn_from_every_row(
    rows: Rows,
    n_sampled: int,
    fronts: Sequence[Layer],
    heads: Sequence[Head],
    problems: Sequence[Problem],
) -> tuple[Head, ...]:
    """`fronts` lead from encoded rows to each head's inputs. The heads share the passes."""
    n_labelled = rows.class_counts.sum()
    label_weights = [rows.summary.label_weights[label] for label in rows.classes.tolist()]
    mean_weight = label_weights @ rows.class_weights[:-1].astype(float) / n_labelled
    centres = np.array([problem.centre for problem in problems], float)[:, :, None]
    penalties = np.array([problem.penalty for problem in problems])
    factors = [cholesky(p.gram * np.float32(n_labelled / n_sampled) + p.penalty) for p in problems]

    def as_heads(solutions: np.ndarray) -> tuple[Head, ...]:
        parts = zip(heads, problems, solutions, strict=True)
        return tuple(Head.of(head.layer, problem.centre, values) for head, problem, values in parts)

    def gradient(solutions: np.ndarray, labelled: bool) -> np.ndarray:
        """Of half the penalised squared error; with targets of zero, the Hessian's product."""
        statistic = partial(_block_gradients, fronts, as_heads(solutions), labelled)
        sums = rows.sum(statistic, heads[0].layer.n_weights / 8)
        sums = sums / mean_weight
        sums[:, :-1] -= centres * sums[:, -1:]
        return sums + penalties @ solutions.astype(np.float32)

    solutions = np.array([problem.solution for problem in problems], float)
    residuals = -gradient(solutions, labelled=True)
    directions, previous = np.zeros_like(solutions), np.inf
    for _ in range(N_STEPS):
        steepest = np.array(list(map(solve_factored, factors, residuals)), float)
        progress = _dots(residuals, steepest)
        directions, previous = steepest + progress / previous * directions, progress
        curved = gradient(directions, labelled=False)
        lengths = _dots(residuals, directions) / _dots(directions, curved)
        solutions, residuals = solutions + lengths * directions, residuals - lengths * curved
    return as_heads(solutions)


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each head and class; kept above zero, to divide by."""
    return np.maximum((left * right).sum(axis=1, keepdims=True), 1e-100)


def _block_gradients(
    fronts: Sequence[Layer], heads: Sequence[Head], labelled: bool, block: Batch
) -> np.ndarray:
    """(heads, prototypes + 1, classes): the weighted misses, summed by activation and plainly."""
    block = block.labelled()
    targets = labelled * (block.labels[:, None] == np.arange(len(heads[0].bias)))
    gradients = [
        layer.squared_error_gradient(front.forward(block.features), bias - targets, block.weights).T
        for front, (layer, bias) in zip(fronts, heads, strict=True)
    ]
    return np.array(gradients)
