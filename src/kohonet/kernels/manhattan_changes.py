"""How much each feature changes the Manhattan distances to prototypes, between two rows."""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.simd.vectors import LANES, absolute, fma, load_first, splat, total


@kernel
def sum_changes(
    start: np.ndarray, rows: np.ndarray, columns: np.ndarray, pulls: np.ndarray, out: np.ndarray
) -> None:
    """The sum over neurons of `pull * (|row - prototype| - |start - prototype|)`, by feature.

    `columns` holds the prototypes as (features, neurons).
    """
    width, n_neurons = columns.shape
    for row in range(len(rows)):
        for feature in range(width):
            before, after, sums = splat(start[feature]), splat(rows[row, feature]), splat(0)
            for neuron in range(0, n_neurons, LANES):
                pull = load_first(pulls, row * n_neurons + neuron, n_neurons - neuron)
                other = load_first(columns, feature * n_neurons + neuron, n_neurons - neuron)
                sums = fma(pull, absolute(after - other) - absolute(before - other), sums)
            out[row, feature] = total(sums)
