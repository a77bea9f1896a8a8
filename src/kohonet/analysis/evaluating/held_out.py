"""A classifier's answers for rows that it did not train on."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from kohonet.progress import track

FOLDS = 5
ENOUGH_ROWS = 1000  # to test on; the remaining folds would cost more than they tell
ENOUGH_ROWS_OF_GROUPS = 10_000  # groups differ more than rows do


def held_out(
    classifier: Any, X: pd.DataFrame, y: pd.Series, weights: Any = None, groups: Any = None
) -> pd.Series:
    """Predictions by position in X, each from a copy of the classifier trained on other folds.

    A small table gets one for every labelled row, a large one for a fifth of them. The result is
    empty where no fold leaves two classes to train on.
    """
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    groups = None if groups is None else pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]
    seed = classifier.random_state
    rng = np.random.default_rng(int(seed) if isinstance(seed, Integral) else 0)
    counted = y.notna().to_numpy() & (weights != 0)
    folds = _folds_of_classes(y, rng) if groups is None else _folds_of_groups(groups, counted, rng)

    sizes = np.bincount(folds, counted, FOLDS)
    enough = ENOUGH_ROWS if groups is None else ENOUGH_ROWS_OF_GROUPS
    usable = [f for f in range(FOLDS) if sizes[f] and y[counted & (folds != f)].nunique() > 1]
    if sizes.sum() > 2 * enough:
        usable = usable[: sizes[usable].cumsum().searchsorted(enough) + 1]
    answers = []
    for fold in track(usable, "Measuring the error"):
        rest, test = folds != fold, (folds == fold) & counted
        more = {} if groups is None else {"groups": groups[rest]}
        model = clone(classifier).fit(X[rest], y[rest], sample_weight=weights[rest], **more)
        answers.append(pd.Series(model.predict(X[test]), np.flatnonzero(test)))
    return pd.concat(answers).sort_index() if answers else y[:0]


def error_rates(y: pd.Series, predicted: pd.Series, weights: Any = None) -> tuple[float, float]:
    """The share of `predicted` that is wrong, and that of always guessing the largest class."""
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    largest = pd.Series(weights, y.index).groupby(y).sum().idxmax()
    truth, shares = y.iloc[predicted.index].to_numpy(), weights[predicted.index]
    error, guessing = (np.average(truth != a, weights=shares) for a in (predicted, largest))
    return float(error), float(guessing)


def _folds_of_classes(y: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """Deal each class's rows out in turn. Unlike StratifiedKFold, this takes a class of one."""
    return np.argsort(np.lexsort((rng.random(len(y)), pd.factorize(y)[0]))) % FOLDS


def _folds_of_groups(groups: np.ndarray, counted: np.ndarray, rng: np.random.Generator) -> Any:
    """Deal the groups out in turn, by their number of labelled rows."""
    sizes = np.bincount(groups, counted)
    return (np.argsort(np.lexsort((rng.random(len(sizes)), -sizes))) % FOLDS)[groups]
