"""One step of steepest descent or Adam, on all of a network's parameters in a flat vector."""

import numpy as np

from kohonet.kernels.compiling import kernel
from kohonet.kernels.simd.vectors import LANES, absolute, fma, load, splat, sqrt, store, where_less

# The lines of a `state`, each a whole number of vectors long.
VALUES, GRADIENT, STRENGTHS, ANCHORS, MEAN, MEAN_SQUARE = range(6)
MEAN_DECAY, SQUARE_DECAY = 0.9, 0.999
NEGLIGIBLE = 1e-15  # a dead unit's weights decay toward denormals, which are slow


@kernel
def step(
    state: np.ndarray, low: int, high: int, n_rows: int, rate: float, adam: bool, number: int
) -> None:
    """Move values `low` to `high` against the mean gradient and the penalty's. Count from 1."""
    size, zero, negligible = state.shape[1], splat(0), splat(NEGLIGIBLE)
    if adam:
        rate *= np.sqrt(1 - SQUARE_DECAY**number) / (1 - MEAN_DECAY**number)
    for at in range(low, high, LANES):
        value = load(state, at)
        offset = value - load(state, ANCHORS * size + at)
        slope = load(state, GRADIENT * size + at) * splat(1 / n_rows)
        slope = fma(load(state, STRENGTHS * size + at), offset, slope)
        if adam:
            mean, square = load(state, MEAN * size + at), load(state, MEAN_SQUARE * size + at)
            mean = fma(slope - mean, splat(1 - MEAN_DECAY), mean)
            mean = where_less(absolute(mean), negligible, zero, mean)
            square = fma(fma(slope, slope, splat(1e-30)) - square, splat(1 - SQUARE_DECAY), square)
            store(state, MEAN * size + at, mean)
            store(state, MEAN_SQUARE * size + at, square)
            slope = mean / (sqrt(square) + splat(1e-8))
        value = fma(splat(-rate), slope, value)
        store(state, at, where_less(absolute(value), negligible, zero, value))
