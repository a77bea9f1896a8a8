"""What the hybrid networks put between a Kohonen layer and a perceptron."""

from dataclasses import dataclass

import numpy as np

from kohonet.kernels.activation import activate, activation_slopes
from kohonet.layers.base import Layer
from kohonet.layers.joint import JointLayer, Slopes
from kohonet.stored import stored_as


@stored_as("activation", "log_widths")
@dataclass
class Activation(JointLayer):
    """`exp(-((distance - the winner's distance) / width)^2)`: 1 for the winner, less for others."""

    log_widths: np.ndarray  # (neurons,) training cannot take a logarithm's width below zero

    trainable = ("log_widths",)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        outputs = np.empty(inputs.shape, np.float32)
        activate(*self._operands(inputs), outputs)
        return outputs

    def slopes(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> Slopes:
        pulls = np.multiply(slope, outputs, out=np.empty(inputs.shape, np.float32))
        by_log_width = np.zeros(len(self.log_widths), np.float32)
        activation_slopes(*self._operands(inputs), pulls, by_log_width)
        return pulls, [by_log_width]

    def _operands(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if inputs.shape[1:] != self.log_widths.shape:  # kernels check no bounds
            raise ValueError("The distances and the widths differ in their number of neurons.")
        distances = np.ascontiguousarray(inputs, np.float32)
        return distances, distances.argmin(axis=1), np.exp(-self.log_widths, dtype=np.float32)


@stored_as("group_mean", "sizes")
@dataclass
class GroupMean(Layer):
    """The mean of each run of neighbouring inputs."""

    sizes: np.ndarray  # (groups,) whole numbers from 1

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(inputs, self.sizes.cumsum() - self.sizes, axis=1)
        return sums / self.sizes.astype(np.float32)

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return np.repeat(slope / self.sizes.astype(np.float32), self.sizes, axis=1)
