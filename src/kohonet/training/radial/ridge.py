"""The head of a branch: ridge regression of class shares on activations.

The penalty is the prototypes' activations of one another, which makes the head a Gaussian process
and the penalty's strength a ratio of noise to signal. Held-out rows choose that strength.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve

from kohonet.cuda.card import card_in_use
from kohonet.kernels.lapack import factorise, invert_upper
from kohonet.layers.radial import Radial
from kohonet.training.radial.calibration import fit_sharpness
from kohonet.training.radial.examples import N_FOLDS, Examples

Found = TypeVar("Found")

STRENGTHS = (0.001, 0.01, 0.05, 0.2, 0.6, 2.0, 6.0)
FIRST_STRENGTH = 3  # its position
JUDGING_GROUPS = 600  # held out, to choose a strength; without groups, each row is one
GRAM_ROWS = 2048  # in one product
JITTER = 3e-6  # of the mean diagonal: about what float32's rounding can take from an eigenvalue


@dataclass
class Normal:
    """A head's normal equations. The last unknown is the bias of the centred activations."""

    gram: np.ndarray
    pull: np.ndarray  # (unknowns, classes)

    @classmethod
    def of(cls, layer: Radial, centre: np.ndarray, examples: Examples) -> "Normal":
        if card := card_in_use():
            activations = layer.activations_on(card, examples.features)
            return cls(*activations.normal_equations(centre, examples.targets, examples.weights))
        size, n_classes = layer.n_neurons + 1, examples.targets.shape[1]
        gram, pull = np.zeros((size, size), np.float32), np.zeros((size, n_classes), np.float32)
        for start in range(0, len(examples), GRAM_ROWS):
            block = examples[start : start + GRAM_ROWS]
            roots, design = np.sqrt(block.weights)[:, None], np.ones((len(block), size), np.float32)
            np.subtract(layer.activations(block.features), centre, out=design[:, :-1])
            design *= roots
            gram += design.T @ design
            pull += design.T @ (block.targets * roots)
        return cls(gram, pull)

    def __add__(self, other: "Normal") -> "Normal":
        return Normal(self.gram + other.gram, self.pull + other.pull)

    def __sub__(self, other: "Normal") -> "Normal":
        return Normal(self.gram - other.gram, self.pull - other.pull)

    def solve(self, penalty: np.ndarray, strength: float) -> np.ndarray:
        system = strength * penalty
        system += self.gram
        return solve_factored(cholesky(system), self.pull)


class Head(NamedTuple):
    layer: Radial
    bias: np.ndarray

    @classmethod
    def of(cls, layer: Radial, centre: np.ndarray, solution: np.ndarray) -> "Head":
        weights = solution[:-1].T.astype(np.float32, order="C")
        bias = solution[-1] - weights @ centre.astype(float)
        return cls(replace(layer, weights=weights), bias.astype(np.float32))

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.layer.forward(features) + self.bias


@dataclass
class SolvedSystem:
    """All that a head was solved from, so that more rows can improve it."""

    centre: np.ndarray
    gram: np.ndarray
    penalty: np.ndarray
    solution: np.ndarray


class Fitted(NamedTuple):
    head: Head
    held_out: np.ndarray  # for the held folds' examples, from heads that did not see their groups
    system: SolvedSystem | None


def fit_on_own_rows(layer: Radial, examples: Examples) -> Fitted:
    """Where each example is a prototype."""
    weights, held_out = regress(layer.activations(examples.features), examples)
    return Fitted(Head(replace(layer, weights=weights.T.copy()), examples.prior), held_out, None)


def fit_through_own_rows(layer: Radial, examples: Examples, rng: np.random.Generator) -> Fitted:
    """Where examples are few, a head on the rows themselves does best, but would give them away.

    So the layer's own head learns what that one says: at the rows, at the prototypes, and between
    each prototype and a row near it.
    """
    rows, prototypes = examples.features, layer.prototypes
    teacher, held_out, _ = fit_on_own_rows(replace(layer, prototypes=rows), examples)
    nearest = prototypes[layer.activations(rows).argmax(axis=1)]
    between = rows + rng.uniform(-0.5, 1, (len(rows), 1)).astype(np.float32) * (nearest - rows)
    points = np.concatenate([rows, prototypes, between])
    lessons = replace(examples[np.zeros(len(points), int)], features=points)
    lessons = replace(lessons, targets=teacher.scores(points), weights=np.ones(len(points), "f"))
    return Fitted(fit_quickly(layer, lessons, STRENGTHS[:1])[0], held_out, None)


