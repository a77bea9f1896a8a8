"""Many small maps, each on a few features, whose cells' values are added."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kohonet.cuda.card import card_in_use
from kohonet.cuda.grids import look_up_on
from kohonet.kernels.grids import STEP, look_up, look_up_lines, share_changes
from kohonet.kernels.simd.vectors import LANES, aligned_zeros
from kohonet.layers.base import Layer
from kohonet.stored import stored_as

MANY_OUTPUTS = 5  # from which adding them as vectors is sooner


@stored_as("grids", "features", "cuts", "values")
@dataclass
class Grids(Layer):
    """A grid cuts a few features; bit k of a row's cell tells whether it exceeds the k-th cut."""

    features: np.ndarray  # (grids, cuts) int32
    cuts: np.ndarray  # (grids, cuts) float32
    values: np.ndarray  # (grids, outputs, 2 ** cuts) float32

    @property
    def n_weights(self) -> int:
        return self.cuts.size + self.values.size

    @property
    def width(self) -> int:
        return self._n_inputs + self.values.shape[1]

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        if card := card_in_use():
            return look_up_on(card, self._checked(inputs), self.features, self.cuts, self.values)
        columns, n_outputs = self._columns(inputs), self.values.shape[1]
        if n_outputs >= MANY_OUTPUTS:
            sums = aligned_zeros(len(inputs), self._lines.shape[2])
            look_up_lines(columns, self.features, self.cuts, self._lines, sums)
            return sums[:, :n_outputs]
        sums = np.zeros((n_outputs, len(inputs)), np.float32)
        look_up(columns, self.features, self.cuts, self.values, sums)
        return sums.T

    def shares(self, start: np.ndarray, end: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Each input's part in `slope . (outputs at end - outputs at the one row start)`."""
        start, columns = self._checked(start)[0].copy(), self._columns(end)
        shares, slope = np.zeros(end.shape[::-1], np.float32), np.array(slope.T, "f", order="C")
        share_changes(start, columns, self.features, self.cuts, self.values, slope, shares)
        return shares.T

    def _columns(self, inputs: np.ndarray) -> np.ndarray:
        columns = np.zeros((inputs.shape[1], -(-len(inputs) // STEP) * STEP), np.float32)
        columns[:, : len(inputs)] = self._checked(inputs).T
        return columns

    @cached_property
    def _lines(self) -> np.ndarray:
        n_grids, n_outputs, n_cells = self.values.shape
        lines = aligned_zeros(n_grids, n_cells, -(-n_outputs // LANES) * LANES)
        lines[:, :, :n_outputs] = self.values.swapaxes(1, 2)
        return lines

    @cached_property
    def _n_inputs(self) -> int:
        return int(self.features.max(initial=0)) + 1

    def _checked(self, inputs: np.ndarray) -> np.ndarray:
        if inputs.shape[1] < self._n_inputs:  # kernels check no bounds
            raise ValueError("The rows lack features that the grids cut.")
        return np.asarray(inputs, np.float32)
