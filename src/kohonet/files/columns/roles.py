"""What a column is good for: learning from, being the target, or neither."""

import re

import numpy as np
import pandas as pd

from kohonet.files.guessing import dates
from kohonet.tables.names import is_unnamed

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$")
_SERIAL_NAME = re.compile(r"(?i)(^|[\W_])(no|nr|number|code|serial|index|key|№|номер)\.?$")
# Someone who is measured many times; the next rows will be of someone else.
_SUBJECT_NAME = re.compile(
    r"(?i)^(patient|pat|subject|subj|participant|person|respondent|individual|donor|speaker|student"
    r"|customer|client|user|animal|mouse|specimen|пациент)[\W_]*(id|no|nr|num|number|code|#)?\.?$"
)
_MONTH = r"(?:19|20)\d\d[-/](?:0\d|1[0-2])"
_JUDGED_ROWS = 5000
_MOST_KINDS = 30
_FEWEST_SUBJECTS = 5
DATE, IDENTIFIER = "a date", "an identifier"


def reason_to_leave_out(name: str, column: pd.Series) -> str | None:
    """What makes the column useless or harmful to learn from, if anything does."""
    values = column.dropna()
    if values.empty:
        return "empty"
    if holds_dates(values):
        return DATE
    if _names_subjects(name, values):
        return IDENTIFIER
    if pd.api.types.is_numeric_dtype(values):
        return IDENTIFIER if _is_serial(name, values.to_numpy()) else None
    n_distinct = values.nunique()
    if n_distinct > max(20, len(values) / 5) and _glance(values).str.count(" ").mean() >= 5:
        return "free text"
    is_mostly_unique = n_distinct > max(20, len(values) * 2 / 3) or n_distinct == len(values) >= 8
    is_named_so = _ID_NAME.search(name) and _are_many(n_distinct, len(values))
    return IDENTIFIER if is_mostly_unique or is_named_so else None


def holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "biufmM":
        return column.dtype.kind == "M"
    return dates.holds_dates(_glance(column))


def holds_times(column: pd.Series) -> bool:
    """Dates, or months such as 2024-01, which are also good categories."""
    if holds_dates(column) or column.dtype.kind in "biufm":
        return holds_dates(column)
    return bool(column.notna().any() and _glance(column).str.fullmatch(_MONTH).all())


def names_things(column: pd.Series) -> bool:
    """Whether it is an identifier whose repeats mean the same thing again.

    Those of a row counter, which starts anew in each of several joined files, do not.
    """
    name = str(column.name)
    if column.dtype.kind in "biufmM" and not is_named_as_key(name):
        return False
    return reason_to_leave_out(name, column) == IDENTIFIER


def may_name_groups(column: pd.Series) -> bool:
    if column.dtype.kind in "biufmM":
        return is_named_as_key(str(column.name))
    return not holds_times(column)


def is_named_as_key(name: str) -> bool:
    return any(pattern.search(name) for pattern in (_ID_NAME, _SUBJECT_NAME, _SERIAL_NAME))


def _glance(column: pd.Series) -> pd.Series:
    return column.dropna().iloc[:200].astype(str)


def _names_subjects(name: str, values: pd.Series) -> bool:
    """Unlike a school's subjects, or a yes or no, these are several and are numbered."""
    if not _SUBJECT_NAME.search(name) or values.nunique() < _FEWEST_SUBJECTS:
        return False
    if pd.api.types.is_numeric_dtype(values):
        return _are_whole(values.to_numpy())
    return bool(_glance(values).str.contains(r"\d").all())


def _is_serial(name: str, values: np.ndarray) -> bool:
    if not _are_whole(values[:100]) or not _are_whole(values):
        return False
    n_rows, n_distinct = len(values), len(pd.unique(values))
    if name in ("unnamed 1", "Unnamed: 0") or name.startswith("__index_level_"):
        return True
    if is_unnamed(name) or _ID_NAME.search(name):
        return n_distinct > n_rows / 2 if is_unnamed(name) else _are_many(n_distinct, n_rows)
    steps = np.diff(values.astype(float))
    if n_distinct < 0.9 * n_rows:  # files joined end to end each count from the start
        return n_distinct > max(31, n_rows / 5) and (steps == 1).mean() > 0.9
    if n_rows >= 5 and (steps == 1).all():
        return True
    if n_rows >= 20 and max((steps >= 0).mean(), (steps <= 0).mean()) > 0.9:
        return bool(_SERIAL_NAME.search(name)) or not _has_a_thin_tail(values)
    # Shuffled, a serial number still repeats far less than measurements in its range would.
    expected_repeats = n_rows**2 / (2 * (float(values.max()) - float(values.min()) + 1))
    return expected_repeats >= 8 and n_rows - n_distinct <= expected_repeats / 10


def _are_many(n_distinct: int, n_rows: int) -> bool:
    """A few sites are categories; patients with several rows each are not."""
    return n_distinct > min(n_rows / 2, _MOST_KINDS)


def _has_a_thin_tail(values: np.ndarray) -> bool:
    """Measurements that a table is sorted by grow sparse toward an end; serial numbers do not."""
    gaps = np.diff(np.unique(values).astype(float))
    usual, n_outer = np.median(gaps), max(5, len(gaps) // 20)
    return bool(usual > 2 and max(map(np.median, (gaps[:n_outer], gaps[-n_outer:]))) > 3 * usual)


def _are_whole(values: np.ndarray) -> bool:
    return values.dtype.kind in "iu" or bool(
        (np.isfinite(values) & (values == values.round())).all()
    )


def holds_classes(column: pd.Series) -> bool:
    """Whether the values repeat as classes do, unlike a measurement's or an identifier's."""
    counts = column.value_counts()
    if len(counts) > 10 and (counts == 1).mean() > 0.75:
        return False
    if not pd.api.types.is_numeric_dtype(column):
        return True
    values = counts.index.to_numpy()
    if not _are_whole(values):
        return len(counts) <= 10 and counts.mean() >= 2
    is_balanced = counts.min() >= max(2, counts.max() / 5)
    if len(counts) <= 20 or is_balanced:
        return True
    if np.ptp(values) < 1.5 * len(values):  # a run: classes count from the start, ages do not
        return values.min() <= 1
    return (counts == 1).mean() < 0.1 or (len(counts) <= 100 and counts.mean() >= 10)


def giveaways(features: pd.DataFrame, labels: pd.Series) -> list[str]:
    """The columns that settle the class alone: sorted by one, neighbours share their class."""
    classes = pd.factorize(labels)[0]
    rows = np.random.default_rng(0).permutation(np.flatnonzero(classes >= 0))[:_JUDGED_ROWS]
    classes, features = classes[rows], features.iloc[rows]
    shares = np.bincount(classes) / len(classes)
    changes_by_chance = (1 - shares @ shares) * len(classes)
    if changes_by_chance < 20:
        return []

    def gives_away(column: pd.Series) -> bool:
        ranks = pd.factorize(column, sort=True)[0]
        order = np.argsort(ranks, kind="stable")
        changes = np.diff(classes[order]) != 0
        if pd.api.types.is_numeric_dtype(column) or ranks.max() > len(rows) / 5:
            n_changes = changes.sum() - (len(shares) - 1)
        else:  # categories have no order, so the step from one to the next says nothing
            n_changes = (changes & (np.diff(ranks[order]) == 0)).sum()
        return n_changes <= 0.02 * changes_by_chance

    return [name for name in features if gives_away(features[name])]
