"""How much each branch counts, by what it did on held-out rows. One that earns nothing gets 0."""

import numpy as np
from scipy.optimize import minimize

from kohonet.layers.outputs import cross_entropy
from kohonet.training.radial.calibration import MANY_SCORES, Evidence, fit_sharpness
from kohonet.training.radial.examples import Examples

UNEVENNESS_COST = 15  # in nats, for a squared step from an even blend
LEAST_SHARE = 0.08
LEAST_GAIN = 5e-4  # of the loss, that a branch must bring for the time that it adds to predicting
DOUBT = 1  # nats that a branch is forgiven, since few rows cannot show a small gain


def fit_shares(held_out: list[np.ndarray], examples: Examples, haste: float = 1) -> np.ndarray:
    """The factor on each branch's scores. They count evenly, unless the rows clearly favour one.

    With `haste`, as on a long table where each costs a pass, a branch must earn more.
    """
    sharpness = np.array([fit_sharpness(scores, examples)[0] for scores in held_out], np.float32)
    evidence = [Evidence.of(scores, examples, MANY_SCORES // 4) for scores in held_out]
    scores = np.array([own.scores for own in evidence]) * sharpness[:, None, None]
    _, targets, weights = evidence[0]
    kept, (shares, loss) = np.ones(len(scores), bool), _blend(scores, targets, weights)
    unit = weights.sum() if examples.are_numbers else loss  # squares' loss is a logarithm
    while len(shares) > 1:
        fewer = kept.copy()
        fewer[np.flatnonzero(kept)[shares.argmin()]] = False
        others, their_loss = _blend(scores[fewer], targets, weights)
        is_idle = their_loss - loss < LEAST_GAIN * haste**2 * unit - DOUBT
        if not (is_idle or shares.min() < LEAST_SHARE * shares.sum()):
            break
        kept, shares = fewer, others
    sharpness[kept] *= shares
    return sharpness * kept


def _blend(
    scores: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, float]:
    """The shares of (branches, outputs, rows) of scores, and their loss in nats."""
    n_branches, n_outputs = scores.shape[:2]
    even = np.full(n_branches, 1 / n_branches)

    def of_numbers(shares: np.ndarray) -> tuple[float, np.ndarray]:
        squares = shares @ products @ shares + 1e-12
        loss = weights.sum() * (np.log(squares) / 2 - np.log(shares.sum()))
        return loss, weights.sum() * (products @ shares / squares - 1 / shares.sum())

    def of_classes(values: np.ndarray) -> tuple[float, np.ndarray]:
        shares, bias = np.split(values.astype(np.float32), [n_branches])
        losses, slope = cross_entropy(np.tensordot(shares, scores, 1) + bias[:, None], targets, 0)
        slope *= weights
        gradient = np.append(np.tensordot(scores, slope, 2), slope.sum(axis=1))
        return losses.astype(float) @ weights, gradient

    if n_outputs == 1:
        misses = (scores - targets)[:, 0].astype(float)
        products = misses * weights @ misses.T / (weights.sum() or 1)
    fit, biases = (of_numbers, 0) if n_outputs == 1 else (of_classes, n_outputs)
    start = np.pad(even, (0, biases))
    costs = np.pad(np.full(n_branches, 2 * UNEVENNESS_COST), (0, biases), constant_values=1)

    def penalised(values: np.ndarray) -> tuple[float, np.ndarray]:
        (loss, gradient), steps = fit(values), values - start
        return loss + costs @ steps**2 / 2, gradient + costs * steps

    bounds = [(1e-6, None)] * n_branches + [(None, None)] * biases
    options = {"maxiter": 30, "ftol": 1e-6}
    values = minimize(penalised, start, jac=True, bounds=bounds, options=options).x
    return values[:n_branches] / (values.sum() if n_outputs == 1 else 1), fit(values)[0]
