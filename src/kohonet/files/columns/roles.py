"""What a column is good for: learning from, being the target, or neither."""

import re

import numpy as np
import pandas as pd

from kohonet.files.guessing import dates
from kohonet.tables.names import is_unnamed

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|identifier$|^id[\W_])|[a-z](Id|ID)$")
_SERIAL_NAME = re.compile(r"(?i)(^|[\W_])(no|nr|number|code|serial|index|key|№|номер)\.?$")
# Someone who is measured many times; the next rows will be of someone else.
_SUBJECT_NAME = re.compile(
    r"(?i)^(?:(?P<someone>patient(?:en)?|participant|person|respondent|speaker|proband|пациент)"
    r"|pat|ptid|u?subj|subject|individual|donor|student|customer|client|user|animal|mouse|specimen"
    r"|sample|case|well|pid|mrn)"
    r"[\W_]*(?P<key>id|identifier|no|nr|num|number|nummer|name|#)?(?:code)?\.?$"
)
_TIME_NAME = re.compile(r"(?i)time|(^|[\W_])(ts|epoch|at)$")
_DATE_NAME = re.compile(
    r"(?i:(^|[\W_])(?<!\bto.)(?<!_to.)(date(.?time)?|time.?stamp|datum|fecha|дата|日期)$"
    r"|^date[\W_])|[a-z](?<!To)Date$"
)
_YEAR = r"(?:19|20)\d\d"
_MONTH = rf"{_YEAR}[-/](?:0\d|1[0-2])"
_PACKED_DATE = rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?:T?\d{{4,6}})?(?:\.0)?"
_FIRST_SERIAL_DAY = 10_000  # 1927 to a spreadsheet; a smaller number is a day of a month or a year
_UNIX_TIME = r"1\d{9}(?:\d{3})*(?:\.\d+)?"  # from 2001 to 2033, in seconds or their fractions
_GLANCED_ROWS, _JUDGED_ROWS = 200, 5000
_MOST_KINDS, _MOST_KINDS_OF_PEOPLE = 30, 8
_FEWEST_SUBJECTS = 5
DATE, IDENTIFIER = "a date", "an identifier"


def reason_to_leave_out(name: str, column: pd.Series) -> str | None:
    """What makes the column useless or harmful to learn from, if anything does."""
    values = column.dropna()
    if values.empty:
        return "empty"
    if stands_for_dates(values.rename(name)):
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
    return stands_for_dates(column) or _are_all(column, _MONTH)


def stands_for_dates(column: pd.Series) -> bool:
    """Also 20240131 and, under a name that says so, a count of days or seconds or any spelling."""
    name = str(column.name)
    if holds_dates(column) or (_are_all(column, _PACKED_DATE) and not is_named_as_key(name)):
        return True
    if _TIME_NAME.search(name) and _are_all(column, _UNIX_TIME):
        return True
    if not _DATE_NAME.search(name) or _are_all(column, _MONTH):
        return False
    if column.dtype.kind in "iuf":
        return bool(column.min() > _FIRST_SERIAL_DAY)
    return _are_all(column, rf".*{_YEAR}.*")


def _are_all(column: pd.Series, pattern: str) -> bool:
    cells = column.iloc[: 10 * _GLANCED_ROWS].dropna()
    cells = (cells if len(cells) else column.dropna()).iloc[:_GLANCED_ROWS]
    return len(cells) > 0 and all(re.fullmatch(pattern, str(cell)) for cell in cells)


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


def is_numbered(column: pd.Series) -> bool:
    """Whether it holds codes such as 17 or P017, rather than words."""
    return _are_all(column, r".*\d.*")


def is_named_as_key(name: str) -> bool:
    return any(pattern.search(name) for pattern in (_ID_NAME, _SUBJECT_NAME, _SERIAL_NAME))


def _glance(column: pd.Series) -> pd.Series:
    return column.dropna().iloc[:_GLANCED_ROWS].astype(str)


def _names_subjects(name: str, values: pd.Series) -> bool:
    """Unlike a school's subjects, or a yes or no, these are several, and numbered or named."""
    heading = _SUBJECT_NAME.search(name)
    if not heading or (n_distinct := values.nunique()) < _FEWEST_SUBJECTS:
        return False
    if pd.api.types.is_numeric_dtype(values):
        return _are_whole(values.to_numpy())
    if is_numbered(values) or (heading["key"] and not name.lower().startswith("subject")):
        return True
    # Other words may be kinds, such as driver and cyclist or cat and dog, which are few.
    return n_distinct > (_MOST_KINDS_OF_PEOPLE if heading["someone"] else _MOST_KINDS)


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
