"""What each prototype adds to an answer, summed by neighbourhood."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from kohonet.analysis.explaining.attribution import attribute, sum_by, without_linear_end
from kohonet.analysis.explaining.questions import HowMuch, WhichClass
from kohonet.layers.activation import Activation
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.fuzzy import Membership
from kohonet.layers.kohonen import TINY, Kohonen
from kohonet.layers.radial import Radial
from kohonet.training.maps.kmeans import k_means

FEWEST_NEIGHBOURHOODS = 12  # up to this many prototypes, each is its own
VALUE_BANDS = 4  # of a number, which stand for classes in the grouping


def with_prototypes(layers: list[Layer]) -> list[Layer]:
    """Of layers or branches, those that hold any."""
    return [
        layer
        for layer in layers
        if any(isinstance(leaf, Kohonen | Radial) for leaf in layer.leaves())
    ]


class Neighbourhoods:
    """Prototypes that say much the same, and are near each other in the network's metric."""

    def __init__(self, model: Any, question: WhichClass | HowMuch) -> None:
        self.model, self.question, self.network = model, question, question.network
        self.prototypes = model.prototypes_
        if isinstance(question, HowMuch):
            ends = np.cumsum(model.prototype_counts_)
            self.prototypes = np.split(self.prototypes, ends)[question.target]
        scores = self.network.forward(model.encoder_.scaled(self.prototypes))
        if isinstance(question, HowMuch):
            self.said = question.quantity.values(scores[:, 0])
            bounds = np.quantile(self.said, np.arange(1, VALUE_BANDS) / VALUE_BANDS)
            bands = bounds.searchsorted(self.said)
        else:
            alone = _opinions(self.network.layers)
            bands = (scores if alone is None else alone).argmax(axis=1)
            self.said = question.classes[bands]
        last: Any = with_prototypes(self.network.leaves())[-1]
        self.members = _group(last.place(last.prototypes), bands)
        self.sizes = np.bincount(self.members)
        self.index = pd.RangeIndex(len(self.sizes), name="neighbourhood")

    def table(self) -> pd.DataFrame:
        if isinstance(self.question, HowMuch):
            said = {"value": np.bincount(self.members, self.said) / self.sizes}
        else:
            said = {"label": self.said[np.unique(self.members, return_index=True)[1]]}
        return pd.DataFrame({**said, "n_prototypes": self.sizes}, self.index)

    def means(self, column: int) -> np.ndarray:
        """(the column's features, neighbourhoods), in the user's units."""
        own = self.prototypes[:, self.model.encoder_.sources == column]
        return sum_by(self.members, own.T, len(self.index)) / self.sizes

    def commonest(self, column: int) -> tuple[np.ndarray, np.ndarray]:
        """In a text column, each neighbourhood's category, or None, and that one's share."""
        encoder = self.model.encoder_
        names = np.array([*(name or None for name in encoder.categories[column]), None], object)
        if column not in encoder.coded:
            shares = self.means(column)
            return names[shares.argmax(axis=0)], shares.max(axis=0)
        codes = self.prototypes[:, encoder.starts[column]].round().astype(int)
        counts = pd.crosstab(codes, self.members)
        return names[counts.idxmax()], counts.max().to_numpy() / self.sizes

    def votes(self, X: Any) -> np.ndarray:
        """Each one's part in a row's number, or in the lead of its class over the rivals."""
        blends = self._blends

        def work(features: np.ndarray) -> np.ndarray:
            slope = self.question.lead(self.network.forward(features))
            votes = _cast(self.network.layers, features, slope, blends)
            return sum_by(self.members, votes.astype(np.float64), len(self.index))

        cost = 4 * self.network.n_weights + len(blends) * len(self.members) ** 2
        return self.model.map_rows(X, work, cost, self.network.width)

    @cached_property
    def _blends(self) -> dict[int, "_Blend"]:
        radial = [leaf for leaf in self.network.leaves() if isinstance(leaf, Radial)]
        return {id(leaf): _Blend(leaf, isinstance(self.question, HowMuch)) for leaf in radial}


class _Blend:
    """A radial layer's outputs, rewritten as a blend of what is said at each prototype.

    Its own weights are large and cancel, so the same few would be loudest for every row. With K
    the prototypes' activations of each other plus the identity, `a W = (a / K) (K W)` exactly,
    and the blend `a / K` is concentrated on the prototypes around the row.

    A number's votes are `centred` on what is said at the average prototype. The head's bias may
    lie far from every value, and all votes would then have one sign.
    """

    def __init__(self, layer: Radial, centred: bool) -> None:
        overlaps = layer.activations(layer.prototypes)
        overlaps[np.diag_indices_from(overlaps)] += 1
        self.layer, self.opinions = layer, layer.weights @ overlaps
        self.usual = centred * layer.forward(layer.prototypes).mean(axis=0)
        self.factor = cho_factor(overlaps.T, overwrite_a=True, check_finite=False)

    def votes(self, inputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        blend = cho_solve(self.factor, self.layer.activations(inputs).T, check_finite=False).T
        # A blend sums to about 1. What it lacks goes to its main parts, so that the sum is exact.
        weights = blend**2 / ((blend**2).sum(axis=1, keepdims=True) + TINY)
        whole = blend + weights * (1 - blend.sum(axis=1, keepdims=True))
        return blend * (slope @ self.opinions) - whole * (slope @ self.usual)[:, None]


def _cast(
    layers: list[Layer], inputs: np.ndarray, slope: np.ndarray, blends: dict[int, _Blend]
) -> np.ndarray:
    """Each prototype's share of `slope . outputs`, beyond what silent prototypes would give.

    Branches hold the same prototypes or none, so their votes add up.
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
            cast = [_cast([each], inputs, slope, blends) for each in with_prototypes(branches)]
            return np.sum(cast, axis=0)
        case [Chain(inner), *rest]:
            return _cast([*inner, *rest], inputs, slope, blends)
    return _cast(layers[1:], layers[0].forward(inputs), slope, blends)


def _opinions(layers: list[Layer]) -> np.ndarray | None:
    """What each prototype says: when it alone is active or, failing that, for a row equal to it.

    None where a branch has no prototypes, and so no row equal to one.
    """
    match layers:
        case [Kohonen() as kohonen, Activation(), *head]:
            alone = np.eye(kohonen.n_neurons + 1, kohonen.n_neurons, dtype=np.float32)
            scores = Chain(head).forward(alone)
            return scores[:-1] - scores[-1]  # in the last row all are silent
        case [Kohonen() | Radial() as first, *_]:
            return Chain(layers).forward(first.prototypes)
        case [Sum(branches), *rest]:
            if len(with_prototypes(branches)) < len(branches):
                return None
            return Chain(rest).forward(np.array([_opinions([b]) for b in branches]).sum(axis=0))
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
    return k_means(points, count, 10, rng).search(points).winners
