"""One pass over all rows, for what scaling, categories and classes need."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np

from kohonet.files.guessing.notation import Notation
from kohonet.kernels.columns import add_moments
from kohonet.layers.transforms import Transform, transformed
from kohonet.rows.counting import among, merged, tally
from kohonet.rows.first_reading import TEXT, agreed, read_alike
from kohonet.rows.parts import Part
from kohonet.rows.threads import blocks, in_parallel
from kohonet.tables.cells import Kind

MOST_CLASSES = 10_000


@dataclass
class Moments:
    """For each column, over its filled cells."""

    weight: np.ndarray
    mean: np.ndarray
    squares: np.ndarray  # about the mean
    low: np.ndarray
    high: np.ndarray
    gaps: np.ndarray  # whether any cell is empty

    @classmethod
    def of(cls, cells: np.ndarray, weights: np.ndarray) -> Self:
        sums = np.zeros((7, cells.shape[1]))
        sums[1], sums[4], sums[5] = np.inf, np.inf, -np.inf
        add_moments(cells, weights, sums)
        weight, origin, first, second, low, high, gaps = sums
        origin[weight == 0] = 0
        with np.errstate(all="ignore"):  # infinite cells are refused later, by name
            shift = first / np.maximum(weight, 1e-300)
            return cls(weight, origin + shift, second - first * shift, low, high, gaps > 0)

    def __add__(self, other: "Moments") -> "Moments":
        weight = self.weight + other.weight
        with np.errstate(all="ignore"):
            share, step = other.weight / np.maximum(weight, 1e-300), other.mean - self.mean
            squares = self.squares + other.squares + step * step * self.weight * share
            mean = self.mean + step * share
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Moments(weight, mean, squares, low, high, self.gaps | other.gaps)


@dataclass
class Summary:
    """Rows of weight 0 count nowhere, except that their labels are classes."""

    names: list[str]
    named: bool
    kinds: list[Kind]
    notations: dict[str, Notation]
    is_read_alike: bool  # whether all parts took each column for the same; if not, read again
    n_rows: int
    weight: float
    moments: Moments
    quartiles: np.ndarray  # (3, columns), rough: from a few rows
    texts: dict[int, Counter[str]]
    labels: set[Any]  # also those of rows that weigh nothing
    label_rows: Counter[Any]
    label_weights: Counter[Any]
    label_type: np.dtype
    value_rows: np.ndarray  # for each target that is a number, the rows that have it
    value_moments: Moments | None
    value_names: list[str] | None

    @classmethod
    def of(
        cls,
        part: Part,
        transforms: Sequence[Transform] = (),
        wanted: Mapping[int, Container[str]] | None = None,
    ) -> Self:
        """`wanted` names the only texts to count, for columns that have too many."""
        table, weights, width = part.table, part.weights, len(part.table.names)

        def cells(rows: slice | np.ndarray) -> np.ndarray:
            return transformed(table.take(rows), transforms)

        runs = blocks(len(table), cost=100 * width, width=width)
        moments = in_parallel(lambda rows: Moments.of(cells(rows), weights[rows]), runs)
        counted, step = weights > 0, max(1, len(table) // 32)
        texts = {
            column: tally(np.nan_to_num(table.columns[column], nan=-1), spellings, counted)
            for column, spellings in table.texts.items()
        }
        texts |= {n: among(texts[n], own) for n, own in (wanted or {}).items() if n in texts}
        labels, values = part.distinct_labels.tolist(), part.values
        _check_labels(part.distinct_labels)
        return cls(
            table.names,
            part.named,
            table.kinds,
            table.notations,
            True,
            int(np.count_nonzero(counted)),
            float(weights.sum(dtype=np.float64)),
            reduce(add, moments),
            _quartiles(cells(np.flatnonzero(counted[::step]) * step)),
            texts,
            set(labels),
            Counter() if part.labels is None else tally(part.labels, labels, counted),
            Counter() if part.labels is None else tally(part.labels, labels, weights),
            part.distinct_labels.dtype,
            np.empty(0, int) if values is None else (~np.isnan(values[counted])).sum(axis=0),
            None if values is None else Moments.of(values, weights),
            part.value_names,
        )

    def __add__(self, other: "Summary") -> "Summary":
        notations, is_read_alike = (
            other.notations | self.notations,
            self.is_read_alike & other.is_read_alike,
        )
        for name in self.notations.keys() & other.notations.keys():
            notations[name] = agreed(self.notations[name], other.notations[name])
            is_read_alike &= read_alike(self.notations[name], other.notations[name])
        for column in self.texts.keys() ^ other.texts.keys():
            if self.moments.weight[column] and other.moments.weight[column]:
                if (name := self.names[column]) not in notations:
                    raise ValueError(f"Column {name!r} holds both numbers and text.")
                notations[name], is_read_alike = TEXT, False
        texts = {
            column: merged(self.texts.get(column, Counter()), other.texts.get(column, Counter()))
            for column in self.texts | other.texts
        }
        kinds = zip(self.kinds, other.kinds, self.moments.weight, strict=True)
        label_types = [part.label_type for part in (self, other) if part.labels]
        return Summary(
            self.names,
            self.named,
            [mine if weight else theirs for mine, theirs, weight in kinds],
            notations,
            is_read_alike,
            self.n_rows + other.n_rows,
            self.weight + other.weight,
            self.moments + other.moments,
            np.where(np.isnan(self.quartiles), other.quartiles, self.quartiles),
            texts,
            self.labels | other.labels,
            self.label_rows + other.label_rows,
            self.label_weights + other.label_weights,
            np.result_type(*label_types or [self.label_type]),
            self.value_rows + other.value_rows,
            self.value_moments and other.value_moments and self.value_moments + other.value_moments,
            self.value_names,
        )

    def classes(self, weightless: bool = False) -> np.ndarray:
        """In order. `weightless` adds those whose rows all weigh 0."""
        try:
            labels = sorted(self.labels if weightless else self.label_rows)
        except TypeError:
            raise ValueError("Unknown label type: the labels mix numbers and text.") from None
        classes = np.array(labels, self.label_type)
        _check_labels(classes)
        return classes if classes.tolist() == labels else np.array(labels, object)


def _quartiles(cells: np.ndarray) -> np.ndarray:
    if not len(cells):
        return np.full((3, cells.shape[1]), np.nan)
    cells = np.sort(cells, axis=0)  # NaN goes last
    places = (~np.isnan(cells)).sum(axis=0) * np.array([[1], [2], [3]]) // 4
    return np.take_along_axis(cells, places, axis=0).astype(float)


def _check_labels(distinct: np.ndarray) -> None:
    if distinct.dtype.kind == "f" and not np.isfinite(distinct).all():
        raise ValueError("Input y contains infinity, which is no class.")
    if distinct.dtype.kind == "f" and (distinct % 1).any():
        raise ValueError("Unknown label type: the labels are continuous numbers, not classes.")
    if len(distinct) > MOST_CLASSES:
        raise ValueError(f"The labels name more than {MOST_CLASSES:,} classes, which is the limit.")
