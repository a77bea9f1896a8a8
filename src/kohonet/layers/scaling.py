"""Layers that treat each feature alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kohonet.kernels.columns import interpolate
from kohonet.layers.base import Layer
from kohonet.stored import stored_as

CROWD = 20  # values that so many rows have in common are no one's


@stored_as("fill", "values", "flagged")
@dataclass
class Fill(Layer):
    """Typical values in empty cells, then a 0/1 "was empty" feature for each flagged one."""

    values: np.ndarray  # (features,)
    flagged: np.ndarray  # feature numbers

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        empty = np.isnan(inputs)
        filled = np.where(empty, self.values, inputs) if empty.any() else inputs
        if not len(self.flagged):
            return filled
        return np.concatenate([filled, empty.take(self.flagged, axis=1)], axis=1)

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return slope[:, : len(self.values)] * ~np.isnan(inputs)


@stored_as("broken_lines", "knots", "slopes", "base")
@dataclass
class BrokenLines(Layer):
    """A broken line for each feature, level beyond its first and last knots."""

    knots: np.ndarray  # (pieces + 1, features), ascending
    slopes: np.ndarray  # (pieces, features)
    base: np.ndarray  # (features,) the output at the first knot

    @classmethod
    def of_ranks(cls, rows: np.ndarray, unchanged: np.ndarray, n_pieces: int = 32) -> Self:
        """Find the quantiles. Features marked `unchanged` (shares from 0 to 1) pass through."""
        knots = np.zeros((n_pieces + 1, rows.shape[1]), np.float32)
        knots[1:] = 1
        levels = knots.copy()
        different = rows[np.unique(np.nansum(rows, axis=1, dtype=float), return_index=True)[1]]
        for feature in np.flatnonzero(~unchanged):
            values = np.sort(rows[:, feature])
            values = values[~np.isnan(values)]
            if len(values):
                quantiles = values[np.arange(n_pieces + 1) * (len(values) - 1) // n_pieces]
                quantiles = _no_ones(quantiles, values, np.sort(different[:, feature]))
                # Tied values share their middle rank.
                ranks = values.searchsorted(quantiles) + values.searchsorted(quantiles, "right")
                knots[:, feature] = quantiles
                levels[:, feature] = (ranks / (2 * len(values)) - 0.5) * np.sqrt(12)
        return cls.through(knots, levels)

    @classmethod
    def through(cls, knots: np.ndarray, levels: np.ndarray) -> Self:
        """The broken lines that take these levels at the knots."""
        slopes = np.diff(levels, axis=0) / np.maximum(np.diff(knots, axis=0), 1e-30)
        return cls(*[np.array(part, np.float32, order="C") for part in (knots, slopes, levels[0])])

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        inputs = np.ascontiguousarray(inputs, np.float32)
        outputs = np.empty_like(inputs)
        interpolate(inputs, self.knots, self.slopes, self.base, outputs)
        return outputs

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        derivative = np.zeros_like(slope)
        for low, high, rise in zip(self.knots[:-1], self.knots[1:], self.slopes, strict=True):
            derivative += rise * ((low <= inputs) & (inputs < high))
        return slope * derivative

    def inverse(self, outputs: np.ndarray) -> np.ndarray:
        levels = self.forward(self.knots)
        lines = zip(outputs.T, levels.T, self.knots.T, strict=True)
        return np.column_stack([np.interp(*line) for line in lines])


def _no_ones(quantiles: np.ndarray, values: np.ndarray, different: np.ndarray) -> np.ndarray:
    """Each as the mean of three different rows' values, or the last knots could be one row."""
    different = different[~np.isnan(different)]
    if len(different) < 3:
        return quantiles
    middles = different.searchsorted(quantiles).clip(1, len(different) - 2)
    means = different[middles + np.array([[-1], [0], [1]])].mean(axis=0, dtype=float)
    is_shared = values.searchsorted(quantiles, "right") - values.searchsorted(quantiles) >= CROWD
    return np.sort(np.where(is_shared, quantiles, means.astype(np.float32)))
