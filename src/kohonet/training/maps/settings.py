"""A map's size and neighbourhood where the user gives none, and its weights for columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kohonet.layers.encoder import Encoder
from kohonet.layers.grid import Grid
from kohonet.tables.names import listed

MOST_AUTOMATIC_NEURONS = 1600
ASPECT = 1.3  # data is longer along its first axis, and a square map cannot choose which way


def plan_grid(shape: Any, n_rows: int, hexagonal: bool, toroidal: bool) -> Grid:
    if shape is None:
        n_neurons = min(5 * np.sqrt(n_rows), MOST_AUTOMATIC_NEURONS)
        height = max(2, round(np.sqrt(n_neurons / ASPECT)))
        height += hexagonal and toroidal and height % 2
        shape = height, max(2, int(n_neurons / height))
    return Grid(int(shape[0]), int(shape[1]), hexagonal, bool(toroidal))


def default_sigmas(grid: Grid, start: float | str, end: float | str) -> tuple[float, float]:
    """The first and the last sigma, where either may be "auto"."""
    if isinstance(end, str):
        end = float(np.clip(np.sqrt(len(grid)) / 40, 0.7, 1.25))
        end = end if isinstance(start, str) else min(start, end)
    if isinstance(start, str):
        start = max(max(grid.shape) / 4, end)
    if end > start:
        raise ValueError(f"sigma_end ({end}) must not exceed sigma_start ({start}).")
    return float(start), float(end)


def stretch_of(feature_weights: Any, encoder: Encoder, metric: str) -> np.ndarray | None:
    """What multiplies each feature, so that its column's term in a distance has its weight."""
    if feature_weights is None:
        return None
    if isinstance(feature_weights, Mapping | pd.Series):
        by_name = {str(name): weight for name, weight in feature_weights.items()}
        if unknown := [name for name in by_name if name not in encoder.columns]:
            raise ValueError(f"feature_weights names no such column: {listed(unknown)}.")
        feature_weights = [by_name.get(name, 1) for name in encoder.columns]
    weights = np.array(feature_weights, float)
    if weights.shape != (len(encoder.columns),):
        raise ValueError(f"feature_weights needs one for each of {len(encoder.columns)} columns.")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError("feature_weights must be finite, none negative and not all zero.")
    if not 1e-25 <= weights.max() <= 1e25:
        raise ValueError("The largest of feature_weights must lie between 1e-25 and 1e25.")
    stretch = weights if metric == "manhattan" else np.sqrt(weights)
    return stretch[encoder.sources].astype(np.float32)
