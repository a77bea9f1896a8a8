"""Rosenblatt's rule, an epoch in one call.

Weights are (outputs, features + 1) with the bias last, in a vector of its own: a vector that was
partly written is slow to read.
One output is a threshold unit for two classes; of several, the highest answers.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.vectors import LANES, fma, load, load_first, prefetch, splat, store, total

# The planes of a `state`. LAGS holds the updates, each times the rows that came before it.
WEIGHTS, LAGS, POCKET = 0, 1, 2
AHEAD = 12  # rows between asking for a row's memory and reading it


@kernel
def shuffle(order: np.ndarray, seed: np.uint64) -> None:
    """Fisher and Yates's, by Knuth's linear generator. NumPy's would take longer than the epoch."""
    for last in range(len(order) - 1, 0, -1):
        seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((seed >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32)
        order[last], order[other] = order[other], order[last]


@subroutine
def _score(features: np.ndarray, row: int, state: np.ndarray, output: int) -> float:
    width, sums = features.shape[1], splat(0)
    for j in range(0, width, LANES):
        values = load_first(features, row * width + j, width - j)
        sums = fma(values, load(state, output * state.shape[2] + j), sums)
    return total(sums) + state[WEIGHTS, output, -1]


@subroutine
def _add(
    features: np.ndarray, row: int, state: np.ndarray, plane: int, output: int, amount: float
) -> None:
    width, line = features.shape[1], (plane * state.shape[1] + output) * state.shape[2]
    for j in range(0, width, LANES):
        values = load_first(features, row * width + j, width - j)
        store(state, line + j, fma(splat(amount), values, load(state, line + j)))
    state[plane, output, -1] += amount


@kernel
def present(
    features: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    rate: float,
    state: np.ndarray,
) -> tuple[int, float]:
    """Show each row in turn. Return the count and the weight of the mistakes.

    POCKET gets the weights that answered the longest run of rows rightly. Rate 0 only counts.
    """
    width, n_outputs = features.shape[1], state.shape[1]
    label_memory = labels.view(np.float32)
    n_mistakes, weight_of_mistakes, last_mistake, longest = 0, 0.0, 0, -1
    for turn in range(len(order)):
        coming = np.uintp(order[min(turn + AHEAD, len(order) - 1)])
        for j in range(0, width + 15, 16):
            prefetch(features, np.intp(coming) * width + min(j, width - 1))
        prefetch(label_memory, coming)
        prefetch(weights, coming)
        row = np.uintp(order[turn])
        best, answer, label = np.float32(-np.inf), 0, np.intp(labels[row])
        for output in range(n_outputs):
            score = _score(features, np.intp(row), state, output)
            answer, best = (output, score) if score > best else (answer, best)
        if n_outputs == 1:
            answer = np.intp(best >= 0)
        if answer == label:
            continue

        n_mistakes, weight_of_mistakes = n_mistakes + 1, weight_of_mistakes + weights[row]
        if rate == 0:
            continue
        if turn - last_mistake > longest:
            longest, plane = turn - last_mistake, state.size // 3
            for at in range(0, plane, LANES):
                store(state, POCKET * plane + at, load(state, at))
        last_mistake, step = turn, np.float32(rate) * weights[row]
        for output, amount in ((label, step), (answer, -step)):
            if n_outputs > 1 or output == 1:
                line = min(output, n_outputs - 1)
                _add(features, np.intp(row), state, WEIGHTS, line, amount)
                _add(features, np.intp(row), state, LAGS, line, amount * np.float32(turn))
    return n_mistakes, weight_of_mistakes
