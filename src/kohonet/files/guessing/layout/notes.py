"""Notes below a table, such as its source, and titles between stacked tables."""

import re
from collections.abc import Sequence

from kohonet.files.guessing.cell_types import is_word
from kohonet.files.guessing.dress import value_of
from kohonet.progress import remark

Row = Sequence[str]
_MARKED = re.compile(r"[*#†‡©¹²³]+ ?\S|\(?\d+ (rows?|records?)\b|[^\W\d][\w .()]{0,30}(: |:$|：)")
_NUMBERED = re.compile(r"(\(?[1-9a-z]\)|[1-9]\.?) [^\W\d]{2}")
_RULE = re.compile(r"[-=_*~`]{3,}|(?i:end|eof)")


def count_notes(rows: Sequence[Row], typical: Sequence[Row], width: int, is_last: bool) -> int:
    """How many of the last `rows` are notes or blank. Above a further table, so is its title.

    A row of data may have nothing but its name, so a note has to be unlike the `typical` names.
    """
    full = [row for row in typical if len(row) >= width and (width == 1 or any(row[1:]))]
    names = [row[0].strip() for row in full[: max(1, len(full) - 3)]]
    are_numbers = 2 * sum(value_of(name) is not None for name in names) > len(names)
    most_words = max((len(name.split()) for name in names), default=1)
    marks = [mark for mark in (_MARKED, _NUMBERED) if not any(map(mark.match, names))]

    def is_note(cells: list[str]) -> bool:
        is_marked = any(mark.match(cells[0]) for mark in marks)
        n_words, n_filled = len(cells[0].split()), sum(map(bool, cells))
        if width == 1:
            return are_numbers and (is_marked or n_words > 2)
        if n_filled > 1:  # its own commas may have cut a note in pieces
            is_prose = n_words > max(2, most_words) and len(cells) != width
            is_wordy = all(value_of(cell) is None for cell in cells)
            is_unlike = len(cells) != width or are_numbers or is_wordy or 2 * n_filled <= width
            return (is_marked and is_unlike) or (is_prose and is_wordy)
        is_misplaced = (are_numbers or len(cells) < width) and n_words > 1
        return is_marked or is_misplaced or n_words > max(2, 2 * most_words) or not is_last

    n_notes, first, seen = 0, "", ""
    for n_rows, row in enumerate(reversed(rows[1:]), 1):
        cells = [cell.strip() for cell in row]
        filled = list(filter(None, cells))
        if not filled:  # a blank row sets even a single word apart
            n_notes, first = (n_rows, seen) if width > 1 or seen else (n_notes, first)
        elif len(cells) == 1 < width and _RULE.fullmatch(cells[0]):
            n_notes = n_rows
        elif not cells[0] and len(filled) == 1 and _MARKED.match(filled[0]) and width > 2:
            seen = filled[0]
        elif not is_word(cells[0]) or (len(filled) > 1 and _starts_with_an_amount(filled)):
            break
        elif is_note(cells):
            n_notes, first, seen = n_rows, cells[0], cells[0]
        elif width > 1 and cells[0] not in names and _is_sparse(cells, width, are_numbers):
            seen = cells[0]
        else:
            break
    if first and is_last:
        remark(f"Skipped the notes below the table, from {first[:40]!r} on.")
    return n_notes


def _starts_with_an_amount(cells: Row) -> bool:
    """`2 Estimated` reads as a number and its unit, but for the phrase after its comma."""
    is_cut_note = _NUMBERED.match(cells[0]) and len(cells) == 2 and " " in cells[1]
    return value_of(cells[0]) is not None and not is_cut_note


def _is_sparse(cells: Row, width: int, are_numbers: bool) -> bool:
    """One word, or a setting and its value."""
    return not any(cells[1:]) or (not any(cells[2:]) and (len(cells) < width or are_numbers))
