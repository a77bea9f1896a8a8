"""Layers whose two kinds of gradient share most of their work."""

import numpy as np

from kohonet.layers.base import Layer

Slopes = tuple[np.ndarray, list[np.ndarray]]  # what `backward` and `gradients` return


class JointLayer(Layer):
    """Finds both at once, which is how backpropagation asks for them."""

    def slopes(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> Slopes:
        raise NotImplementedError

    def backward(self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return self.slopes(inputs, outputs, slope)[0]

    def gradients(
        self, inputs: np.ndarray, outputs: np.ndarray, slope: np.ndarray
    ) -> list[np.ndarray]:
        return self.slopes(inputs, outputs, slope)[1]


def pulled(
    rows: np.ndarray, points: np.ndarray, pulls: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A gradient by the rows and by the points, from that by each distance over the distance."""
    n_rows, n_points = pulls.shape  # BLAS sums these axes faster than NumPy does
    on_rows, on_points = (
        pulls @ np.ones(n_points, pulls.dtype),
        np.ones(n_rows, pulls.dtype) @ pulls,
    )
    return rows * on_rows[:, None] - pulls @ points, points * on_points[:, None] - pulls.T @ rows
