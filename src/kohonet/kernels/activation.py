"""The paper's activation and its gradients, each in one pass over a block of distances."""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.simd.vectors import (
    LANES,
    exp,
    fma,
    load_first,
    maximum,
    splat,
    store_first,
    total,
)

FLOOR = -30  # of the exponent: products of smaller activations would be slow denormals


@kernel
def activate(
    distances: np.ndarray, winners: np.ndarray, sharpness: np.ndarray, out: np.ndarray
) -> None:
    """`out = exp(-((distances - the winner's) * sharpness)^2)`."""
    width = distances.shape[1]
    for row in range(len(distances)):
        nearest = splat(distances[row, winners[row]])
        for j in range(0, width, LANES):
            at, left = row * width + j, width - j
            lag = (load_first(distances, at, left) - nearest) * load_first(sharpness, j, left)
            store_first(out, at, left, exp(maximum(splat(0) - lag * lag, splat(FLOOR))))


@kernel
def activation_slopes(
    distances: np.ndarray,
    winners: np.ndarray,
    sharpness: np.ndarray,
    pulls: np.ndarray,
    by_log_width: np.ndarray,
) -> None:
    """Turn `pulls`, the gradient by the exponents, into that by the distances.

    The gradient by each width's logarithm is added to `by_log_width`.
    """
    width = distances.shape[1]
    for row in range(len(distances)):
        nearest, summed = splat(distances[row, winners[row]]), splat(0)
        for j in range(0, width, LANES):
            at, left = row * width + j, width - j
            sharp = load_first(sharpness, j, left)
            lag = (load_first(distances, at, left) - nearest) * sharp
            pull = splat(2) * lag * load_first(pulls, at, left)
            store_first(by_log_width, j, left, fma(pull, lag, load_first(by_log_width, j, left)))
            store_first(pulls, at, left, splat(0) - pull * sharp)
            summed = fma(pull, sharp, summed)
        pulls[row, winners[row]] = total(summed)  # every lag is measured from the winner
