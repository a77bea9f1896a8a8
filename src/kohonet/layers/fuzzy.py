"""Degrees of membership: in the clusters of fuzzy C-means, and in fuzzy sets of one feature."""

from dataclasses import dataclass

import numpy as np

from kohonet.kernels.cmeans import NEAREST, assign, block_lines
from kohonet.kernels.transposed_blocks import new_block
from kohonet.layers.base import Layer
from kohonet.layers.joint import JointLayer, Slopes, pulled
from kohonet.layers.kohonen import Kohonen
from kohonet.stored import stored_as

NO_WEIGHTS = np.empty(0, np.float32)
FARTHEST = 6  # widths from a centre; beyond it a membership would be a slow denormal


@stored_as("membership", "centres", "fuzziness")
@dataclass
class Membership(JointLayer):
    """Shares that sum to 1, in proportion to `distance to a centre ^ (-2 / (fuzziness - 1))`."""

    centres: np.ndarray  # (clusters, features)
    fuzziness: float = 2.0

    trainable = ("centres",)

    @property
    def n_neurons(self) -> int:
        return len(self.centres)

    @property
    def cost(self) -> int:
        """Of a row, in multiply-adds."""
        return 3 * self.centres.size + 30 * sum(self.centres.shape)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        shares = np.empty((len(inputs), self.n_neurons), np.float32)
        self._assign(inputs, NO_WEIGHTS, shares)
        return shares

    def statistics(self, inputs: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The rows' loss, and the sums from which `kernels.cmeans.move` finds better centres."""
        sums = np.zeros((2 * self.n_neurons, inputs.shape[1] + 1), np.float32)
        return self._assign(inputs, np.ascontiguousarray(weights, np.float32), sums), sums

    def _assign(self, inputs: np.ndarray, weights: np.ndarray, out: np.ndarray) -> float:
        if inputs.shape[1] != self.centres.shape[1]:  # kernels check no bounds
            raise ValueError("The rows and the centres differ in their number of features.")
        inputs, centres = (np.ascontiguousarray(a, np.float32) for a in (inputs, self.centres))
        block = new_block(block_lines(centres))
        return assign(inputs, weights, centres, float(self.fuzziness), block, out)

    def slopes(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> Slopes:
        """The shares are a softmax of the distances' logarithms."""
        squares = Kohonen(self.centres).forward(inputs)
        squares *= squares
        squares += np.float32(NEAREST**2)
        pulls = slope - np.vecdot(slope, outputs)[:, None]
        pulls *= outputs
        pulls /= squares
        by_inputs, by_centres = pulled(inputs, self.centres, pulls)
        power = np.float32(-2 / (self.fuzziness - 1))
        return power * by_inputs, [power * by_centres]


@stored_as("fuzzy_sets", "sources", "centres", "sharpness")
@dataclass
class FuzzySets(Layer):
    """Gaussian memberships, each of one feature: `exp(-((value - centre) * sharpness)^2)`."""

    sources: np.ndarray  # (sets,) each one's feature
    centres: np.ndarray  # (sets,)
    sharpness: np.ndarray  # (sets,)

    @property
    def n_neurons(self) -> int:
        return len(self.centres)

    @property
    def n_weights(self) -> int:
        return 2 * len(self.centres)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        gaps = self._gaps(inputs)
        np.clip(gaps, -FARTHEST, FARTHEST, out=gaps)
        gaps *= -gaps
        return np.exp(gaps, out=gaps)

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        by_set = slope * outputs * self._gaps(inputs) * (-2 * self.sharpness)
        by_feature = np.zeros(inputs.shape[::-1], by_set.dtype)
        np.add.at(by_feature, self.sources, by_set.T)
        return by_feature.T

    def _gaps(self, inputs: np.ndarray) -> np.ndarray:
        return (inputs.take(self.sources, axis=1) - self.centres) * self.sharpness
