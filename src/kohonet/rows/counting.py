"""Counting a text column's values in bounded memory, and choosing its categories."""

import warnings
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from kohonet.tables.categories import NO_CATEGORY, plain

FEWEST_ROWS = 3  # of a category; a model that named a rarer one would tell of a single row
TOY_ROWS = 10  # a shorter table keeps all its categories: it could hardly be learned without
MANY_CATEGORIES = 32  # beyond this, a network that can look categories up takes them as a code
MOST_SPREAD = 200  # categories of one column that get a feature each
COUNTED_TEXTS = 250_000  # of a column that comes in parts; up to twice as many are held
OTHERS = ""  # under this key, which is never a category, go the rows of texts that were dropped


@dataclass
class Choice:
    names: list[str]
    shares: np.ndarray  # of the column's filled cells
    is_coded: bool


def tally(codes: np.ndarray, values: list[Any], weights: np.ndarray) -> Counter[Any]:
    """Each value's weight, where that is above 0. The code -1 is no value."""
    totals = np.bincount(codes.astype(np.intp) + 1, weights, len(values) + 1)[1:]
    counts: Counter[Any] = Counter()
    for place in np.flatnonzero(totals).tolist():
        counts[values[place]] += totals.item(place)
    return counts


def merged(first: Counter[str], second: Counter[str]) -> Counter[str]:
    """Their sum. When that is too long, every count falls alike until half the texts are gone.

    So the texts that recur most remain, wherever in the table they lie (Misra and Gries), and
    `among` can count those exactly in a second pass.
    """
    counts = first.copy()
    counts.update(second)
    if len(counts) <= 2 * COUNTED_TEXTS:
        return counts
    sizes = np.fromiter(counts.values(), float, len(counts))
    fall = np.partition(sizes, -COUNTED_TEXTS)[-COUNTED_TEXTS].item()
    return _with_others({text: n - fall for text, n in counts.items() if n > fall}, sizes.sum())


def among(counts: Counter[str], wanted: Container[str]) -> Counter[str]:
    return _with_others({text: n for text, n in counts.items() if text in wanted}, counts.total())


def _with_others(kept: dict[str, Any], total: float) -> Counter[str]:
    kept.pop(OTHERS, None)
    kept[OTHERS] = total - sum(kept.values())
    return Counter(kept)


def choose_categories(column: str, counts: Counter[str], n_rows: int, coding: bool) -> Choice:
    """Each is named by its commonest spelling."""
    usual: dict[str, str] = {}
    rows: Counter[str] = Counter()
    for text in sorted(counts.keys() - {OTHERS}, key=lambda text: (-counts[text], text)):
        rows[usual.setdefault(plain(text), text)] += counts[text]
    ranked = [text for text, n in rows.most_common() if n >= FEWEST_ROWS or n_rows < TOY_ROWS]
    is_coded = coding and len(ranked) > MANY_CATEGORIES
    if not is_coded and (lost := sum(rows[text] for text in ranked[MOST_SPREAD:])):
        warnings.warn(
            f"Of the {len(ranked):,} categories in {column!r}, this model learns the "
            f"{MOST_SPREAD} commonest; the rest, {lost / counts.total():.0%} of the cells, count "
            "as none of those. The default network learns any number.",
            stacklevel=2,
        )
        del ranked[MOST_SPREAD:]
    names = sorted(ranked or NO_CATEGORY)
    return Choice(names, np.array([rows[name] for name in names]) / counts.total(), is_coded)
