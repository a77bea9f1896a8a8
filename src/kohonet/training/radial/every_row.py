"""Improve heads that were fitted on a sample, until they are the ridge solution for every row.

The sample's Gram matrix preconditions conjugate gradients. A pass costs prototypes x classes a
row, where the whole Gram matrix would cost prototypes squared; and every step has its exact
length, so that none can make a head worse, however unlike the rest the sample is.
"""

from functools import partial

import numpy as np

from kohonet.layers.base import Layer
from kohonet.layers.scaling import BrokenLines
from kohonet.rows.rows import Batch, Rows
from kohonet.rows.targets import Target
from kohonet.training.radial.branches import Branch
from kohonet.training.radial.ridge import Fitted, Head, cholesky, solve_factored

N_STEPS = 2  # each cuts what is left to gain by about prototypes / sampled rows


def learn_from_every_row(
    rows: Rows, front: Layer, branches: list[Branch], fits: list[Fitted]
) -> list[Fitted]:
    """The branches' heads share the passes."""
    warps = [branch.warp for branch in branches]
    heads, _, problems = zip(*fits, strict=True)
    n_labelled, mean_weight = rows.target.counts.sum(), rows.target.mean_weight
    centres = np.array([problem.centre for problem in problems], float)[:, :, None]
    penalties = np.array([problem.penalty for problem in problems])
    growth = float(n_labelled / len(branches[0].examples))
    factors = [cholesky(p.gram * growth + p.penalty) for p in problems]

    def as_heads(solutions: np.ndarray) -> list[Head]:
        parts = zip(heads, problems, solutions, strict=True)
        return [Head.of(head.layer, problem.centre, values) for head, problem, values in parts]

    def gradient(solutions: np.ndarray, labelled: bool) -> np.ndarray:
        """Of half the penalised squared error; with targets of zero, the Hessian's product."""
        statistic = partial(
            _block_gradients, front, warps, as_heads(solutions), rows.target, labelled
        )
        sums = rows.sum(statistic, heads[0].layer.n_weights / 8)
        sums = sums / mean_weight
        sums[:, :-1] -= centres * sums[:, -1:]
        return sums + penalties @ solutions.astype(np.float32)

    solutions = np.array([problem.solution for problem in problems], float)
    residuals = -gradient(solutions, labelled=True)
    directions, previous = np.zeros_like(solutions), np.array(np.inf)
    for _ in range(N_STEPS):
        steepest = np.array(list(map(solve_factored, factors, residuals)), float)
        progress = _dots(residuals, steepest)
        directions, previous = steepest + progress / previous * directions, progress
        curved = gradient(directions, labelled=False)
        lengths = _dots(residuals, directions) / _dots(directions, curved)
        solutions, residuals = solutions + lengths * directions, residuals - lengths * curved
    improved = zip(branches, fits, as_heads(solutions), strict=True)
    return [_with_held_out(head, fit, branch, growth) for branch, fit, head in improved]


def _with_held_out(head: Head, sampled: Fitted, branch: Branch, growth: float) -> Fitted:
    """What a row's own label adds to its scores is known for the sample, and thins as rows grow."""
    held, held_out = np.any(branch.examples.held_folds(), axis=0), sampled.held_out.copy()
    features = branch.examples.features[held]
    own_part = sampled.head.scores(features) - held_out[held]
    held_out[held] = head.scores(features) - own_part / growth
    return Fitted(head, held_out, None)


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each head and class; kept above zero, to divide by."""
    return np.maximum((left * right).sum(axis=1, keepdims=True), 1e-100)


def _block_gradients(
    front: Layer,
    warps: list[BrokenLines],
    heads: list[Head],
    target: Target,
    labelled: bool,
    block: Batch,
) -> np.ndarray:
    """(heads, prototypes + 1, classes): the weighted misses, summed by activation and plainly."""
    block = block.labelled()
    targets = labelled * target.matrix(block.labels, block.values)
    features = front.forward(block.features)
    gradients = [
        layer.squared_error_gradient(warp.forward(features), bias - targets, block.weights).T
        for warp, (layer, bias) in zip(warps, heads, strict=True)
    ]
    return np.array(gradients)
