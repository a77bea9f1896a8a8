"""A column's contributions, averaged over the rows that have about the same cell."""

import numpy as np
import pandas as pd

from kohonet.analysis.explaining.wording import as_cells
from kohonet.tables.cells import Kind
from kohonet.tables.table import Table

MOST_LEVELS = 20  # a number column with more values is cut into as many runs, about equally long
UNLISTED_LEVEL = "(other)"


def mean_by_level(table: Table, column: int, contributions: pd.DataFrame) -> pd.DataFrame:
    """Rising values or sorted categories, and last the empty cells. The table is the encoder's."""
    cells = table.columns[column].astype(np.float64)
    if (categories := table.texts.get(column)) is not None:
        cells[cells < 0] = len(categories)
    elif len(np.unique(cells[~np.isnan(cells)])) > MOST_LEVELS:
        cells = _middles_of_runs(cells)
    means = contributions.groupby(cells, dropna=False).mean()
    levels = _named(means.index.to_numpy(), table.kinds[column], categories)
    return means.set_axis(levels.rename(table.names[column]))


def _middles_of_runs(cells: np.ndarray) -> np.ndarray:
    """No run parts equal values."""
    values = pd.Series(cells)
    runs = np.floor((values.rank() - 1) / values.count() * MOST_LEVELS)
    return values.groupby(runs).transform("median").to_numpy()


def _named(levels: np.ndarray, kind: Kind, categories: list[str] | None) -> pd.Index:
    if categories is not None:
        return pd.Index(levels).map(dict(enumerate([*categories, UNLISTED_LEVEL])))
    if kind == "truth" and np.isin(levels[~np.isnan(levels)], [0, 1]).all():
        return pd.Index(levels).map({0: False, 1: True})
    return pd.Index(as_cells(levels, kind))
