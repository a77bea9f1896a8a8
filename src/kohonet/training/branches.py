"""The two ways in which `KohonenClassifier` measures distance, and how each is learned.

The Manhattan branch sees ranks, with a weight a feature: like a forest, it favours boundaries
along the columns. The Euclidean branch sees standardised values through a full matrix: it finds
smooth and oblique ones. They err on different rows, so their sum beats both.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from kohonet.layers.radial import Radial
from kohonet.layers.scaling import Ranks
from kohonet.training.calibration import fit_sharpness
from kohonet.training.examples import Examples
from kohonet.training.ridge import Head, fit_quickly
from kohonet.training.threads import in_parallel
from kohonet.training.warps import fit_warps

SCOUTS = (1000, 3000, 8000)  # the rows that each round's small network trains on
SCOUT_PROTOTYPES = 400
SCOUT_STRENGTH = 0.6
GRADIENTS = 2000  # that are averaged for a metric
WIDEST_MATRIX = 512  # features; beyond this the Euclidean branch also has a weight a feature
EASY_SHARE = 0.1  # of the mean difficulty, added to every row's
T = dict(w1=0.7, w2=1.0, p1=0.35, p2=0.25, floor=0.05, fd=0, white=0.25, wd=5, full=10, nar=0)


@dataclass
class Branch:
    warp: Ranks
    manhattan: bool
    examples: Examples  # warped
    basis: np.ndarray  # the metric before any relevance is learned
    metric: np.ndarray

    def layer(self, prototypes: np.ndarray) -> Radial:
        """An untrained layer on warped prototypes, as wide as the rows are far apart."""
        layer = Radial(prototypes, self.metric, np.empty((0, len(prototypes))), self.manhattan)
        placed = layer.place(self.examples.features[:1000])
        steps = np.concatenate([placed - np.roll(placed, shift, axis=0) for shift in (1, 2, 3)])
        apart = np.linalg.norm(steps, ord=1 if self.manhattan else 2, axis=1).mean()
        width = (T["w1"] if self.manhattan else T["w2"]) * (len(prototypes) / 400) ** -T["nar"]
        return replace(layer, metric=self.metric / np.float32(width * apart or 1))


def start_branches(examples: Examples, unlabelled: np.ndarray) -> list[Branch]:
    branches = []
    warps = fit_warps(np.concatenate([examples.features, unlabelled]))
    for warp, manhattan in zip(warps, (True, False), strict=True):
        warped = examples.with_features(warp.forward(examples.features))
        n_rows, width = warped.features.shape
        full = not manhattan and width <= min(WIDEST_MATRIX, n_rows)
        basis = _whitening(warped[:5000]) if full else np.ones(width, np.float32)
        branches.append(Branch(warp, manhattan, warped, basis, basis))
    return branches


def learn_metrics(
    branches: list[Branch], rng: np.random.Generator
) -> tuple[list[Branch], np.ndarray]:
    """Train small networks, and stretch each metric along the directions that they use.

    Also returns each example's difficulty, as the last of those networks found it.
    """
    examples = branches[0].examples
    difficulty = np.ones(len(examples))
    rounds = SCOUTS if len(examples) > SCOUTS[0] else SCOUTS[:2]
    for n_rows in rounds:
        chosen = draw(difficulty[:n_rows], SCOUT_PROTOTYPES, rng)
        tasks = list(zip(branches, rng.spawn(len(branches)), strict=True))
        reach = len(examples) if n_rows == rounds[-1] else SCOUTS[SCOUTS.index(n_rows) + 1]
        found = list(in_parallel(lambda t: _scout(t[0], chosen, n_rows, reach, t[1]), tasks))  # noqa: B023
        branches = [branch for branch, _ in found]
        difficulty = _difficulty(np.mean([scores for _, scores in found], axis=0), examples[:reach])
    return branches, difficulty


def draw(chances: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Different positions, each as likely as its chance."""
    return np.argsort(rng.exponential(size=len(chances)) / chances)[:count]


def _scout(
    branch: Branch, chosen: np.ndarray, n_rows: int, reach: int, rng: np.random.Generator
) -> tuple[Branch, np.ndarray]:
    examples = branch.examples
    head = fit_quickly(branch.layer(examples.features[chosen]), examples[:n_rows], SCOUT_STRENGTH)
    metric = _relevance(branch, head, examples[:n_rows], rng)
    return replace(branch, metric=metric), head.scores(examples.features[:reach])


def _difficulty(scores: np.ndarray, examples: Examples) -> np.ndarray:
    chances = softmax(fit_sharpness(scores, examples)[0] * scores, axis=1)
    doubt = np.maximum(1 - (chances * examples.targets).sum(axis=1), 1e-6)
    return doubt / doubt.mean() + EASY_SHARE


def _relevance(
    branch: Branch, head: Head, examples: Examples, rng: np.random.Generator
) -> np.ndarray:
    """A root of the average outer product of the scores' gradients (as in xRFM).

    Random signs over the classes give that average with one gradient a row, not one a class.
    """
    n_rows, width = examples.features.shape
    n_classes = len(head.bias)
    rows = examples.features[np.arange(min(GRADIENTS, n_rows * (n_classes - 1))) % n_rows]
    signs = rng.choice([-1.0, 1.0], (len(rows), n_classes))
    if n_classes == 2:
        signs[:] = 1, -1
    gradients = head.layer.backward(rows, signs, signs).astype(float)
    floor = T["floor"] + T["fd"] * width / n_rows
    if branch.basis.ndim == 1:
        relevance = _to_mean_one((gradients**2).sum(axis=0))
        power = T["p1"] if branch.manhattan else T["p2"]
        return ((relevance + floor) ** power).astype(np.float32)
    gradients = np.linalg.solve(branch.basis, gradients.T).T
    products = gradients.T @ gradients
    trust = n_rows / (n_rows + T["full"] * width)  # in the entries off the diagonal
    products = trust * products + (1 - trust) * np.diag(products.diagonal())
    return branch.basis @ _matrix_power(products, floor, T["p2"])


def _whitening(examples: Examples) -> np.ndarray:
    """Shrink, part of the way, the directions in which rows of one class differ most."""
    features, targets = examples.features, examples.targets
    means = targets.T @ features / np.maximum(targets.sum(axis=0), 1e-6)[:, None]
    within = (features - targets @ means).astype(float)
    floor = 0.01 + T["wd"] * within.shape[1] / len(within)
    return _matrix_power(within.T @ within, floor, -T["white"])


def _matrix_power(matrix: np.ndarray, floor: float, power: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    values = (_to_mean_one(np.maximum(values, 0)) + floor) ** power
    return (vectors * values @ vectors.T).astype(np.float32)


def _to_mean_one(values: np.ndarray) -> np.ndarray:
    return values / (values.mean() or 1)
