"""Rows inside a table that add up others: subtotals, and a total in the first row."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from kohonet.files.guessing.dress import value_of
from kohonet.progress import remark

Row = Sequence[str]
_JUDGED_COLUMNS = 12
_NAMED = re.compile(r"(?i)total|\bsum|итог|всего|[合小総总][计計]")


def find_subtotals(
    head: Sequence[Row], rows: Callable[[], Iterable[Row]], decimal: str
) -> set[int]:
    """Their places among all `rows`, which are read only if their `head` shows any."""
    if len(head) < 6:
        return set()
    middle = head[len(head) // 2 :][:5]
    columns = [
        at
        for at in range(min(map(len, middle)))[: 5 * _JUDGED_COLUMNS]
        if 2 * sum(value_of(row[at].strip()) is not None for row in middle) > len(middle)
    ][:_JUDGED_COLUMNS]

    def parsed(some: Iterable[Row]) -> tuple[np.ndarray, np.ndarray]:
        values, is_named = [], []
        for row in some:
            values.append(
                [value_of(row[at].strip(), decimal) if at < len(row) else None for at in columns]
            )
            is_named.append(bool(_NAMED.search(" ".join(row[:5]))))
        return np.array(values, float), np.array(is_named)

    if not columns:
        return set()
    values, is_named = parsed(head)
    sizes = np.abs(np.nan_to_num(values))
    is_top_heavy = 2 * (sizes[0] > 0.99 * sizes[1:].sum(axis=0)).sum() >= len(columns)
    if not is_top_heavy and not _adding_up(values, is_named) - {len(head) - 1}:
        return set()
    if found := _adding_up(*parsed(rows())):
        remark(f"Rows that add up others, such as subtotals, which were skipped: {len(found):,}.")
    return found


def _adding_up(values: np.ndarray, is_named: np.ndarray) -> set[int]:
    filled = np.nan_to_num(values, posinf=0, neginf=0)
    before = np.cumsum(filled, axis=0) - filled
    is_larger = np.abs(filled) > np.abs(np.roll(filled, 1, axis=0))
    suspects = np.flatnonzero(is_named | (is_larger.sum(axis=1) > max(1, is_larger.shape[1] / 2)))
    found, start, skipped = set[int](), 0, np.zeros(values.shape[1])
    for row in suspects[suspects > 0]:
        since = before[row] - before[start]
        is_subtotal = _is_sum(values[row], since, row - start, is_named[row])
        if is_subtotal or (
            found and _is_sum(values[row], before[row] - skipped, row, is_named[row])
        ):
            found.add(int(row))
            start, skipped = min(row + 1, len(values) - 1), skipped + filled[row]
    if len(set(np.flatnonzero(is_named).tolist()) - found) > 2:
        return set()  # `total` is a category
    rest = filled[1:].sum(axis=0) - skipped
    return found | ({0} if _is_sum(values[0], rest, len(values), is_named[0]) else set())


def _is_sum(own: np.ndarray, sums: np.ndarray, n_rows: int, is_named: bool) -> bool:
    """Small whole numbers add up by chance, so a row that is not named so needs enough digits."""
    is_given = np.isfinite(own) & (own != 0)
    matches = own[is_given & (np.abs(own - sums) <= 1e-9 * np.abs(sums))]
    if n_rows < 2 or 3 * len(matches) < 2 * is_given.sum():
        return False
    n_digits = sum(len(f"{abs(value):.9g}".replace(".", "").strip("0")) for value in matches)
    return len(matches) > 0 if is_named else len(matches) > 1 and n_digits >= 7 and n_rows > 2
