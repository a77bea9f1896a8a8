"""Between a map's cells and the user's own table: values by cell, and gaps filled from cells."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from kohonet.layers.encoder import Encoder
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.sources import read_weights
from kohonet.tables.table import Table, as_tabular, column_names, spelling

MOST_SHARES = 50_000_000  # categories times cells


def summarize_cells(winners: np.ndarray, n_cells: int, values: Any, weights: Any) -> pd.DataFrame:
    if isinstance(values, str):
        raise ValueError(f"summarize takes the values themselves, such as X[{values!r}].")
    values = values.to_pandas() if hasattr(values, "to_pandas") else values
    frame = pd.DataFrame(values)
    if len(frame) != len(winners):
        raise ValueError(f"There are {len(winners)} rows, but {len(frame)} values.")
    single = np.ndim(values) == 1
    names = ["value"] if single and not getattr(values, "name", None) else column_names(frame)
    table, weights = Table.read(frame, names), read_weights(weights, len(winners))
    summary = {}
    for position, (name, cells) in enumerate(zip(names, table.columns, strict=True)):
        filled = ~np.isnan(cells)
        cell, weight, cells = winners[filled], weights[filled], cells[filled]
        mass = np.bincount(cell, weight, n_cells).astype(float)
        mass[mass == 0] = np.nan
        if (texts := table.texts.get(position)) is None:
            summary[name] = np.bincount(cell, weight * cells.astype(float), n_cells) / mass
            continue
        if len(texts) * n_cells > MOST_SHARES:
            raise ValueError(
                f"Column {name!r} has too many categories ({len(texts):,}) for shares."
            )
        totals = np.bincount(cells.astype(int) * n_cells + cell, weight, len(texts) * n_cells)
        shares = dict(zip(texts, totals.reshape(-1, n_cells) / mass, strict=True))
        summary |= {text if single else f"{name}={text}": shares[text] for text in sorted(texts)}
    return pd.DataFrame(summary).rename_axis("cell")


def impute(X: Any, encoder: Encoder, layer: Kohonen, winners: np.ndarray) -> Any:
    """Filled cells, and columns that the map does not know, come back as they were."""
    polars = sys.modules.get("polars")
    is_polars = polars is not None and isinstance(X, polars.DataFrame)
    data = as_tabular(X.to_pandas(use_pyarrow_extension_array=True) if is_polars else X)
    rows, guesses = encoder.encode(encoder.read(data)), layer.prototypes[winners]
    empty = np.isnan(rows)
    if layer.metric == "cosine":  # a prototype gives the direction, and the row its length
        known = np.where(empty, 0, guesses)
        ratios = np.nansum(rows * known, axis=1) / ((known**2).sum(axis=1) + 1e-30)
        guesses *= ratios[:, None]
    guesses[(empty | (encoder.gain[encoder.sources] == 0)).all(axis=1)] = encoder.means
    guesses = encoder.decode(guesses)

    frame, filled = pd.DataFrame(data, copy=True), []
    labels = pd.DataFrame(encoder.select(data), copy=False).columns
    for label, start, texts in zip(labels, encoder.starts, encoder.categories, strict=True):
        if (gaps := empty[:, start]).any():
            cells, own = frame[label], guesses[gaps, start : start + len(texts or [0])]
            guess = _as_cells(own[:, 0], cells) if texts is None else _likeliest(own, texts, cells)
            frame[label] = _with(cells, gaps, guess)
            filled.append(label)
    if isinstance(data, np.ndarray):
        return frame.to_numpy(data.dtype, copy=True)
    if not is_polars:
        return frame
    return X.with_columns(
        column.cast(X.schema[column.name]) if X[column.name].count() else column
        for column in type(X)(frame[filled])
    )


def _likeliest(shares: np.ndarray, texts: list[str], cells: pd.Series) -> pd.Series:
    """The column's own value where it has one, since the encoder knows only its spelling."""
    known = cells.cat.categories if cells.dtype == "category" else cells.dropna().unique()
    own = {spelling(value): value for value in known.tolist()}
    # The category "" stands in where no text recurs, as among names: nothing can be guessed.
    choices = pd.Series([own.get(text, text or None) for text in texts], dtype=object)
    return choices[shares.argmax(axis=1)]


def _as_cells(numbers: np.ndarray, cells: pd.Series) -> pd.Series:
    """Back from the encoder's numbers, in which truth is 1 and time is counted in days."""
    guess, kind = pd.Series(numbers), infer_dtype(cells)
    if kind == "boolean":
        return guess > 0.5
    if cells.dtype.kind in "iu":
        return guess.round()
    if kind == "date":
        return pd.to_datetime(guess.round(), unit="D").dt.date
    if cells.dtype.kind == "m":
        return pd.to_timedelta(guess, "D").dt.round(cells.dt.unit)
    if cells.dtype.kind == "M" or kind == "datetime":
        times = pd.to_datetime(cells).dt
        return (
            pd.to_datetime(guess, unit="D", utc=True).dt.round(times.unit).dt.tz_convert(times.tz)
        )
    return guess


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
