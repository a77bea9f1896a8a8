"""Each kind of layer's slope between two inputs, where `backward` gives its slope at one.

`secant(layer, start, end, slope) . (end - start)` equals `slope . (change in the outputs)` exactly,
so a change can be passed back through a network in one step, as in DeepLIFT's rescale rule.
`start` is one row for all; `end` and `slope` have a row each.
"""

from functools import singledispatch

import numpy as np

from kohonet.kernels.cmeans import NEAREST
from kohonet.kernels.manhattan_changes import sum_changes
from kohonet.layers.activation import Activation, GroupMean
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.dense import Dense, Relu
from kohonet.layers.fuzzy import Membership
from kohonet.layers.grids import Grids
from kohonet.layers.kohonen import Kohonen
from kohonet.layers.linear import Linear
from kohonet.layers.radial import Radial

LOWEST_EXPONENT = -40  # below it an exponential counts as 0, and would only slow what follows


def mean_exp(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The secant of `exp` between two exponents."""
    fall = np.minimum(-np.abs(first - second), -1e-20)
    return np.exp(np.maximum(np.maximum(first, second), LOWEST_EXPONENT)) * (np.expm1(fall) / fall)


@singledispatch
def secant(layer: Layer, start: np.ndarray, end: np.ndarray, slope: np.ndarray) -> np.ndarray:
    raise ValueError(f"A {type(layer).__name__} layer cannot be explained.")


@secant.register
def _chain(layer: Chain, start: np.ndarray, end: np.ndarray, slope: np.ndarray) -> np.ndarray:
    front = Chain(layer.layers[:-1])
    steps = zip(layer.layers, front.signals(start), front.signals(end), strict=False)
    for step, before, after in reversed(list(steps)):
        slope = secant(step, before, after, slope)
    return slope


@secant.register
def _sum(layer: Sum, start: np.ndarray, end: np.ndarray, slope: np.ndarray) -> np.ndarray:
    return np.sum([secant(branch, start, end, slope) for branch in layer.layers], axis=0)


@secant.register
def _linear(
    layer: Dense | Linear | GroupMean, start: np.ndarray, end: np.ndarray, slope: np.ndarray
) -> np.ndarray:
    return layer.backward(end, slope, slope)  # the same everywhere: it reads no outputs


@secant.register
def _relu(layer: Relu, start: np.ndarray, end: np.ndarray, slope: np.ndarray) -> np.ndarray:
    return slope * _ratio(layer.forward(start) + layer.forward(end), np.abs(start) + np.abs(end))


@secant.register
def _kohonen(layer: Kohonen, start: np.ndarray, end: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """A square's secant is its slope halfway, and a root's is the slope at the mean root."""
    return layer.backward((start + end) / 2, (layer.forward(start) + layer.forward(end)) / 2, slope)


@secant.register
def _activation(
    layer: Activation, start: np.ndarray, end: np.ndarray, slope: np.ndarray
) -> np.ndarray:
    before, after = (each - each.min(axis=1, keepdims=True) for each in (start, end))
    rates = -np.exp(-2 * layer.log_widths)
    pulls = slope * mean_exp(rates * before**2, rates * after**2) * rates * (before + after)
    # The winning distance changes by a weighted mean of the old and the new winner's changes.
    rows, old, new = np.arange(len(end)), start.argmin(), end.argmin(axis=1)
    at_least = -pulls.sum(axis=1)
    to_new = at_least * _ratio(after[:, old], after[:, old] + before[0, new])
    pulls[rows, new] += to_new
    pulls[:, old] += at_least - to_new
    return pulls


@secant.register
def _membership(
    layer: Membership, start: np.ndarray, end: np.ndarray, slope: np.ndarray
) -> np.ndarray:
    """The shares are a softmax of the distances' logarithms."""
    kohonen, power = Kohonen(layer.centres), -2 / (layer.fuzziness - 1)
    logs = [np.log(np.maximum(kohonen.forward(each), NEAREST)) for each in (start, end)]
    means = mean_exp(*(power * x - np.logaddexp.reduce(power * x, 1, keepdims=True) for x in logs))
    usual = (slope * means).sum(axis=1, keepdims=True) / means.sum(axis=1, keepdims=True)
    return secant(kohonen, start, end, power * means * (slope - usual) / mean_exp(*logs))


@secant.register
def _radial(layer: Radial, start: np.ndarray, end: np.ndarray, slope: np.ndarray) -> np.ndarray:
    before, after, prototypes = map(layer.place, (start, end, layer.prototypes))
    pulls = np.asarray(slope @ layer.weights, np.float32)
    if layer.manhattan:
        distances = Kohonen(prototypes, "manhattan").forward
        pulls *= mean_exp(-distances(before), -distances(after))
        changes = np.empty_like(after)
        sum_changes(before[0], after, prototypes.T.copy(), pulls, changes)
        by_place = -_ratio(changes, after - before)
    else:
        pulls *= layer.activations(start)
        pulls *= layer.activations(end)
        by_place = 2 * pulls @ prototypes - pulls.sum(axis=1, keepdims=True) * (before + after)
    return by_place * layer.metric if layer.metric.ndim == 1 else by_place @ layer.metric.T


@secant.register
def _grids(layer: Grids, start: np.ndarray, end: np.ndarray, slope: np.ndarray) -> np.ndarray:
    return _ratio(layer.shares(start, end, slope), end - start)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 where the bottom is."""
    return top / np.where(bottom == 0, np.inf, bottom)
