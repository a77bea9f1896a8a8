"""What separates a text file's cells: the mark that cuts its lines most evenly and cleanly."""

import csv
import re
from collections import Counter
from contextlib import suppress

from kohonet.files.guessing.cell_types import is_number, is_word
from kohonet.files.guessing.dress import value_of

_MARKS = "\t;,| "  # a tie goes to the first, as cells hold the later ones more often
_UNCUT = re.compile(r'[\t;|]|,(?! )|\d +\D?\d|^[^"]*"[^"]*$')  # what a cell seldom holds
_JUDGED_ROWS, _JUDGED_CELLS = 20, 30


def find_separator(lines: list[str]) -> str:
    lines = [
        re.sub("(?<=;),+$", "", line.strip(" \r\n"))
        for line in lines
        if line.strip(_MARKS + '"\r\n')
    ]
    cuts = {mark: _typical_rows(lines, mark) for mark in _MARKS if any(mark in n for n in lines)}
    scores = {mark: _evenness(rows, mark) for mark, rows in cuts.items()}
    even = [mark for mark in scores if scores[mark] > 0.5] or [m for m in scores if scores[m]][:1]
    if not even:
        return ","
    is_vouched_for = even[0] in lines[0] and not re.search(r",|\d  +[-\d]", lines[0])  # by a header
    if even[0] in "\t;" and scores[even[0]] == 1 and is_vouched_for:
        return even[0]
    mark = max(even, key=lambda mark: scores[mark] * (0.2 + _cleanness(cuts[mark])))
    if mark not in lines[0] and is_word(lines[0]) and _is_one_column(cuts[mark], mark):
        return "\t"
    return mark if scores[mark] > 0.5 or mark in lines[0] else "\t"


def _typical_rows(lines: list[str], mark: str) -> list[list[str]]:
    """From late in the head, less its very last: titles and notes have no separators."""
    rows: list[list[str]] = []
    evened = (line.replace("\t", " ") if mark == " " else line for line in lines)
    with suppress(csv.Error):  # with the wrong mark, a whole line is one overlong cell
        rows.extend(csv.reader(evened, delimiter=mark, skipinitialspace=True))
    return rows[: len(rows) - min(10, len(rows) // 4)][-_JUDGED_ROWS:]


def _evenness(rows: list[list[str]], mark: str) -> float:
    """The share of rows that have the usual number of cells, if that is more than one."""
    counts = [Counter(len(row) for row in rows if len(row) > 1)]
    if mark == "\t":  # doubled tabs may line columns up
        counts.append(Counter(n for row in rows if (n := len(row) - row.count("")) > 1))
    return max(max(count.values(), default=0) for count in counts) / max(1, len(rows))


def _cleanness(rows: list[list[str]]) -> float:
    cells = [cell.strip() for row in rows for cell in row[:_JUDGED_CELLS]]
    is_clean = [
        not _UNCUT.search(cell) or (value_of(cell) is not None and not cell.endswith(","))
        for cell in cells
    ]
    return sum(is_clean) / len(is_clean)


def _is_one_column(rows: list[list[str]], mark: str) -> bool:
    """Whether what stands below a lone name is phrases, or numbers with a decimal comma."""
    if mark == " ":
        return not any(is_number(cell) for row in rows for cell in row)
    return mark == "," and all(is_number(",".join(row)) for row in rows[1:])
