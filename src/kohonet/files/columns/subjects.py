"""Columns whose values each name one thing that was measured many times, whatever the heading.

The measurements tell a patient from a town: a patient's rows are alike, and a town's people differ
as much as any do. What a value settles exactly, as a town does its latitude, shows nothing.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kohonet.files.columns import roles

# Shares of a measurement's variance that are left among the rows of one value.
_SAME_THING, _ALIKE = 0.25, 0.5
_SMOOTH = 0.6  # of the steps between neighbouring values that arbitrary codes would give
_FEWEST_VALUES, _FEWEST_MEASUREMENTS = 10, 3
_JUDGED_ROWS, _JUDGED_COLUMNS = 5000, 30


class Subjects(NamedTuple):
    name: str
    is_sure: bool  # otherwise they may be kinds, such as species, that new rows will share


def find_subjects(table: pd.DataFrame) -> Subjects | None:
    """Of the columns of text or of whole numbers, the one whose values' rows are most alike."""
    table = table.iloc[:_JUDGED_ROWS]
    numbers = table.select_dtypes("number", "timedelta").iloc[:, :_JUDGED_COLUMNS]
    texts = (column for _, column in table.items() if column.dtype.kind not in "biufmM")
    wholes = (column for _, column in numbers.select_dtypes("integer").items())
    columns = [c for c in (*texts, *wholes) if _FEWEST_VALUES <= c.nunique() <= c.count() / 2]
    if not (columns := [column for column in columns if not roles.holds_times(column)]):
        return None
    ranks = numbers.astype(float).rank()
    ranks = (ranks - ranks.mean()) / ranks.std()
    share, column = min(((_share_left(c, ranks), c) for c in columns), key=lambda pair: pair[0])
    if share > _ALIKE:
        return None
    return Subjects(column.name, share < _SAME_THING and roles.is_numbered(column))


def _share_left(column: pd.Series, ranks: pd.DataFrame) -> float:
    codes = pd.factorize(column, sort=column.dtype.kind in "iu")[0]
    by_value = ranks[codes >= 0].groupby(codes[codes >= 0])
    within = by_value.var().mean().to_numpy()
    if (varies := within > 0).sum() < _FEWEST_MEASUREMENTS:
        return 1
    if column.dtype.kind in "iu":  # a count goes with the other columns too, but smoothly
        means = by_value.mean().fillna(0).to_numpy()[:, varies]
        if np.mean(np.diff(means, axis=0) ** 2) < _SMOOTH * 2 * np.mean(means**2):
            return 1
    return float(within[varies].mean())
