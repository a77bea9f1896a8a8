"""Repeated stratified folds, and one model's trial on one of them."""

import time
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils.validation import has_fit_parameter

from kohonet.rows.sources import InMemory, is_in_memory, open_source
from kohonet.rows.summary import Summary
from kohonet.tables.table import as_tabular


class Fold(NamedTuple):
    repeat: int
    number: int
    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Problem:
    """A table to classify, checked as `fit` checks it."""

    X: pd.DataFrame | np.ndarray
    classes: np.ndarray
    codes: np.ndarray  # positions in `classes`; -1 where unlabelled
    weights: np.ndarray
    groups: np.ndarray | None

    @classmethod
    def of(cls, X: Any, y: Any, weights: Any, groups: Any) -> Self:
        if y is None or not is_in_memory(X):
            raise ValueError("compare needs a table that is in memory, and its labels.")
        X = as_tabular(X)
        source = open_source(X, y, weights, groups)
        assert isinstance(source, InMemory)
        part = source.part
        if len(Summary.of(part).classes()) < 2 or part.labels is None:
            raise ValueError("The labels hold fewer than two classes, so there is nothing to tell.")
        if isinstance(X, pd.DataFrame):
            X = X.drop(columns=[role for role in (y, weights) if isinstance(role, str)])
        return cls(X, part.distinct_labels, part.labels, part.weights, part.groups)

    @property
    def counted(self) -> np.ndarray:
        """The rows that can be tested on."""
        return np.flatnonzero((self.codes >= 0) & (self.weights > 0))

    @property
    def baseline(self) -> float:
        totals = np.bincount(self.codes[self.counted], self.weights[self.counted])
        return float(1 - totals.max() / totals.sum())

    def folds(self, n_folds: int, n_repeats: int, seed: int | None) -> list[Fold]:
        """Fewer than `n_folds` where groups or rows are too few. Unlabelled rows only train."""
        counted = self.counted
        codes, units = self.codes[counted], self.groups
        n_folds = min(n_folds, np.bincount(codes).max())
        if units is None:
            splitter, units, given = StratifiedKFold, np.arange(len(self.codes)), None
        else:
            splitter, given = StratifiedGroupKFold, units[counted]
            n_folds = min(n_folds, len(np.unique(given)))
        state, folds = np.random.RandomState(seed), []
        for repeat in range(n_repeats if n_folds > 1 else 0):
            split = splitter(int(n_folds), shuffle=True, random_state=state).split
            with warnings.catch_warnings(action="ignore"):  # of classes that miss some folds
                parts = list(split(codes, codes, given))
            for number, (rest, held) in enumerate(parts):
                if len(held) and len(np.unique(codes[rest])) > 1:
                    train = np.flatnonzero(~np.isin(units, units[counted[held]]))
                    folds.append(Fold(repeat, number, train, counted[held]))
        if not folds:
            few = "labelled rows" if self.groups is None else "groups"
            raise ValueError(f"There are too few {few} to hold some out and learn from the rest.")
        return folds

    def trial(self, model: Any, fold: Fold) -> dict[str, float]:
        """Train a copy of the model, scaling and all, on the fold's training rows, and test it."""
        model, train = clone(model), fold.train
        is_ours = has_fit_parameter(model, "groups")
        if not is_ours:  # other libraries take no unlabelled rows
            train = train[self.codes[train] >= 0]
        labels, more = self.classes[self.codes[train]], {}
        if (self.codes[train] < 0).any():
            labels = np.where(self.codes[train] < 0, np.array(None), labels.astype(object))
        if (self.weights != 1).any():
            more["sample_weight"] = self.weights[train]
        if is_ours and self.groups is not None:
            more["groups"] = self.groups[train]
        known, start = self.X.take(train, axis=0), time.perf_counter()
        model.fit(known, labels, **more)
        seconds = time.perf_counter() - start
        predicted = model.predict(self.X.take(fold.test, axis=0))
        wrong = predicted != self.classes[self.codes[fold.test]]
        return {
            "repeat": fold.repeat,
            "fold": fold.number,
            "error": np.average(wrong, weights=self.weights[fold.test].astype(float)),
            "neurons": getattr(model, "n_neurons_", np.nan),
            "weights": getattr(model, "n_weights_", np.nan),
            "epochs": getattr(model, "n_epochs_", np.nan),
            "fit_seconds": seconds,
        }
