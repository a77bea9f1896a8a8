"""A model's answers for rows that it did not train on."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from kohonet.analysis.evaluating.folds import CrossValidation, Fold
from kohonet.analysis.evaluating.results import HeldOut
from kohonet.files.columns.ties import Ties
from kohonet.progress import track, without_remarks

FOLDS = 5
ENOUGH_ROWS = 1000  # to test on; the remaining folds would cost more than they tell
ENOUGH_GROUPS = 200  # groups differ more than rows do
ENOUGH_OF_A_CLASS = 50


def held_out(
    model: Any,
    X: Any,
    y: Any,
    weights: Any = None,
    groups: Any = None,
    order: Any = None,
) -> HeldOut:
    """Predictions, each from a copy of the classifier or regressor trained on other folds.

    Every row with a target gets one, or a fifth of them where that tells as much. The result
    is empty where no fold leaves enough to train on. Groups and an order that are None are looked
    for in X; False is for none, and `groups` may be the `Ties` that were found already.
    """
    study = CrossValidation.of(X, y, is_regressor(model), weights, groups, order)
    stricter = {name: _measure(model, study, ties) for name, ties in study.ties.stricter.items()}
    also = {name: found for name, found in stricter.items() if len(found)}
    return replace(_measure(model, study, study.ties), also=also)


def _measure(model: Any, study: CrossValidation, ties: Ties) -> HeldOut:
    seed = model.random_state
    folds = study.folds(ties, FOLDS, 1, int(seed) if isinstance(seed, Integral) else 0)
    predicted, details = [], []
    # What holds for a fold may not for all rows.
    with warnings.catch_warnings(action="ignore"), without_remarks():
        for fold in track(_enough(folds, study, ties), "Measuring the error"):
            trial = study.trial(model, fold, in_detail=True)
            predicted.append(trial.predicted)
            details += [] if trial.details is None else [trial.details]
    more: dict[str, Any] = {"method": study.method(ties), "ties": ties}
    if details:  # a fold may lack a class
        kind = "intervals" if study.is_number else "probabilities"
        more[kind] = pd.concat(details).fillna(0).sort_index()
    return study.result(pd.concat(predicted).sort_index() if predicted else study.truth[:0], **more)


def _enough(folds: list[Fold], study: CrossValidation, ties: Ties) -> list[Fold]:
    """The first folds, as many as test enough rows, and enough of each class that has them."""
    is_by_time = ties.groups is None and ties.order is not None
    has_few_groups = ties.groups is not None and ties.groups.nunique() < FOLDS * ENOUGH_GROUPS
    if len(study.counted) <= 2 * ENOUGH_ROWS or is_by_time or has_few_groups or not folds:
        return folds
    sizes = np.bincount(study.strata[study.counted])
    counts = [np.bincount(study.strata[fold.test], minlength=len(sizes)) for fold in folds]
    tested = np.cumsum(counts, axis=0)
    is_short = tested.sum(axis=1) < ENOUGH_ROWS
    if not study.is_number:
        rarest = np.where(sizes >= ENOUGH_OF_A_CLASS, sizes, np.inf).argmin()
        if ENOUGH_OF_A_CLASS <= sizes[rarest] < sizes.mean() / 2:
            is_short |= tested[:, rarest] < ENOUGH_OF_A_CLASS
    return folds[: is_short.sum() + 1]
