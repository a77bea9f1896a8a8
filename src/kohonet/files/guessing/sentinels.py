"""Numbers such as -9999 that stand for "not measured"."""

import re

import numpy as np

USUAL_MARKS = (-999.0, -999.25, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0)
_MOST_MARKS = 3  # at one end of a column, as in -97, -98 and -99
_LEAST_GAP = 9  # nearer, a value may be the end of a short scale, such as -1 to 1
_LEAST_FILL = 1e30  # netCDF fills gaps with 9.96921e36, and others with 1e30 or 3.4e38
_JUDGED_VALUES = 20_000


def may_be_mark(value: float) -> bool:
    """Whether it is all nines, vast, or negative and made up, as a scaled column's floor is not."""
    if not np.isfinite(value):
        return False
    is_made_up = value <= -99 or (value < 0 and float(value).is_integer())
    return _is_nines(value) or is_made_up or value >= _LEAST_FILL


def repeated_marks(values: np.ndarray) -> list[float]:
    """Those that recur at either end of the column, far from its other values."""
    marks: list[float] = []
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        values = values[np.isfinite(values)]
    glance = values[:: len(values) // 1000 + 1]
    for end, sign in ((np.min, -1), (np.max, 1)):
        outer, rest = list[float](), values
        while len(outer) < _MOST_MARKS and len(rest) and may_be_mark(value := float(end(rest))):
            nearby = np.unique(glance[np.abs(glance.astype(float) - value) < _LEAST_GAP])
            is_mark = rest == value
            if value * sign < 0 or len(nearby) > _MOST_MARKS or is_mark.sum() < 2:
                break
            outer.append(value)
            rest = rest[~is_mark]
            if _is_far(value, rest):
                marks += outer
    return marks


def marks_outside(values: np.ndarray, marks: set[float]) -> tuple[float, ...]:
    """Of a table's marks, those that this column could not hold as values, whether it has them."""
    if not marks:
        return ()
    rest = values[np.isfinite(values) & ~np.isin(values, list(marks))]
    if not len(rest):
        return tuple(sorted(marks))
    is_unsigned = rest.min() >= 0
    return tuple(m for m in sorted(marks) if (is_unsigned and m <= -_LEAST_GAP) or _is_far(m, rest))


def _is_far(mark: float, others: np.ndarray) -> bool:
    if not len(others):
        return mark < 0 and _is_nines(mark)
    low, high = float(others.min()), float(others.max())
    gap = low - mark if mark < low else mark - high
    if gap < _LEAST_GAP:
        return False
    if mark < 0 and _is_nines(mark) and (low >= 0 or low == high):
        return True
    distinct = np.unique(np.append(others[:: len(others) // _JUDGED_VALUES + 1], [low, high]))
    if len(distinct) < 2:
        return False
    if mark < low:  # the outer quarter of the values shows how thin the column's tail runs
        tail = max(np.quantile(distinct, 0.25) - low, np.median(np.diff(distinct)))
        return bool(gap > (1 if _is_nines(mark) else 3) * tail)
    are_prices = np.mean([f"{value:g}".endswith("9") for value in distinct[-50:]]) > 0.5
    tail = high - np.quantile(distinct, 0.75)
    return bool(gap > max(3 * tail, high - low) and not are_prices)


def _is_nines(value: float) -> bool:
    return bool(re.fullmatch(r"-9|-?99+(\.9+)?|-999+\.25", f"{value:.7g}")) or (
        float(value).is_integer() and set(f"{abs(value):.0f}") == {"9"} and abs(value) > 9
    )
