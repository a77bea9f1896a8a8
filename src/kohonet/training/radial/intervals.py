"""How far true values lie from a network's predictions, learned from its held-out misses.

The rows that chose the network's settings give the misses' shape: how it changes with the
prediction, and how their spread changes with the columns. The rows that chose nothing then widen
or narrow every interval until it covers what it says (split conformal calibration).
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from kohonet.kernels.boosting import LOG_MEAN
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.dense import Dense
from kohonet.layers.grids import Grids
from kohonet.layers.outputs import Quantity
from kohonet.rows.rows import Rows
from kohonet.rows.targets import Numbers
from kohonet.training.radial.boosting import Booster, Stage
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.network import FittedNetwork

LOGITS = np.linspace(
    -8, 8, 65
)  # of the levels; a tail that falls exponentially is straight in them
ROWS_PER_KNOT, MOST_KNOTS = 150, 24
POOLED_ROWS = 150  # at which a knot's own shape counts as much as that of all rows
TAIL_ROWS = 3  # beyond the last so many, a tail is extended
SPREAD = Stage(n_cuts=5, rate=0.08, most_rounds=120, damping=30.0)
PILE = 0.005  # of the rows; a target's least or greatest value that is so common is a limit
TINY = 1e-6  # of the target's deviation


def fit_quantity(rows: Rows, fitted: FittedNetwork, rng: np.random.Generator) -> Quantity:
    target, examples = rows.target, fitted.examples
    assert isinstance(target, Numbers)
    scores, weights = fitted.held_out[:, 0].astype(float), examples.weights * examples.chooses
    misses = examples.targets[:, 0] - scores
    knots, hats = _knots(scores, examples.chooses)
    masses = weights @ hats
    mean_miss = weights @ abs(misses) / weights.sum() + TINY
    usual = (weights * abs(misses) @ hats + mean_miss) / (masses + 1)
    spread, spreads = _fit_spreads(fitted, misses / (hats @ usual), rng)
    misses /= np.where(misses < 0, *spreads.T)

    pooled = _quantiles(misses / (hats @ usual), weights)
    own = np.array([_quantiles(misses / (hats @ usual), weights * hat) for hat in hats.T])
    trust = (masses / (masses + POOLED_ROWS))[:, None]
    table = usual[:, None] * (trust * own + (1 - trust) * pooled)
    calibrating = examples.calibrates if examples.calibrates.any() else examples.chooses
    table = _calibrated(table, hats[calibrating], misses[calibrating], examples[calibrating])
    low, high = _limits(rows, target, examples)
    return Quantity(target.offset, target.scale, low, high, spread, knots, expit(LOGITS), table)


def _knots(scores: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots among the scores, closer in their tails, and each row's share in each knot."""
    count = int(np.clip(known.sum() // ROWS_PER_KNOT, 2, MOST_KNOTS))
    even = (np.arange(count) + 0.5) / count
    knots = np.unique(np.quantile(scores[known], even / 2 + (1 - np.cos(np.pi * even)) / 4))
    return knots, np.array([np.interp(scores, knots, line) for line in np.eye(len(knots))]).T


def _fit_spreads(
    fitted: FittedNetwork, misses: np.ndarray, rng: np.random.Generator
) -> tuple[Layer, np.ndarray]:
    """The layer of log spreads, and each example's spreads from grids that did not see it."""
    examples = fitted.examples
    taught = replace(examples, weights=examples.weights * examples.chooses)
    booster = Booster(taught, np.minimum(abs(misses), 10)[:, None], LOG_MEAN, rng)
    booster.grow(SPREAD)
    none = Grids(np.zeros((1, 1), np.int32), np.zeros((1, 1), "f"), np.zeros((1, 1, 2), "f"))
    sides = Dense(np.ones((1, 2), np.float32), np.zeros(2, np.float32))
    layer = Chain([*fitted.front, Sum([*booster.layers()] or [none]), sides])
    return layer, np.exp(sides.forward(booster.held_out - booster.start))


def _quantiles(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """At each of the levels, with the tails extended as exponential ones."""
    order = np.flatnonzero(weights > 0)
    if not len(order):
        return np.zeros(len(LOGITS))
    order = order[values[order].argsort()]
    values, weights = values[order], weights[order]
    levels = (weights.cumsum() - weights / 2) / weights.sum()
    n_rows = weights.sum() ** 2 / np.square(weights).sum()
    reach = max(np.log(n_rows / TAIL_ROWS), 1)
    low, lower, upper, high = np.interp(expit(reach * np.array([-1, -0.5, 0.5, 1])), levels, values)
    beyond = LOGITS - LOGITS.clip(-reach, reach)
    slopes = np.where(beyond < 0, lower - low, high - upper) / (reach / 2)
    return np.interp(expit(LOGITS - beyond), levels, values) + slopes * beyond


def _calibrated(
    table: np.ndarray, hats: np.ndarray, misses: np.ndarray, examples: Examples
) -> np.ndarray:
    """Move each level out or in, to where its central interval covers its share of these rows."""
    lines = hats @ table + TINY * LOGITS
    reaches = abs(
        np.array([np.interp(m, line, LOGITS) for m, line in zip(misses, lines, strict=True)])
    )
    order = reaches.argsort()
    covered = examples.weights[order].cumsum() / (examples.weights.sum() + examples.weights.mean())
    stated = 2 * np.arctanh(np.append(0, covered))  # a central interval covers tanh(logit / 2)
    shifts = np.interp(abs(LOGITS), stated, np.append(0, reaches[order]) - stated)
    moved = np.maximum.accumulate(LOGITS + np.sign(LOGITS) * shifts)
    return np.array([np.interp(moved, LOGITS, line) for line in table])


def _limits(rows: Rows, target: Numbers, examples: Examples) -> tuple[float, float]:
    """No answer passes a value that rows pile up against, or has a sign that no row has."""
    moments, values = rows.summary.value_moments, examples.targets[:, 0]
    assert moments is not None
    limits = []
    for end, side in ((moments.low[target.column], -1), (moments.high[target.column], 1)):
        n_there = np.isclose(values, (end - target.offset) / target.scale, 1e-6, 1e-6).sum()
        is_limit = n_there >= min(max(3, PILE * len(values)), len(values))
        limits.append(float(end if is_limit else 0 if end * side <= 0 else side * np.inf))
    return limits[0], limits[1]
