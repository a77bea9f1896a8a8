"""Filling the gaps in the user's own table from a map's cells."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from kohonet.layers.encoder import Encoder
from kohonet.layers.kohonen import Kohonen
from kohonet.tables.cells import Kind, spelling
from kohonet.tables.days import from_days
from kohonet.tables.table import as_tabular, column_names, has_names


def impute(X: Any, encoder: Encoder, layer: Kohonen, cells_of: Callable[[Any], np.ndarray]) -> Any:
    """Filled cells, and columns that the map does not know, come back as they were."""
    polars = sys.modules.get("polars")
    is_polars = polars is not None and isinstance(X, polars.DataFrame)
    data = as_tabular(X.to_pandas(use_pyarrow_extension_array=True) if is_polars else X)
    if isinstance(data, pd.DataFrame) and encoder.named and has_names(data):
        absent = [name for name in encoder.columns if name not in column_names(data)]
        if len(absent) < len(encoder.columns):  # or it is some other table, which `read` refuses
            data = data.reindex(columns=[*data.columns, *absent])
    winners = cells_of(data)
    rows, guesses = encoder.encode(encoder.read(data)), layer.prototypes[winners]
    empty = np.isnan(rows)
    if layer.metric == "cosine":  # a prototype gives the direction, and the row its length
        known = np.where(empty, 0, guesses)
        ratios = np.nansum(rows * known, axis=1) / ((known**2).sum(axis=1) + 1e-30)
        guesses *= ratios[:, None]
    guesses[winners < 0] = encoder.means
    guesses = encoder.decode(guesses)

    frame, filled = pd.DataFrame(data, copy=True), []
    labels = pd.DataFrame(encoder.select(data), copy=False).columns
    columns = zip(labels, encoder.starts, encoder.categories, encoder.kinds, strict=True)
    for label, start, texts, kind in columns:
        if (gaps := empty[:, start]).any():
            cells, own = frame[label], guesses[gaps, start : start + len(texts or [0])]
            guess = (
                _as_cells(own[:, 0], cells, kind)
                if texts is None
                else _likeliest(own, texts, cells)
            )
            frame[label] = _with(cells, gaps, guess)
            filled.append(label)
    if isinstance(data, np.ndarray):
        return frame.to_numpy(data.dtype, copy=True)
    if not is_polars:
        return frame
    return X.with_columns(
        column.cast(X.schema[column.name])
        if X.get_column(column.name, default=column[:0]).count()
        else column
        for column in type(X)(frame[filled])
    )


def _likeliest(shares: np.ndarray, texts: list[str], cells: pd.Series) -> pd.Series:
    """The column's own value where it has one, since the encoder knows only its spelling."""
    known = cells.cat.categories if cells.dtype == "category" else cells.dropna().unique()
    own = {spelling(value): value for value in known.tolist()}
    # The category "" stands in where no text recurs, as among names: nothing can be guessed.
    choices = pd.Series([own.get(text, text or None) for text in texts], dtype=object)
    return choices[shares.argmax(axis=1)]


def _as_cells(numbers: np.ndarray, cells: pd.Series, kind: Kind) -> pd.Series:
    """Back from the encoder's numbers, in which truth is 1 and time is counted in days."""
    guess, held = pd.Series(numbers), infer_dtype(cells)
    if cells.dtype.kind in "iu":
        return guess.round()
    if kind == "number" or (cells.dtype.kind == "f" and cells.notna().any()):
        return guess
    if kind == "truth":
        return guess > 0.5
    if kind == "time":
        return pd.Series(from_days(guess / (24 * 60), "date")).dt.round("s").dt.time
    if held == "date":
        return pd.Series(from_days(guess.round(), kind)).dt.date
    times = pd.Series(from_days(guess, kind)).dt.round("s")
    if kind == "date" and held in ("datetime", "datetime64"):
        return times.dt.tz_localize("UTC").dt.tz_convert(pd.to_datetime(cells).dt.tz)
    return times


def _with(cells: pd.Series, gaps: np.ndarray, guess: pd.Series) -> pd.Series:
    """The filled column keeps its type, if that can hold the guesses."""
    if cells.dtype == "category":
        new = [value for value in guess.dropna().unique() if value not in cells.cat.categories]
        cells = cells.cat.add_categories(new) if new else cells
    try:
        guess = guess.astype(cells.dtype)
    except (TypeError, ValueError, NotImplementedError):  # such as text for a column of NaN alone
        cells = cells.astype(object)
    places = np.arange(len(cells))
    places[gaps] = len(cells) + np.arange(len(guess))
    return pd.concat([cells, guess.astype(cells.dtype)]).take(places).set_axis(cells.index)
