"""Dates and durations as days, and times of day as minutes: what every model takes them for."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

_DAY, _MILLISECONDS_A_DAY = np.timedelta64(1, "D"), 86_400_000
NEVER = 2_932_532  # 9999-01-01; databases write that year for a date that has not come


def as_days(cells: Any) -> np.ndarray:
    """pyarrow's or pandas' durations, or dates since 1970 UTC, of any unit. NaN is empty."""
    values = _arrow(cells).to_numpy(zero_copy_only=False)
    if values.dtype.kind == "m":
        return values / _DAY
    days = (values - np.datetime64(0, "D")) / _DAY
    return np.where(days < NEVER, days, np.nan)


def from_days(days: Any, kind: str) -> np.ndarray:
    """A "date" or a "duration", to the millisecond."""
    ticks = (np.asarray(days, np.float64) * _MILLISECONDS_A_DAY).round()
    return ticks.astype("M8[ms]" if kind == "date" else "m8[ms]")


def as_minutes(cells: Any) -> np.ndarray:
    """Times of day, since midnight."""
    ticks = _arrow(cells).cast(pa.time64("ns")).cast(pa.int64())
    return ticks.to_numpy(zero_copy_only=False) / 60e9


def _arrow(cells: Any) -> Any:
    if not isinstance(cells, pd.Series):
        return cells
    if cells.dtype == object and {date} < set(map(type, cells.dropna())):
        cells = cells.map(pd.Timestamp)  # pyarrow would take all for whole days, as the first is
    return pa.array(cells, from_pandas=True)
