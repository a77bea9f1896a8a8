"""What a report is about: a model, and the user's rows, checked and aligned by position."""

from typing import Any

import numpy as np
import pandas as pd

from kohonet.rows.sources import is_in_memory, read_weights
from kohonet.tables.names import listed
from kohonet.tables.table import as_tabular, column_names

MOST_REVEALED = 40  # columns


class Subject:
    """`y` and `sample_weight` may name columns of X, as they may in `fit`.

    Parameters
    ----------
    title : the page's heading.
    sample_weight : weighs the error. The map counts rows, and leaves out those of weight 0.
    n_rows, row_numbers : where X is a sample, the whole table's length and each row's number.
    reveal : names of X's columns, or a frame with a row for each of X's, shown for typical rows.
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any,
        *,
        title: str | None = None,
        sample_weight: Any = None,
        n_rows: int | None = None,
        row_numbers: Any = None,
        reveal: Any = None,
        groups: Any = None,
        order: Any = None,
        row_names: Any = None,
    ) -> None:
        if not is_in_memory(X):
            raise ValueError("A report needs its rows in memory; pass a sample of them.")
        X, encoder = as_tabular(X), model.fitted_encoder()
        self._table = pd.DataFrame(X, copy=False).set_axis(column_names(X), axis=1)
        self.model, self.title, self.n_rows = model, title, n_rows or len(X)
        self.is_sample, self.is_weighted = self.n_rows > len(X), sample_weight is not None

        weights = read_weights(self._looked_up(sample_weight), len(X))
        self._counted = weights > 0
        self.weights = weights[self._counted]
        selected = pd.DataFrame(encoder.select(X, type(model).__name__), copy=False)
        self.X = self._kept(selected.set_axis(encoder.columns, axis=1), "rows")
        self.y = self.column(y, "labels")
        self.target = None if y is None or self.y.name is None else str(self.y.name)
        numbers = np.arange(1, len(X) + 1) if row_numbers is None else row_numbers
        self.row_numbers = self.column(numbers, "row numbers").to_numpy(int)
        self.groups, self.order = self.column(groups, "groups"), self.column(order, "places")
        self.row_names = self.column(row_names, "names")

        self.reveal = None
        if reveal is not None:
            named = isinstance(reveal, list | tuple | pd.Index)
            cells = pd.DataFrame(self._columns(reveal) if named else self._looked_up(reveal))
            self.reveal = self._kept(cells.iloc[:, :MOST_REVEALED], "rows to reveal")

    def column(self, values: Any, what: str) -> Any:
        """A Series for the rows that count, or None for None."""
        if values is None:
            return None
        values = self._looked_up(values)
        if getattr(values, "ndim", 1) == 2:
            values = values.squeeze(axis=1)
        return self._kept(pd.Series(values), what)

    def by_position(self, predicted: Any) -> pd.Series:
        """The predictions for labelled rows that count."""
        if isinstance(predicted, pd.Series) and not predicted.index.equals(self._table.index):
            positions = pd.RangeIndex(len(self._table))
            if not predicted.index.isin(positions).all():
                raise ValueError("Predictions for some of the rows must be indexed by position.")
            predicted = predicted.astype(object).reindex(positions)
        return self.column(predicted, "predictions")[self.y.notna()].dropna()

    def _looked_up(self, values: Any) -> Any:
        if isinstance(values, str):
            return self._columns([values])[values]
        return values.to_pandas() if hasattr(values, "to_pandas") else values

    def _columns(self, names: Any) -> pd.DataFrame:
        names = [str(name) for name in names]
        if absent := [name for name in names if name not in self._table]:
            raise ValueError(f"The table has no such column: {listed(absent)}.")
        return self._table[names]

    def _kept(self, rows: Any, what: str) -> Any:
        if len(rows) != len(self._table):
            raise ValueError(f"There are {len(self._table)} rows, but {len(rows)} {what}.")
        return (rows if self._counted.all() else rows[self._counted]).reset_index(drop=True)
