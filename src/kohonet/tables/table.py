"""An array or a frame as the estimators see it: columns of numbers, or of codes for text."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from kohonet.tables.categories import Categories, is_empty
from kohonet.tables.cells import Kind, as_codes, as_numbers, kind_of, spelling

FEW_ROWS = 20  # copying so few takes less time than pandas needs to hand out their columns
SMALL_BLOCK = 20_000  # cells; copying so few to one layout costs less than compiling another
THREADED_ROWS = 20_000  # from here, hashing a column's texts outlasts a hand-over to a thread

NumberReader = Callable[[pd.Series, str], np.ndarray]


@dataclass
class Table:
    """The user's own memory wherever it already holds numbers: no copy is made."""

    names: list[str]
    values: np.ndarray | list[np.ndarray]  # a matrix, which may be sparse, or its columns
    texts: dict[int, list[str]]  # for a text column, what its codes stand for; NaN is empty
    kinds: list[Kind]
    notations: dict[str, Any] = field(default_factory=dict)  # how some columns spell their numbers

    @classmethod
    def read(cls, data: Any, names: list[str], text_columns: Collection[int] | None = None) -> Self:
        """Take the result of `as_tabular`. `text_columns` overrides the cells' types."""
        if not text_columns and (matrix := _as_matrix(data)) is not None:
            return cls(
                names, matrix, {}, ["truth" if matrix.dtype == bool else "number"] * len(names)
            )
        columns, texts, kinds = [], {}, []
        for position, (name, cells) in enumerate(zip(names, _series(data), strict=True)):
            if text_columns is None:
                kinds.append(kind_of(cells, name))
            else:
                kinds.append("text" if position in text_columns else "number")
            if kinds[-1] == "text":
                codes, found = as_codes(cells)
                kept = np.array([not is_empty(text) for text in found], bool)
                texts[position] = [
                    text for text, is_kept in zip(found, kept, strict=True) if is_kept
                ]
                columns.append(_looked_up(codes, np.where(kept, kept.cumsum() - 1, np.nan)))
            else:
                columns.append(as_numbers(cells, name))
        return cls(names, columns, texts, kinds)

    @classmethod
    def read_known(
        cls,
        data: Any,
        names: list[str],
        kinds: list[Kind],
        categories: Mapping[int, Categories],
        numbers: NumberReader,
        each: Callable[..., Iterable[np.ndarray]] = map,
    ) -> Self:
        """As a model knows the columns: a text's code is its place among the model's categories.

        `each` is like `map`, and may read columns on several threads.
        """
        texts = {column: known.names for column, known in categories.items()}
        if isinstance(data, pd.DataFrame) and len(data) <= FEW_ROWS:
            with suppress(TypeError):  # dates and spelled numbers need the long way
                return cls(names, _few_rows(data, categories), texts, kinds)
        if not categories and (matrix := _as_matrix(data)) is not None:
            return cls(names, matrix, texts, kinds)
        series = _series(data)

        def column(position: int) -> np.ndarray:
            if position not in categories:
                return numbers(series[position], names[position])
            codes, found = as_codes(series[position])
            return _looked_up(codes, list(map(categories[position].code, found)))

        is_long = len(categories) > 1 and len(series[0]) > THREADED_ROWS
        return cls(names, list((each if is_long else map)(column, range(len(names)))), texts, kinds)

    def without_marks(self) -> Self:
        """With empty cells for the numbers, such as -9999, that a notation calls missing."""
        marks = {name: own.missing for name, own in self.notations.items() if own.missing}
        if not marks:
            return self
        columns = list(self.columns)
        for column, name in enumerate(self.names):
            if name in marks and column not in self.texts:
                cells = columns[column]
                own = np.array(marks[name], np.result_type(cells, np.float32))
                columns[column] = np.where(np.isin(cells, own), np.nan, cells)
        return replace(self, values=columns)

    @property
    def columns(self) -> np.ndarray | list[np.ndarray]:
        return self.values.T if isinstance(self.values, np.ndarray) else self.values

    def __len__(self) -> int:
        return len(self.values[0]) if isinstance(self.values, list) else self.values.shape[0]

    def take(self, rows: slice | np.ndarray) -> np.ndarray:
        """Some rows as a float matrix, read-only so that kernels compile fewer variants."""
        if isinstance(self.values, list):
            block = np.array([column[rows] for column in self.values], np.float64).T
        elif not isinstance(self.values, np.ndarray):
            block = self.values[rows].toarray()
        elif self.values.flags.c_contiguous and not isinstance(rows, slice):
            block = self.values.take(rows, axis=0)  # faster, but it copies other layouts whole
        else:
            block = self.values[rows]
        if block.size < SMALL_BLOCK:
            block = np.ascontiguousarray(block, np.float64)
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
    from sklearn.utils import check_array  # takes long, and predicting from a frame needs none

    return check_array(data, dtype=object if mixed else None, ensure_all_finite=False)


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


def column_names(data: pd.DataFrame | np.ndarray) -> list[str]:
    if not isinstance(data, pd.DataFrame):
        return [f"x{position}" for position in range(data.shape[1])]
    names = [str(name) for name in data.columns.tolist()]
    if len(set(names)) < len(names):
        raise ValueError(f"More than one column is named {Counter(names).most_common()[0][0]!r}.")
    return names


def has_names(data: Any) -> bool:
    """As in scikit-learn, only text counts as a column's name."""
    return isinstance(data, pd.DataFrame) and any(isinstance(name, str) for name in data.columns)


def _as_matrix(data: pd.DataFrame | np.ndarray) -> np.ndarray | None:
    """An array of numbers, or a frame that pandas holds as one and hands out without a copy."""
    if not isinstance(data, pd.DataFrame):
        return data if data.dtype.kind in "biuf" else None
    head = data[:1]
    cells = head.to_numpy()
    is_one = cells.dtype.kind == "f" and np.may_share_memory(cells, head.to_numpy())
    return data.to_numpy() if is_one else None


def _series(data: pd.DataFrame | np.ndarray) -> list[pd.Series]:
    frame = pd.DataFrame(data) if isinstance(data, np.ndarray) else data
    return [cells for _, cells in frame.items()]


def _looked_up(codes: np.ndarray, values: Any) -> np.ndarray:
    """The code -1 gives NaN."""
    return np.append(np.array(values, np.float32), np.float32(np.nan)).take(codes)


def _few_rows(frame: pd.DataFrame, categories: Mapping[int, Categories]) -> np.ndarray:
    """All cells at once."""
    source = frame.iloc[0] if len(frame) == 1 else frame  # pandas hands out one row soonest
    if categories and source is not frame and source.dtype.kind != "O":
        source = frame  # as floats, long numbers that name categories would be rounded
    cells = source.to_numpy(object, copy=True).reshape(frame.shape)
    cells[pd.isna(cells)] = None
    rows = cells.tolist()
    for row in rows:
        for column, known in categories.items():
            row[column] = None if row[column] is None else known.code(spelling(row[column]))
        if not all(isinstance(cell, int | float | np.floating | np.integer | None) for cell in row):
            raise TypeError("Not every cell is a number.")
    return np.array(rows, np.float64)
