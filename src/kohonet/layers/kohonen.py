"""The Kohonen layer: prototypes, and distances to them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kohonet.cuda.card import card_in_use
from kohonet.cuda.winners import search_on
from kohonet.kernels.distances import all_distances
from kohonet.kernels.winners import search
from kohonet.layers.base import Layer
from kohonet.stored import stored_as

TINY = np.float32(1e-30)


class Match(NamedTuple):
    """For each row."""

    winners: np.ndarray
    distances: np.ndarray
    runners_up: np.ndarray | None


@stored_as("kohonen", "prototypes", "metric", "stretch")
@dataclass
class Kohonen(Layer):
    """Each row's distance to each prototype, over the row's filled cells.

    Gradients are those of the Euclidean distance without `stretch`, which the networks use.
    """

    prototypes: np.ndarray  # (neurons, features)
    metric: str = "euclidean"  # or "manhattan", or "cosine", whose distance is 1 - cos
    stretch: np.ndarray | None = None  # multiplies each feature before distances are taken

    trainable = ("prototypes",)

    @property
    def n_neurons(self) -> int:
        return len(self.prototypes)

    @property
    def cost(self) -> int:
        """A row's search, in multiply-adds."""
        return self.prototypes.size + 4 * len(self.prototypes)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        rows, prototypes = self._placed(inputs)
        if self.metric == "cosine":
            filled = ~np.isnan(rows)
            lengths = np.sqrt(filled @ prototypes.T**2 + TINY)
            return np.maximum(1 - np.where(filled, rows, 0) @ prototypes.T / lengths, 0)
        distances = np.empty((len(rows), len(prototypes)), np.float32)
        all_distances(rows, prototypes.T.copy(), self.metric == "manhattan", distances)
        return distances

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        pulls = slope / np.where(outputs > 0, outputs, np.inf)
        return inputs * pulls.sum(axis=1, keepdims=True) - pulls @ self.prototypes

    def gradients(
        self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray
    ) -> list[np.ndarray]:
        pulls = slope / np.where(outputs > 0, outputs, np.inf)
        return [self.prototypes * pulls.sum(axis=0)[:, None] - pulls.T @ inputs]

    def search(self, inputs: np.ndarray, exact: bool = True, ranked: bool = False) -> Match:
        """The nearest prototypes, and the next nearest if `ranked`. Training need not be exact."""
        rows, prototypes = self._placed(inputs)
        if card := card_in_use():
            found = search_on(card, rows, prototypes, self.metric == "manhattan", ranked)
        else:
            found = np.empty((3, len(rows)), np.float32)
            search(rows, prototypes, self.metric == "manhattan", exact, ranked, found)
        if self.metric == "cosine":
            found[1] = found[1] ** 2 / 2  # from the chord between unit vectors
            # An empty cell changes each prototype's length too, which the kernel cannot know.
            gapped = np.flatnonzero(np.isnan(rows).any(axis=1))
            for start in range(0, len(gapped), 256):
                some = gapped[start : start + 256]
                distances = self.forward(inputs[some])
                found[0, some], found[1, some] = distances.argmin(axis=1), distances.min(axis=1)
                distances[np.arange(len(some)), distances.argmin(axis=1)] = np.inf
                found[2, some] = distances.argmin(axis=1)
        runners_up = found[2].astype(np.intp) if ranked else None
        return Match(found[0].astype(np.intp), found[1], runners_up)

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The distances within pairs of prototypes."""
        prototypes = self.place(self.prototypes)
        gaps = prototypes[first] - prototypes[second]
        lengths = np.linalg.norm(gaps, ord=1 if self.metric == "manhattan" else 2, axis=1)
        return lengths**2 / 2 if self.metric == "cosine" else lengths

    def place(self, points: np.ndarray) -> np.ndarray:
        """Into the space where the metric is plain Euclidean or Manhattan distance."""
        points = np.ascontiguousarray(points, np.float32)
        if self.stretch is not None:
            points = points * self.stretch
        if self.metric == "cosine":
            points = points / np.sqrt(np.nansum(points**2, axis=1, keepdims=True) + TINY)
        return points

    def _placed(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if inputs.shape[1] != self.prototypes.shape[1]:  # kernels check no bounds
            raise ValueError("The rows and the prototypes differ in their number of features.")
        return self.place(inputs), self.place(self.prototypes)
