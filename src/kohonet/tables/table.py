"""An array or a frame as the estimators see it: columns of numbers, or of codes for text."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.utils import check_array

_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
FEW_ROWS = 20  # copying so few takes less time than pandas needs to hand out their columns


@dataclass
class Table:
    """The user's own memory wherever it already holds numbers: no copy is made."""

    names: list[str]
    values: np.ndarray | list[np.ndarray]  # a matrix, or its columns
    texts: dict[int, list[str]]  # for a text column, what its codes stand for; NaN is empty

    @classmethod
    def read(cls, data: Any, names: list[str], text_columns: Collection[int] | None = None) -> Self:
        """Take the result of `as_tabular`. `text_columns` overrides what the cells look like."""
        if isinstance(data, pd.DataFrame) and len(data) <= FEW_ROWS and text_columns is not None:
            with suppress(TypeError, ValueError):  # dates and stray words need the long way
                return cls._of_few(data, names, list(text_columns))
        if isinstance(data, pd.DataFrame) and not text_columns and _is_one_matrix(data):
            data = data.to_numpy()
        if isinstance(data, np.ndarray):
            if data.dtype.kind in "biuf" and not text_columns:
                return cls(names, data, {})
            if data.dtype.kind == "U" and text_columns is None:  # one text cell made all text
                text_columns = [n for n, cells in enumerate(data.T) if not _spells_numbers(cells)]
            data = pd.DataFrame(data)
        columns, texts = [], {}
        for position, (name, (_, cells)) in enumerate(zip(names, data.items(), strict=True)):
            if _is_text(cells, name) if text_columns is None else position in text_columns:
                codes, distinct = pd.factorize(cells)
                texts[position] = [spelling(value) for value in distinct.tolist()]
                columns.append(np.where(codes < 0, np.nan, codes).astype(np.float32))
            else:
                columns.append(_numbers(cells, name))
        return cls(names, columns, texts)

    @classmethod
    def _of_few(cls, frame: pd.DataFrame, names: list[str], text_columns: list[int]) -> Self:
        """All cells at once; each text's code is its row's number."""
        source = frame.iloc[0] if len(frame) == 1 else frame  # pandas hands out one row soonest
        if text_columns and source is not frame and source.dtype.kind != "O":
            source = frame  # as floats, long numbers that name categories would be rounded
        cells = source.to_numpy(object, copy=True).reshape(frame.shape)
        words = cells[:, text_columns]
        cells[:, text_columns] = np.where(pd.isna(words), np.nan, np.arange(len(cells))[:, None])
        texts = [list(map(spelling, column)) for column in words.T.tolist()]
        return cls(names, cells.astype(float), dict(zip(text_columns, texts, strict=True)))

    @property
    def columns(self) -> np.ndarray | list[np.ndarray]:
        return self.values.T if isinstance(self.values, np.ndarray) else self.values

    def __len__(self) -> int:
        return len(self.columns[0])

    def take(self, rows: slice | np.ndarray) -> np.ndarray:
        """Some rows as a float matrix, read-only so that kernels compile fewer variants."""
        if isinstance(self.values, list):
            block = np.array([column[rows] for column in self.values], np.float64).T
        elif self.values.flags.c_contiguous and not isinstance(rows, slice):
            block = self.values.take(rows, axis=0)  # faster, but it copies other layouts whole
        else:
            block = self.values[rows]
        block = np.asarray(block, np.float32 if block.dtype == np.float32 else np.float64)
        block = block.view()
        block.flags.writeable = False
        return block


def as_tabular(data: Any) -> pd.DataFrame | np.ndarray:
    """A pandas frame or a 2-D array, with at least one cell."""
    if hasattr(data, "to_pandas"):  # Polars and pyarrow
        data = data.to_pandas()
    if isinstance(data, pd.DataFrame):
        if data.empty:
            raise ValueError(f"The table has no {'columns' if len(data) else 'rows'}.")
        return data
    if type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype.kind == "f":
        return data  # `check_array` would take longer than predicting a row does
    is_array = hasattr(data, "__array__") or hasattr(data, "shape")
    if is_dask(data) or not (is_array or isinstance(data, list | tuple)):
        kind = "a Dask collection" if is_dask(data) else f"a {type(data).__name__}"
        raise ValueError(f"Expected an array or a data frame in memory, not {kind}.")
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)
    # Left alone, NumPy would turn a list's numbers into text wherever one cell is text.
    mixed = isinstance(data, list | tuple) and np.asarray(data).dtype.kind == "U"
    return check_array(data, dtype=object if mixed else None, ensure_all_finite=False)


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


def column_names(data: pd.DataFrame | np.ndarray) -> list[str]:
    if isinstance(data, np.ndarray):
        return [f"x{position}" for position in range(data.shape[1])]
    names = [str(name) for name in data.columns.tolist()]
    if len(set(names)) < len(names):
        raise ValueError(f"More than one column is named {Counter(names).most_common()[0][0]!r}.")
    return names


def has_names(data: Any) -> bool:
    """As in scikit-learn, only text counts as a column's name."""
    return isinstance(data, pd.DataFrame) and any(isinstance(name, str) for name in data.columns)


def _is_one_matrix(frame: pd.DataFrame) -> bool:
    """Whether pandas holds the frame as one block of numbers, which it hands out without a copy."""
    head = frame[:1]
    cells = head.to_numpy()
    return cells.dtype.kind == "f" and np.may_share_memory(cells, head.to_numpy())


def _is_text(cells: pd.Series, name: str) -> bool:
    if cells.dtype.kind in "biufcmM":
        return False
    kind = types.infer_dtype(cells)
    if kind in ("mixed", "mixed-integer"):
        present = cells.dropna()
        is_number = present.map(types.is_number)
        if present[is_number].nunique() > 10 * present[~is_number].astype(str).nunique():
            return False  # numbers with a stray word, which `_numbers` reports
        if not all(map(types.is_hashable, present)):
            raise TypeError(f"Each cell of column {name!r} must be a string or a number.")
    return kind not in {*_NUMBER_KINDS, "date", "datetime"} and bool(cells.notna().any())


def _spells_numbers(cells: np.ndarray) -> bool:
    try:
        pd.to_numeric(cells[cells != "nan"])
    except ValueError:
        return False
    return True


def _numbers(cells: pd.Series, name: str) -> np.ndarray:
    if cells.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in column {name!r}.")
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return cells.to_numpy()
    if cells.dtype.kind == "M" or types.infer_dtype(cells) in ("date", "datetime"):
        cells = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")
    if cells.dtype.kind == "m":
        cells = cells / pd.Timedelta(days=1)
    if types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float64, na_value=np.nan)
    numbers = pd.to_numeric(cells, errors="coerce")
    for stray in cells[numbers.isna() & cells.notna()]:
        if stray not in ("", "nan"):  # as an array of text spells an empty cell
            raise ValueError(f"Column {name!r} should hold numbers, but has {stray!r}.")
    return numbers.to_numpy(np.float64, na_value=np.nan)


def spelling(value: Any) -> str:
    """One empty cell turns a column's 7 into 7.0; both are the category "7"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