def regress(similarity: np.ndarray, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """Each example's weights, and its held-out scores: leaving a group out has a closed form."""
    aims = examples.targets - examples.prior
    noise = _spread(similarity) / np.maximum(examples.weights, 1e-6)
    shared = np.flatnonzero(np.bincount(examples.groups)[examples.groups] > 1)
    groups = pd.Series(shared).groupby(examples.groups[shared]).indices if len(shared) else {}

    judges = examples[examples.chooses]

    def attempt(strength: float) -> tuple[float, tuple[np.ndarray, np.ndarray]]:
        root = cholesky(similarity.copy(), strength * noise)
        invert_upper(root)
        root = np.triu(root)  # the system's inverse is root @ root.T
        weights = root @ (root.T @ aims)
        misses = weights / np.einsum("ij,ij->i", root, root)[:, None]
        for places in groups.values():
            rows = shared[places]
            block = root[rows].astype(float)
            misses[rows] = np.linalg.solve(block @ block.T, weights[rows])
        held_out = examples.targets - misses
        return fit_sharpness(held_out[examples.chooses], judges)[1], (weights, held_out)

    return _descend(attempt)


def fit_by_folds(layer: Radial, examples: Examples) -> Fitted:
    """Where examples outnumber the prototypes. A fold is left out by subtracting its sums."""
    centre, penalty = _centre_and_penalty(layer)
    folds = sorted(examples.held_folds(), key=lambda held: examples.calibrates[held].any())
    parts = [Normal.of(layer, centre, examples[held]) for held in folds]
    whole = sum(parts, Normal.of(layer, centre, examples[~np.any(folds, axis=0)]))
    for place, part in enumerate(parts):
        parts[place] = whole - part
    n_choosing = sum(examples.chooses[held].any() for held in folds)
    n_judging = min(n_choosing, -(-JUDGING_GROUPS * N_FOLDS // int(examples.groups.max() + 1)))
    judges = examples[np.concatenate([np.flatnonzero(held) for held in folds[:n_judging]])]

    def score_fold(place: int, strength: float) -> np.ndarray:
        solution = parts[place].solve(penalty, strength)
        return Head.of(layer, centre, solution).scores(examples.features[folds[place]])

    def attempt(strength: float) -> tuple[float, tuple[float, list[np.ndarray]]]:
        scores = [score_fold(place, strength) for place in range(n_judging)]
        return fit_sharpness(np.concatenate(scores), judges)[1], (strength, scores)

    strength, scores = _descend(attempt)
    scores += [score_fold(place, strength) for place in range(n_judging, len(folds))]
    held_out = np.zeros_like(examples.targets)
    for held, own in zip(folds, scores, strict=True):
        held_out[held] = own
    system = SolvedSystem(centre, whole.gram, strength * penalty, whole.solve(penalty, strength))
    return Fitted(Head.of(layer, centre, system.solution), held_out, system)


def fit_quickly(layer: Radial, examples: Examples, strengths: tuple[float, ...]) -> list[Head]:
    """A head for each strength, with no rows held out."""
    centre, penalty = _centre_and_penalty(layer)
    normal = Normal.of(layer, centre, examples)
    return [Head.of(layer, centre, normal.solve(penalty, strength)) for strength in strengths]


def cholesky(matrix: np.ndarray, extra: np.ndarray | float = 0) -> np.ndarray:
    """Overwrite the upper triangle with the factor of `matrix + diag(extra)` and some jitter."""
    diagonal, size = matrix.diagonal() + extra, abs(matrix.diagonal()).mean()
    for share in JITTER * 10.0 ** np.arange(7):
        np.fill_diagonal(matrix, diagonal + share * size + 1e-20)
        if factorise(matrix):
            return matrix
        matrix[:] = np.tril(matrix) + np.tril(matrix, -1).T  # the lower triangle is untouched
    raise ValueError("Training failed, because the rows' values or weights are too extreme.")


def solve_factored(factor: np.ndarray, right: np.ndarray) -> np.ndarray:
    return cho_solve((factor.T, True), right.astype(factor.dtype), check_finite=False)


def _centre_and_penalty(layer: Radial) -> tuple[np.ndarray, np.ndarray]:
    """Centred activations keep more of float32's digits in the sums of their products."""
    similarity = layer.activations(layer.prototypes)
    return similarity.mean(axis=0), np.pad(similarity * _spread(similarity), (0, 1))


def _spread(similarity: np.ndarray) -> float:
    """The variance that the head's functions are expected to have, which strengths refer to."""
    return max(float(similarity.diagonal().mean() - similarity.mean()), 1e-3)


def _descend(attempt: Callable[[float], tuple[float, Found]]) -> Found:
    """Step through the strengths from a usual one, for as long as the loss falls."""
    least, best = attempt(STRENGTHS[FIRST_STRENGTH])
    for onward in (STRENGTHS[FIRST_STRENGTH - 1 :: -1], STRENGTHS[FIRST_STRENGTH + 1 :]):
        start = least
        for strength in onward:
            loss, found = attempt(strength)
            if loss >= least:
                break
            least, best = loss, found
        if least < start:
            break
    return best
