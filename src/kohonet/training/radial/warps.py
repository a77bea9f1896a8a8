"""How each branch sees a column of numbers."""

import numpy as np

from kohonet.layers.scaling import BrokenLines

MOST_ROWS = 10_000
N_PIECES = 32
LIMIT = 4.0  # deviations
TRIMMED = 0.005  # of the rows at each end do not count toward the deviation


def fit_warps(features: np.ndarray) -> tuple[BrokenLines, BrokenLines]:
    """A blend of ranks and values, and the values alone. Both soften what lies far out.

    A value's share of the ranks is the root of its count, so that a column of mostly zeros still
    spreads out the rest. Features within 0 and 1, such as a category's, stay as they are.
    """
    ordered = np.sort(features[:MOST_ROWS].T, axis=1)
    ordered[:, 0], ordered[:, -1] = features.min(axis=0), features.max(axis=0)
    knots = np.ones((3, len(ordered), N_PIECES + 1))
    knots[:, :, 0] = 0
    for feature in np.flatnonzero((ordered[:, 0] < 0) | (ordered[:, -1] > 1)):
        knots[:, feature] = _column_knots(ordered[feature].astype(float))
    places, ranks, values = knots.transpose(0, 2, 1)
    return BrokenLines.through(places, (ranks + values) / 2), BrokenLines.through(places, values)


def _column_knots(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts = np.flatnonzero(np.append(True, ordered[1:] > ordered[:-1]))
    shares = np.sqrt(np.diff(starts, append=len(ordered)))
    shares /= shares.sum()
    ends = shares.cumsum()
    quantiles = (1 - np.cos(np.linspace(0, np.pi, N_PIECES + 1))) / 2  # closer in the tails
    chosen = np.minimum(ends.searchsorted(quantiles), len(starts) - 1)
    places, ranks = ordered[starts[chosen]], (ends - shares / 2 - 0.5)[chosen] * np.sqrt(12)
    if len(starts) == 2:  # as far apart as two categories, however rare one of them is
        levels = np.sqrt(2) * (places > places[0])
        return places, levels, levels

    cut = int(TRIMMED * len(ordered))
    usual = np.clip(ordered, ordered[cut], ordered[-1 - cut])
    deviations = (places - usual.mean()) / (usual.std() or ordered.std() or 1)
    return places, ranks, deviations / np.hypot(1, deviations / LIMIT)
