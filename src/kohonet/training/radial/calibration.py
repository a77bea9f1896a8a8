"""Turn ridge scores into log probabilities, by what they did on held-out rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from kohonet.layers.dense import Dense
from kohonet.layers.outputs import cross_entropy, softmax
from kohonet.training.radial.examples import Examples

FEW_SCORES, MANY_SCORES = 50_000, 1_000_000  # enough for one parameter, and for a matrix
USUAL_SHARPNESS = 4.0
LEAST_SHARPNESS = 0.7  # on a tiny table a held-out row can seem to argue against its own class
GROUP_WORTH = 10  # rows, at most: a group's rows err together, so they are not that much evidence
MOST_MIXED_CLASSES = 100  # beyond this, a class's score does not inform the others
MIXING_SPREAD = 0.15  # the prior deviation of a mixing weight, in sharpnesses; a bias has 1


class Evidence(NamedTuple):
    """Arrays are (classes, rows): NumPy reduces far faster down a short axis than along one."""

    scores: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, examples: Examples, most_scores: int) -> "Evidence":
        """Targets are softened by one row's worth, since perfect scores prove no certainty."""
        first = slice(min(len(scores), max(2000, most_scores // scores.shape[1])))
        scores = np.ascontiguousarray(scores[first].T, np.float32)
        targets, (n_classes, n_rows) = examples.targets[first].T.copy(), scores.shape
        groups = examples.groups[first]
        weights = examples.weights[first] * min(1, GROUP_WORTH * len(pd.unique(groups)) / n_rows)
        if examples.are_numbers:
            return cls(scores, targets, weights)
        # A class's only group is bound to be missed when held out, which says nothing of the rest.
        labels = targets.argmax(axis=0)
        one_group = np.zeros(n_classes, groups.dtype)
        one_group[labels] = groups
        has_company = np.bincount(labels, groups != one_group[labels])[labels] > 0
        softened = (targets * n_rows + 1 / n_classes) / (n_rows + 1)
        return cls(scores, softened, weights * has_company)


def fit_sharpness(scores: np.ndarray, examples: Examples) -> tuple[float, float]:
    """The factor on the scores that gives the least cross-entropy, and that least value."""
    if examples.are_numbers:
        squares = np.average((scores - examples.targets)[:, 0] ** 2, weights=examples.weights)
        return 1.0, float(np.log(squares + 1e-12) / 2)  # of a normal miss of the likeliest spread
    scores, targets, weights = Evidence.of(scores, examples, FEW_SCORES)
    scores = scores - scores.max(axis=0)
    aim = (scores * targets).sum(axis=0) @ weights
    sharpness = USUAL_SHARPNESS if scores.min() > -3 else 1.0  # shares, or already log-odds
    for _ in range(12):  # Newton's method
        chances = np.exp(np.maximum(sharpness * scores, -60))
        totals = chances.sum(axis=0)
        loss = np.log(totals) @ weights - sharpness * aim
        chances *= scores
        mean = chances.sum(axis=0) / totals
        variance = ((chances * scores).sum(axis=0) / totals - mean**2) @ weights
        wanted = sharpness - (mean @ weights - aim) / max(variance, 1e-3)
        wanted = max(min(wanted, 3 * sharpness), sharpness / 3, LEAST_SHARPNESS)
        if abs(wanted - sharpness) < 0.01 * sharpness:
            break
        sharpness = float(wanted)
    return sharpness, float(loss / (weights.sum() or 1))


def fit_calibration(scores: np.ndarray, examples: Examples) -> Dense:
    """A sharpness, and as much of a bias and of a mixing of the scores as the rows support.

    The mixing learns that a high score for one class makes the classes beside it likelier too.
    """
    if examples.are_numbers:
        return Dense(np.ones((1, 1), np.float32), np.zeros(1, np.float32))
    sharpness, n_classes = fit_sharpness(scores, examples)[0], scores.shape[1]
    scores, targets, weights = Evidence.of(scores, examples, MANY_SCORES)
    n_mixed = n_classes if n_classes <= MOST_MIXED_CLASSES else 0
    spread = MIXING_SPREAD * sharpness

    def layer(values: np.ndarray) -> Dense:
        change, bias, mixing = np.split(values.astype(np.float32), [1, 1 + n_classes])
        matrix = np.eye(n_classes, dtype=np.float32) * (sharpness * np.exp(change))
        matrix[:n_mixed, :n_mixed] += spread * mixing.reshape(n_mixed, n_mixed)
        return Dense(matrix, bias)

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        dense = layer(values)
        logits = dense.weights.T @ scores + dense.bias[:, None]
        losses, slope = cross_entropy(logits, targets, axis=0)
        slope *= weights
        by_change = np.vdot(scores, slope) * sharpness * np.exp(values[:1])
        by_mixing = spread * (scores[:n_mixed] @ slope[:n_mixed].T).ravel()
        gradient = np.concatenate([by_change, slope.sum(axis=1), by_mixing])
        return losses.astype(float) @ weights + values @ values / 2, gradient + values

    start, settings = np.zeros(1 + n_classes + n_mixed**2), {"maxiter": 40, "ftol": 1e-5}
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=settings)
    return layer(found.x)


def misses(scores: np.ndarray, examples: Examples) -> np.ndarray:
    """How far each example's probabilities lie from its targets."""
    if examples.are_numbers:
        return np.abs(scores - examples.targets)[:, 0]
    chances = softmax(fit_sharpness(scores, examples)[0] * scores, axis=1)
    return np.linalg.norm(chances - examples.targets, axis=1)


def clearly_less(losses: np.ndarray, others: np.ndarray, standard_errors: float) -> bool:
    """A paired test of two lists of the same rows' losses."""
    gains = others - losses
    return bool(gains.sum() > standard_errors * np.linalg.norm(gains))
