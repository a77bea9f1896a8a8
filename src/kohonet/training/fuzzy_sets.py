"""Where a fuzzy MLP's membership functions stand."""

import numpy as np

from kohonet.layers.fuzzy import FuzzySets

TAIL = 0.02  # the share of rows beyond each outer centre
OVERLAP = 1.0


def place_fuzzy_sets(rows: np.ndarray, is_flag: np.ndarray, n_sets: int) -> FuzzySets:
    """Up to `n_sets` for a number, from "low" to "high", and one for a 0/1 feature."""
    sources, centres, widths = [], [], []
    quantiles = np.quantile(rows, np.linspace(TAIL, 1 - TAIL, n_sets), axis=0)
    for feature in range(rows.shape[1]):
        places = np.unique(quantiles[:, feature])
        if len(places) == 1:
            places = np.unique([rows[:, feature].min(), rows[:, feature].max()])
        if is_flag[feature] or len(places) == 1:
            places, spacing = np.ones(1), np.full(1, 0.5)
        else:
            spacing = np.gradient(places) * OVERLAP
        sources += [feature] * len(places)
        centres += list(places)
        widths += list(spacing)
    return FuzzySets(
        np.array(sources), np.array(centres, np.float32), 1 / np.array(widths, np.float32)
    )
