"""One pass over all rows, for what scaling, categories and classes need."""

import warnings
from collections import Counter
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, Self

import numpy as np

from kohonet.kernels.columns import add_moments
from kohonet.layers.encoder import UNLISTED, Encoder, infinity_error
from kohonet.rows.sources import Part
from kohonet.rows.threads import blocks, in_parallel
from kohonet.tables.names import listed
from kohonet.tables.table import Table

MOST_CATEGORIES = 200  # of one column, each a feature; rarer ones count as "none of these"
MANY_CATEGORIES = 32  # beyond this, a text seen once is a name and no category
FEWEST_CODED = 3  # rows of a category, or its effect would tell one row's target
COUNTED_TEXTS = 100_000  # bounds the memory that a column of unique text takes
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
    """Rows of weight 0 count nowhere."""

    names: list[str]
    named: bool
    n_rows: int
    weight: float
    moments: Moments
    quartiles: np.ndarray  # (3, columns), rough: from a few rows
    texts: dict[int, Counter[str]]
    label_rows: Counter[Any]
    label_weights: Counter[Any]
    label_type: np.dtype
    value_rows: np.ndarray  # for each target that is a number, the rows that have it
    value_moments: Moments | None
    value_names: list[str] | None

    @classmethod
    def of(cls, part: Part) -> Self:
        table, weights, width = part.table, part.weights, len(part.table.names)
        runs = blocks(len(table), cost=100 * width, width=width)
        moments = in_parallel(lambda rows: Moments.of(table.take(rows), weights[rows]), runs)
        counted = weights > 0
        texts = {
            column: _tally(np.nan_to_num(table.columns[column], nan=-1), spellings, counted)
            for column, spellings in table.texts.items()
        }
        labels, values = part.distinct_labels.tolist(), part.values
        _check_labels(part.distinct_labels)
        return cls(
            table.names,
            part.named,
            int(np.count_nonzero(counted)),
            float(weights.sum(dtype=np.float64)),
            reduce(add, moments),
            _quartiles(table, counted),
            texts,
            Counter() if part.labels is None else _tally(part.labels, labels, counted),
            Counter() if part.labels is None else _tally(part.labels, labels, weights),
            part.distinct_labels.dtype,
            np.empty(0, int) if values is None else (~np.isnan(values[counted])).sum(axis=0),
            None
            if values is None
            else Moments.of(Table([], values, {}).take(slice(None)), weights),
            part.value_names,
        )

    def __add__(self, other: "Summary") -> "Summary":
        for column in self.texts.keys() ^ other.texts.keys():
            if self.moments.weight[column] and other.moments.weight[column]:
                raise ValueError(f"Column {self.names[column]!r} holds both numbers and text.")
        texts = {}
        for column in self.texts | other.texts:
            counts = self.texts.get(column, Counter()) + other.texts.get(column, Counter())
            many = len(counts) > COUNTED_TEXTS
            texts[column] = Counter(dict(counts.most_common(COUNTED_TEXTS))) if many else counts
        label_types = [part.label_type for part in (self, other) if part.label_rows]
        return Summary(
            self.names,
            self.named,
            self.n_rows + other.n_rows,
            self.weight + other.weight,
            self.moments + other.moments,
            np.where(np.isnan(self.quartiles), other.quartiles, self.quartiles),
            texts,
            self.label_rows + other.label_rows,
            self.label_weights + other.label_weights,
            np.result_type(*label_types or [self.label_type]),
            self.value_rows + other.value_rows,
            self.value_moments and other.value_moments and self.value_moments + other.value_moments,
            self.value_names,
        )

    def classes(self) -> np.ndarray:
        try:
            classes = np.array(sorted(self.label_rows), self.label_type)
        except TypeError:
            raise ValueError("Unknown label type: the labels mix numbers and text.") from None
        _check_labels(classes)
        return classes

    def encoder(self, scale: str | None, centred: bool, coding: bool = False) -> Encoder:
        """Scale by these rows. Ranks are added later, from a sample.

        With `coding`, a text column of many categories becomes one feature, its category's code.
        """
        moments = self.moments
        if not self.n_rows:
            raise ValueError("All the sample weights are zero, so there is nothing to learn from.")
        if (infinite := (moments.low == -np.inf) | (moments.high == np.inf)).any():
            raise infinity_error(self.names, infinite)
        empty = moments.weight == 0
        if empty.all():
            raise ValueError("Every cell of the table is empty.")
        if (vast := ~np.isfinite(moments.squares)).any():
            raise ValueError(f"Column {self.names[vast.argmax()]!r} holds values beyond 1e150.")
        if empty.any():
            names = [name for name, lacks in zip(self.names, empty, strict=True) if lacks]
            warnings.warn(f"Left out, because wholly empty: {listed(names)}.", stacklevel=2)

        # One wild value can drag the mean so far that float32 loses the other rows' digits.
        lower, median, upper = self.quartiles
        dragged = np.abs(moments.mean - median) > 1000 * np.where(upper > lower, upper - lower, 1)
        offset, spread = (
            np.where(dragged, median, moments.mean) * centred,
            moments.high - moments.low,
        )
        if scale is None:
            self._check_unscaled(spread)
            spread = np.ones(len(empty))
        elif scale == "minmax":
            offset = moments.low
        else:
            squares = moments.squares / np.where(empty, 1, moments.weight)
            spread = np.where((spread > 0) & (squares > 0), np.sqrt(np.abs(squares)), spread)
            # A constant that is not centred must not outweigh the other columns by its units.
            spread = np.where(spread > 0, spread, np.abs(moments.mean - offset))
        gain = 1 / np.where(spread > 0, spread, 1)
        offset, gain = np.where(empty, 0, offset), np.where(empty, 0, gain)

        categories: list[list[str] | None] = [None] * len(empty)
        means = [[mean] for mean in (moments.mean - offset) * gain]
        coded = []
        for column, counts in self.texts.items():
            recurring = sorted(text for text, count in counts.items() if count >= FEWEST_CODED)
            if coding and len(recurring) > MANY_CATEGORIES:
                categories[column], means[column] = recurring, [UNLISTED]
                offset[column], gain[column] = 0, 1
                coded.append(column)
            elif counts:
                categories[column] = kept = _common(counts)
                means[column] = [counts[text] / counts.total() for text in kept]
                offset[column], gain[column] = 0, 1
        if names := [self.names[n] for n, known in enumerate(categories) if known == [""]]:
            warnings.warn(f"Left out, as text that never recurs: {listed(names)}.", stacklevel=2)
        gaps = ~empty & moments.gaps
        flat_means = np.array([mean for column in means for mean in column], np.float32)
        return Encoder(
            self.names, self.named, categories, offset, gain, gaps, flat_means, coded=coded
        )

    def _check_unscaled(self, ranges: np.ndarray) -> None:
        """Distances square these in float32."""
        if (widest := ranges.max()) > 1e15 or 0 < widest < 1e-18:
            name = self.names[ranges.argmax()]
            raise ValueError(f"Column {name!r} spans {widest:.0e}, so it cannot stay unscaled.")


