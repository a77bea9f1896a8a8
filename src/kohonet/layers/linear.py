"""Weights without neurons of their own."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kohonet.kernels.simd.matmul import matmul
from kohonet.layers.base import Layer
from kohonet.stored import stored_as


@stored_as("linear", "weights")
@dataclass
class Linear(Layer):
    """`inputs @ weights`: a metric before a Kohonen layer, or direct weights to the outputs."""

    weights: np.ndarray  # (inputs, outputs)

    trainable: ClassVar[tuple[str, ...]] = ("weights",)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """BLAS would round a row's sums differently at another place in the table."""
        if inputs.shape[1] != len(self.weights):  # kernels check no bounds
            raise ValueError("The rows and the weights differ in their number of features.")
        inputs, weights = (np.ascontiguousarray(a, np.float32) for a in (inputs, self.weights))
        outputs = np.empty((len(inputs), weights.shape[1]), np.float32)
        matmul(inputs, weights, outputs)
        return outputs

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return slope @ self.weights.T

    def gradients(
        self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray
    ) -> list[np.ndarray]:
        return [inputs.T @ slope]
