"""The rows that a report is about, checked and aligned by position."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from kohonet.analysis.evaluating.held_out import held_out
from kohonet.analysis.evaluating.results import HeldOut
from kohonet.files.columns.ties import Ties
from kohonet.rows.parts import read_weights
from kohonet.rows.sources import is_in_memory
from kohonet.tables.names import listed
from kohonet.tables.sparse import is_sparse
from kohonet.tables.table import as_tabular, column_names

MOST_REVEALED = 40  # columns
MOST_NAMED = 1000  # rows; on a larger table's map, no name could be read


class ReportRows:
    """A model's columns of X, and all that goes with each row, without the rows of weight 0.

    The keywords are those of the report functions. Any column may be given by its name in X.
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any,
        *,
        title: str | None = None,
        sample_weight: Any = None,
        groups: Any = None,
        order: Any = None,
        n_rows: int | None = None,
        row_numbers: Any = None,
        row_names: Any = None,
        reveal: Any = None,
    ) -> None:
        if not is_in_memory(X):
            raise ValueError("A report needs its rows in memory; pass a sample of them.")
        encoder = model.fitted_encoder()
        if encoder.projection is not None:
            raise ValueError(
                "A report shows columns by name, and a wide sparse table has too many."
            )
        X = as_tabular(X.toarray() if is_sparse(X) else X)
        self._table = pd.DataFrame(X, copy=False).set_axis(column_names(X), axis=1)
        self.model, self.title, self.n_rows = model, title, n_rows or len(X)
        self.is_sample, self.is_weighted = self.n_rows > len(X), sample_weight is not None

        weights = read_weights(self._looked_up(sample_weight), len(X))
        self._counted = weights > 0
        selected = pd.DataFrame(encoder.select(X, type(model).__name__), copy=False)
        selected = selected.set_axis(encoder.columns, axis=1).reset_index(drop=True)
        y, groups = self._column(y, "labels"), self._column(groups, "groups")
        order = self._column(order, "places in the order")
        self._training = selected, y, weights, groups, order
        self.X, self.y, self.weights, self.groups, self.order = map(self.kept, self._training)
        self.read = encoder.read(self.X)  # as numbers and codes
        self.target = None if y is None or y.name is None else str(y.name)

        numbers = np.arange(1, len(X) + 1) if row_numbers is None else row_numbers
        self.row_numbers = self.kept(self._column(numbers, "row numbers")).to_numpy(int)
        self.row_names = self.kept(self._column(row_names, "names"))
        if row_names is not None and self.n_rows > MOST_NAMED:
            warnings.warn(f"Names fit on a map of up to {MOST_NAMED:,} rows.", stacklevel=2)
            self.row_names = None
        self.reveal = None
        if reveal is not None:
            named = isinstance(reveal, list | tuple | pd.Index)
            cells = pd.DataFrame(self._columns(reveal) if named else self._looked_up(reveal))
            self.reveal = self.kept(self._checked(cells.iloc[:, :MOST_REVEALED], "rows to reveal"))

    @property
    def shows_rows(self) -> bool:
        """Whether the user asked for a page that tells of single rows."""
        return self.reveal is not None or self.row_names is not None

    def held_out(self, predicted: Any, is_number: bool, ties: Ties | None) -> HeldOut:
        """The user's predictions or, without any, those of the folds that `kohonet fit` uses."""
        if isinstance(predicted, HeldOut):
            return predicted
        X, y, weights, groups, order = self._training
        if predicted is None:
            return held_out(self.model, X, y, weights, groups if ties is None else ties, order)
        if isinstance(predicted, pd.Series) and not predicted.index.equals(self._table.index):
            positions = pd.RangeIndex(len(self._table))
            if not predicted.index.isin(positions).all():
                raise ValueError("Predictions for some of the rows must be indexed by position.")
            predicted = predicted.astype(object).reindex(positions)
        predicted = self._column(predicted, "predictions")[y.notna() & self._counted].dropna()
        return HeldOut.of(y, predicted.infer_objects(), weights, is_number)

    def spread(self, held: Any, positions: pd.Index) -> np.ndarray:
        """Numbers for the rows at these positions in the user's X, and NaN for the others."""
        values = np.full(len(self._table), np.nan)
        values[positions] = held
        return values[self._counted]

    def spread_back(self, codes: np.ndarray) -> np.ndarray:
        """Codes of the rows that count, at their positions in the user's X; -1 for the others."""
        return np.where(self._counted, codes[self._counted.cumsum() - 1], -1)

    def kept(self, rows: Any) -> Any:
        """Of something with a row for each of the user's, those that count; None for None."""
        if rows is None:
            return None
        rows = rows if self._counted.all() else rows[self._counted]
        return rows if isinstance(rows, np.ndarray) else rows.reset_index(drop=True)

    def _column(self, values: Any, what: str) -> Any:
        if values is None:
            return None
        values = self._looked_up(values)
        if getattr(values, "ndim", 1) == 2:
            if values.shape[1] != 1:
                raise ValueError(f"A report takes one column of {what}, not {values.shape[1]}.")
            values = values.squeeze(axis=1)
        return self._checked(pd.Series(values), what)

    def _looked_up(self, values: Any) -> Any:
        if isinstance(values, str):
            return self._columns([values])[values]
        return values.to_pandas() if hasattr(values, "to_pandas") else values

    def _columns(self, names: Any) -> pd.DataFrame:
        names = [str(name) for name in names]
        if absent := [name for name in names if name not in self._table]:
            raise ValueError(f"The table has no such column: {listed(absent)}.")
        return self._table[names]

    def _checked(self, rows: Any, what: str) -> Any:
        if len(rows) != len(self._table):
            raise ValueError(f"There are {len(self._table)} rows, but {len(rows)} {what}.")
        return rows.reset_index(drop=True)
