"""Labels as numbers, and counts of them."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from kohonet.tables.cells import spelling

MOST_CLASSES = 200


@dataclass
class Classes:
    """Beyond `MOST_CLASSES`, the rarest count as one."""

    labels: pd.Index
    names: list[str]

    @classmethod
    def of(cls, *labels: Any) -> Self:
        """Of all the labels in these sequences."""
        tallies = [pd.Series(some).value_counts().loc[lambda rows: rows > 0] for some in labels]
        counts = sum((Counter(rows.to_dict()) for rows in tallies), Counter())
        kept = sorted(dict(counts.most_common(MOST_CLASSES)), key=_numbers_first)
        rest = ["other classes"] * (len(counts) > MOST_CLASSES)
        return cls(pd.Index(kept, dtype=object), [*map(spelling, kept), *rest])

    def __len__(self) -> int:
        return len(self.names)

    def codes(self, y: Any) -> np.ndarray:
        """-1 where the label is missing."""
        codes, distinct = pd.factorize(pd.Series(y))
        places = self.labels.get_indexer(distinct.astype(object))
        return np.append(np.where(places < 0, len(self) - 1, places), -1)[codes]


def tally(first: np.ndarray, n_first: int, second: np.ndarray, n_second: int) -> np.ndarray:
    """How often each pair of codes occurs. A row with a negative code counts nowhere."""
    pairs = (first * n_second + second)[(first >= 0) & (second >= 0)]
    return np.bincount(pairs, minlength=n_first * n_second).reshape(n_first, n_second)


def commonest(counts: np.ndarray) -> np.ndarray:
    """The largest entry's place in each line of a tally, or -1 where the line is empty."""
    return np.where(counts.any(axis=1), counts.argmax(axis=1), -1)


def _numbers_first(label: object) -> tuple[bool, object]:
    return isinstance(label, str), label
