"""Straighten skewed columns, whose long tails would otherwise take up most of every distance."""

import numpy as np

from kohonet.layers.scaling import BrokenLines
from kohonet.rows.rows import Batch
from kohonet.training.blending import blended_order, column_bounds

SAMPLE_ROWS, LEVELS, N_PIECES = 2000, 128, 16
FARTHEST = 50  # deviations; a curve can fling an outlier that the sample missed
POWERS = 1 + 0.3 * np.arange(-7, 8)[:, None, None]  # 1 is straight; none may be 0 or 2
BENDING_COST = 0.25  # against a row's log-likelihood: a mild skew is often just the classes' own


def straighten(batch: Batch, unchanged: np.ndarray, rng: np.random.Generator) -> BrokenLines:
    """Each feature's likeliest Yeo-Johnson curve, as a broken line that keeps its mean and spread.

    The line is level from a little beyond the rows' range.
    """
    rows = batch.features
    sample = batch.sample(SAMPLE_ROWS, rng).features
    places = (1 - np.cos(np.linspace(0, np.pi, N_PIECES + 1))) / 2  # closer in the tails
    blends = blended_order(sample)
    knots = blends[np.round(places * (len(blends) - 1)).astype(int)]
    extremes = rows[np.union1d(rows.argmin(axis=0), rows.argmax(axis=0))]
    knots[[0, -1]] = column_bounds(np.vstack([sample, extremes]), rng)
    knots[0, unchanged], knots[1:, unchanged] = 0, 1
    levels = knots.astype(float)

    ordered = np.sort(sample, axis=0).astype(float)
    bent = ~unchanged & (ordered[-1] > ordered[0])
    values = ordered[np.linspace(0, len(ordered) - 1, LEVELS).round().astype(int)][:, bent]
    mean, spread = ordered[:, bent].mean(axis=0), ordered[:, bent].std(axis=0)
    standard = (values - mean) / spread
    stretching = (np.sign(standard) * np.log1p(np.abs(standard))).mean(axis=0)
    likelihoods = (POWERS[:, 0] - 1) * stretching - np.log(_curve(standard, POWERS).std(axis=1))
    powers = POWERS[(likelihoods - BENDING_COST * np.abs(POWERS[:, 0] - 1)).argmax(axis=0), 0, 0]
    curved = _curve((ordered[:, bent] - mean) / spread, powers)
    at_knots = _curve((levels[:, bent] - mean) / spread, powers)
    deviations = (at_knots - curved.mean(axis=0)) / curved.std(axis=0)
    levels[:, bent] = mean + spread * deviations.clip(-FARTHEST, FARTHEST)

    return BrokenLines.through(knots, levels)


def _curve(values: np.ndarray, powers: np.ndarray) -> np.ndarray:
    signs = np.sign(values)
    powers = 1 + signs * (powers - 1)
    return signs * np.expm1(powers * np.log1p(np.abs(values))) / powers
