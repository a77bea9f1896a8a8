"""Answers for rows that a model did not train on, and the figures that come from them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from kohonet.files.columns.ties import Ties

COVERAGE = 0.9  # of the intervals that are checked
_RARE = 0.5  # of the share that a class would have if all were alike
_FEWEST_RARE_ROWS = 5


class RareClass(NamedTuple):
    label: Any
    share: float
    recall: float
    precision: float  # NaN where no row was given the class
    auc: float  # against all other classes; NaN without probabilities


@dataclass(frozen=True)
class HeldOut:
    """Series and frames are indexed by position in the table. Every figure is weighted."""

    predicted: pd.Series
    truth: pd.Series
    weights: np.ndarray
    guess: Any  # the largest class, or the mean
    is_number: bool
    method: str = ""  # the words that follow "held out"
    ties: Ties = field(default_factory=Ties)
    probabilities: pd.DataFrame | None = None  # a column a class
    intervals: pd.DataFrame | None = None  # "lower" and "upper", meant to cover `COVERAGE`
    also: dict[str, "HeldOut"] = field(default_factory=dict)  # stricter, by what they hold for

    @classmethod
    def of(
        cls, y: pd.Series, predicted: pd.Series, weights: Any = None, is_number: bool = False
    ) -> "HeldOut":
        """From predictions that were made elsewhere, indexed by position in y."""
        weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
        known = y.notna().to_numpy()
        if is_number:
            guess = np.average(y[known].to_numpy(float), weights=weights[known])
        else:
            guess = pd.Series(weights, y.index).groupby(y).sum().idxmax()
        truth = y.iloc[predicted.index].set_axis(predicted.index)
        return cls(predicted, truth, weights[predicted.index], guess, is_number)

    def __len__(self) -> int:
        return len(self.predicted)

    @property
    def error(self) -> float:
        """The share that is wrong or, for a number, the root mean squared error."""
        return self._error_of(self.predicted.to_numpy())

    @property
    def baseline(self) -> float:
        """The error of always answering `guess`."""
        return self._error_of(self.guess)

    @property
    def r_squared(self) -> float:
        return 1 - (self.error / self.baseline) ** 2 if self.baseline else np.nan

    @property
    def coverage(self) -> float | None:
        """The share of true values that lie in their intervals."""
        if self.intervals is None:
            return None
        return self._mean(self.truth.between(self.intervals["lower"], self.intervals["upper"]))

    @property
    def rare(self) -> RareClass | None:
        """The rarest class with enough rows to judge, if the share right would hide it."""
        if self.is_number or not len(self):
            return None
        classes = pd.Series(self.weights).groupby(self.truth.to_numpy()).agg(["sum", "size"])
        shares = (classes["sum"] / self.weights.sum())[classes["size"] >= _FEWEST_RARE_ROWS]
        if not shares.min() < _RARE / max(2, len(shares)):
            return None
        label = shares.index.tolist()[shares.argmin()]
        is_so, is_said = self.truth.to_numpy() == label, self.predicted.to_numpy() == label
        found, said, auc = self._mean(is_so & is_said), self._mean(is_said), np.nan
        if self.probabilities is not None and label in self.probabilities:
            auc = roc_auc_score(is_so, self.probabilities[label], sample_weight=self.weights)
        share = self._mean(is_so)
        return RareClass(label, share, found / share, found / said if said else np.nan, float(auc))

    def errors_by_group(self) -> pd.Series:
        """The error in each of `ties.groups`."""
        assert self.ties.groups is not None
        groups = self.ties.groups.to_numpy()[self.predicted.index]
        sums = pd.DataFrame({"loss": self._losses(self.predicted.to_numpy()), "rows": 1.0})
        sums = sums.mul(self.weights, axis=0).groupby(groups, sort=False).sum()
        return (sums["loss"] / sums["rows"]) ** (0.5 if self.is_number else 1)

    def _error_of(self, answers: Any) -> float:
        return self._mean(self._losses(answers)) ** (0.5 if self.is_number else 1)

    def _losses(self, answers: Any) -> np.ndarray:
        if self.is_number:
            return (self.truth.to_numpy(float) - answers) ** 2
        return self.truth.to_numpy() != answers

    def _mean(self, values: Any) -> float:
        return float(np.average(values, weights=self.weights))


def in_units(value: float) -> str:
    """A quantity to three digits, or to the unit if it is larger."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:#.3g}".rstrip(".")
