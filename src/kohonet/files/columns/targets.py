"""Whether a target holds classes or a number, and its labels as they were written."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from kohonet.files.columns import roles
from kohonet.tables.names import listed

TASKS = ("classes", "number")
_FEW_CODES = 20  # so few whole numbers are classes, whatever the other columns say
_MOST_SUGGESTED = 30  # classes
_JUDGED_ROWS, _JUDGED_COLUMNS = 20_000, 100
_SMOOTH = 0.6  # of the steps between neighbouring values that arbitrary codes would give
_EXACT_FLOATS = 2**53


def check_task(task: str | None) -> str | None:
    if task is not None and task not in TASKS:
        raise ValueError(f"`task=` is 'classes' or 'number', not {task!r}.")
    return task


def holds_number(target: pd.Series, features: pd.DataFrame | None = None) -> bool:
    """Whether it is a quantity. Many whole numbers may be counts or codes: the features tell."""
    if target.dtype.kind not in "iuf":
        return False
    if not roles.holds_classes(target):
        return True
    return features is not None and target.nunique() > _FEW_CODES and _is_smooth(target, features)


def _is_smooth(target: pd.Series, features: pd.DataFrame) -> bool:
    """Rows of 7 rings are like those of 8; rows of class 7 are no more like 8 than like 30.

    This is von Neumann's ratio, of the squared steps between neighbours' means to their variance.
    """
    rows = slice(None, None, -(-len(target) // _JUDGED_ROWS))
    numbers = features.iloc[rows].select_dtypes("number").iloc[:, :_JUDGED_COLUMNS]
    by_value = numbers.rank(pct=True).groupby(target.to_numpy()[rows])
    means, sizes = by_value.mean().fillna(0.5).to_numpy() - 0.5, by_value.size().to_numpy()
    # A rare value's mean is mostly noise, so each pair counts by its rows.
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    steps = weights @ (np.diff(means, axis=0) ** 2).sum(axis=1)
    by_chance = weights @ (means[1:] ** 2 + means[:-1] ** 2).sum(axis=1)
    return bool(steps < _SMOOTH * by_chance)


def check_target(target: str, frame: pd.DataFrame, is_chosen: bool, is_stated: bool) -> None:
    """Refuse one that nothing can be learned about. `is_stated`: the user said what it holds."""
    column = frame[target]
    is_numeric = column.dtype.kind in "iuf"
    if column.isna().all():
        raise ValueError(f"The target {target!r} is empty; choose another with --target.")
    if is_numeric and np.isinf(column).any():
        raise ValueError(f"The target {target!r} holds infinity; leave such a cell empty.")
    if is_stated or roles.holds_classes(column):
        return
    is_counter = is_numeric and (column.diff().iloc[1:] == 1).all()
    if not is_numeric or (not is_chosen and (is_counter or roles.names_things(column))):
        counts = frame.nunique()
        few = [name for name in frame if 2 <= counts[name] <= _MOST_SUGGESTED]
        likely = [name for name in few if roles.holds_classes(frame[name])]
        such = f" such as {listed(likely, 8)}" * bool(likely)
        raise ValueError(
            f"The target {target!r} looks like an identifier, with {counts[target]:,} values in "
            f"{len(column):,} rows; choose a --target{such}."
        )


@dataclass(frozen=True)
class NumberLabels:
    """Classes that are written as numbers, and come back as they were written.

    So +1 and 2.0 are text, and 1.1 is not 1.10; but 2 and 2.0 in one file are one class.
    """

    spellings: dict[float, str] | None  # of whole numbers; None where all are plain integers

    @classmethod
    def of(cls, values: pd.Series, texts: pd.Series) -> Self:
        pairs = pd.DataFrame({"value": values, "text": texts}).value_counts(ascending=True).index
        if all(_is_plain(text) for _, text in pairs):
            return cls(None)
        return cls({v: text for v, text in pairs if v % 1 == 0 and abs(v) < _EXACT_FLOATS})

    def read(self, values: pd.Series, texts: pd.Series) -> pd.Series:
        texts = texts.where(values.notna())
        if self.spellings is not None:
            return values.map(self.spellings).astype("string").fillna(texts.astype("string"))
        if len(strays := values[values % 1 > 0]):  # in a block that the sample missed
            raise ValueError(
                f"The target {values.name!r} holds {strays.iloc[0]} among whole numbers; "
                f"mend it, or take it for a class with --text {values.name!r}."
            )
        if values.abs().max() >= _EXACT_FLOATS:  # an empty cell would have made them floats
            exact = [int(text) if isinstance(text, str) else None for text in texts]
            return pd.Series(exact, values.index, "Int64")
        return values.astype("Int64")


def _is_plain(text: str) -> bool:
    return text.removeprefix("-").isdecimal() and str(int(text)) == text and abs(int(text)) < 2**63
