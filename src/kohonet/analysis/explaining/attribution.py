"""Share a change in a network's log-odds among its inputs, so that the shares add up to it."""

import numpy as np

from kohonet.analysis.explaining.rescale_rule import mean_exp, secant
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.dense import Dense
from kohonet.layers.effects import CategoryEffects
from kohonet.layers.fuzzy import FuzzySets
from kohonet.layers.linear import Linear
from kohonet.layers.scaling import BrokenLines, Fill


class Odds:
    """Each row's log-odds of one class against all the others, its rivals."""

    def __init__(self, scores: np.ndarray, chosen: np.ndarray) -> None:
        self.is_chosen = np.arange(scores.shape[1]) == chosen[:, None]
        rivals = np.where(self.is_chosen, -np.inf, scores.astype(np.float64))
        best = rivals.max(axis=1, keepdims=True)
        joint = best + np.log(np.exp(rivals - best).sum(axis=1, keepdims=True))
        self.log_shares = np.where(self.is_chosen, 0, rivals - joint)  # among the rivals
        self.log_odds = (scores - joint)[self.is_chosen]

    def slope(self, other: "Odds") -> np.ndarray:
        """Weights that turn the change in scores between the two into the change in log-odds.

        That holds exactly when each rival weighs the logarithmic mean of its two shares.
        """
        means = mean_exp(self.log_shares, other.log_shares) * ~self.is_chosen
        return (self.is_chosen - means / means.sum(axis=1, keepdims=True)).astype(np.float32)


def attribute(
    layers: list[Layer], start: np.ndarray, end: np.ndarray, slope: np.ndarray
) -> np.ndarray:
    """Each input's share of `slope . (outputs at end - outputs at start)`, for layers in turn.

    `start` is one row for all; `end` and `slope` have a row each. First layers that treat each
    feature alone need no secant: an output's share goes whole to its one input, even an empty one.
    """
    layers, slope = without_linear_end(layers, slope)
    match layers:
        case [Sum(branches)]:
            return np.sum([attribute([each], start, end, slope) for each in branches], axis=0)
        case [Chain(inner), *rest]:
            return attribute([*inner, *rest], start, end, slope)
        case [first, *rest] if (sources := sources_of(first, end.shape[1])) is not None:
            shares = attribute(rest, first.forward(start), first.forward(end), slope)
            return sum_by(sources, shares, end.shape[1])
    return secant(Chain(layers), start, end, slope) * (end - start)


def without_linear_end(layers: list[Layer], slope: np.ndarray) -> tuple[list[Layer], np.ndarray]:
    """The layers before the last linear ones, and the slope at their outputs."""
    while layers and isinstance(last := layers[-1], Dense | Linear):
        layers, slope = layers[:-1], slope @ last.weights.T
    return layers, slope


def sum_by(groups: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    """Add up each row's values by the group of their column."""
    order = groups.argsort(kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    sums = np.zeros((len(values), n_groups), values.dtype)
    sums[:, present] = np.add.reduceat(values.take(order, axis=1), starts, axis=1)
    return sums


def sources_of(layer: Layer, n_inputs: int) -> np.ndarray | None:
    """The one input that each output depends on; None for a layer that mixes its inputs."""
    match layer:
        case BrokenLines():
            return np.arange(n_inputs)
        case Fill():
            return np.append(np.arange(n_inputs), layer.flagged)
        case FuzzySets() | CategoryEffects():
            return layer.sources
    return None
