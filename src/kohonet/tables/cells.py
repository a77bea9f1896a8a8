"""What a frame's column holds, by its cells' types, and those cells as numbers."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from kohonet.tables.days import as_days, as_minutes

Kind = Literal["number", "truth", "text", "date", "duration", "time"]

_BY_DTYPE: dict[str, Kind] = {
    **dict.fromkeys("iufc", "number"),
    "b": "truth",
    "M": "date",
    "m": "duration",
}
_BY_OBJECTS: dict[str, Kind] = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal", "empty"], "number"),
    "boolean": "truth",
    "date": "date",
    "datetime": "date",
    "timedelta": "duration",
    "time": "time",
}


def kind_of(cells: pd.Series, name: str) -> Kind:
    if kind := _BY_DTYPE.get(cells.dtype.kind):
        return kind
    objects = types.infer_dtype(cells)
    if objects in ("mixed", "mixed-integer"):
        present = cells.dropna()
        is_number = present.map(types.is_number)
        if present[is_number].nunique() > 10 * present[~is_number].astype(str).nunique():
            return "number"  # with a stray word, which `as_numbers` reports
        if not all(map(types.is_hashable, present)):
            raise TypeError(f"Each cell of column {name!r} must be a string or a number.")
    return _BY_OBJECTS.get(objects) or ("text" if cells.notna().any() else "number")


def as_numbers(cells: pd.Series, name: str) -> np.ndarray:
    """Truth is 1, dates and durations are days, and a time of day is minutes."""
    if cells.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {name!r}.")
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return cells.to_numpy()
    if types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float64, na_value=np.nan)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    if (kind := kind_of(cells, name)) in ("date", "duration", "time"):
        return as_minutes(cells) if kind == "time" else as_days(cells)
    numbers = pd.to_numeric(cells, errors="coerce")
    for stray in cells[numbers.isna() & cells.notna()]:
        if str(stray).strip() not in ("", "nan"):  # as an array of text spells an empty cell
            raise ValueError(f"Column {name!r} should hold numbers, but has {stray!r}.")
    return numbers.to_numpy(np.float64, na_value=np.nan)


def as_codes(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the column's texts, or -1 where it is empty, and those texts."""
    codes, distinct = cells.array.factorize()
    texts = distinct.tolist()
    return codes, texts if isinstance(distinct.dtype, pd.StringDtype) else [*map(spelling, texts)]


def spelling(value: Any) -> str:
    """One empty cell turns a column's 7 into 7.0; both are the category "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
