"""A radial layer's products. The activations are large, and never leave the card."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kohonet.cuda.card import Card, OnCard

HELD_ACTIVATIONS = 1 << 25  # at a time, for each thread
GRAM_ROWS = 2048  # in one product; longer sums would lose more of float32's digits


@dataclass
class Activations:
    """Of some rows by some prototypes, both placed where the metric is plain distance."""

    card: Card
    rows: np.ndarray
    prototypes: np.ndarray
    manhattan: bool

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """As `Radial.forward`."""
        head = self.card.put(weights.T)
        scores = self.card.xp.empty((len(self.rows), len(weights)), np.float32)
        for run, activations in self._runs():
            scores[run] = activations @ head
        return self.card.get(scores)

    def error_gradient(
        self, weights: np.ndarray, offsets: np.ndarray, row_weights: np.ndarray
    ) -> np.ndarray:
        """As `Radial.squared_error_gradient`."""
        head, starts, shares = map(self.card.put, (weights.T, offsets, row_weights[:, None]))
        gradient = self.card.xp.zeros((len(weights), len(self.prototypes) + 1), np.float32)
        for run, activations in self._runs():
            misses = (activations @ head + starts[run]) * shares[run]
            gradient[:, :-1] += misses.T @ activations
            gradient[:, -1] += misses.sum(axis=0)
        return self.card.get(gradient)

    def normal_equations(
        self, centre: np.ndarray, targets: np.ndarray, row_weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The centred activations and a column of ones, times themselves and times the targets."""
        xp, size = self.card.xp, len(self.prototypes) + 1
        middle, aims, roots = map(self.card.put, (centre, targets, np.sqrt(row_weights)[:, None]))
        gram, pull = xp.zeros((size, size), np.float32), xp.zeros((size, aims.shape[1]), np.float32)
        for run, activations in self._runs(GRAM_ROWS):
            design = xp.concatenate([(activations - middle) * roots[run], roots[run]], axis=1)
            gram += design.T @ design
            pull += design.T @ (aims[run] * roots[run])
        return self.card.get(gram), self.card.get(pull)

    def _runs(self, size: int = 0) -> Iterator[tuple[slice, OnCard]]:
        rows, prototypes = self.card.put(self.rows), self.card.put(self.prototypes)
        size = size or max(1, HELD_ACTIVATIONS // len(prototypes))
        buffer = self.card.xp.empty((min(size, len(rows)), len(prototypes)), np.float32)
        for start in range(0, len(rows), size):
            run = slice(start, start + size)
            self.card.on_pairs("activate", rows[run], prototypes, self.manhattan, buffer)
            yield run, buffer[: len(rows) - start]
