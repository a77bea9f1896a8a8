"""The one cross-validation: a table's folds, and a model's trial on one of them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from kohonet.analysis.evaluating.copies import find_copies
from kohonet.analysis.evaluating.results import COVERAGE, HeldOut
from kohonet.files.columns.targets import holds_number
from kohonet.files.columns.ties import Ties
from kohonet.files.guessing import cell_types
from kohonet.rows.parts import as_column
from kohonet.rows.sources import InMemory, is_in_memory, open_source
from kohonet.rows.splits import deal_folds
from kohonet.rows.summary import Summary
from kohonet.tables.table import as_tabular

_NUMBER_STRATA = 20
_MARGIN = 0.25  # of a stretch, on each side of it; rows so near in time resemble its own

_Part = tuple[int, int, np.ndarray, np.ndarray]  # as a Fold, but with a mask of what may not train


class Fold(NamedTuple):
    repeat: int
    number: int
    train: np.ndarray
    test: np.ndarray


class Trial(NamedTuple):
    """A model that was trained on one fold, and its answers for the fold's test rows."""

    model: Any
    seconds: float
    predicted: pd.Series
    details: pd.DataFrame | None  # probabilities or intervals


@dataclass(frozen=True)
class CrossValidation:
    """A table and its target, checked as `fit` checks them."""

    X: Any
    truth: pd.Series  # by position; empty where a row has no target
    strata: np.ndarray  # the class, or the band of a number; -1 where there is none
    weights: np.ndarray
    ties: Ties
    is_number: bool

    @classmethod
    def of(
        cls,
        X: Any,
        y: Any,
        is_number: bool | None,
        weights: Any = None,
        groups: Any = None,
        order: Any = None,
    ) -> Self:
        """Each role may name a column of X. The task, groups and order are found where None.

        `groups` may also be the `Ties` that were found already, among more columns than X's.
        """
        if y is None or not is_in_memory(X):
            raise ValueError("Measuring an error needs a table that is in memory, and its target.")
        X = X.tocsr() if issparse(X) else as_tabular(X)
        named = [role for role in (y, weights, groups, order) if isinstance(role, str)]
        if absent := [name for name in named if name not in getattr(X, "columns", ())]:
            raise ValueError(f"The table has no column {absent[0]!r}.")
        y, weights, groups, order = (
            X[role] if isinstance(role, str) else role for role in (y, weights, groups, order)
        )
        X = X.drop(columns=named) if named else X
        columns = X.reset_index(drop=True) if isinstance(X, pd.DataFrame) else pd.DataFrame()
        if is_number is None:
            target = pd.Series(as_column(y)).infer_objects()
            has_features = len(target) == X.shape[0] and not issparse(X)
            is_number = holds_number(target, pd.DataFrame(X, copy=False) if has_features else None)
        source = open_source(X, y, weights, numeric=is_number)
        assert isinstance(source, InMemory)
        X = _with_text_pinned(X, source) if isinstance(X, pd.DataFrame) else X
        truth, strata = _numbers(source) if is_number else _classes(source)
        if not isinstance(ties := groups, Ties):
            given = (_named(groups, "groups", len(truth)), _named(order, "order", len(truth)))
            ties = Ties.find(columns, None if is_number else truth, *given)
        return cls(X, truth, strata, source.part.weights.astype(float), ties, is_number)

    @cached_property
    def counted(self) -> np.ndarray:
        """The rows that can be tested on."""
        return np.flatnonzero((self.strata >= 0) & (self.weights > 0))

    @cached_property
    def copies(self) -> np.ndarray:
        return find_copies(self.X)

    @cached_property
    def guess(self) -> Any:
        """The best answer that ignores the columns: the mean, or the largest class."""
        truth, weights = self.truth.iloc[self.counted], self.weights[self.counted]
        if self.is_number:
            return np.average(truth, weights=weights)
        strata = self.strata[self.counted]
        return truth.iloc[np.argmax(strata == np.bincount(strata, weights).argmax())]

    def method(self, ties: Ties) -> str:
        """The words that follow "held out"."""
        if ties.groups is not None:
            name = ties.groups.name
            return "in whole groups" + f" of {name!r}" * (name is not None)
        if ties.order is not None:
            name = ties.order.name
            return f"in stretches of {'their order' if name is None else repr(name)}"
        has_copies = self.copies.max() < len(self.copies) - 1
        return "at random" + ", with copies kept together" * bool(has_copies)

    def folds(self, ties: Ties, n_folds: int, n_repeats: int, seed: int | None) -> list[Fold]:
        """Fewer than `n_folds`, or none, where groups or rows are too few.

        Rows without a target only train. No row trains beside its copy or its group on test.
        """
        if ties.groups is None and ties.order is not None:
            parts = self._stretches(ties, n_folds)  # a repeat would be the same
        else:
            units = self.copies if ties.groups is None else _codes(ties.groups)
            parts = self._dealt(units, n_folds, n_repeats, np.random.default_rng(seed))
        folds = []
        for repeat, number, test, is_tied in parts:
            is_tied |= np.isin(self.copies, self.copies[test])
            known = self.strata[self.counted[~is_tied[self.counted]]]
            if len(known if self.is_number else np.unique(known)) > 1:
                folds.append(Fold(repeat, number, np.flatnonzero(~is_tied), test))
        return folds

    def _dealt(
        self, units: np.ndarray, n_folds: int, n_repeats: int, rng: np.random.Generator
    ) -> Iterator[_Part]:
        for repeat in range(n_repeats):
            dealt = deal_folds(self.strata[self.counted], units[self.counted], n_folds, rng)
            for number in range(dealt.max() + 1):
                test = self.counted[dealt == number]
                yield repeat, number, test, np.isin(units, units[test])

    def _stretches(self, ties: Ties, n_folds: int) -> Iterator[_Part]:
        places = ties.places(self.counted) * n_folds
        for number in range(n_folds):
            test = self.counted[places[self.counted].astype(int) == number]
            if len(test):
                first, last = places[test].min(), places[test].max()
                yield 0, number, test, (first - _MARGIN < places) & (places < last + _MARGIN)

    def trial(self, model: Any, fold: Fold, in_detail: bool = False) -> Trial:
        """Train a copy of the model, scaling and all, on the fold's training rows, and test it."""
        model, train, more = clone(model), fold.train, {}
        if not (is_ours := has_fit_parameter(model, "groups")):
            train = train[self.strata[train] >= 0]  # other libraries need every target
        if (self.weights != 1).any():
            more["sample_weight"] = self.weights[train]
        if is_ours and (groups := self.ties.training_groups) is not None:
            more["groups"] = groups[train]
        known, target = self._rows(train), self.truth.iloc[train].infer_objects().to_numpy()
        start = time.perf_counter()
        model.fit(known, target, **more)
        seconds, new = time.perf_counter() - start, self._rows(fold.test)
        details = None
        if in_detail and hasattr(model, "predict_interval"):
            bounds = model.predict_interval(new, COVERAGE)
            details = pd.DataFrame(bounds, fold.test, ["lower", "upper"])
        elif in_detail and hasattr(model, "predict_proba"):
            details = pd.DataFrame(model.predict_proba(new), fold.test, model.classes_)
        return Trial(model, seconds, pd.Series(model.predict(new), fold.test), details)

    def result(self, predicted: pd.Series, **more: Any) -> HeldOut:
        """Predictions by position, beside what they should have been."""
        truth, weights = self.truth.iloc[predicted.index], self.weights[predicted.index]
        return HeldOut(
            predicted, truth.infer_objects(), weights, self.guess, self.is_number, **more
        )

    def _rows(self, rows: np.ndarray) -> Any:
        return self.X.iloc[rows] if isinstance(self.X, pd.DataFrame) else self.X[rows]


