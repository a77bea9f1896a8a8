"""The objective of a plain multilayer perceptron, computed by kernels."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from kohonet.kernels.mlp import new_scratch, propagate, take_steps
from kohonet.kernels.transposed_blocks import BLOCK_ROWS
from kohonet.layers.base import Chain
from kohonet.layers.dense import Dense, Relu
from kohonet.rows.rows import Batch
from kohonet.rows.threads import in_parallel, n_threads
from kohonet.training.descent.objective import Objective, Penalty

CALL_WORK = 5_000_000_000  # weights x rows in one call of a kernel, for which Ctrl-C must wait
THREAD_WORK = 700_000  # weights x rows of a step that are worth one more thread
MOST_THREADS = 8


class DenseObjective(Objective):
    @staticmethod
    def suits(network: Chain) -> bool:
        kinds = [type(layer) for layer in network.layers]
        return kinds == [Dense, Relu] * (len(kinds) // 2) + [Dense]

    def __init__(self, network: Chain, penalties: Sequence[Penalty], n_rows: int) -> None:
        super().__init__(network, penalties, n_rows)
        shapes = [layer.weights.shape for layer in network.layers if isinstance(layer, Dense)]
        self._sizes = np.array([shapes[0][0], *(n_outputs for _, n_outputs in shapes)])
        self._width = 0  # a transposed block is as large for any number of rows
        if any(shape[0] != size for shape, size in zip(shapes, self._sizes, strict=False)):
            raise ValueError("Each dense layer needs an input for each neuron before it.")

    def descend(self, batch: Batch, order: np.ndarray, size: int, rate: float, adam: bool) -> float:
        step_work = min(size, BLOCK_ROWS) * self._size
        wanted = min(step_work // THREAD_WORK, len(order) * self._size // (20 * THREAD_WORK))
        n_parts = max(1, min(wanted, n_threads(), MOST_THREADS))
        rows, scratch = self._arrays(batch), new_scratch(self._sizes, n_parts)
        run = size * max(1, CALL_WORK // (size * self._size))
        for start in range(0, len(order), run):
            some = order[start : start + run]
            settings = size, float(rate), adam, self.n_steps
            work = partial(take_steps, rows, some, self._sizes, self.state, scratch, *settings)
            list(in_parallel(work, range(n_parts)))
            self.n_steps += -(-len(some) // size)
        return scratch[-1].item()

    def _block_loss(self, block: Batch) -> float:
        return self._propagate(block, np.empty(0, np.float32))

    def _block_gradient(self, block: Batch) -> tuple[float, np.ndarray]:
        gradient = np.empty(self._size, np.float32)
        return self._propagate(block, gradient), gradient

    def _propagate(self, block: Batch, gradient: np.ndarray) -> float:
        rows, scratch = self._arrays(block), new_scratch(self._sizes, 1)
        propagate(rows, np.arange(len(block)), self._sizes, self.values, gradient, scratch, 0)
        return scratch[-1].item()

    def _arrays(self, batch: Batch) -> tuple[np.ndarray, ...]:
        if batch.features.shape[1] != self._sizes[0]:  # kernels check no bounds
            raise ValueError("The rows and the network differ in their number of features.")
        return (
            np.ascontiguousarray(batch.features, np.float32),
            np.ascontiguousarray(batch.labels, np.int32),
            np.ascontiguousarray(batch.weights, np.float32),
        )
