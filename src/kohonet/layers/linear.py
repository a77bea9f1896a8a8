"""Weights without neurons of their own."""

from dataclasses import dataclass

import numpy as np

from kohonet.layers.base import Layer


@dataclass
class Linear(Layer):
    """`inputs @ weights`: a metric before a Kohonen layer, or direct weights to the outputs."""

    weights: np.ndarray  # (inputs, outputs)

    trainable = ("weights",)

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return slope @ self.weights.T

    def gradients(
        self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray
    ) -> list[np.ndarray]:
        return [inputs.T @ slope]
