"""Many small maps, each on a few features, whose cells' values are added."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kohonet.cuda.card import card_in_use
from kohonet.cuda.grids import look_up_on
from kohonet.kernels.grids import STEP, look_up, share_changes
from kohonet.layers.base import Layer
from kohonet.stored import stored_as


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
        sums = np.zeros((self.values.shape[1], len(inputs)), np.float32)
        columns = np.zeros((inputs.shape[1], -(-len(inputs) // STEP) * STEP), np.float32)
        columns[:, : len(inputs)] = self._checked(inputs).T
        look_up(columns, self.features, self.cuts, self.values, sums)
        return sums.T

    def shares(self, start: np.ndarray, end: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """Each input's part in `slope . (outputs at end - outputs at the one row start)`."""
        start, end = self._checked(start)[0].copy(), self._checked(end).copy()
        shares, slope = np.zeros_like(end), np.array(slope, np.float32, order="C")
        share_changes(start, end, self.features, self.cuts, self.values, slope, shares)
        return shares

    @cached_property
    def _n_inputs(self) -> int:
        return int(self.features.max(initial=0)) + 1

    def _checked(self, inputs: np.ndarray) -> np.ndarray:
        if inputs.shape[1] < self._n_inputs:  # kernels check no bounds
            raise ValueError("The rows lack features that the grids cut.")
        return np.asarray(inputs, np.float32)
