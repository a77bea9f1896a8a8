"""The first layer of every model: a table's columns to scaled float32 features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from kohonet.files.guessing.frames import read_series
from kohonet.files.guessing.notation import Notation
from kohonet.kernels.columns import rescale, spread
from kohonet.layers.scaling import BrokenLines, Fill
from kohonet.layers.transforms import Transform, transformed
from kohonet.stored import stored_as
from kohonet.tables.categories import UNLISTED, Categories
from kohonet.tables.cells import Kind, as_numbers, kind_of
from kohonet.tables.names import listed
from kohonet.tables.sparse import as_sparse_rows, is_sparse, without_gaps
from kohonet.tables.table import Table, as_tabular, column_names, has_names


@stored_as(
    *("encoder", "columns", "named", "categories", "offset", "gain", "gaps", "means", "ranks"),
    *("coded", "coded_shares", "kinds", "transforms", "notations", "projection"),
)
@dataclass
class Encoder:
    """A number becomes `(value - offset) * gain`, after any transform that its column has.

    A text column becomes one 0/1 feature a category or, if it is coded, its category's position.
    Features keep the order of their columns. An empty cell is NaN in all its features, and a
    category that is not listed is 0 in all, or the code -1. A column with gain 0 is always 0.
    """

    columns: list[str]
    named: bool  # whether the names are the user's, or made up for an array
    categories: list[list[str] | None]  # None for a number column
    offset: np.ndarray  # (columns,) float64
    gain: np.ndarray  # (columns,) float64
    gaps: np.ndarray  # (columns,) whether a training row had the cell empty
    means: np.ndarray  # (features,) of the encoded training rows
    ranks: BrokenLines | None = None  # applied last, for a scaling that bends
    coded: list[int] = field(default_factory=list)  # text columns that are one feature, a code
    coded_shares: list[float] = field(default_factory=list)  # see `listed_share`
    kinds: list[Kind] = field(default_factory=list)
    transforms: list[Transform] = field(default_factory=list)
    notations: dict[str, Notation] = field(default_factory=dict)  # by the column's name
    projection: np.ndarray | None = None  # (inputs, columns): it makes these of a wide sparse table

    def __post_init__(self) -> None:
        self.kinds = self.kinds or ["number" if c is None else "text" for c in self.categories]
        self.adopt(self.notations)

    def adopt(self, notations: Mapping[str, Notation]) -> None:
        """Read new rows' numbers as the training table spelled them."""
        self.notations = dict(self.notations)
        for column, name in enumerate(self.columns if notations else ()):
            if name in notations and "text" not in (notations[name].kind, self.kinds[column]):
                self.notations[name] = notations[name]
                if self.kinds[column] == "number":
                    self.kinds[column] = cast(Kind, notations[name].meaning)

    @property
    def n_inputs(self) -> int:
        return len(self.columns if self.projection is None else self.projection)

    @cached_property
    def lookups(self) -> dict[int, Categories]:
        return {n: Categories(known) for n, known in enumerate(self.categories) if known}

    @cached_property
    def text_columns(self) -> list[int]:
        return [column for column, known in enumerate(self.categories) if known is not None]

    @cached_property
    def spread_categories(self) -> list[list[str] | None]:
        """For each column, the categories that have a feature each."""
        return [None if n in self.coded else known for n, known in enumerate(self.categories)]

    @cached_property
    def is_coded(self) -> np.ndarray:
        """For each feature, whether it holds a position among its column's categories."""
        return np.isin(self.sources, self.coded)

    @cached_property
    def sources(self) -> np.ndarray:
        """Each feature's column."""
        widths = [1 if known is None else len(known) for known in self.spread_categories]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def starts(self) -> np.ndarray:
        """Each column's first feature."""
        return self.sources.searchsorted(np.arange(len(self.columns)))

    @cached_property
    def is_text(self) -> np.ndarray:
        """For each feature, whether it stands for a category."""
        return np.isin(self.sources, self.text_columns)

    @property
    def feature_names(self) -> list[str]:
        return [
            name
            for column, known in zip(self.columns, self.spread_categories, strict=True)
            for name in ([column] if known is None else [f"{column}={text}" for text in known])
        ]

    def listed_share(self, column: int) -> float:
        """Of a text column's filled cells in the training rows."""
        if column in self.coded:
            return self.coded_shares[self.coded.index(column)]
        return float(self.means[self.sources == column].sum())

    @staticmethod
    def count_unlisted(table: Table, column: int) -> tuple[int, int]:
        """How many cells of a text column from `read` are unlisted, and how many are filled."""
        codes = table.columns[column]
        return int(np.count_nonzero(codes == UNLISTED)), int(np.count_nonzero(codes >= UNLISTED))

    def telling(self, stretch: np.ndarray | None) -> np.ndarray:
        """The features that have a say in a distance, where a layer stretches them so."""
        gains = self.gain[self.sources]
        return np.flatnonzero(gains if stretch is None else gains * stretch)

    def fill(self) -> Fill:
        """The layer that readies features for a network that cannot skip an empty cell."""
        return Fill(self.means, self.starts[self.gaps])

    def select(self, data: Any, model: str = "the model") -> pd.DataFrame | np.ndarray:
        """The model's columns of new data, by name where both sides have names."""
        data = as_tabular(data)
        if isinstance(data, pd.DataFrame):
            places = {name: place for place, name in enumerate(column_names(data))}
            if list(places) == self.columns:
                return data
            if not (absent := [name for name in self.columns if name not in places]):
                return data.iloc[:, [places[name] for name in self.columns]]
            # Numbers are no names, but one that has moved shows that positions would mislead.
            moved = any(places.get(name, n) != n for n, name in enumerate(self.columns))
            if (self.named and has_names(data)) or (moved and len(places) == len(self.columns)):
                raise ValueError(f"The table lacks columns that {model} needs: {listed(absent)}.")
        return self._of_width(data, len(self.columns), model)

    @staticmethod
    def _of_width(data: Any, width: int, model: str) -> Any:
        if data.shape[1] != width:
            raise ValueError(
                f"X has {data.shape[1]} features, but {model} is expecting "
                f"{width} features as input."
            )
        return data

    def project(self, data: Any, model: str = "the model") -> np.ndarray:
        """The columns of an encoder that has a projection."""
        data = as_sparse_rows(data) if is_sparse(data) else np.asarray(as_tabular(data), float)
        return without_gaps(self._of_width(data, self.n_inputs, model)) @ self.projection

    def read(self, data: Any, model: str = "the model", each: Callable[..., Any] = map) -> Table:
        """New rows, as the model knows their columns, whatever they would look like alone."""
        if self.projection is not None:
            return Table.read(self.project(data, model), self.columns)
        if is_sparse(data):
            if self.text_columns:
                raise ValueError(f"A sparse matrix holds no text, which {model} needs.")
            data = self._of_width(as_sparse_rows(data), self.n_inputs, model)
            return Table.read(data, self.columns)
        data = self.select(data, model)
        table = Table.read_known(data, self.columns, self.kinds, self.lookups, self._numbers, each)
        table.notations = self.notations
        return table.without_marks()

    def _numbers(self, cells: pd.Series, name: str) -> np.ndarray:
        if kind_of(cells, name) != "text":
            return as_numbers(cells, name)
        column = self.columns.index(name)
        if not self.gain[column]:  # no training row had a cell there, to tell what it holds
            return np.full(len(cells), np.nan)
        notation = self.notations.get(name) or Notation.of(self.kinds[column])
        return spelled_numbers(cells.rename(name), notation)

    def encode(self, table: Table, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """Some rows of a table from `read`."""
        cells = transformed(table.take(rows), self.transforms)
        features = np.empty(cells.shape, np.float32)
        if not rescale(cells, np.array([self.offset, self.gain]), features):
            raise infinity_error(self.columns, np.isinf(cells).any(axis=0))
        if not self.gain.all():
            features[:, self.gain == 0] = 0
        if len(self.text_columns) > len(self.coded):
            codes, features = features, np.zeros((len(cells), len(self.means)), np.float32)
            spread(codes, self._widths, features)
        return features if self.ranks is None else self.ranks.forward(features)

    @cached_property
    def _widths(self) -> np.ndarray:
        return np.array([len(known or ()) for known in self.spread_categories])

    def scaled(self, points: np.ndarray) -> np.ndarray:
        """The features of points in the user's units: the inverse of `decode`."""
        points = np.array(points, np.float64)
        for each in self.transforms:
            own = self.starts[each.columns]
            points[..., own] = each.forward(points[..., own])
        features = (points - self.offset[self.sources]) * self.gain[self.sources]
        features = np.where(self.gain[self.sources] == 0, 0, features).astype(np.float32)
        return features if self.ranks is None else self.ranks.forward(features)

    def decode(self, features: np.ndarray) -> np.ndarray:
        """Back to the user's units, with a text column as each category's share, or its code."""
        if self.ranks is not None:
            features = self.ranks.inverse(features)
        gain = np.where(self.gain == 0, np.nan, self.gain)
        points = features / gain[self.sources] + self.offset[self.sources]
        for each in self.transforms:
            own = self.starts[each.columns]
            points[..., own] = each.inverse(points[..., own])
        return points


def spelled_numbers(cells: pd.Series, notation: Notation) -> np.ndarray:
    """Each distinct text is read only once."""
    codes, distinct = cells.array.factorize()
    return np.append(read_series(pd.Series(distinct, name=cells.name), notation), np.nan)[codes]


def infinity_error(names: list[str], infinite: np.ndarray) -> ValueError:
    name = names[int(infinite.argmax())]
    return ValueError(f"Column {name!r} holds infinity; leave such a cell empty instead.")
