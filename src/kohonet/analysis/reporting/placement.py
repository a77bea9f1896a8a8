"""Rows on a map: a map's own, or one drawn in the metric that a network learned."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kohonet.estimators.som import SelfOrganizingMap
from kohonet.layers.base import Beside, Chain, Layer, Sum
from kohonet.training.maps.settings import plan_grid

DRAWN_ROWS = 15_000  # of the sample that a network's map trains on, which gives 600 cells
DRAWN_CELLS = 4_000_000
SHARPEST = 0.7  # a last neighbourhood that still orders the map


@dataclass
class Placement:
    som: SelfOrganizingMap
    winners: np.ndarray  # -1 for a row without a value
    distances: np.ndarray


def place_on_map(som: SelfOrganizingMap, X: pd.DataFrame) -> Placement:
    return Placement(som, *som.match(X))


def place_in_learned_metric(model: Any, X: pd.DataFrame) -> Placement:
    """Train a map on the rows as the network sees them, and on its scores. All count alike."""
    network, encoder = model.fitted_network(), model.fitted_encoder()

    def spaces(rows: np.ndarray) -> list[np.ndarray]:
        return [*learned_spaces(network, rows), network.forward(rows)]

    def points(rows: np.ndarray) -> np.ndarray:
        return np.hstack(spaces(rows))

    ends = np.cumsum([space.shape[1] for space in spaces(encoder.encode(encoder.read(X[:1])))])
    width = network.width + 3 * ends[-1]
    size = min(len(X), DRAWN_ROWS, max(1000, DRAWN_CELLS // ends[-1]))
    drawn = model.map_rows(X.sample(size, random_state=0), points, network.n_weights, width)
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
        match = som.layer_.search(som.encoder_.encode(som.encoder_.read(points(rows))))
        return np.column_stack([match.winners, match.distances])

    winners, distances = model.map_rows(X, search, network.n_weights + som.layer_.cost, width).T
    return Placement(som, _with_company(som, winners.astype(np.intp)), distances)


def _with_company(som: SelfOrganizingMap, winners: np.ndarray) -> np.ndarray:
    """A row alone in its cell moves to the nearest cell with several, where it cannot stand out."""
    hits = np.bincount(winners, minlength=len(som.grid_))
    lone, shared, homes = np.flatnonzero(hits == 1), np.flatnonzero(hits > 1), np.arange(len(hits))
    if len(shared) and len(lone):
        homes[lone] = shared[som.layer_.forward(som.layer_.prototypes[lone])[:, shared].argmin(1)]
    return homes[winners]


def learned_spaces(layer: Layer, inputs: np.ndarray) -> list[np.ndarray]:
    """The rows wherever a branch takes distances; with no such branch, the last layer's inputs."""
    if isinstance(layer, Sum | Beside):
        branches = filter(_takes_distances, layer.layers)
        spaces = [space for branch in branches for space in learned_spaces(branch, inputs)]
        return spaces or [branch.forward(inputs) for branch in layer.layers]
    if isinstance(layer, Chain):
        for step in layer.layers[:-1]:
            if _takes_distances(step) or isinstance(step, Sum):
                return learned_spaces(step, inputs)
            inputs = step.forward(inputs)
        return learned_spaces(layer.layers[-1], inputs)
    return [layer.place(inputs) if hasattr(layer, "place") else inputs]


def _takes_distances(layer: Layer) -> bool:
    return any(hasattr(leaf, "place") for leaf in layer.leaves())
