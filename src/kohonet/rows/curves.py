"""The scalings that bend a column, where the others only shift and stretch it."""

from collections.abc import Callable

import numpy as np

from kohonet.layers.encoder import Encoder
from kohonet.layers.scaling import BrokenLines

MOST_ROWS = 4096  # that place the quantiles
N_QUANTILES, TRIMMED = 100, 2  # so many at each end are drawn in, which disarms a wild row
SKEWED, STRAIGHT = 1.5, 0.7  # a skewness that calls for a bend, and one that the bend must reach
LOPSIDED = 1.35  # the upper quartile's distance from the median, over the lower's
COFACTORS = 2.0 ** np.arange(3, -8, -1)  # gentlest first, in deviations
LIMIT, TAIL = 3.0, 2.0  # deviations: from LIMIT on, a logarithm of this scale takes over
FAR = np.array([4.5, 7, 12, 30, 200, 1e4])  # deviations at which that logarithm has knots
N_NEAR = 19  # knots of a bend; with fewer, its corners would show as valleys in the density


def robust(rows: np.ndarray, encoder: Encoder) -> BrokenLines:
    """Standardise by the bulk of the rows, after an arcsinh where a column has a long upper tail.

    What lies far out is drawn in. The lines rise all the way, so values can be had back.
    """
    values, unchanged = _quantiles(rows), encoder.is_text
    origin, spread = values[0], values.std(axis=0)
    skewed = ~unchanged & (_skewness(values) > SKEWED)
    skewed &= np.count_nonzero(np.diff(values, axis=0), axis=0) > 1  # no bend helps two values
    # A symmetric bulk with a second group above it is no long tail, and a bend would blur both.
    lower, median, upper = values[N_QUANTILES * np.arange(1, 4) // 4]
    skewed &= upper - median >= LOPSIDED * (median - lower)
    for transform in encoder.transforms:  # the user has chosen these columns' curve
        skewed[encoder.starts[transform.columns]] = False
    cofactor = np.ones(len(origin))
    if skewed.any():
        tried = COFACTORS[:, None] * spread[skewed]
        lifted = (values - origin)[:, None, skewed]
        enough = _skewness(np.arcsinh(lifted / tried)) < STRAIGHT
        # Where zeros are so many that no bend is enough, it would only part them from the rest.
        typical = np.nanmedian(np.where(lifted > 0, lifted, np.nan), axis=0)
        enough |= tried < typical / 4
        enough[-1] = True
        cofactor[skewed] = np.take_along_axis(tried, enough.argmax(axis=0)[None], axis=0)[0]
    values = np.where(skewed, np.arcsinh((values - origin) / cofactor), values)
    mean, spread = values.mean(axis=0), values.std(axis=0)
    spread = np.where(np.ptp(values, axis=0) > 0, spread, 1)

    # A straight column needs no knots near the middle, and the kernel skips those that repeat.
    straight = np.concatenate([-FAR[::-1], [-LIMIT, LIMIT], FAR, np.full(N_NEAR - 2, FAR[-1])])
    bent = np.concatenate([-FAR[::-1], np.linspace(-LIMIT, LIMIT, N_NEAR), FAR])
    knots = mean + spread * np.where(skewed, bent[:, None], straight[:, None])
    bends = origin + cofactor * np.sinh(knots.clip(-20, 20))
    knots = np.where(skewed, bends, knots).astype(np.float32)
    seen = np.where(skewed, np.arcsinh((knots - origin) / cofactor), knots)
    levels = _drawn_in((seen - mean) / spread)
    knots[:, unchanged] = levels[:, unchanged] = np.arange(len(knots))[:, None] > 0
    needed = len(knots) if skewed.any() else 2 * len(FAR) + 2
    return BrokenLines.through(knots[:needed], levels[:needed])


def bent_features(lines: BrokenLines) -> np.ndarray:
    """Those to which `robust` gave an arcsinh: only they use every knot."""
    if len(lines.slopes) <= 2 * len(FAR) + 1:
        return np.empty(0, int)
    return np.flatnonzero(lines.slopes[2 * len(FAR) + 1] > 0)


def _quantiles(rows: np.ndarray) -> np.ndarray:
    ordered = np.sort(rows[:MOST_ROWS].T)  # NaN goes last
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)
    steps = np.arange(N_QUANTILES).clip(TRIMMED, N_QUANTILES - 1 - TRIMMED) + 0.5
    places = (steps / N_QUANTILES * counts[:, None]).astype(int)
    ends = (counts[:, None] >= 10).astype(int)  # a short column, too, may hold one wild value
    places = places.clip(ends, np.maximum(counts[:, None] - 1 - ends, 0))
    return np.nan_to_num(np.take_along_axis(ordered, places, axis=1).T.astype(float))


def _skewness(values: np.ndarray) -> np.ndarray:
    offsets = values - values.mean(axis=0)
    squares = offsets * offsets
    return (squares * offsets).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + 1e-300)


def _drawn_in(deviations: np.ndarray) -> np.ndarray:
    near = deviations.clip(-LIMIT, LIMIT)
    return near + np.sign(deviations) * TAIL * np.log1p(np.abs(deviations - near) / TAIL)


# By `scale`: from a sample of standardised features, and their encoder.
CURVES: dict[str | None, Callable[[np.ndarray, Encoder], BrokenLines]] = {
    "quantile": lambda rows, encoder: BrokenLines.of_ranks(rows, encoder.is_text),
    "robust": robust,
}
