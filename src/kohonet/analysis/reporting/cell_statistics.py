"""What a report may say of a map's cells: counts and averages, of a bounded number of things.

No stored prototype is read, since one may equal a row. Every value is an average of the rows
themselves, in which no row has more than a fifth of the weight.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from kohonet.analysis.reporting.placement import Placement
from kohonet.layers.grid import Grid
from kohonet.tables.table import Table, spelling

FEWEST_ROWS = 5  # behind any average, or any category that is named
COMMON = 0.05  # a rarer category may be somebody's name
# A handful of people with many rows each look like categories; only the heading tells.
IDENTIFYING = re.compile(
    r"(?i:name|mail|phone|address|имя|фамил|фио|(^|[\W_])id($|[\W_]))|[a-z]I[dD]$"
)
LONGEST_SIDE = 50
MOST_CATEGORIES = 8  # of one column
MOST_CLASSES = 200
TYPICAL_ROWS = 3


@dataclass
class Measure:
    """A number column or, as 0 and 1, one category of a text column. NaN is empty."""

    column: str
    category: str | None
    values: np.ndarray


def measures(frame: pd.DataFrame, text_columns: list[str] | None = None) -> Iterator[Measure]:
    """What may be averaged of these columns, in their order. Constant ones tell nothing."""
    for name, cells in frame.items():
        is_text = None if text_columns is None else [0] * (name in text_columns)
        table = Table.read(cells.to_frame(), [name], is_text)
        values = table.columns[0].astype(float)
        filled = values[~np.isnan(values)]
        if len(filled) < FEWEST_ROWS or filled.min() == filled.max():
            continue
        if not table.texts:
            yield Measure(name, None, values)
            continue
        counts = np.bincount(filled.astype(np.intp))
        common = np.flatnonzero(counts >= max(FEWEST_ROWS, COMMON * len(filled)))
        holds_names = counts[common].sum() < len(filled) / 2 or IDENTIFYING.search(name)
        if not holds_names:
            for code in common[np.argsort(-counts[common], kind="stable")][:MOST_CATEGORIES]:
                shares = np.where(np.isnan(values), np.nan, values == code)
                yield Measure(name, table.texts[0][code], shares)


@dataclass
class Classes:
    """Labels as numbers. Beyond `MOST_CLASSES`, the rarest count as one."""

    labels: pd.Index
    names: list[str]

    @classmethod
    def of(cls, *labels: Any) -> Self:
        """Of all the labels in these sequences."""
        tallies = [pd.Series(some).value_counts().loc[lambda rows: rows > 0] for some in labels]
        counts = sum((Counter(rows.to_dict()) for rows in tallies), Counter())
        kept = sorted(dict(counts.most_common(MOST_CLASSES)), key=_numbers_first)
        rest = ["other classes"] * (len(counts) > MOST_CLASSES)
        return cls(pd.Index(kept, dtype=object), [*map(spelling, kept), *rest])

    def codes(self, y: pd.Series) -> np.ndarray:
        """-1 where the label is missing."""
        codes, distinct = pd.factorize(y)
        places = self.labels.get_indexer(distinct.astype(object))
        return np.append(np.where(places < 0, len(self.names) - 1, places), -1)[codes]


def _numbers_first(label: object) -> tuple[bool, object]:
    return isinstance(label, str), label


@dataclass
class Atlas:
    """Rows in cells. A map with a side over `LONGEST_SIDE` has blocks of neurons as cells."""

    grid: Grid
    neuron_cells: np.ndarray
    cells: np.ndarray  # each row's
    distances: np.ndarray  # each row's, from its winner
    sigma: float

    @classmethod
    def of(cls, placement: Placement) -> Self:
        som, whole = placement.som, placement.som.grid_
        tall, wide = (-(-side // LONGEST_SIDE) for side in whole.shape)
        n_rows, n_columns = -(-whole.n_rows // tall), -(-whole.n_columns // wide)
        toroidal = whole.toroidal and tall == wide == 1
        row, column = np.divmod(np.arange(len(whole)), whole.n_columns)
        cells = row // tall * n_columns + column // wide
        ordered = som.algorithm != "wta"  # or neighbours on the grid have nothing in common
        return cls(
            Grid(n_rows, n_columns, whole.hexagonal, toroidal),
            cells,
            cells[placement.winners],
            placement.distances,
            ordered * som.sigma_end_ / max(tall, wide),
        )

    @property
    def hits(self) -> np.ndarray:
        return np.bincount(self.cells, minlength=len(self.grid))

    def average(self, values: np.ndarray) -> np.ndarray:
        """The batch rule's prototypes: means under the map's last neighbourhood.

        Where that holds too few rows it widens, and failing that the cell gets NaN.
        """
        totals = _totals(self.cells, values, len(self.grid))
        means = np.full(len(self.grid), np.nan)
        for widening in (1, 1.5, 2.25):
            means = np.where(
                np.isnan(means), _means(self.grid.smooth(totals, self.sigma * widening)), means
            )
        return means

    def tally(self, codes: np.ndarray, n_codes: int) -> np.ndarray:
        """(cells, codes) counts of rows. A negative code counts nowhere."""
        return tally(self.cells, len(self.grid), codes, n_codes)

    def typical_rows(self) -> np.ndarray:
        """(cells, TYPICAL_ROWS) the rows nearest to their winners, then -1."""
        nearest = pd.Series(self.cells).iloc[np.argsort(self.distances, kind="stable")]
        ranks = nearest.groupby(nearest).cumcount().loc[lambda ranks: ranks < TYPICAL_ROWS]
        typical = np.full((len(self.grid), TYPICAL_ROWS), -1)
        typical[self.cells[ranks.index], ranks] = ranks.index
        return typical


def tally(first: np.ndarray, n_first: int, second: np.ndarray, n_second: int) -> np.ndarray:
    """How often each pair of codes occurs. A negative `second` counts nowhere."""
    pairs = (first * n_second + second)[second >= 0]
    return np.bincount(pairs, minlength=n_first * n_second).reshape(n_first, n_second)


def group_means(groups: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    """NaN for a group with too few rows."""
    return _means(_totals(groups, values, n_groups))


def _totals(groups: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    filled = ~np.isnan(values)
    columns = [np.bincount(groups, part, n_groups) for part in (np.nan_to_num(values), filled)]
    return np.column_stack(columns)


def _means(totals: np.ndarray) -> np.ndarray:
    sums, masses = totals.T
    return np.divide(sums, masses, out=np.full(len(sums), np.nan), where=masses >= FEWEST_ROWS)
