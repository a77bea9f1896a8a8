"""What each prototype adds to an answer, summed by neighbourhood."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from kohonet.analysis.explaining.attribution import Odds, attribute, sum_by, without_linear_end
from kohonet.estimators.base import PrototypeClassifier
from kohonet.layers.activation import Activation
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.fuzzy import Membership
from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import TINY, Kohonen
from kohonet.layers.radial import Radial
from kohonet.rows.rows import Batch
from kohonet.training.maps.kohonen import Schedule, train_kohonen
from kohonet.training.maps.starts import sampled_start

FEWEST_NEIGHBOURHOODS = 12  # up to this many prototypes, each is its own


class Neighbourhoods:
    """Prototypes that speak for one class, and are near each other in the network's metric."""

    def __init__(self, model: PrototypeClassifier) -> None:
        self.model, self.network = model, model.network_
        self.labels = _opinions(self.network.layers).argmax(axis=1)
        layers = [leaf for leaf in self.network.leaves() if isinstance(leaf, Kohonen | Radial)]
        self.members = _group(layers[-1].place(layers[-1].prototypes), self.labels)
        self.index = pd.RangeIndex(self.members.max() + 1, name="neighbourhood")

    def table(self) -> pd.DataFrame:
        _, firsts, counts = np.unique(self.members, return_index=True, return_counts=True)
        labels = self.model.classes_[self.labels[firsts]]
        return pd.DataFrame({"label": labels, "n_prototypes": counts}, self.index)

    @cached_property
    def means(self) -> list[np.ndarray]:
        """For each column, in the user's units: (1 or its categories, neighbourhoods)."""
        sums = sum_by(self.members, self.model.prototypes_.T, len(self.index))
        return np.split(sums / np.bincount(self.members), self.model.encoder_.starts[1:])

    def votes(self, X: Any) -> np.ndarray:
        """Each one's part in the lead of a row's class over its rivals, weighed by their odds."""
        blends = self._blends

        def work(features: np.ndarray) -> np.ndarray:
            scores = self.network.forward(features)
            odds = Odds(scores, scores.argmax(axis=1))
            votes = _cast(self.network.layers, features, odds.slope(odds), blends)
            return sum_by(self.members, votes.astype(np.float64), len(self.index))

        cost = 4 * self.network.n_weights + len(blends) * len(self.members) ** 2
        return self.model.map_rows(X, work, cost, self.network.width)

    @cached_property
    def _blends(self) -> dict[int, "_Blend"]:
        return {
            id(leaf): _Blend(leaf) for leaf in self.network.leaves() if isinstance(leaf, Radial)
        }


class _Blend:
    """A radial layer's outputs, rewritten as a blend of what is said at each prototype.

    Its own weights are large and cancel, so the same few would be loudest for every row. With K
    the prototypes' activations of each other plus the identity, `a W = (a / K) (K W)` exactly,
    and the blend `a / K` is concentrated on the prototypes around the row.
    """

    def __init__(self, layer: Radial) -> None:
        overlaps = layer.activations(layer.prototypes)
        overlaps[np.diag_indices_from(overlaps)] += 1
        self.layer, self.opinions = layer, layer.weights @ overlaps
        self.factor = cho_factor(overlaps.T, overwrite_a=True, check_finite=False)

    def votes(self, inputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        blend = cho_solve(self.factor, self.layer.activations(inputs).T, check_finite=False).T
        return blend * (slope @ self.opinions)


def _cast(
    layers: list[Layer], inputs: np.ndarray, slope: np.ndarray, blends: dict[int, _Blend]
) -> np.ndarray:
    """Each prototype's share of `slope . outputs`, beyond what silent prototypes would give.

    Branches hold the same prototypes, so their votes add up.
    """
    layers, slope = without_linear_end(layers, slope)
    match layers:
        case [Radial() as radial]:
            return blends[id(radial)].votes(inputs, slope)
        case [Kohonen() as kohonen, response, *head]:
            voices = response.forward(kohonen.forward(inputs))
            votes = attribute(head, np.zeros_like(voices[:1]), voices, slope)
            if isinstance(response, Membership):  # a centre speaks for the prototypes in it
                held = response.forward(kohonen.forward(kohonen.prototypes)) + TINY
                return votes @ (held / held.sum(axis=0)).T
            return votes
        case [Sum(branches)]:
            return np.sum([_cast([each], inputs, slope, blends) for each in branches], axis=0)
        case [Chain(inner), *rest]:
            return _cast([*inner, *rest], inputs, slope, blends)
    return _cast(layers[1:], layers[0].forward(inputs), slope, blends)


def _opinions(layers: list[Layer]) -> np.ndarray:
    """What each prototype says: when it alone is active or, failing that, for a row equal to it."""
    match layers:
        case [Kohonen() as kohonen, Activation(), *head]:
            alone = np.eye(kohonen.n_neurons + 1, kohonen.n_neurons, dtype=np.float32)
            scores = Chain(head).forward(alone)
            return scores[:-1] - scores[-1]  # in the last row all are silent
        case [Kohonen() | Radial() as first, *_]:
            return Chain(layers).forward(first.prototypes)
        case [Sum(branches), *rest]:
            return Chain(rest).forward(np.sum([_opinions([b]) for b in branches], axis=0))
        case [Chain(inner), *rest]:
            return _opinions([*inner, *rest])
    return _opinions(layers[1:])


def _group(places: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Cluster each label's prototypes, into about the root of their whole number."""
    share = max(FEWEST_NEIGHBOURHOODS, math.isqrt(len(places))) / len(places)
    found, rng = labels * len(places), np.random.default_rng(0)
    for label in np.unique(labels):
        own = places[labels == label]
        found[labels == label] += _cluster(own, math.ceil(share * len(own)), rng)
    return np.unique(found, return_inverse=True)[1]


def _cluster(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    if count >= len(points):
        return np.arange(len(points))
    batch = Batch(points, np.full(len(points), -1), np.ones(len(points), np.float32))
    start = Kohonen(sampled_start(batch, count, rng))
    trained = train_kohonen(batch, start, Grid(1, count), Schedule(10, 0, 0), rng)
    return trained.layer.search(points).winners
