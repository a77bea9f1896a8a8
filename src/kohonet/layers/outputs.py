"""From a network's scores to answers: a class with probabilities, or a number with quantiles."""

from dataclasses import dataclass

import numpy as np

from kohonet.layers.base import Layer
from kohonet.stored import stored_as

LOWEST_EXPONENT = -60  # below it an exponential would be a slow denormal


def softmax(scores: np.ndarray, axis: int = 1) -> np.ndarray:
    chances = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return chances / chances.sum(axis=axis, keepdims=True)


def cross_entropy(
    scores: np.ndarray, shares: np.ndarray, axis: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's loss where its classes have these shares, and its gradient by the scores.

    The classes lie along `axis`. NumPy is far faster with a few classes down the first.
    """
    scores = scores - scores.max(axis=axis, keepdims=True)
    chances = np.exp(np.maximum(scores, LOWEST_EXPONENT))
    totals = chances.sum(axis=axis, keepdims=True)
    return np.log(totals).squeeze(axis) - (scores * shares).sum(axis), chances / totals - shares


class Output:
    """What `predict`, `explain`, ONNX and the commands know of a network's scores."""

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError


@dataclass
class Softmax(Output):
    """A score a class."""

    classes: np.ndarray

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return self.classes[scores.argmax(axis=1)]

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores.astype(np.float64))


@stored_as("quantity", "offset", "scale", "low", "high", "spread", "knots", "levels", "misses")
@dataclass
class Quantity:
    """One target's value, `offset + scale * score`, and its quantiles.

    A quantile lies from the score by the usual miss at that score and level, times the row's own
    spread on that side. Misses rise with the level and spreads are positive, so no two cross.
    """

    offset: float
    scale: float
    low: float  # every answer is held within these, which may be infinite
    high: float
    spread: Layer  # from encoded rows to the logarithms of their spreads, below and above
    knots: np.ndarray  # (knots,) ascending scores; a miss is straight between them, level beyond
    levels: np.ndarray  # (levels,) ascending, within 0 and 1; likewise
    misses: np.ndarray  # (knots, levels)

    def values(self, scores: np.ndarray) -> np.ndarray:
        return np.clip(self.offset + self.scale * scores.astype(np.float64), self.low, self.high)

    def misses_at(self, levels: np.ndarray) -> np.ndarray:
        """(knots, these levels)."""
        return np.array([np.interp(levels, self.levels, line) for line in self.misses])

    def quantiles(self, rows: np.ndarray, scores: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """(rows, levels), from encoded rows and their scores."""
        usual = np.array([np.interp(scores, self.knots, line) for line in self.misses_at(levels).T])
        below, above = np.exp(self.spread.forward(rows)).T
        return self.values(scores + usual * np.where(usual < 0, below, above)).T


@stored_as("values", "quantities", "names")
@dataclass
class Values(Output):
    """A score a target."""

    quantities: list[Quantity]
    names: list[str] | None  # None where the target was one column, so answers have no such axis

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        pairs = zip(self.quantities, scores.T, strict=True)
        return self._joined([quantity.values(own) for quantity, own in pairs])

    def quantiles(self, rows: np.ndarray, scores: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """(rows, levels), or (rows, targets, levels)."""
        pairs = zip(self.quantities, scores.T, strict=True)
        return self._joined([quantity.quantiles(rows, own, levels) for quantity, own in pairs])

    def _joined(self, answers: list[np.ndarray]) -> np.ndarray:
        return answers[0] if self.names is None else np.stack(answers, axis=1)


def interval_levels(coverage: float) -> np.ndarray:
    """The quantiles that bound the central interval with this share of the true values."""
    if not 0 < coverage < 1:
        raise ValueError(f"The coverage must lie between 0 and 1, as 0.9 does, not {coverage!r}.")
    return np.array([1 - coverage, 1 + coverage]) / 2
