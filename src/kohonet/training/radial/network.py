"""The default network's stages, in the order of training."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.dense import Dense
from kohonet.layers.scaling import Fill
from kohonet.progress import remark
from kohonet.rows.rows import Rows
from kohonet.rows.threads import in_parallel
from kohonet.training.radial.branches import Branch, start_branches
from kohonet.training.radial.calibration import fit_calibration, fit_shares
from kohonet.training.radial.every_row import learn_from_every_row
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.label_spreading import spread_labels
from kohonet.training.radial.metric_learning import learn_metrics
from kohonet.training.radial.prototypes import train_prototypes
from kohonet.training.radial.ridge import Fitted, Head, fit_by_folds, fit_on_own_rows

USUAL_BUDGET = 1500
USUAL_WIDTH = 30  # features; a wider table gets as few as half the prototypes, to predict as fast
MOST_PROTOTYPES = 10_000  # training holds several prototypes x prototypes matrices
SAMPLE_ROWS = (20_000, 80_000)  # a tenth of the rows, within these
SAMPLE_CELLS = 20_000_000


class FittedNetwork(NamedTuple):
    network: Chain
    prototypes: np.ndarray  # as encoded rows
    examples: Examples
    held_out: np.ndarray  # the first examples' scores, from branches that did not see their groups


def fit_network(rows: Rows, n_prototypes: int | str, rng: np.random.Generator) -> FittedNetwork:
    budget, fill = _budget(rows, n_prototypes), rows.encoder.fill()
    examples, unlabelled, has_every_label = _sample(rows, fill, rng)
    if has_every_label and not rows.target.is_number:
        examples = spread_labels(examples, unlabelled, rng)
    branches, difficulty = learn_metrics(start_branches(examples, unlabelled), rng)
    if has_every_label and len(examples) <= budget:
        prototypes, fit = examples.features, fit_on_own_rows
    else:
        prototypes, fit = train_prototypes(branches[0], difficulty, budget, rng), fit_by_folds

    def fit_head(branch: Branch) -> Fitted:
        return fit(branch.layer(branch.warp.forward(prototypes)), branch.examples)

    fits = list(in_parallel(fit_head, branches))
    if not has_every_label:
        fits = learn_from_every_row(rows, fill, branches, fits)
    heads, held_out, _ = zip(*fits, strict=True)
    shares = fit_shares(held_out[0], held_out[1], examples)
    blended = np.average(held_out, axis=0, weights=shares)
    output = fit_calibration(blended, examples)
    network = Chain([fill, *_joined(branches, heads, shares, output)])
    return FittedNetwork(
        network, prototypes[:, : rows.n_features], examples, output.forward(blended)
    )


def _budget(rows: Rows, n_prototypes: int | str) -> int:
    if n_prototypes == "auto":
        affordable = max(USUAL_BUDGET // 2, USUAL_BUDGET * USUAL_WIDTH // rows.n_features)
        return USUAL_BUDGET if len(rows) <= USUAL_BUDGET else min(USUAL_BUDGET, affordable)
    if min(int(n_prototypes), len(rows)) > MOST_PROTOTYPES:
        raise ValueError(f"The network trains at most {MOST_PROTOTYPES:,} prototypes.")
    return int(n_prototypes)


def _sample(rows: Rows, fill: Fill, rng: np.random.Generator) -> tuple[Examples, np.ndarray, bool]:
    """The labelled rows, the unlabelled rows' features, and whether no labelled row is left out."""
    size = min(int(np.clip(len(rows) // 10, *SAMPLE_ROWS)), SAMPLE_CELLS // rows.n_features)
    sample = rows.sample(size, rng)
    sample = replace(sample, features=fill.forward(sample.features))
    labelled = sample.labelled()
    if not len(labelled):
        raise ValueError("Every labelled row has weight 0, so there is nothing to learn from.")
    is_whole = len(labelled) >= rows.target.counts @ (rows.target.weights[:-1] > 0)
    if not is_whole:
        remark(
            f"The metric and the prototypes learn from {len(labelled):,} rows, drawn from the "
            "whole table with rare classes kept; the head learns from every row."
        )
    return Examples.of(labelled, rows.target), sample.features[sample.labels < 0], is_whole


def _joined(
    branches: list[Branch], heads: tuple[Head, ...], shares: np.ndarray, output: Dense
) -> list[Layer]:
    """The blend and its calibration as layers; the heads' biases move into the last one."""
    chains: list[Layer] = [
        Chain([branch.warp, replace(head.layer, weights=share * head.layer.weights)])
        for branch, head, share in zip(branches, heads, shares, strict=True)
    ]
    bias = shares @ [head.bias for head in heads] @ output.weights + output.bias
    return [Sum(chains), Dense(output.weights, bias)]
