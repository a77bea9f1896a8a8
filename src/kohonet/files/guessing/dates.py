"""Dates as days since 1970, and times of day and durations as seconds."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.guessing.cell_types import all_of, count, refuse

SECONDS = {"minute": 60, "day": 24 * 60 * 60}  # in the units of clock times and of durations
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_CLOCK = (
    r"(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:[.,]\d+)?))?"
    r"(?: ?(?P<half>[aApP])\.?[mM]\.?)?"
)
TIME = rf"^(?:(?P<days>-?\d+) days?,? \+?)?{_CLOCK}$"
_DOTTED_TIME = r"^([01]?\d|2[0-3])\.([0-5]\d)\.([0-5]\d)$"
_DATE = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<first>\d{{4}}|\d\d?|{_MONTH})(?P<mark>[-/.年]|\.? )(?P<middle>\d\d?|{_MONTH})"
    rf"(?:[-/.月]|[.,]? )(?P<last>\d{{4}}|\d\d?)日?(?:[ T,:]+{_CLOCK}"
    r" ?(?:z|utc|gmt|[a-z]{1,2}[sd]t|[cew]et)?"  # a zone's name tells no offset: IST is three
    r"(?:(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?$"
)
_RUN_ON = rf"(?i)^(\d\d?)({_MONTH})(\d\d)"  # 31JAN2024, as SAS and Stata write it
_FIELDS = ("first", "middle", "last")
_LAST_YEAR = 9999  # databases write it for "never"
DAY_FIRST, MONTH_FIRST = "day first", "month first"


def holds_dates(strings: pd.Series) -> bool:
    """Whether nearly all of the first cells are written as dates."""
    cells = strings.dropna().iloc[:200]
    found = [re.match(_DATE, re.sub(_RUN_ON, r"\1-\2-\3", cell)) for cell in cells]
    dated = [bool(date and max(len(date["first"]), len(date["last"])) > 1) for date in found]
    return sum(dated) > 0.9 * len(dated)


class _Parts:
    """The named groups of a pattern, for each cell. One that is absent is "", or 0 as a number."""

    def __init__(self, text: pa.ChunkedArray, pattern: str) -> None:
        self.found = pc.extract_regex(text, pattern)
        self.is_matched = self.found.is_valid().to_numpy()

    def text(self, name: str) -> pa.ChunkedArray:
        return pc.ascii_lower(pc.struct_field(self.found, name).fill_null(""))

    def is_in(self, name: str, *choices: str) -> np.ndarray:
        return pc.is_in(self.text(name), pa.array(choices)).to_numpy()

    def length(self, name: str) -> np.ndarray:
        return pc.binary_length(self.text(name)).to_numpy()

    def month(self, name: str) -> np.ndarray:
        start = pc.utf8_slice_codeunits(self.text(name), 0, 3)
        return pc.index_in(start, pa.array(_MONTHS)).fill_null(-1).to_numpy() + 1

    def number(self, name: str) -> np.ndarray:
        digits = pc.replace_substring_regex(self.text(name), "^[a-z]*$", "0")
        return pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()

    def clock(self) -> np.ndarray:
        hour = self.number("hour")
        hour = np.where(self.length("half"), hour % 12 + 12 * self.is_in("half", "p"), hour)
        return (hour * 60 + self.number("minute")) * 60 + self.number("second")


def seconds(text: pa.ChunkedArray, is_time: bool) -> pa.ChunkedArray:
    """Of cells such as 13:50, 1:50 PM and `2 days 01:30:00`; null for any other.

    `18.00.00` is a time if the column `is_time`, or if some cell could not be a date.
    """
    if all_of(pc.match_substring_regex(text, _DOTTED_TIME)) and (
        is_time or count(pc.match_substring_regex(text, r"\.(00|1[3-9]|[2-5]\d)\."))
    ):
        text = pc.replace_substring_regex(text, _DOTTED_TIME, r"\1:\2:\3")
    if not count(pc.match_substring(text, ":")):
        return pa.chunked_array([pa.nulls(len(text), pa.float64())])
    parts = _Parts(text, TIME)
    total = parts.number("days") * SECONDS["day"] + parts.clock()
    return pa.chunked_array([pa.array(total, mask=~parts.is_matched)])


def days(text: pa.ChunkedArray, order: str | None) -> tuple[pa.ChunkedArray, str, bool]:
    """Days since 1970, whether the day or the month is first in 03/04/24, and if that is a guess.

    `order` is that of the column when it was first met: "" if it never mattered, None if now.
    """
    parts = _Parts(pc.replace_substring_regex(text, _RUN_ON, r"\1-\2-\3"), _DATE)
    first, middle, last = (parts.number(name) + parts.month(name) for name in _FIELDS)
    is_year_first = (parts.length("first") == 4) & (parts.month("first") == 0)
    is_open = parts.is_matched & (parts.length("first") <= 2) & (parts.length("middle") <= 2)
    year = np.where(is_year_first, first, last)
    is_short = ~is_year_first & (parts.length("last") < 4)
    year = year + is_short * np.where(year < 69, 2000, 1900)  # as POSIX has it

    def read(order: str) -> np.ndarray:
        is_open_so = (middle > 12) | ((first <= 12) & (order == MONTH_FIRST))
        is_month_first = (parts.month("first") > 0) | (is_open & is_open_so)
        day = np.select([is_year_first, is_month_first], [last, middle], first)
        return _days_of(year, np.where(is_month_first, first, middle), day)

    is_filled = text.is_valid().to_numpy()
    is_date = parts.is_matched & ~np.isnan(read(DAY_FIRST))
    refuse(pa.array(is_filled & ~is_date), text, "is not a date, such as 2024-01-31")
    shown = {DAY_FIRST: first > 12, MONTH_FIRST: middle > 12}
    proven = {name for name, shows in shown.items() if (shows & is_open).any()}
    is_unsure = is_open & (first <= 12) & (middle <= 12) & (first != middle)
    if not proven and not order and (is_open & parts.is_in("mark", ".", ". ")).any():
        proven = {DAY_FIRST}  # no country puts dots after the month first
    is_guess = order is None and not proven and bool(is_unsure.any())
    if is_guess:  # read the wrong way round, dates bunch at the start of each month or year
        proven = {min(shown, key=lambda name: _longest_gap(read(name)[is_date]))}
    if len(orders := proven | ({order} if order else set())) != 1:
        problem = "may have the day or the month first; write dates as in 2024-01-31"
        refuse(pa.array(is_unsure), text, problem)
    order = min(orders) if len(orders) == 1 else ""
    zone = (parts.number("zone_hours") * 60 + parts.number("zone_minutes")) * 60
    time = parts.clock() - np.where(parts.is_in("sign", "-"), -zone, zone)
    values = pa.array(read(order) + time / SECONDS["day"], mask=~is_date | (year == _LAST_YEAR))
    return pa.chunked_array([values]), order, is_guess


def _days_of(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """NaN where the calendar has no such day."""
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    start, end = (edge.astype("datetime64[D]").astype(np.int64) for edge in (months, months + 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(exists, start + day - 1, np.nan)


def _longest_gap(days: np.ndarray) -> float:
    return float(np.diff(np.unique(days)).max(initial=0))
