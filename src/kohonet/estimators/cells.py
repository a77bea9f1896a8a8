"""Between a map's cells and the user's own table: values by cell, and gaps filled from cells."""

from typing import Any

import numpy as np
import pandas as pd

from kohonet.layers.encoder import Encoder
from kohonet.layers.kohonen import Kohonen
from kohonet.tables.table import Table, as_tabular, column_names, spelling
from kohonet.training.sources import read_weights


def summarize_cells(winners: np.ndarray, n_cells: int, values: Any, weights: Any) -> pd.DataFrame:
    values = values.to_pandas() if hasattr(values, "to_pandas") else values
    frame = pd.DataFrame(values)
    if len(frame) != len(winners):
        raise ValueError(f"There are {len(winners)} rows, but {len(frame)} values.")
    single = np.ndim(values) == 1
    names = ["value"] if single and not getattr(values, "name", None) else column_names(frame)
    table, weights = Table.read(frame, names), read_weights(weights, len(winners))
    summary = {}
    for position, (name, cells) in enumerate(zip(names, table.values, strict=True)):
        filled = ~np.isnan(cells)
        cell, weight, cells = winners[filled], weights[filled], cells[filled]
        mass = np.bincount(cell, weight, n_cells).astype(float)
        mass[mass == 0] = np.nan
        if (texts := table.texts.get(position)) is None:
            summary[name] = np.bincount(cell, weight * cells.astype(float), n_cells) / mass
            continue
        totals = np.bincount(cells.astype(int) * n_cells + cell, weight, len(texts) * n_cells)
        shares = dict(zip(texts, totals.reshape(-1, n_cells) / mass, strict=True))
        summary |= {text if single else f"{name}={text}": shares[text] for text in sorted(texts)}
    return pd.DataFrame(summary).rename_axis("cell")


def impute(X: Any, encoder: Encoder, layer: Kohonen, winners: np.ndarray) -> Any:
    """Filled cells, and columns that the map does not know, come back as they were."""
    data = as_tabular(X)
    rows, guesses = encoder.encode(encoder.read(data)), layer.prototypes[winners]
    empty = np.isnan(rows)
    if layer.metric == "cosine":  # a prototype gives the direction, and the row its length
        known = np.where(empty, 0, guesses)
        ratios = np.nansum(rows * known, axis=1) / ((known**2).sum(axis=1) + 1e-30)
        guesses *= ratios[:, None]
    guesses[(empty | (encoder.gain[encoder.sources] == 0)).all(axis=1)] = encoder.means
    guesses = encoder.decode(guesses)

    frame = pd.DataFrame(data, copy=True)
    labels = pd.DataFrame(encoder.select(data), copy=False).columns
    for label, start, known_texts in zip(labels, encoder.starts, encoder.categories, strict=True):
        if not empty[:, start].any():
            continue
        cells, guess = frame[label], guesses[:, start]
        if known_texts is not None:
            own = {spelling(value): value for value in cells.dropna().unique().tolist()}
            choices = np.array([own.get(text, text) for text in known_texts], object)
            guess = choices[guesses[:, start : start + len(choices)].argmax(axis=1)]
        elif cells.dtype.kind in "mM":
            guess = pd.to_timedelta(guess, "D")
            if cells.dtype.kind == "M":
                guess = guess + pd.Timestamp(0, tz=cells.dt.tz)
        kept = cells.to_numpy(float if cells.dtype.kind in "biuf" and not known_texts else object)
        frame[label] = pd.Series(kept, frame.index).mask(empty[:, start], guess).infer_objects()
    if isinstance(data, np.ndarray):
        return frame.to_numpy(data.dtype, copy=True)
    return type(X)(frame) if type(X).__module__.startswith("polars") else frame
