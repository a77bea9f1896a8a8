"""The default network's stages, in the order of training."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.dense import Dense
from kohonet.rows.rows import Rows
from kohonet.rows.threads import in_parallel
from kohonet.tables.categories import UNLISTED
from kohonet.training.radial import grids, sampling
from kohonet.training.radial.branches import Branch, narrowed, start_branches
from kohonet.training.radial.calibration import fit_calibration
from kohonet.training.radial.effects import fit_effects
from kohonet.training.radial.every_row import learn_from_every_row
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.label_spreading import spread_labels
from kohonet.training.radial.metric_learning import learn_metrics
from kohonet.training.radial.prototypes import shared_codes, train_prototypes
from kohonet.training.radial.ridge import Fitted, fit_by_folds, fit_through_own_rows
from kohonet.training.radial.shares import fit_shares


class FittedNetwork(NamedTuple):
    network: Chain  # from encoded rows to scores
    prototypes: np.ndarray  # as encoded rows
    front: list[Layer]  # the layers before the branches
    examples: Examples  # as they leave the front
    held_out: np.ndarray  # their scores, from branches that did not see their groups


def fit_network(rows: Rows, n_prototypes: int | str, rng: np.random.Generator) -> FittedNetwork:
    """Train on rows with a target, be it a class or a number."""
    budget, fill = sampling.prototype_budget(rows, n_prototypes), rows.encoder.fill()
    drawn, unlabelled, is_whole = sampling.draw_examples(rows, fill, rng)
    effects, labelled = fit_effects(rows, fill, drawn, is_whole, rng)
    front, unlabelled = [fill, effects], effects.forward(unlabelled)
    is_share = _shares_among(labelled.features.shape[1], rows)
    sample = spread_labels(labelled, unlabelled, is_share, rng) if is_whole else labelled
    has_grids = sample is labelled and sample.targets.shape[1] <= grids.MOST_CLASSES
    haste = sampling.haste(rows)
    grid = grids.GridBranch(sample, haste, rng) if has_grids else None

    places, examples = sampling.for_prototypes(sample)
    first_grids = grid.first_grids if grid else []
    branches = start_branches(examples, unlabelled, is_share, first_grids, rng)
    branches, difficulty = learn_metrics(branches, rng)
    has_spare_rows = haste > 1 and (~examples.chooses).sum() > 4 * budget
    by_class = bool(has_spare_rows and not examples.are_numbers)
    prototypes = train_prototypes(branches[0], difficulty, budget, by_class, rng)
    is_whole = is_whole and len(examples) == len(sample)
    fits = _fit_heads(branches, prototypes, is_whole and len(examples) <= budget, rng)

    blend = _Blend(branches, fits, grid, places, examples, haste)
    shares = blend.shares()
    if not is_whole and shares[: len(branches)].any():
        blend = blend.of_those_in(shares)
        others = sample[-sampling.PROTOTYPE_ROWS :]
        blend.fits = learn_from_every_row(rows, Chain(front), blend.branches, blend.fits, others)
        shares = blend.shares()
    if grid and grid.booster.is_improving and (shares[-1] or examples.are_numbers):
        grid.grow(grids.FINE)
        shares = blend.shares()
    held_out = np.tensordot(shares, blend.held_out(), 1)
    output = fit_calibration(held_out[examples.chooses], examples[examples.chooses])
    network = Chain([*front, *blend.layers(shares, output)])

    points = prototypes[:, : rows.n_features].copy()
    points[:, effects.coded] = UNLISTED  # there a prototype holds an effect, not a category
    if len(effects.coded) and sample is labelled:
        codes = drawn.features[:, effects.coded][places]
        points[:, effects.coded] = shared_codes(prototypes, branches[0], codes)
    return FittedNetwork(network, points, front, examples, output.forward(held_out))


def _shares_among(n_features: int, rows: Rows) -> np.ndarray:
    """Which of the features that leave the front stand for a category or an empty cell."""
    encoder = rows.encoder
    is_share = np.append(encoder.is_text & ~encoder.is_coded, np.ones(encoder.gaps.sum(), bool))
    return np.pad(is_share, (0, n_features - len(is_share)))


def _fit_heads(
    branches: list[Branch], prototypes: np.ndarray, are_few: bool, rng: np.random.Generator
) -> list[Fitted]:
    def fit_head(task: tuple[Branch, np.random.Generator]) -> Fitted:
        branch, own = task
        layer = narrowed(branch).layer(branch.warp.forward(prototypes))
        # Intervals need the misses of the very head that is kept, not those of its teacher.
        if are_few and not branch.examples.calibrates.any():
            return fit_through_own_rows(layer, branch.examples, own)
        return fit_by_folds(layer, branch.examples)

    return list(in_parallel(fit_head, list(zip(branches, rng.spawn(len(branches)), strict=True))))


@dataclass
class _Blend:
    """The prototypes' branches and then the grids, in the order of their shares."""

    branches: list[Branch]
    fits: list[Fitted]
    grid: grids.GridBranch | None
    places: np.ndarray  # of the examples, among the rows that the grids learned from
    examples: Examples
    haste: float

    def held_out(self) -> list[np.ndarray]:
        of_grids = [self.grid.held_out[self.places]] if self.grid else []
        return [fit.held_out for fit in self.fits] + of_grids

    def shares(self) -> np.ndarray:
        chooses = self.examples.chooses
        held_out = [scores[chooses] for scores in self.held_out()]
        return fit_shares(held_out, self.examples[chooses], self.haste)

    def of_those_in(self, shares: np.ndarray) -> "_Blend":
        kept = np.flatnonzero(shares[: len(self.fits)])
        branches, fits = [self.branches[n] for n in kept], [self.fits[n] for n in kept]
        return replace(self, branches=branches, fits=fits)

    def layers(self, shares: np.ndarray, output: Dense) -> list[Layer]:
        """The sum and its calibration; the branches' biases move into the last layer."""
        radials: list[Layer] = [
            Chain([branch.warp, replace(fit.head.layer, weights=share * fit.head.layer.weights)])
            for branch, fit, share in zip(self.branches, self.fits, shares, strict=False)
        ]
        earning = [layer for layer, share in zip(radials, shares, strict=False) if share]
        biases = [fit.head.bias for fit in self.fits]
        if self.grid:
            earning += self.grid.layers(shares[-1]) if shares[-1] else []
            biases.append(self.grid.bias)
        bias = shares @ biases @ output.weights + output.bias
        # Where nothing tells the target better than its mean, a branch of weight 0 stands in.
        return [Sum(earning or radials[:1]), Dense(output.weights, bias.astype(np.float32))]
