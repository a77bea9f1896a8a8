"""Which way a column acts: the model's mean answer as that column alone is changed.

This is Friedman's partial dependence. Unlike contributions in log-odds, it is in the target's own
terms: a class's probability, or the number.
"""

from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np
import pandas as pd

from kohonet.analysis.reporting.classes import Classes, tally
from kohonet.analysis.reporting.inputs import ReportRows
from kohonet.analysis.reporting.measures import FEWEST_ROWS, Measure, by_group, measures

MOST_EFFECTS = 6
LEADING = 0.1  # of the first column's importance
CHANGED_ROWS = 300
MOST_STEPS = 10
ROWS_OF_A_STEP = 20
FEW_VALUES = 4  # a number column with no more is shown as categories are
YES = {"1", "yes", "y", "true", "positive"}


@dataclass
class Curve:
    """For one class or the number, at each of an effect's levels."""

    label: str | None  # the class
    answers: np.ndarray  # the model's mean, with the column set to that level in all rows
    observed: np.ndarray  # the mean of the rows that really are at that level


@dataclass
class Effect:
    measure: Measure
    levels: list  # of numbers, rising, or of categories; None, last, stands for an empty cell
    curves: list[Curve]

    @property
    def is_line(self) -> bool:
        return not isinstance(self.levels[0], str)

    @property
    def recorded(self) -> slice:
        return slice(len(self.levels) - (self.levels[-1] is None))

    def trend(self, curve: Curve) -> int:
        """1 where the answer rises from end to end, -1 where it falls, and 0 where it turns."""
        answers = curve.answers[self.recorded]
        rise = answers[-1] - answers[0]
        return int(np.sign(rise)) if self.is_line and abs(rise) >= 0.7 * np.ptp(answers) else 0


def effect_range(effects: list[Effect], observed: bool = False) -> tuple[float, float]:
    """One scale for all charts, or a slight effect would look as steep as a strong one."""
    curves = [curve for effect in effects for curve in effect.curves]
    values = np.concatenate([c.answers for c in curves] + [c.observed for c in curves] * observed)
    return 0 if curves[0].label is not None else np.nanmin(values), np.nanmax(values)


def leading_effects(
    rows: ReportRows, importances: pd.Series, target: Classes | Measure
) -> list[Effect]:
    leading = importances.index[importances > LEADING * importances.iloc[0]]
    columns = groupby(measures(rows.read, leading), lambda measure: measure.column)
    effects = (_effect(rows, list(own), target) for _, own in columns)
    return list(islice(filter(None, effects), MOST_EFFECTS))


def _effect(rows: ReportRows, own: list[Measure], target: Classes | Measure) -> Effect | None:
    first, sample = own[0], rows.X.sample(min(len(rows.X), CHANGED_ROWS), random_state=0)
    steps = _steps_of_numbers(first) if first.category is None else _steps_of_categories(own)
    if len(steps) < 2:
        return None
    if len(empty := np.flatnonzero(np.isnan(first.values))) >= ROWS_OF_A_STEP:
        steps.append((None, empty))
    # A step's middle row lends its own cell, which is of whatever type the column has.
    lenders = np.repeat([run[len(run) // 2] for _, run in steps], len(sample))
    changed = pd.concat([sample] * len(steps), ignore_index=True)
    changed[first.column] = rows.X[first.column].iloc[lenders].array
    step_of = np.full(len(rows.X), -1)
    for step, (_, run) in enumerate(steps):
        step_of[run] = step

    if isinstance(target, Classes):
        curves = _class_curves(rows, target, changed, step_of, len(steps))
    else:
        answers = rows.model.predict(changed).reshape(len(steps), -1).mean(axis=1)
        curves = [Curve(None, answers, by_group(step_of, len(steps), target.values, "mean"))]
    curves = curves if first.category is None or len(steps) <= FEW_VALUES else curves[:1]
    return Effect(first.for_medians(), [level for level, _ in steps], curves)


def _steps_of_categories(own: list[Measure]) -> list[tuple[object, np.ndarray]]:
    return [(each.category, np.flatnonzero(each.values == 1)) for each in own]


def _steps_of_numbers(measure: Measure) -> list[tuple[object, np.ndarray]]:
    """Runs of the sorted rows, about equally long, that part no equal values; and their medians."""
    order = np.argsort(measure.values)[: np.count_nonzero(~np.isnan(measure.values))]
    values = measure.values[order]
    distinct, starts = np.unique(values, return_index=True)
    if len(distinct) > MOST_STEPS:
        n_steps = np.clip(len(order) // ROWS_OF_A_STEP, 2, MOST_STEPS)
        marks = values[np.arange(n_steps) * len(order) // n_steps]
        # A value that many rows share, such as 0, makes a step of its own.
        shared = marks[1:][np.diff(marks) == 0]
        starts = np.union1d(values.searchsorted(marks), values.searchsorted(shared, "right"))
    runs = [run for run in np.split(order, starts) if len(run) >= FEWEST_ROWS]
    middles = [measure.values[run[len(run) // 2]] for run in runs]
    if len(distinct) <= FEW_VALUES and measure.kind == "number":
        return [(f"{middle:.10g}", run) for middle, run in zip(middles, runs, strict=True)]
    return [(round(middle, -measure.power), run) for middle, run in zip(middles, runs, strict=True)]


def _class_curves(
    rows: ReportRows, classes: Classes, changed: pd.DataFrame, step_of: np.ndarray, n_steps: int
) -> list[Curve]:
    """Of two classes, the "yes" or else the rarer; of more, two that the column moves most."""
    model, codes = rows.model, classes.codes(rows.y)
    answers = model.predict_proba(changed).reshape(n_steps, -1, len(model.classes_)).mean(axis=1)
    counts = tally(step_of, n_steps, codes, len(classes))
    sizes = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(sizes >= FEWEST_ROWS, sizes, np.nan)
    known = classes.labels.get_indexer(pd.Index(model.classes_, dtype=object))
    if len(known) > 2:
        chosen = _most_moved(answers, shares[:, known], known >= 0)
    else:
        is_yes = classes.names[known[1]].lower() in YES
        chosen = np.array([int(is_yes or np.sum(codes == known[1]) <= np.sum(codes == known[0]))])
    return [Curve(classes.names[known[n]], answers[:, n], shares[:, known[n]]) for n in chosen]


def _most_moved(answers: np.ndarray, shares: np.ndarray, is_named: np.ndarray) -> np.ndarray:
    """The class that moves most in the model and the rows alike, then one that moves against it.

    The model's answers alone would favour a class that it gives only to rows that never occur.
    """
    changes = answers - answers.mean(axis=0)
    strengths = np.where(is_named, np.nansum(changes * shares, axis=0), -np.inf)
    first = strengths.argmax()
    is_opposed = changes[:, first] @ changes < 0
    return np.array(
        [first, np.where(is_opposed, strengths, -np.inf).argmax()][: 1 + is_opposed.any()]
    )
