"""Turn ridge scores into log probabilities, by what they did on held-out rows.

Arrays here are (classes, rows): NumPy reduces far faster down a short axis than along one.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from kohonet.layers.dense import Dense
from kohonet.training.examples import Examples

MOST_SCORES = 1_000_000
MOST_MIXED_CLASSES = 100  # beyond this, a class's score does not inform the others
MIXING_SPREAD, BIAS_SPREAD = 1.5, 1.0  # prior deviations
LEAST_SHARPNESS = 0.01
UNEVENNESS_COST = 60  # in nats, for a squared step from an even blend


def fit_sharpness(scores: np.ndarray, examples: Examples) -> tuple[float, float]:
    """The factor on the scores that gives the least cross-entropy, and that least value."""
    scores, targets, weights = _trusted(scores, examples, MOST_SCORES // 20)
    scores = scores - scores.max(axis=0)
    aim, sharpness = (scores * targets).sum(axis=0) @ weights, 4.0
    for _ in range(12):  # Newton's method
        chances = np.exp(np.maximum(sharpness * scores, -60))
        totals = chances.sum(axis=0)
        loss = np.log(totals) @ weights - sharpness * aim
        chances *= scores
        mean = chances.sum(axis=0) / totals
        variance = ((chances * scores).sum(axis=0) / totals - mean**2) @ weights
        wanted = sharpness - (mean @ weights - aim) / max(variance, 1e-9)
        wanted = max(min(wanted, 3 * sharpness), sharpness / 3, LEAST_SHARPNESS)
        if abs(wanted - sharpness) < 0.01 * sharpness:
            break
        sharpness = float(wanted)
    return sharpness, float(loss / weights.sum())


def fit_shares(first: np.ndarray, second: np.ndarray, examples: Examples) -> np.ndarray:
    """How to blend two branches' scores: evenly, unless the rows clearly favour one."""

    def cost(share: float) -> float:
        loss = fit_sharpness(share * first + (1 - share) * second, examples)[1]
        return loss * len(examples) + UNEVENNESS_COST * (share - 0.5) ** 2

    share = min((0.5, 0.3, 0.7, 0.1, 0.9), key=cost)
    return np.array([share, 1 - share], np.float32)


def fit_calibration(scores: np.ndarray, examples: Examples) -> Dense:
    """A sharpness, and as much of a bias and of a mixing of the scores as the rows support.

    The mixing learns that a high score for one class makes the classes beside it likelier too.
    """
    sharpness, n_classes = fit_sharpness(scores, examples)[0], scores.shape[1]
    scores, targets, weights = _trusted(scores, examples, MOST_SCORES)
    identity = np.eye(n_classes, dtype=np.float32)
    n_mixed = n_classes if n_classes <= MOST_MIXED_CLASSES else 0

    def layer(values: np.ndarray) -> Dense:
        matrix = identity * np.float32(sharpness + values[0])
        matrix[:n_mixed, :n_mixed] += MIXING_SPREAD * values[1 + n_classes :].reshape(
            n_mixed, n_mixed
        )
        return Dense(matrix, np.float32(BIAS_SPREAD) * values[1 : 1 + n_classes].astype(np.float32))

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        dense = layer(values)
        logits = dense.weights.T @ scores + dense.bias[:, None]
        logits -= logits.max(axis=0)
        chances = np.exp(np.maximum(logits, -60))
        totals = chances.sum(axis=0)
        losses = np.log(totals) - (logits * targets).sum(axis=0)
        slope = (chances / totals - targets) * weights
        by_mixing = (scores[:n_mixed] @ slope[:n_mixed].T).ravel()
        free = np.concatenate([BIAS_SPREAD * slope.sum(axis=1), MIXING_SPREAD * by_mixing])
        loss = losses.astype(float) @ weights + values[1:] @ values[1:] / 2
        return loss, np.append(np.vdot(scores, slope), free + values[1:])

    start = np.zeros(1 + n_classes + n_mixed**2)
    settings = {"maxiter": 25, "ftol": 1e-4}
    return layer(
        minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=settings).x
    )


def misses(scores: np.ndarray, examples: Examples) -> np.ndarray:
    """How far each example's probabilities lie from its targets."""
    chances = softmax(fit_sharpness(scores, examples)[0] * scores, axis=1)
    return np.linalg.norm(chances - examples.targets, axis=1)


def clearly_less(losses: np.ndarray, others: np.ndarray, standard_errors: float) -> bool:
    """A paired test of two lists of the same rows' losses."""
    gains = others - losses
    return bool(gains.sum() > standard_errors * np.linalg.norm(gains))


def _trusted(
    scores: np.ndarray, examples: Examples, most_scores: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scores, targets and weights. Targets are softened by one row: perfect scores are no proof."""
    first = slice(max(500, most_scores // scores.shape[1]))
    scores, targets, weights = scores[first].T, examples.targets[first].T, examples.weights[first]
    n_classes, n_rows = targets.shape
    softened = (targets * n_rows + 1 / n_classes) / (n_rows + 1)
    return np.ascontiguousarray(scores, np.float32), np.ascontiguousarray(softened), weights
