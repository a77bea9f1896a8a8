"""Cells and counts as an explanation shows them."""

from typing import Any

import numpy as np
import pandas as pd

from kohonet.tables.cells import Kind
from kohonet.tables.days import from_days

LONGEST_TEXT = 40


def as_cells(numbers: np.ndarray, kind: Kind) -> Any:
    """The encoder's days and minutes as dates, durations and times again, to the second."""
    if kind == "time":
        return pd.DatetimeIndex(from_days(numbers / (24 * 60), "date")).round("s").time
    if kind in ("date", "duration"):
        times = pd.Series(from_days(numbers, kind))
        is_brief = kind == "duration" and times.abs().max() < pd.Timedelta(minutes=1)
        return times.array if is_brief else times.dt.round("s").array
    return numbers


def shown(value: Any, digits: int = 6) -> str:
    """On one short line. A number keeps its whole part, however few the digits."""
    if pd.isna(value) is True:
        return "empty"
    if isinstance(value, float | np.floating):
        whole = len(f"{abs(value):.0f}")
        return f"{value:.{whole + 1 if digits <= whole < 15 else digits}g}"
    text = "".join(mark if mark.isprintable() else " " for mark in str(value))
    text = text.removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else text
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 3] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
