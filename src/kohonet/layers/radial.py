"""Distances to prototypes, their activations and a linear head, as one layer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kohonet.kernels.radial import activate, sum_signs, weigh
from kohonet.layers.base import Layer

CACHED_ACTIVATIONS = 1 << 17  # as many as are held at once, so that they stay in the cache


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

    def place(self, points: np.ndarray) -> np.ndarray:
        """Into the space where the learned metric is plain distance."""
        if points.shape[1] != len(self.metric):  # kernels check no bounds
            raise ValueError("The rows and the prototypes differ in their number of features.")
        placed = points * self.metric if self.metric.ndim == 1 else points @ self.metric
        return np.ascontiguousarray(placed, np.float32)

    def activations(self, inputs: np.ndarray) -> np.ndarray:
        activations = np.empty((len(inputs), self.n_neurons), np.float32)
        activate(self.place(inputs), self._columns, self.manhattan, activations)
        return activations

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        rows, weights = self.place(inputs), np.ascontiguousarray(self.weights, np.float32)
        scores = np.empty((len(rows), len(weights)), np.float32)
        activations = np.empty((min(self._step, len(rows)), weights.shape[1]), np.float32)
        if weights.shape[1] != self.n_neurons:
            raise ValueError("The weights and the prototypes differ in their number of neurons.")
        for run in self._runs(rows):
            activate(rows[run], self._columns, self.manhattan, activations)
            weigh(activations, weights, scores[run])
        return scores

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        rows, slope = self.place(inputs), slope.astype(np.float32)
        by_place = np.empty_like(rows)
        for run in self._runs(rows):
            activations = self.activations(inputs[run])
            pulls = np.multiply(slope[run] @ self.weights, activations, dtype=np.float32)
            if self.manhattan:
                sum_signs(rows[run], self._columns, pulls, by_place[run])
            else:
                pulls *= activations
                toward = pulls @ self._columns.T - pulls.sum(axis=1, keepdims=True) * rows[run]
                by_place[run] = 2 * toward
        return by_place * self.metric if self.metric.ndim == 1 else by_place @ self.metric.T

    @cached_property
    def _columns(self) -> np.ndarray:
        return self.place(self.prototypes).T.copy()

    @property
    def _step(self) -> int:
        return max(4, CACHED_ACTIVATIONS // self.n_neurons // 4 * 4)

    def _runs(self, rows: np.ndarray) -> list[slice]:
        return [slice(start, start + self._step) for start in range(0, len(rows), self._step)]
