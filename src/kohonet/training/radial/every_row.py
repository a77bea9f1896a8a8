"""Improve heads that were fitted on a sample, toward the ridge solution for every row.

It is one Newton step: the gradient is that of every row, and the curvature that of the sample. The
pass costs prototypes x outputs a row, where the whole Gram matrix would cost prototypes squared,
and it leaves about prototypes / sampled rows of what there was to gain.
"""

from functools import partial

import numpy as np

from kohonet.layers.base import Layer
from kohonet.layers.scaling import BrokenLines
from kohonet.rows.rows import Batch, Rows
from kohonet.rows.targets import Target
from kohonet.rows.threads import in_parallel
from kohonet.training.radial.branches import Branch
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.ridge import Fitted, Head, cholesky, solve_factored


def learn_from_every_row(
    rows: Rows, front: Layer, branches: list[Branch], fits: list[Fitted], others: Examples
) -> list[Fitted]:
    """The branches share the pass. `others` is a second sample, which sets each step's length."""
    warps, heads = [branch.warp for branch in branches], [fit.head for fit in fits]
    statistic = partial(_block_gradients, front, warps, heads, rows.target)
    gradients = rows.sum(statistic, sum(head.layer.n_weights for head in heads) / 8)
    step = partial(_step, others, int(rows.target.counts.sum()))
    tasks = zip(branches, fits, gradients / rows.target.mean_weight, strict=True)
    return list(in_parallel(lambda task: step(*task), list(tasks)))


def _step(others: Examples, n_rows: int, branch: Branch, fit: Fitted, sums: np.ndarray) -> Fitted:
    layer, system, examples = fit.head.layer, fit.system, branch.examples
    assert system is not None
    sums[:-1] -= system.centre[:, None] * sums[-1]
    pull, growth = -sums - system.penalty @ system.solution, n_rows / len(examples)
    # More penalty shortens the step in directions that few rows of the sample speak for.
    direction = solve_factored(cholesky(system.gram * growth + system.penalty * growth**0.5), pull)
    changes = Head.of(layer, system.centre, direction).scores(branch.warp.forward(others.features))
    curvatures = n_rows * np.average(changes**2, axis=0, weights=others.weights)
    curvatures += (direction * (system.penalty @ direction)).sum(axis=0)
    lengths = np.clip((pull * direction).sum(axis=0) / np.maximum(curvatures, 1e-100), 0, 1.5)
    head = Head.of(layer, system.centre, system.solution + lengths * direction)

    # What a row's own target adds to its scores is known for the sample, and thins as rows grow.
    held, held_out = examples.chooses | examples.calibrates, fit.held_out.copy()
    own_part = fit.head.scores(examples.features[held]) - held_out[held]
    held_out[held] = head.scores(examples.features[held]) - own_part / growth
    return Fitted(head, held_out, None)


def _block_gradients(
    front: Layer, warps: list[BrokenLines], heads: list[Head], target: Target, block: Batch
) -> np.ndarray:
    """(heads, prototypes + 1, outputs): the weighted misses, summed by activation and plainly."""
    block = block.labelled()
    features, targets = front.forward(block.features), target.matrix(block.labels, block.values)
    gradients = [
        layer.squared_error_gradient(warp.forward(features), bias - targets, block.weights).T
        for warp, (layer, bias) in zip(warps, heads, strict=True)
    ]
    return np.array(gradients)
