"""What `fit` was given, checked: some rows with their targets, weights and groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from kohonet.tables.cells import spelling
from kohonet.tables.sparse import as_sparse_rows, is_sparse
from kohonet.tables.table import Table, as_tabular, column_names, has_names

Reader = Callable[[Any], Table]

HEAVIEST = 1e20  # weighted sums must fit in float32


@dataclass
class Part:
    """Rows that fit in memory."""

    number: int
    data: Any  # the columns that are learned from, as they came
    table: Table
    named: bool
    labels: np.ndarray | None  # positions in `distinct_labels`; -1 where unlabelled
    distinct_labels: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None
    values: np.ndarray | None = None  # (rows, targets) of a number; NaN where a row has none
    value_names: list[str] | None = None  # None where the target is a single column


@dataclass
class ColumnNames:
    """Several targets, by their columns in X."""

    names: list[str]


PartReader = Callable[..., Part]  # `read_part`, with its keywords given


def read_part(
    number: int,
    X: Any,
    y: Any,
    weights: Any,
    groups: Any = None,
    *,
    reader: Reader,
    numeric: bool,
    in_parts: bool = False,
) -> Part:
    """Check what `fit` was given. `y`, `weights` and `groups` may name a column of X."""
    X, several = as_sparse_rows(X) if is_sparse(X) else as_tabular(X), isinstance(y, ColumnNames)
    roles = [
        role for role in (*(y.names if several else [y]), weights, groups) if isinstance(role, str)
    ]
    if roles:
        for role in roles:
            if role not in getattr(X, "columns", ()):
                raise ValueError(f"The table has no column {role!r}.")
        y, weights, groups = (X[v] if isinstance(v, str) else v for v in (y, weights, groups))
        y = X[y.names] if several else y
        X = as_tabular(X.drop(columns=roles))
    labels, distinct = (
        (None, np.empty(0)) if y is None or numeric else _codes(y, X.shape[0], "labels")
    )
    values = _values(y, X.shape[0]) if numeric and y is not None else (None, None)
    if groups is not None:
        groups, names = _codes(groups, X.shape[0], "groups")
        if in_parts:  # a group's number must be the same in each, so it is a hash of its name
            hashes = pd.util.hash_array(np.array([*map(spelling, names.tolist()), ""], object))
            groups = (hashes >> 1).astype(np.int64)[groups]
    weights = read_weights(weights, X.shape[0])
    return Part(number, X, reader(X), has_names(X), labels, distinct, weights, groups, *values)


def is_list_of_names(role: Any) -> bool:
    return isinstance(role, list) and bool(role) and all(isinstance(name, str) for name in role)


def _values(y: Any, n_rows: int) -> tuple[np.ndarray, list[str] | None]:
    y = y.to_pandas() if hasattr(y, "to_pandas") else y
    y = y if hasattr(y, "ndim") else np.asarray(y)
    frame = pd.DataFrame({"target": as_column(y)} if y.ndim < 2 else y, copy=False)
    if len(frame) != n_rows:
        raise ValueError(f"There are {n_rows} rows, but {len(frame)} targets.")
    names = [f"y{n}" for n in range(frame.shape[1])] if isinstance(y, np.ndarray) else None
    names = names if names and y.ndim == 2 else column_names(frame)
    values = Table.read(frame, names, text_columns=()).take(slice(None)).astype(np.float64)
    values.flags.writeable = False  # as a table's blocks are, so that one kernel serves both
    if np.isinf(values).any():
        raise ValueError("Input y contains infinity; leave such a cell empty instead.")
    return values, names if y.ndim == 2 else None


def as_column(values: Any) -> Any:
    """A pandas array or a 1-D NumPy one, in which an empty cell changes no other's type."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biuf":
        return values  # `column_or_1d` would take a tenth of a small fit
    if hasattr(values, "to_pandas"):  # Polars and pyarrow
        values = values.to_pandas(integer_object_nulls=True)
    if isinstance(values, pd.Series | pd.Index | ExtensionArray):
        return pd.Series(values, copy=False).array
    if np.ma.is_masked(values):
        values = np.where(values.mask, np.array(None), values.data)
    from sklearn.utils import column_or_1d  # takes long, and predicting needs none

    values = _exactly(values) if isinstance(values, list | tuple) else np.asarray(values)
    return column_or_1d(values.astype(object) if values.dtype.kind == "T" else values, warn=True)


def _exactly(values: list[Any] | tuple[Any, ...]) -> np.ndarray:
    """Left alone, NumPy turns NaN or 1 among texts into text, and rounds some long integers."""
    array, objects = np.asarray(values), np.array(values, object)
    return array if array.dtype.kind not in "Uf" or (array == objects).all() else objects


def _codes(values: Any, n_rows: int, what: str) -> tuple[np.ndarray, np.ndarray]:
    values = as_column(values)
    if len(values) != n_rows:
        raise ValueError(f"There are {n_rows} rows, but {len(values)} {what}.")
    codes, distinct = pd.factorize(values) if isinstance(values, np.ndarray) else values.factorize()
    distinct = np.asarray(distinct)
    if distinct.dtype == object and not any(isinstance(value, str) for value in distinct):
        distinct = _exactly(distinct.tolist())
    return codes, distinct


def read_weights(weights: Any, n_rows: int) -> np.ndarray:
    if weights is None:
        return np.ones(n_rows, np.float32)
    with np.errstate(over="ignore"):
        weights = np.array(weights, np.float32)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight needs one number for each of the {n_rows} rows.")
    if not 0 <= weights.min() <= weights.max() <= HEAVIEST:
        raise ValueError(f"Row weights must be finite numbers up to {HEAVIEST}, and none negative.")
    return weights


def names_or_lacks(role: Any) -> bool:
    return role is None or isinstance(role, str | ColumnNames)
