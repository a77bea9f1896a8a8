"""Last rows that sum a table up, told by their arithmetic."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.guessing.cell_types import as_text, is_missing, is_word, plain_numbers
from kohonet.files.guessing.decimal_marks import Digits
from kohonet.files.guessing.dress import Dressed, value_of
from kohonet.progress import remark
from kohonet.tables.names import listed

Row = Sequence[str]
TYPICAL_ROWS = 100  # from each end of a table, which show what its rows are like
_MOST_SUMMARIES = 8
_JUDGED_COLUMNS = 60
_SURE = 1e-4  # the chance below which numbers that agree need no heading to bear them out
_STATISTIC = re.compile(
    r"(?i)((grand )?totals?|sum|mean|average|avg|median|min(imum)?|max(imum)?|count|sd|std|stdev"
    r"|итого|всего|среднее)[:.]?"
)


def count_summaries(
    rows: Sequence[Row],
    typical: Sequence[Row],
    blocks: Callable[[], Iterable[pa.Table]],
    decimal: str,
) -> int:
    """How many of a table's last `rows` sum up the others. `blocks` gives all rows, if need be.

    A heading may be in any language, and `total` may be a category, so arithmetic decides.
    `typical` holds some rows from above these.
    """
    last = [[cell.strip() for cell in row] for row in rows[-_MOST_SUMMARIES:]]
    if not last or len(last[0]) == 1:
        return 0
    width = len(last[0])
    places = sorted({*range(min(width, _JUDGED_COLUMNS)), width - 1})
    above = [*typical, *rows[:-_MOST_SUMMARIES]]
    texts = {at: [row[at].strip() for row in (*above, *last)] for at in places}
    values = {at: [value_of(cell, decimal) for cell in texts[at]] for at in places}
    numeric = {
        at: np.array(values[at], float)
        for at in places
        if 2 * sum(value is not None for value in values[at])
        > sum(not is_missing(c) for c in texts[at])
    }
    candidates = [_Candidate.of(len(above) + n, texts, numeric) for n in range(len(last))]
    if not any(candidate.is_suspect(len(above)) for candidate in candidates):
        return 0

    totals = {at: np.zeros(2) for at in numeric}  # each column's count and sum
    for block in blocks():
        for at, total in totals.items():
            cells = _values(block.column(at), decimal)
            total += np.isfinite(cells).sum(), cells[np.isfinite(cells)].sum()
    n_dropped, n_above = 0, len(above)
    for n_rows in range(1, min(len(last), n_above + len(last) - 2) + 1):
        own = {at: cells[n_above + len(last) - n_rows :] for at, cells in numeric.items()}
        rest = {at: totals[at] - (np.isfinite(own[at]).sum(), np.nansum(own[at])) for at in own}
        top, *below = candidates[-n_rows:][: n_rows - n_dropped]
        if not all(row.is_apart for row in below):
            break
        is_above_found = n_dropped == n_rows - 1 > 0  # a median, say, above the mean
        joins_below = (top.is_named and is_above_found) or any(
            r.sums_up(rest, _SURE) for r in below
        )
        if top.sums_up(rest) or (top.is_apart and joins_below):
            n_dropped = n_rows
    if n_dropped:
        headings = [row.headings[0] for row in candidates[-n_dropped:] if row.headings]
        what = "the last row" if n_dropped == 1 else f"the last {n_dropped} rows"
        remark(
            f"Skipped {what}{f', {listed(headings)},' * bool(headings)} as a summary of the others."
        )
    return n_dropped


@dataclass(frozen=True)
class _Candidate:
    """One of the last rows, and what sets it apart from those above."""

    row: int
    texts: dict[int, list[str]]  # of the rows that are judged, by column
    numeric: dict[int, np.ndarray]  # their values, in the columns of numbers
    headings: list[str]  # its words that no row above has
    is_odd: bool  # whether such a word, or an empty cell, stands where the others have none
    has_category: bool

    @classmethod
    def of(
        cls, row: int, texts: dict[int, list[str]], numeric: dict[int, np.ndarray]
    ) -> "_Candidate":
        headings, is_odd, has_category = [], False, False
        for at, cells in texts.items():
            cell, above = cells[row], cells[:row]
            if at in numeric and not (is_word(cell) and np.isnan(numeric[at][row])):
                continue
            if not cell:
                is_odd |= sum(map(bool, above)) >= 0.9 * len(above) > 0
            elif cell in above:
                has_category = True
            elif is_word(cell) and not re.search(r"\d", cell):
                headings.append(cell)
                is_odd |= at in numeric or 0 < 2 * len(set(above)) <= len(above)
        return cls(row, texts, numeric, headings, is_odd, has_category)

    @property
    def is_named(self) -> bool:
        return any(map(_STATISTIC.fullmatch, self.headings[:1]))

    @property
    def is_apart(self) -> bool:
        return bool(self.headings) and (self.is_odd or self.is_named) and not self.has_category

    def is_suspect(self, n_typical: int) -> bool:
        """Whether it is worth a pass over the whole table."""
        if self.is_named or n_typical < TYPICAL_ROWS:
            return True
        pairs = [(cells[self.row], cells[:n_typical]) for cells in self.numeric.values()]
        pairs = [(own, above[np.isfinite(above)]) for own, above in pairs if np.isfinite(own)]
        is_large = [abs(own) > 3 * np.abs(above).max(initial=0) for own, above in pairs]
        is_central = [len(a) > 0 and abs(own - a.mean()) <= a.std() for own, a in pairs]
        is_headed = self.is_odd or bool(self.headings and not self.has_category)
        n_like = np.logical_or(is_large, np.logical_and(is_central, is_headed)).sum()
        return bool(pairs) and n_like >= (0.5 if any(is_large) else 0.9) * len(pairs)

    def sums_up(self, totals: dict[int, np.ndarray], most_chance: float = math.inf) -> bool:
        """Whether its numbers are the sums or the means of the rest, and hardly by chance."""
        may_be_mean = self.is_odd or self.is_named or (self.headings and not self.has_category)
        chances = []
        for at, (n_rows, total) in totals.items():
            own, above = self.numeric[at][self.row], self.numeric[at][: self.row]
            above = above[np.isfinite(above)]
            if not np.isfinite(own) or n_rows < (2 if self.is_named else 5) or not len(above):
                continue
            decimals = re.search(r"[.,](\d+)", self.texts[at][self.row])
            rounding = 0.5 * 10.0 ** -len(decimals[1] if decimals else "")
            slack = max(rounding, abs(own) * (0.01 if self.is_named else 1e-9))
            drift = min(rounding, 0.05) * math.sqrt(n_rows) * bool((above % 1).any())
            spread = max(np.median(np.abs(above - np.median(above))), slack)
            if abs(own - total) <= slack + drift:  # the rows may be shown rounded
                is_beyond = not above.min() <= own <= above.max()
                chances.append((slack + drift) / max(spread, abs(own) * n_rows * is_beyond))
            elif may_be_mean and abs(own - total / n_rows) <= slack:
                chances.append(slack / spread)
            else:  # a total may be stale, or that of rows which were filtered away
                chances.append(0.1 if self.is_named and own > 5 * np.abs(above).max() else None)
        matches = [min(1, chance) for chance in chances if chance is not None]
        if self.is_named and not self.has_category:
            share, chance = 1 / 2, 0.3 if chances else math.inf
        else:
            share, chance = (2 / 3, 0.01) if self.is_odd or self.is_named else (3 / 4, _SURE)
        is_unlikely = math.prod(matches) < min(chance, most_chance)
        return is_unlikely and len(matches) >= share * len(chances)


def _values(cells: pa.ChunkedArray, decimal: str) -> np.ndarray:
    """NaN for whatever is not a number."""
    numbers = plain_numbers(cells) if decimal == "." else None
    if numbers is None:
        dressed = Dressed(as_text(cells))
        digits = pc.if_else(Digits(dressed.digits).is_number, dressed.digits, None)
        numbers = Digits(digits).values(decimal).cast(pa.float64(), safe=False)
        numbers = pc.multiply(numbers, dressed.factors())
    return numbers.to_numpy().astype(float)
