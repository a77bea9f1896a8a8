"""The objective of a plain multilayer perceptron, computed by kernels."""

from collections.abc import Sequence

import numpy as np

from kohonet.kernels.mlp import propagate, take_steps
from kohonet.kernels.sheets import new_sheet
from kohonet.kernels.vectors import LANES, aligned_zeros
from kohonet.layers.base import Chain
from kohonet.layers.dense import Dense, Relu
from kohonet.training.objective import Objective, Penalty
from kohonet.training.rows import Batch

CALL_WORK = 5_000_000_000  # weights x rows in one call of a kernel, for which Ctrl-C must wait


class DenseObjective(Objective):
    @staticmethod
    def suits(network: Chain) -> bool:
        kinds = [type(layer) for layer in network.layers]
        return kinds == [Dense, Relu] * (len(kinds) // 2) + [Dense]

    def __init__(self, network: Chain, penalties: Sequence[Penalty], n_rows: int) -> None:
        super().__init__(network, penalties, n_rows)
        shapes = [layer.weights.shape for layer in network.layers if isinstance(layer, Dense)]
        self._sizes = np.array([shapes[0][0], *(n_outputs for _, n_outputs in shapes)])
        self._width = 0  # a sheet is as large for any number of rows
        if any(shape[0] != size for shape, size in zip(shapes, self._sizes, strict=False)):
            raise ValueError("Each dense layer needs an input for each neuron before it.")

    def descend(self, batch: Batch, order: np.ndarray, size: int, rate: float, adam: bool) -> float:
        total, run = 0.0, size * max(1, CALL_WORK // (size * self._size))
        rows, scratch = self._arrays(batch), self._scratch()
        for start in range(0, len(order), run):
            some = order[start : start + run]
            settings = size, float(rate), adam, self.n_steps
            total += take_steps(*rows, some, self._sizes, self.state, *scratch, *settings)
            self.n_steps += -(-len(some) // size)
        return total

    def _block_loss(self, block: Batch) -> float:
        return self._propagate(block, np.empty(0, np.float32))

    def _block_gradient(self, block: Batch) -> tuple[float, np.ndarray]:
        gradient = np.empty(self._size, np.float32)
        return self._propagate(block, gradient), gradient

    def _propagate(self, block: Batch, gradient: np.ndarray) -> float:
        rows, every = self._arrays(block), np.arange(len(block))
        return propagate(*rows, every, self._sizes, self.values, gradient, *self._scratch())

    def _arrays(self, batch: Batch) -> tuple[np.ndarray, ...]:
        if batch.features.shape[1] != self._sizes[0]:  # kernels check no bounds
            raise ValueError("The rows and the network differ in their number of features.")
        return (
            np.ascontiguousarray(batch.features, np.float32),
            np.ascontiguousarray(batch.labels, np.int32),
            np.ascontiguousarray(batch.weights, np.float32),
        )

    def _scratch(self) -> tuple[np.ndarray, np.ndarray]:
        return new_sheet(int((self._sizes + 1).sum())), aligned_zeros(2 * LANES, self._sizes[0])
