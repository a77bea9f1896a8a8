"""What each prototype adds to an answer, and the neighbourhoods by which that is summed."""

import numpy as np

from kohonet.analysis.attribution import attribute, sum_by, without_linear_end
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.fuzzy import Membership
from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.layers.radial import Radial
from kohonet.training.kohonen import Schedule, train_kohonen
from kohonet.training.rows import Batch
from kohonet.training.starts import sampled_start

FEWEST_NEIGHBOURHOODS = 8  # about; many classes get two each


def cast_votes(layers: list[Layer], inputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Each prototype's share of `slope . outputs`, over what a silent layer would give.

    Where branches hold the same prototypes, their votes add up.
    """
    layers, slope = without_linear_end(layers, slope)
    match layers:
        case [Radial() as radial]:
            return radial.activations(inputs) * (slope @ radial.weights)
        case [Kohonen() as kohonen, response, *head]:
            voices = response.forward(kohonen.forward(inputs))
            votes = attribute(head, np.zeros_like(voices[:1]), voices, slope)
            if isinstance(response, Membership):  # a centre speaks for its nearest prototype
                return sum_by(response.centres.argmin(axis=1), votes, kohonen.n_neurons)
            return votes
        case [Sum(branches)]:
            return np.sum([cast_votes([each], inputs, slope) for each in branches], axis=0)
        case [Chain(inner), *rest]:
            return cast_votes([*inner, *rest], inputs, slope)
    return cast_votes(layers[1:], layers[0].forward(inputs), slope)


def find_neighbourhoods(network: Layer, labels: np.ndarray) -> np.ndarray:
    """Each prototype's neighbourhood: those of its label that lie near it in the learned metric."""
    layer = [leaf for leaf in network.leaves() if isinstance(leaf, Kohonen | Radial)][-1]
    places, rng = layer.place(layer.prototypes), np.random.default_rng(0)
    share = max(FEWEST_NEIGHBOURHOODS, 2 * len(set(labels))) / len(places)
    found = np.empty(len(places), int)
    for label in np.unique(labels):
        own = places[labels == label]
        found[labels == label] = label * len(places) + _cluster(own, round(share * len(own)), rng)
    return np.unique(found, return_inverse=True)[1]


def _cluster(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    if count < 2 or count >= len(points):
        return np.arange(len(points)) * (count >= 2)
    batch = Batch(points, np.full(len(points), -1), np.ones(len(points), np.float32))
    start = Kohonen(sampled_start(batch, count, rng))
    trained = train_kohonen(batch, start, Grid(1, count), Schedule(10, 0, 0), rng)
    return trained.layer.search(points).winners
