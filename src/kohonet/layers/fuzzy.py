"""Degrees of membership: in the clusters of fuzzy C-means, and in fuzzy sets of one feature."""

from dataclasses import dataclass

import numpy as np

from kohonet.layers.base import Layer
from kohonet.layers.kohonen import Kohonen

NEAREST = np.float32(1e-15)  # a distance counts as at least this, so a centre's own row gets 1


@dataclass
class Membership(Layer):
    """Shares that sum to 1, in proportion to `distance to a centre ^ (-2 / (fuzziness - 1))`."""

    centres: np.ndarray  # (clusters, features)
    fuzziness: float = 2.0

    trainable = ("centres",)

    @property
    def n_neurons(self) -> int:
        return len(self.centres)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        distances = np.maximum(Kohonen(self.centres).forward(inputs), NEAREST)
        shares = (distances.min(axis=1, keepdims=True) / distances) ** (2 / (self.fuzziness - 1))
        return shares / shares.sum(axis=1, keepdims=True)

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return Kohonen(self.centres).backward(inputs, *self._at_distances(inputs, outputs, slope))

    def gradients(
        self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray
    ) -> list[np.ndarray]:
        return Kohonen(self.centres).gradients(inputs, *self._at_distances(inputs, outputs, slope))

    def _at_distances(
        self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distances, and the slope at them. The shares are a softmax of their logarithms."""
        distances = Kohonen(self.centres).forward(inputs)
        at_logarithms = outputs * (slope - (slope * outputs).sum(axis=1, keepdims=True))
        power = np.float32(-2 / (self.fuzziness - 1))
        return distances, power * at_logarithms / np.maximum(distances, NEAREST)
