"""Distances to prototypes, their activations and a linear head, as one layer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kohonet.cuda.card import Card, card_in_use
from kohonet.cuda.radial import Activations
from kohonet.kernels.radial import PANEL, activate, add_error_gradient, score, sum_signs
from kohonet.kernels.simd.vectors import aligned_zeros
from kohonet.layers.base import Layer
from kohonet.layers.dense import Dense
from kohonet.stored import stored_as

CACHED_ACTIVATIONS = 1 << 16  # as many as are held at once, so that they stay in the cache


@stored_as("radial", "prototypes", "metric", "weights", "manhattan")
@dataclass
class Radial(Layer):
    """`activations @ weights.T`, without a rows x prototypes matrix.

    A prototype's activation is `exp(-distance)` for the Manhattan distance, and
    `1 / (1 + distance^2)` for the Euclidean. Distances are taken after `place`.
    """

    prototypes: np.ndarray  # (neurons, features)
    metric: np.ndarray  # (features,) or (features, features); it includes the activation's width
    weights: np.ndarray  # (classes, neurons)
    manhattan: bool

    @property
    def n_neurons(self) -> int:
        return len(self.prototypes)

    @property
    def n_weights(self) -> int:
        return self.prototypes.size + self.metric.size + self.weights.size

    @property
    def width(self) -> int:
        return 4 * self.prototypes.shape[1] + len(self.weights)

    def place(self, points: np.ndarray) -> np.ndarray:
        """Into the space where the learned metric is plain distance."""
        if points.shape[1] != len(self.metric):  # kernels check no bounds
            raise ValueError("The rows and the prototypes differ in their number of features.")
        if self.metric.ndim == 1:
            return np.ascontiguousarray(points * self.metric, np.float32)
        return Dense(self.metric, np.zeros(self.metric.shape[1], np.float32)).forward(points)

    def activations(self, inputs: np.ndarray) -> np.ndarray:
        activations = aligned_zeros(len(inputs), self._stride)
        activate(*self._operands(self.place(inputs)), activations)
        return activations[:, : self.n_neurons]

    def activations_on(self, card: Card, inputs: np.ndarray) -> Activations:
        return Activations(card, self.place(inputs), self._placed[: self.n_neurons], self.manhattan)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        if card := card_in_use():
            return self.activations_on(card, inputs).scores(self.weights)
        scores = np.empty((len(inputs), len(self.weights)), np.float32)
        score(*self._operands(self.place(inputs)), self._weights, self._buffer(inputs), scores)
        return scores

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        rows, slope = self.place(inputs), slope.astype(np.float32)
        by_place = np.empty_like(rows)
        for run, activations in self._runs(rows):
            pulls = slope[run] @ self._weights * activations
            if self.manhattan:
                sum_signs(rows[run], self._panels, pulls, by_place[run])
            else:
                pulls *= activations
                toward = pulls @ self._placed - pulls.sum(axis=1, keepdims=True) * rows[run]
                by_place[run] = 2 * toward
        return by_place * self.metric if self.metric.ndim == 1 else by_place @ self.metric.T

    def squared_error_gradient(
        self, inputs: np.ndarray, offsets: np.ndarray, row_weights: np.ndarray
    ) -> np.ndarray:
        """Of `sum(row_weights * (outputs + offsets)^2) / 2`, by the weights and then a bias."""
        if card := card_in_use():
            activations = self.activations_on(card, inputs)
            return activations.error_gradient(self.weights, offsets, row_weights)
        misses, by_weights = offsets.astype(np.float32, "C"), np.zeros_like(self._weights)
        operands = *self._operands(self.place(inputs)), self._weights, self._buffer(inputs)
        add_error_gradient(*operands, row_weights, misses, by_weights)
        return np.column_stack([by_weights[:, : self.n_neurons], misses.sum(axis=0)])

    def _runs(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """A few placed rows at a time, with their activations in a buffer that is used again."""
        buffer = self._buffer(rows)
        for start in range(0, len(rows), len(buffer)):
            run = slice(start, start + len(buffer))
            activate(*self._operands(rows[run]), buffer)
            yield run, buffer[: len(rows) - start]

    def _buffer(self, rows: np.ndarray) -> np.ndarray:
        most = max(4, CACHED_ACTIVATIONS // self._stride // 4 * 4)
        return aligned_zeros(min(most, max(1, len(rows))), self._stride)

    def _operands(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
        lengths = np.einsum("ij->i", rows) if self.manhattan else np.einsum("ij,ij->i", rows, rows)
        return rows, lengths.reshape(-1, 1), self._panels, self.manhattan

    @property
    def _stride(self) -> int:
        """The neurons, padded to whole panels by ones of weight 0."""
        return -(-self.n_neurons // PANEL) * PANEL

    @cached_property
    def _placed(self) -> np.ndarray:
        return np.pad(self.place(self.prototypes), [(0, self._stride - self.n_neurons), (0, 0)])

    @cached_property
    def _panels(self) -> np.ndarray:
        panels = aligned_zeros(self._stride // PANEL, self._placed.shape[1], PANEL)
        panels[:] = self._placed.reshape(len(panels), PANEL, -1).swapaxes(1, 2)
        return panels

    @cached_property
    def _weights(self) -> np.ndarray:
        weights = aligned_zeros(len(self.weights), self._stride)
        weights[:, : self.n_neurons] = self.weights
        return weights
