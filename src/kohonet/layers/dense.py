"""The layers of a multilayer perceptron."""

from dataclasses import dataclass

import numpy as np

from kohonet.layers.base import Layer
from kohonet.layers.linear import Linear
from kohonet.stored import stored_as


@stored_as("dense", "weights", "bias")
@dataclass
class Dense(Linear):
    """`inputs @ weights + bias`."""

    bias: np.ndarray  # (outputs,)

    trainable = ("weights", "bias")

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        outputs = super().forward(inputs)
        outputs += self.bias
        return outputs

    def gradients(
        self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray
    ) -> list[np.ndarray]:
        return [*super().gradients(inputs, outputs, slope), slope.sum(axis=0)]

    @property
    def n_neurons(self) -> int:
        return len(self.bias)


@stored_as("relu")
@dataclass
class Relu(Layer):
    """`max(inputs, 0)`."""

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        return np.maximum(inputs, 0)

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return slope * (outputs > 0)
