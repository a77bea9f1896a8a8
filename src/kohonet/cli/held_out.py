"""A classifier's error on rows that it did not train on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from kohonet.progress import track
from kohonet.tables.training_table import TrainingTable

FOLDS = 5
ENOUGH_ROWS = 1000  # to test on; the remaining folds would cost more than they tell
ENOUGH_ROWS_OF_GROUPS = 10_000  # groups differ more than rows do


@dataclass(frozen=True)
class Estimate:
    sentence: str
    predicted: pd.Series  # for the rows that were held out, by their place in the table's frame


def held_out(classifier: Any, table: TrainingTable) -> Estimate:
    X, y, weights, groups = table.X, table.frame[table.target], table.weights, table.groups
    weights = np.ones(len(y)) if weights is None else weights
    rng = np.random.default_rng(classifier.random_state)
    counted = y.notna().to_numpy() & (weights != 0)
    folds = _folds_of_classes(y, rng) if groups is None else _folds_of_groups(groups, counted, rng)
    tests = [test for fold in range(FOLDS) if (test := (folds == fold) & counted).any()]
    enough = ENOUGH_ROWS if groups is None else ENOUGH_ROWS_OF_GROUPS
    tests = tests[: np.searchsorted(np.cumsum([test.sum() for test in tests]), enough) + 1]

    answers = []
    for test in track(tests, "Measuring the error"):
        rest = folds != folds[test][0]
        if y[rest & counted].nunique() > 1:
            more = {} if groups is None else {"groups": groups[rest]}
            model = clone(classifier).fit(X[rest], y[rest], sample_weight=weights[rest], **more)
            answers.append(pd.Series(model.predict(X[test]), y.index[test]))
    if not answers:
        few = "labelled rows" if groups is None else "groups"
        return Estimate(f"There are too few {few} to measure an error on.", y[:0])

    predicted = pd.concat(answers).sort_index()
    truth, shares = y[predicted.index].to_numpy(), weights[predicted.index]
    largest = pd.Series(weights).groupby(y).sum().idxmax()
    error, guessing = (np.average(truth != a, weights=shares) for a in (predicted, largest))
    sentence = (
        f"Error: {error:.1%} on {len(predicted):,} held-out rows{_method(table, len(answers))}; "
        f"always guessing the largest class errs on {guessing:.1%}."
    )
    if table.streamed and len(y) < table.n_rows:
        sentence += f"\nThat was measured on a model of a random sample of {len(y):,} rows."
    return Estimate(sentence, predicted)


def _folds_of_classes(y: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """Deal each class's rows out in turn. Unlike StratifiedKFold, this takes a class of one."""
    order = np.lexsort((rng.random(len(y)), pd.factorize(y)[0]))
    return np.argsort(order) % FOLDS


def _folds_of_groups(groups: np.ndarray, counted: np.ndarray, rng: np.random.Generator) -> Any:
    """Deal the groups out in turn, by their number of labelled rows."""
    codes = pd.factorize(groups)[0]
    sizes = np.bincount(codes, counted)
    return (np.argsort(np.lexsort((rng.random(len(sizes)), -sizes))) % FOLDS)[codes]


def _method(table: TrainingTable, n_folds: int) -> str:
    notes = [f"{n_folds} folds"] * (n_folds > 1)
    notes += [f"each {table.group!r} kept together"] * bool(table.group)
    notes += [f"weighted by {table.weight!r}"] * bool(table.weight)
    return f" ({', '.join(notes)})" if notes else ""
