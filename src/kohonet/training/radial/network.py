"""The default network's stages, in the order of training."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.dense import Dense
from kohonet.rows.rows import Rows
from kohonet.rows.threads import in_parallel
from kohonet.training.radial import grids
from kohonet.training.radial.blending import fit_shares
from kohonet.training.radial.branches import Branch, start_branches
from kohonet.training.radial.calibration import fit_calibration
from kohonet.training.radial.effects import fit_effects
from kohonet.training.radial.every_row import learn_from_every_row
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.label_spreading import spread_labels
from kohonet.training.radial.metric_learning import learn_metrics
from kohonet.training.radial.prototypes import Prototypes, commonest, train_prototypes
from kohonet.training.radial.ridge import Fitted, fit_by_folds, fit_through_own_rows
from kohonet.training.radial.sampling import draw_examples, prototype_budget

WORTH_REFINING = 0.15  # the share of the blend from which the grids go on to finer ones


class FittedNetwork(NamedTuple):
    network: Chain  # from encoded rows to scores
    prototypes: np.ndarray  # as encoded rows
    front: list[Layer]  # the layers before the branches
    examples: Examples  # as they leave the front
    held_out: np.ndarray  # their scores, from branches that did not see their groups


def fit_network(rows: Rows, n_prototypes: int | str, rng: np.random.Generator) -> FittedNetwork:
    """Train on rows with a target, be it a class or a number."""
    budget, fill = prototype_budget(rows, n_prototypes), rows.encoder.fill()
    drawn, unlabelled, is_whole = draw_examples(rows, fill, rng)
    every_row = not is_whole and drawn.groups.max() > len(drawn) / 2  # or a group would vouch
    effects, examples = fit_effects(rows, fill, drawn, every_row, rng)
    front, unlabelled = [fill, effects], effects.forward(unlabelled)
    is_share = np.zeros(examples.features.shape[1], bool)
    is_share[: rows.n_features] = rows.encoder.is_text & ~rows.encoder.is_coded
    is_share[rows.n_features : drawn.features.shape[1]] = True  # "was empty"

    labelled = examples
    if is_whole and not examples.are_numbers:
        examples = spread_labels(examples, unlabelled, is_share, rng)
    grid = None
    if examples is labelled and examples.targets.shape[1] <= grids.MOST_CLASSES:
        grid = grids.GridBranch(examples, rng)
    branches = start_branches(examples, unlabelled, is_share, grid.first_grids if grid else [])
    branches, difficulty = learn_metrics(branches, rng)
    prototypes = train_prototypes(branches[0], difficulty, budget, rng)
    fits = _fit_heads(branches, prototypes.points, is_whole and len(examples) <= budget, rng)

    judges = examples[examples.chooses]

    def held_out() -> list[np.ndarray]:
        return [fit.held_out for fit in fits] + ([grid.held_out] if grid else [])

    def blend() -> np.ndarray:
        return fit_shares([scores[examples.chooses] for scores in held_out()], judges)

    if not is_whole:
        fits = learn_from_every_row(rows, Chain(front), branches, fits)
    shares = blend()
    if grid and grid.booster.is_improving and shares[-1] > WORTH_REFINING:
        grid.grow(grids.FINE)
        shares = blend()
    blended = np.tensordot(shares, held_out(), 1)
    output = fit_calibration(blended[examples.chooses], judges)
    network = Chain([*front, *_joined(branches, fits, grid, shares, output)])
    codes = drawn.features if examples is labelled else None
    points = _as_encoded(prototypes, rows, codes)
    return FittedNetwork(network, points, front, examples, output.forward(blended))


def _fit_heads(
    branches: list[Branch], prototypes: np.ndarray, are_few: bool, rng: np.random.Generator
) -> list[Fitted]:
    def fit_head(task: tuple[Branch, np.random.Generator]) -> Fitted:
        branch, own = task
        layer = branch.layer(branch.warp.forward(prototypes))
        if are_few:
            return fit_through_own_rows(layer, branch.examples, own)
        return fit_by_folds(layer, branch.examples)

    return list(in_parallel(fit_head, list(zip(branches, rng.spawn(len(branches)), strict=True))))


def _joined(
    branches: list[Branch],
    fits: list[Fitted],
    grid: grids.GridBranch | None,
    shares: np.ndarray,
    output: Dense,
) -> list[Layer]:
    """The blend and its calibration as layers; the branches' biases move into the last one."""
    chains: list[Layer] = [
        Chain([branch.warp, replace(head.layer, weights=share * head.layer.weights)])
        for branch, (head, *_), share in zip(branches, fits, shares, strict=False)
        if share
    ]
    biases = [fit.head.bias for fit in fits]
    if grid:
        chains += grid.layers(shares[-1]) if shares[-1] else []
        biases.append(grid.bias)
    if not chains:  # nothing tells the target better than its mean does
        layer = fits[0].head.layer
        chains = [Chain([branches[0].warp, replace(layer, weights=0 * layer.weights)])]
    bias = shares @ biases @ output.weights + output.bias
    return [Sum(chains), Dense(output.weights, bias.astype(np.float32))]


def _as_encoded(prototypes: Prototypes, rows: Rows, features: np.ndarray | None) -> np.ndarray:
    """Where a prototype holds a category's effect, give the code that most of its rows have."""
    points, is_coded = prototypes.points[:, : rows.n_features].copy(), rows.encoder.is_coded
    points[:, is_coded] = rows.encoder.means[is_coded]
    for feature in np.flatnonzero(is_coded) if features is not None else ():
        assert features is not None
        points[:, feature] = commonest(prototypes.blends, features[:, feature])
    return points
