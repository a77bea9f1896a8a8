"""Rosenblatt's rule, an epoch in one call.

Weights are (outputs, features + 1) with the bias last, alone in a vector of its own.
One output is a threshold unit for two classes; of several, the highest answers.
"""

import numpy as np

from kohonet.kernels.compiling import kernel, subroutine
from kohonet.kernels.simd.vectors import LANES, fma, load, load_first, prefetch, splat, store, total

# The planes of a `state`. LAGS holds the updates, each times the rows that came before it.
WEIGHTS, LAGS, POCKET = 0, 1, 2
AHEAD = 12  # rows between asking for a row's memory and reading it
ONE = np.eye(1, LANES, LANES - 1, np.float32)  # the input that the bias multiplies


@kernel
def shuffle(order: np.ndarray, seed: np.uint64) -> None:
    """Fisher and Yates's, by Knuth's linear generator. NumPy's would take longer than the epoch."""
    for last in range(len(order) - 1, 0, -1):
        seed = seed * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((seed >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32)
        order[last], order[other] = order[other], order[last]


@subroutine
def _score(features: np.ndarray, start: int, state: np.ndarray, line: int) -> float:
    width = features.shape[1]
    last = (width - 1) // LANES * LANES
    sums = load_first(features, start + last, width - last) * load(state, line + last)
    sums += load(state, line + last + LANES)  # the bias
    j = 0
    while j < last:  # lighter than `range`, which matters at a few cycles a row
        sums = fma(load(features, start + j), load(state, line + j), sums)
        j += LANES
    return total(sums)


@subroutine
def _update(
    features: np.ndarray, start: int, state: np.ndarray, line: int, amount: float, turn: int
) -> None:
    width, lags = features.shape[1], LAGS * state.shape[1] * state.shape[2]
    step, late_step = splat(amount), splat(amount * np.float32(turn))
    j = 0
    while j < state.shape[2]:
        values = load_first(features, start + j, width - j) if j < width else load(ONE, 0)
        store(state, line + j, fma(step, values, load(state, line + j)))
        store(state, lags + line + j, fma(late_step, values, load(state, lags + line + j)))
        j += LANES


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
    width, (_, n_outputs, length) = features.shape[1], state.shape
    label_memory, plane = labels.view(np.float32), n_outputs * length
    n_mistakes, weight_of_mistakes, last_mistake, longest = 0, 0.0, 0, -1
    for turn in range(len(order)):
        coming = np.intp(order[np.uintp(min(turn + AHEAD, len(order) - 1))])
        prefetch(label_memory, coming)
        prefetch(weights, coming)
        at = coming * width + width - 1
        while at > coming * width:
            prefetch(features, at)
            at -= 16
        prefetch(features, coming * width)

        row = order[turn]
        start, label = np.intp(row) * width, np.intp(labels[row])
        if n_outputs == 1:
            answer = int(_score(features, start, state, 0) >= 0)
        else:
            best, answer = np.float32(-np.inf), 0
            for output in range(n_outputs):
                score = _score(features, start, state, output * length)
                answer, best = (output, score) if score > best else (answer, best)
        if answer == label:
            continue

        n_mistakes, weight_of_mistakes = n_mistakes + 1, weight_of_mistakes + weights[row]
        if rate == 0:
            continue
        if turn - last_mistake > longest:
            longest = turn - last_mistake
            for at in range(0, plane, LANES):
                store(state, POCKET * plane + at, load(state, at))
        last_mistake, step = turn, np.float32(rate) * weights[row]
        if n_outputs == 1:
            _update(features, start, state, 0, step * np.float32(label - answer), turn)
        else:
            _update(features, start, state, label * length, step, turn)
            _update(features, start, state, answer * length, -step, turn)
    return n_mistakes, weight_of_mistakes
