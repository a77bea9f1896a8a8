"""What a report may say of a column: rounded figures of several rows, and common categories."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kohonet.tables.cells import Kind, as_numbers, kind_of
from kohonet.tables.table import Table

FEWEST_ROWS = 5  # behind any average, or any category that is named
COMMON = 0.05  # a rarer category may be somebody's name
MOST_CATEGORIES = 8  # of one column
# A handful of people with many rows each look like categories; only the heading tells.
IDENTIFYING = re.compile(
    r"(?i:name|mail|phone|address|имя|фамил|фио|(^|[\W_])id($|[\W_]))|[a-z]I[dD]$"
)


@dataclass
class Measure:
    """A number column or, as 0 and 1, one category of a text column. NaN is empty."""

    column: str
    category: str | None
    values: np.ndarray
    kind: Kind = "number"  # dates and durations count days, and times of day minutes
    is_whole: bool = False  # whether it is given without a fraction

    @cached_property
    def power(self) -> int:
        """The power of ten to which its averages are rounded."""
        if self.kind in ("date", "time"):
            return 0
        power = rounding_power(self.values)
        return max(power, 0) if self.is_whole else power

    def for_medians(self) -> "Measure":
        """Those of whole numbers are whole."""
        return replace(self, is_whole=not np.any(self.values % 1 > 0))


def number_measure(cells: pd.Series) -> Measure:
    name = str(cells.name)
    return Measure(name, None, as_numbers(cells, name).astype(float), kind_of(cells, name))


def measures(table: Table, ranking: Iterable[str]) -> Iterator[Measure]:
    """What may be averaged of these columns, in this order. Constant ones tell nothing."""
    places = {name: place for place, name in enumerate(table.names)}
    for name in ranking:
        place = places[name]
        whole = Measure(name, None, table.columns[place].astype(float), table.kinds[place])
        texts = ["False", "True"] if whole.kind == "truth" else table.texts.get(place)
        for measure in [whole] if texts is None else _categories(whole, texts):
            filled = measure.values[~np.isnan(measure.values)]
            if len(filled) >= FEWEST_ROWS and filled.min() < filled.max():
                yield measure


def _categories(column: Measure, texts: list[str]) -> Iterator[Measure]:
    name, codes = column.column, column.values
    counts, n_filled = np.bincount(codes[codes >= 0].astype(np.intp)), np.sum(~np.isnan(codes))
    common = np.flatnonzero(counts >= max(FEWEST_ROWS, COMMON * n_filled * (column.kind == "text")))
    if counts[common].sum() >= n_filled / 2 and not IDENTIFYING.search(name):
        for code in common[np.argsort(-counts[common], kind="stable")][:MOST_CATEGORIES]:
            yield Measure(name, texts[code], np.where(np.isnan(codes), np.nan, codes == code))


def rounding_power(values: np.ndarray) -> int:
    """The power of ten that divides most of these values into tens of steps."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 0
    low, high = np.quantile(known, [0.1, 0.9])
    step = max(
        (high - low) / 20 or known.std() / 5, np.ptp(known) / 5000, np.abs(known).max() / 1e12
    )
    return int(np.floor(np.log10(step))) if step > 1e-300 else 0


def by_group(groups: np.ndarray, n_groups: int, values: np.ndarray, statistic: str) -> np.ndarray:
    """Each group's "mean" or "median"; NaN for one with too few rows. Group -1 is none."""
    grouped = pd.Series(values).groupby(groups)
    figures = grouped.agg(statistic).where(grouped.count() >= FEWEST_ROWS)
    return figures.reindex(range(n_groups)).to_numpy(float)
