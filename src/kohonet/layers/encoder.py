"""The first layer of every model: a table's columns to scaled float32 features."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kohonet.kernels.columns import rescale
from kohonet.layers.scaling import BrokenLines, Fill
from kohonet.stored import stored_as
from kohonet.tables.names import listed
from kohonet.tables.table import Table, as_tabular, column_names, has_names

UNLISTED = -1  # the code of a category that is not listed, and of the typical row


@stored_as(
    "encoder", "columns", "named", "categories", "offset", "gain", "gaps", "means", "ranks", "coded"
)
@dataclass
class Encoder:
    """A number becomes `(value - offset) * gain`; a text column, one 0/1 feature a category.

    Features keep the order of their columns. An empty cell is NaN in all its features, and a
    category that is not listed is 0 in all. A column with gain 0 is always 0.
    """

    columns: list[str]
    named: bool  # whether the names are the user's, or made up for an array
    categories: list[list[str] | None]  # None for a number column
    offset: np.ndarray  # (columns,) float64
    gain: np.ndarray  # (columns,) float64
    gaps: np.ndarray  # (columns,) whether a training row had the cell empty
    means: np.ndarray  # (features,) of the encoded training rows
    ranks: BrokenLines | None = None  # applied last, for scale="quantile"
    coded: list[int] = field(default_factory=list)  # text columns that are one feature, a code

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
        if data.shape[1] != len(self.columns):
            raise ValueError(
                f"X has {data.shape[1]} features, but {model} is expecting "
                f"{len(self.columns)} features as input."
            )
        return data

    def read(self, data: Any, model: str = "the model") -> Table:
        return Table.read(self.select(data, model), self.columns, self.text_columns)

    def encode(self, table: Table, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        cells = table.take(rows)
        features = np.empty(cells.shape, np.float32)
        if not rescale(cells, np.array([self.offset, self.gain]), features):
            raise infinity_error(self.columns, np.isinf(cells).any(axis=0))
        if not self.gain.all():
            features[:, self.gain == 0] = 0
        if self.text_columns:
            features = self._spread(features, cells[:, self.text_columns], table.texts)
        return features if self.ranks is None else self.ranks.forward(features)

    def _spread(
        self, scaled: np.ndarray, codes: np.ndarray, texts: dict[int, list[str]]
    ) -> np.ndarray:
        """Widen each text column to its features, looking up each distinct code only once."""
        features = scaled.take(self.sources, axis=1)
        features *= ~self.is_text  # a code becomes 0, and NaN stays
        n_columns = len(self.columns)
        choices, keys = pd.factorize((codes * np.float64(n_columns) + self.text_columns).ravel())
        pairs = (divmod(int(key), n_columns) for key in keys.tolist())
        found = [self._features.get((column, texts[column][code]), -1) for code, column in pairs]
        places = np.array([*found, -1])[choices].reshape(codes.shape)  # NaN's choice is -1
        for column in self.coded:
            own, start = places[:, self.text_columns.index(column)], self.starts[column]
            features[:, start] += np.where(own < 0, UNLISTED, own - start)
            own[:] = -1
        features[np.nonzero(places >= 0)[0], places[places >= 0]] = 1
        return features

    @cached_property
    def _features(self) -> dict[tuple[int, str], int]:
        """Each (column, category)'s feature."""
        return {
            (column, text): feature
            for column in self.text_columns
            for feature, text in enumerate(self.categories[column] or [], self.starts[column])
        }

    def scaled(self, points: np.ndarray) -> np.ndarray:
        """The features of points in the user's units: the inverse of `decode`."""
        features = (points - self.offset[self.sources]) * self.gain[self.sources]
        features = np.where(self.gain[self.sources] == 0, 0, features).astype(np.float32)
        return features if self.ranks is None else self.ranks.forward(features)

    def decode(self, features: np.ndarray) -> np.ndarray:
        """Back to the user's units, with a text column as each category's share."""
        if self.ranks is not None:
            features = self.ranks.inverse(features)
        gain = np.where(self.gain == 0, np.nan, self.gain)
        return features / gain[self.sources] + self.offset[self.sources]


def infinity_error(names: list[str], infinite: np.ndarray) -> ValueError:
    name = names[int(infinite.argmax())]
    return ValueError(f"Column {name!r} holds infinity; leave such a cell empty instead.")
