"""Where a fuzzy MLP's membership functions stand."""

import numpy as np

from kohonet.layers.fuzzy import FuzzySets
from kohonet.layers.scaling import BrokenLines
from kohonet.training.blending import blended_order

TAIL = 0.01  # the share of rows beyond each outer centre


def place_fuzzy_sets(
    rows: np.ndarray, bounds: np.ndarray, is_flag: np.ndarray, n_sets: int
) -> FuzzySets:
    """Up to `n_sets` for a number, from "low" to "high", and one for a 0/1 feature.

    They stand at quantiles, and each is as wide as the gap to its neighbours.
    """
    sources, centres, widths = [], [], []
    quantiles = np.quantile(blended_order(rows), np.linspace(TAIL, 1 - TAIL, n_sets), axis=0)
    for feature in range(rows.shape[1]):
        places = np.unique(quantiles[:, feature])
        if len(values := np.unique(rows[:, feature])) <= n_sets:  # such as the marks of a scale
            places = values
        elif len(places) == 1:
            places = np.unique(bounds[:, feature])
        if is_flag[feature] or len(places) == 1:
            places, spacing = np.ones(1), np.full(1, 0.5)
        else:
            spacing = np.gradient(places)
        sources += [feature] * len(places)
        centres += list(places)
        widths += list(spacing)
    return FuzzySets(
        np.array(sources), np.array(centres, np.float32), 1 / np.array(widths, np.float32)
    )


def limit_to_range(bounds: np.ndarray, is_flag: np.ndarray) -> BrokenLines:
    """A broken line of one piece. Without it, a value far above "high" would belong to no set."""
    knots = np.where(is_flag, [[0], [1]], bounds)
    return BrokenLines.through(knots, knots)
