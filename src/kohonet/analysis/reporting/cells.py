"""Rows in a map's cells: counts and averages.

No stored prototype is read, since one may be close to a row. Every value is an average of the rows
themselves, in which no row has more than a fifth of the weight.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from kohonet.analysis.reporting.classes import tally
from kohonet.analysis.reporting.measures import FEWEST_ROWS
from kohonet.analysis.reporting.placement import Placement
from kohonet.layers.grid import Grid

LONGEST_SIDE = 50


@dataclass
class RowsInCells:
    """A map with a side over `LONGEST_SIDE` has blocks of neurons as cells."""

    grid: Grid
    neuron_cells: np.ndarray
    cells: np.ndarray  # each row's; -1 for a row without a value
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
            np.append(cells, -1)[placement.winners],
            placement.distances,
            ordered * som.sigma_end_ / max(tall, wide),
        )

    @cached_property
    def hits(self) -> np.ndarray:
        return self.count(np.ones(len(self.cells), bool))

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """How many of the chosen rows each cell holds."""
        return np.bincount(self.cells[chosen & (self.cells >= 0)], minlength=len(self.grid))

    def tally(self, codes: np.ndarray, n_codes: int) -> np.ndarray:
        """(cells, codes) counts of rows."""
        return tally(self.cells, len(self.grid), codes, n_codes)

    def average(self, values: np.ndarray) -> np.ndarray:
        """The batch rule's prototypes: means under the map's last neighbourhood.

        Where that holds too few rows it widens, and failing that the cell gets NaN.
        """
        known = ~np.isnan(values) & (self.cells >= 0)
        own_sums = np.bincount(self.cells[known], values[known], len(self.grid))
        totals = np.column_stack([own_sums, self.count(known)])
        means = np.full(len(self.grid), np.nan)
        for widening in (1, 1.5, 2.25):
            sums, masses = self.grid.smooth(totals, self.sigma * widening).T
            np.divide(sums, masses, out=means, where=np.isnan(means) & (masses >= FEWEST_ROWS))
        return means

    def typical_rows(self, most: int) -> list[np.ndarray]:
        """For each cell, the rows nearest to their winners."""
        order = np.lexsort((self.distances, self.cells))
        starts = self.cells[order].searchsorted(np.arange(len(self.grid)))
        return [rows[:most] for rows in np.split(order, starts)[1:]]

    def of_neurons(self, values: np.ndarray) -> np.ndarray:
        """Each cell's mean of its neurons' values."""
        return pd.Series(values).groupby(self.neuron_cells).mean().to_numpy()

    def of_busiest(self, labels: np.ndarray, winners: np.ndarray) -> np.ndarray:
        """For each cell, the label of the neuron in it that wins most rows."""
        order = np.argsort(np.bincount(winners + 1, minlength=len(labels) + 1)[1:], kind="stable")
        return pd.Series(labels[order]).groupby(self.neuron_cells[order]).last().to_numpy()