def _with_text_pinned(X: pd.DataFrame, source: InMemory) -> pd.DataFrame:
    """A fold might lack the one word that makes text of a column such as 2, 3, 4 and `5more`."""
    texts = source.part.table.texts
    mixed = [X.columns[at] for at in texts if any(map(cell_types.is_number, texts[at][:100]))]
    return X.astype(dict.fromkeys(mixed, "category")) if mixed else X


def _classes(source: InMemory) -> tuple[pd.Series, np.ndarray]:
    part = source.part
    if len(Summary.of(part).classes()) < 2 or part.labels is None:
        raise ValueError("The labels hold fewer than two classes, so there is nothing to tell.")
    labels = pd.Series(part.distinct_labels[part.labels])
    if (part.labels < 0).any():
        labels = labels.astype(object).mask(part.labels < 0, None)
    return labels, part.labels


def _numbers(source: InMemory) -> tuple[pd.Series, np.ndarray]:
    assert source.part.values is not None
    if source.part.values.shape[1] > 1:
        raise ValueError("An error is measured for one target at a time; y holds several.")
    values = pd.Series(source.part.values[:, 0])
    if not (values.notna() & (source.part.weights > 0)).any():
        raise ValueError("No row with any weight has a target, so there is nothing to tell.")
    return values, (values.rank(pct=True) * _NUMBER_STRATA).fillna(-1).to_numpy(int)


def _named(role: Any, what: str, n_rows: int) -> pd.Series | bool | None:
    if role is None or role is False:
        return role
    if len(column := as_column(role)) != n_rows:
        raise ValueError(f"There are {n_rows} rows, but {len(column)} values in {what}.")
    return pd.Series(column, name=getattr(role, "name", None) or None)


def _codes(groups: pd.Series) -> np.ndarray:
    return pd.factorize(groups, use_na_sentinel=False)[0]
