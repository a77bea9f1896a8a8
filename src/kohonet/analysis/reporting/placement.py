"""Rows on a map: a map's own, or one drawn in the metric that a classifier learned."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from kohonet.estimators.som import SelfOrganizingMap
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.training.maps.settings import plan_grid

DRAWN_ROWS = 15_000  # of the sample that a classifier's map trains on, which gives 600 cells
DRAWN_CELLS = 4_000_000
SHARPEST = 0.7  # a last neighbourhood that still orders the map


@dataclass
class Placement:
    som: SelfOrganizingMap
    winners: np.ndarray
    distances: np.ndarray


def place_on_map(som: SelfOrganizingMap, X: pd.DataFrame) -> Placement:
    found = som.map_rows(X, partial(_search, som), som.layer_.cost)
    return Placement(som, found[:, 0].astype(np.intp), found[:, 1])


def place_in_learned_metric(model: Any, X: pd.DataFrame) -> Placement:
    """Train a map on the rows as the classifier sees them. Its branches count alike."""
    network = model.network_
    size = min(len(X), DRAWN_ROWS, max(1000, DRAWN_CELLS // len(model.encoder_.means)))
    sample = model.encoder_.encode(model.encoder_.read(X.sample(size, random_state=0)))
    spaces = learned_spaces(network, sample[:1])
    ends = np.cumsum([space.shape[1] for space in spaces])

    def points(rows: np.ndarray) -> np.ndarray:
        return np.hstack(learned_spaces(network, rows))

    drawn = np.vstack([points(rows) for rows in np.array_split(sample, size // 500 + 1)])
    weights = [
        np.full(len(spreads), 1 / (spreads.sum() or 1))
        for spreads in np.split(drawn.var(axis=0), ends[:-1])
    ]
    som = SelfOrganizingMap(
        plan_grid(None, size, hexagonal=True, toroidal=False).shape,
        sigma_end=SHARPEST,
        feature_weights=np.concatenate(weights),
        scale=None,
        random_state=0,
        n_jobs=model.n_jobs,
    ).fit(drawn)

    def search(rows: np.ndarray) -> np.ndarray:
        return _search(som, som.encoder_.encode(som.encoder_.read(points(rows))))

    found = model.map_rows(X, search, som.layer_.cost, network.width + 3 * drawn.shape[1])
    return Placement(som, found[:, 0].astype(np.intp), found[:, 1])


def learned_spaces(layer: Layer, inputs: np.ndarray) -> list[np.ndarray]:
    """For each branch, the rows where it takes distances; with no prototypes, its last inputs."""
    if isinstance(layer, Sum):
        return [space for branch in layer.layers for space in learned_spaces(branch, inputs)]
    if isinstance(layer, Chain):
        for step in layer.layers[:-1]:
            if any(hasattr(leaf, "place") for leaf in step.leaves()):
                return learned_spaces(step, inputs)
            inputs = step.forward(inputs)
        return learned_spaces(layer.layers[-1], inputs)
    return [layer.place(inputs) if hasattr(layer, "place") else inputs]


def shaping_columns(placement: Placement) -> pd.Series:
    """Each column's share of the differences between the rows' prototypes, largest first."""
    layer, encoder = placement.som.layer_, placement.som.encoder_
    points = layer.place(layer.prototypes)
    shares = np.bincount(placement.winners, minlength=len(points)) / len(placement.winners)
    spreads = np.bincount(encoder.sources, shares @ (points - shares @ points) ** 2)
    importances = pd.Series(spreads / (spreads.sum() or 1), encoder.columns)
    return importances.sort_values(ascending=False, kind="stable")


def _search(som: SelfOrganizingMap, rows: np.ndarray) -> np.ndarray:
    return np.column_stack(som.layer_.search(rows)[:2])
