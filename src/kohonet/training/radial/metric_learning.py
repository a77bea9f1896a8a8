"""Learn a branch's metric from small networks, its scouts.

A metric is a root of the average outer product of a scout's gradients (as in xRFM, arXiv
2508.10053): it stretches the directions in which the scores change. The next scout starts from it.
"""

from dataclasses import replace

import numpy as np

from kohonet.rows.threads import in_parallel
from kohonet.training.radial.branches import Branch, rescaled
from kohonet.training.radial.calibration import clearly_less, misses
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.ridge import Head, fit_quickly

SCOUT_ROWS, SCOUT_PROTOTYPES = 6000, 400
# Through a bold metric, a scout of the gentle strength would learn noisy labels by heart.
GENTLE_STRENGTHS, BOLD_STRENGTHS = (0.6,), (0.6, 6.0)
GENTLE_ROUNDS, MOST_ROUNDS, PATIENCE = 2, 12, 2
# The gain, in standard errors, that a bolder metric must show: from endless rows to few. With
# many, dropping a useful direction would show, so the sparser metric stands unless it is worse.
NEEDED_GAIN = (-1.0, 1.5)
FEW_ROWS = 40  # for a feature; the rows of a group count as one
WIDTHS, WIDTH_STRENGTHS = ((0.6, 0.36), (1.6,)), (0.02, 0.6)
GRADIENTS = 2000  # that are averaged for a metric
EASY_SHARE = 0.1  # of the mean difficulty, added to every row's


def learn_metrics(
    branches: list[Branch], rng: np.random.Generator
) -> tuple[list[Branch], np.ndarray]:
    """The branches with their metrics, and each example's difficulty for their best scouts."""
    tasks = list(zip(branches, rng.spawn(len(branches)), strict=True))
    learned, scores = zip(*in_parallel(lambda task: _learn_metric(*task), tasks), strict=True)
    examples = branches[0].examples
    difficulty = _difficulty(np.mean(scores, axis=0), examples)
    return list(learned), np.where(examples.calibrates, 1 + EASY_SHARE, difficulty)


def draw(chances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order of the positions, in which each comes as early as its chance says."""
    return np.argsort(rng.exponential(size=len(chances)) / chances)


def _learn_metric(branch: Branch, rng: np.random.Generator) -> tuple[Branch, np.ndarray]:
    """Gentle rounds suit most tables. Bold ones all but drop the weaker directions, which finds a
    few columns among much noise; held-out rows decide whether they count."""
    examples = branch.examples[np.flatnonzero(~branch.examples.calibrates)[:SCOUT_ROWS]]
    judging = examples.folds == 1
    if not judging.any() or judging.all():
        return branch, np.zeros_like(branch.examples.targets)
    taught, judges = examples[~judging], examples[judging]
    scarcity = FEW_ROWS * taught.features.shape[1] / len(np.unique(taught.groups))
    needed_gain = np.interp(scarcity, (0, 1), NEEDED_GAIN)
    difficulty, least, best_round = np.ones(len(taught)), np.zeros(len(judges)), 0
    for number in range(MOST_ROUNDS):
        layer = branch.layer(taught.features[draw(difficulty, rng)[:SCOUT_PROTOTYPES]])
        strengths = GENTLE_STRENGTHS if number < GENTLE_ROUNDS else BOLD_STRENGTHS
        scouts = fit_quickly(layer, taught, strengths)
        judged = [(_losses(scout, judges), scout) for scout in scouts]
        losses, scout = min(judged, key=lambda pair: pair[0].sum())
        if number <= GENTLE_ROUNDS or clearly_less(losses, least, needed_gain):
            best, best_scout = branch, scout
            if number <= GENTLE_ROUNDS or losses.sum() < least.sum():
                least, best_round = losses, number
        if number - best_round == PATIENCE:
            break
        if len(taught) > SCOUT_PROTOTYPES:
            difficulty = _difficulty(scout.scores(taught.features), taught)
        gradients = _gradients(scout, taught.features, rng)
        branch = replace(branch, metric=_metric(branch, gradients, len(taught), number))
    best = replace(best, width=_choose_width(best, best_scout, taught, judges, rng))
    return best, best_scout.scores(best.examples.features)


def _choose_width(
    branch: Branch, scout: Head, taught: Examples, judges: Examples, rng: np.random.Generator
) -> float:
    """Step away from the usual width for as long as the held-out rows clearly gain."""

    def losses_at(width: float) -> np.ndarray:
        layer = replace(branch, width=width).layer(scout.layer.prototypes)
        heads = fit_quickly(layer, taught, WIDTH_STRENGTHS)
        return min((_losses(head, judges) for head in heads), key=np.sum)

    best, least = 1.0, losses_at(1)
    for onward in WIDTHS:
        for width in onward:
            if not clearly_less(losses := losses_at(width), least, 1):
                break
            best, least = width, losses
        if best != 1:
            break
    return best


def _losses(scout: Head, judges: Examples) -> np.ndarray:
    return judges.weights * misses(scout.scores(judges.features), judges) ** 2


def _difficulty(scores: np.ndarray, examples: Examples) -> np.ndarray:
    missed = misses(scores, examples)
    return missed / (missed.mean() or 1) + EASY_SHARE


def _gradients(scout: Head, features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random signs over the classes give the outer products' average with one gradient a row."""
    n_classes = len(scout.bias)
    rows = features[
        np.arange(min(GRADIENTS, len(features) * max(1, n_classes - 1))) % len(features)
    ]
    signs = rng.choice([-1.0, 1.0], (len(rows), n_classes))
    if n_classes == 2:
        signs[:] = 1, -1
    return scout.layer.backward(rows, signs, signs).astype(float)


def _metric(branch: Branch, gradients: np.ndarray, n_rows: int, number: int) -> np.ndarray:
    width, power = gradients.shape[1], branch.distance.power

    def stretch(relevance: np.ndarray) -> np.ndarray:
        if number < GENTLE_ROUNDS:  # the fewer rows for a feature, the less is believed
            return (relevance + 0.05 + min(1, 2 * width / n_rows)) ** power
        return (relevance + 0.001) ** (power + 1) / (relevance + 1)

    if branch.basis.ndim == 1:
        return rescaled((gradients**2).sum(axis=0), stretch)
    gradients = np.linalg.solve(branch.basis, gradients.T).T
    products = gradients.T @ gradients
    trust = n_rows / (n_rows + 50 * width)  # in the entries off the diagonal
    products = trust * products + (1 - trust) * np.diag(products.diagonal())
    return branch.basis @ rescaled(products, stretch)
