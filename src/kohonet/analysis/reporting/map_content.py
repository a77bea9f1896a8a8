"""All that a report's map holds for each cell."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd

from kohonet.analysis.reporting.cells import RowsInCells
from kohonet.analysis.reporting.classes import Classes, commonest
from kohonet.analysis.reporting.inputs import ReportRows
from kohonet.analysis.reporting.measures import Measure, measures
from kohonet.analysis.reporting.placement import Placement
from kohonet.layers.grid import Grid
from kohonet.tables.cells import spelling

MOST_PLANES = 40
TYPICAL_ROWS = 3


@dataclass
class Plane:
    """A measure's average in and around each cell; NaN where too few rows or none record it."""

    measure: Measure
    means: np.ndarray
    unrecorded: np.ndarray  # each cell's rows without a value, where those are most of its rows

    @classmethod
    def of(cls, placed: RowsInCells, measure: Measure) -> Self:
        empty, means = placed.count(np.isnan(measure.values)), placed.average(measure.values)
        means[(empty == placed.hits) & (empty > 0)] = np.nan
        return cls(measure, means, empty * (2 * empty > placed.hits))


@dataclass
class MapContent:
    placed: RowsInCells
    neurons: Grid
    is_withheld: np.ndarray  # a cell of one row, of which the page must not tell
    heights: np.ndarray  # the U-matrix, over its median: a distance could give a value away
    planes: list[Plane]
    target: Plane | None = None
    classes: Classes | None = None
    class_counts: np.ndarray = field(default_factory=lambda: np.empty((0, 0), int))
    labels: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # each cell's commonest
    regions: np.ndarray | None = None  # each cell's
    errors: Plane | None = None  # held-out rows' share wrong, or the size of their misses
    names: list[list[str]] | None = None  # of each cell's rows, the most typical first
    typical: list[np.ndarray] | None = None

    @classmethod
    def of(
        cls,
        rows: ReportRows,
        placement: Placement,
        ranking: pd.Index,
        target: Classes | Measure | None,
    ) -> Self:
        placed = RowsInCells.of(placement)
        heights = placed.of_neurons(placement.som.u_matrix().ravel())
        content = cls(
            placed,
            placement.som.grid_,
            (placed.hits == 1) & (not rows.shows_rows),
            heights / (np.median(heights) or heights.max() or 1),
            [Plane.of(placed, each) for each in islice(measures(rows.read, ranking), MOST_PLANES)],
        )
        if isinstance(target, Classes):
            content._count_classes(target, target.codes(rows.y))
        elif target is not None:
            content.target = Plane.of(placed, target)
        if rows.row_names is not None:
            content.names = names_in_cells(placed, rows.row_names)
        if rows.reveal is not None:
            content.typical = placed.typical_rows(TYPICAL_ROWS)
        return content

    @property
    def grid(self) -> Grid:
        return self.placed.grid

    @property
    def sizes(self) -> Plane:
        """The number of rows in each cell."""
        hits = self.placed.hits
        counts = np.where(hits, hits, np.nan)
        return Plane(Measure("Rows", None, counts, is_whole=True), counts, 0 * hits)

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen rows in each cell that may be told of."""
        return self.placed.count(chosen) * ~self.is_withheld

    def _count_classes(self, classes: Classes, codes: np.ndarray) -> None:
        self.classes = classes
        self.class_counts = self.placed.tally(codes, len(classes)) * ~self.is_withheld[:, None]
        around = self.grid.smooth(self.class_counts.astype(float), 1)
        self.labels = commonest(np.where(self.is_withheld[:, None], around, self.class_counts))


def names_in_cells(placed: RowsInCells, names: pd.Series) -> list[list[str]]:
    rows = placed.typical_rows(len(names))
    return [[spelling(name) for name in names.iloc[own].dropna()] for own in rows]