def _quartiles(table: Table, counted: np.ndarray) -> np.ndarray:
    step = max(1, len(table) // 32)
    cells = np.sort(table.take(np.flatnonzero(counted[::step]) * step), axis=0)  # NaN goes last
    if not len(cells):
        return np.full((3, len(table.names)), np.nan)
    places = (~np.isnan(cells)).sum(axis=0) * np.array([[1], [2], [3]]) // 4
    return np.take_along_axis(cells, places, axis=0).astype(float)


def _tally(codes: np.ndarray, values: list[Any], weights: np.ndarray) -> Counter[Any]:
    totals = np.bincount(codes.astype(np.intp) + 1, weights, len(values) + 1)[1:]
    tally: Counter[Any] = Counter()
    for value, total in zip(values, totals.tolist(), strict=True):
        tally[value] += total
    return +tally


def _common(counts: Counter[str]) -> list[str]:
    ranked = sorted(counts, key=lambda text: (-counts[text], text))[:MOST_CATEGORIES]
    if len(counts) > MANY_CATEGORIES:
        ranked = [text for text in ranked if counts[text] > 1] or [""]
    return sorted(ranked)


def _check_labels(distinct: np.ndarray) -> None:
    if distinct.dtype.kind == "f" and not np.isfinite(distinct).all():
        raise ValueError("Input y contains infinity, which is no class.")
    if distinct.dtype.kind == "f" and (distinct % 1).any():
        raise ValueError("Unknown label type: the labels are continuous numbers, not classes.")
    if len(distinct) > MOST_CLASSES:
        raise ValueError(f"The labels name more than {MOST_CLASSES:,} classes, which is the limit.")
