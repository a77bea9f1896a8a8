"""Where the held-out predictions went wrong: between which classes, or by how much."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from kohonet.analysis.reporting.classes import tally
from kohonet.analysis.reporting.map_content import MapContent

MOST_CONFUSIONS = 100
N_BINS = 24
LONG_TAIL = 6  # medians; on an even scale, most rows would then share a few bins
TAIL = 0.01  # of the values at each end, which join the last bin rather than stretch the chart


class Confusion(NamedTuple):
    true: int
    given: int
    n_rows: int
    in_cells: np.ndarray


@dataclass
class ClassMistakes:
    matrix: np.ndarray  # (true, given)
    confusions: list[Confusion]  # the commonest first
    tested: np.ndarray  # each cell's held-out rows
    wrong: np.ndarray

    @classmethod
    def of(
        cls, true: np.ndarray, given: np.ndarray, is_wrong: np.ndarray, content: MapContent
    ) -> Self:
        """`true` and `given` are class codes, -1 for a row that was not held out."""
        n_classes = content.class_counts.shape[1]
        matrix = tally(true, n_classes, given, n_classes)
        off = matrix * ~np.eye(n_classes, dtype=bool)
        worst = np.argsort(-off, axis=None, kind="stable")[:MOST_CONFUSIONS]
        confusions = [
            Confusion(a, b, matrix[a, b], content.count((true == a) & (given == b)))
            for a, b in zip(*np.divmod(worst, n_classes), strict=True)
            if off[a, b]
        ]
        return cls(matrix, confusions, content.count(true >= 0), content.count(is_wrong))

    @property
    def sizes(self) -> np.ndarray:
        return self.matrix.sum(axis=1)

    @property
    def recalls(self) -> np.ndarray:
        """NaN for a class without held-out rows."""
        return self.matrix.diagonal() / np.where(self.sizes, self.sizes, np.nan)

    @property
    def mostly_missed(self) -> list[int]:
        return [code for code in np.argsort(self.recalls) if self.recalls[code] < 0.5]


@dataclass
class NumberMistakes:
    """Counts in bins rather than a point a row, since a point would give a row's value away."""

    edges: np.ndarray
    counts: np.ndarray  # (true, predicted)
    miss_edges: np.ndarray
    miss_counts: np.ndarray  # of predicted less true
    usual_miss: float  # the median size
    is_logarithmic: bool  # whether `edges` rise by equal factors

    @classmethod
    def of(cls, true: np.ndarray, predicted: np.ndarray) -> Self:
        edges, misses = _edges(np.append(true, predicted)), predicted - true
        low, middle, high = np.quantile(true, [TAIL, 0.5, 1 - TAIL])
        if is_logarithmic := bool(low > 0 and high > LONG_TAIL * middle):
            edges = np.geomspace(low, high, N_BINS + 1)
        elif edges[1] - edges[0] <= 1 and not np.any(true % 1):  # whole numbers get a bin each
            edges = np.arange(np.floor(edges[0]), np.ceil(edges[-1]) + 2) - 0.5
        miss_edges = _edges(np.append(misses, -misses))
        n_bins = len(edges) - 1
        return cls(
            edges,
            tally(_bins(true, edges), n_bins, _bins(predicted, edges), n_bins),
            miss_edges,
            np.bincount(_bins(misses, miss_edges), minlength=len(miss_edges) - 1),
            float(np.median(np.abs(misses))),
            is_logarithmic,
        )


def round_steps(low: float, high: float, about: int) -> np.ndarray:
    """Round numbers at equal steps, from at most `low` to at least `high`."""
    rough = max(high - low, 1e-9 * abs(high)) / about or 1
    unit = 10 ** np.floor(np.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough / 1.5)
    first = np.floor(low / step + 1e-9)
    return step * np.arange(first, max(np.ceil(high / step - 1e-9), first + 1) + 1)


def _edges(values: np.ndarray) -> np.ndarray:
    low, high = np.quantile(values, [TAIL, 1 - TAIL])
    return round_steps(low, high, N_BINS)


def _bins(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return edges[1:-1].searchsorted(values, "right")
