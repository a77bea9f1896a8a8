"""A header of several rows: groups above the names, and units or questions below them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, takewhile

from kohonet.files.guessing.cell_types import is_missing, is_number, is_word
from kohonet.files.guessing.dress import value_of

Row = Sequence[str]
_MOST_ROWS = 3  # below the first
_LAST_HEADING = re.compile('{"ImportId"')  # of a Qualtrics survey's three rows
_DESCRIPTION = re.compile(
    r"(?i)(units?( symbol)?|(analy\w+ )?methods?( code)?|scheme|l?[lm]?dl|lo[dqr]|d\.l\."
    r"|((lower|upper|method) )?(detection|reporting)( limits?)?|limits? of \w+|det\.? ?lim\w*\.?):?"
)
_ANSWER_HEADINGS = {"Response", "Open-Ended Response"}  # in SurveyMonkey's second row
_BASE = r"[nuµμmcdhkMG]?(g|m|s|l|L|Pa|Hz|V|A|W|J|N|S|mol|Wh|bar)[23²³]?|ft|lbs?|min|h|hr|ha|t|yr|cc"
_UNIT = re.compile(
    rf"[(\[].*[)\]]|(wt|vol)?\.? ?%|‰|°.?|deg ?[CF]?|pp[mbt]|[$€£]|(?i:days?|years?|ohm.?m|g?api)"
    rf"|({_BASE}|1)(/\w{{1,4}})*"
)


def holds_numbers(cells: Row) -> bool:
    if len(cells) > 8 and all(map(is_number, cells[-8:])):
        return True
    return sum(map(is_number, cells)) > 2 * sum(map(is_word, cells))


def are_units(row: Row) -> bool:
    """`g` and `m` may be names, so a single letter proves nothing."""
    filled = [cell for cell in row if is_word(cell) or cell == "1"]
    units = [cell for cell in filled if _UNIT.fullmatch(cell)]
    return 2 * len(units) > len(filled) and any(len(u) > 1 or not u.isalnum() for u in units)


def count_lower_rows(top: Row, body: Sequence[Row]) -> int:
    """How many of the first rows below the header's `top` row belong to it."""
    n_rows = _count_descriptions(body) or _count_headings(top, body)
    n_rows += _count_descriptions(body[n_rows:])
    return n_rows + (0 < n_rows < len(body) - 1 and _names_the_index(body[n_rows:]))


def _count_descriptions(body: Sequence[Row]) -> int:
    """A laboratory's report heads such rows, as in `Detection limit`, in the column of samples."""
    headings = [next(filter(None, row), "") for row in body]
    described = list(takewhile(_DESCRIPTION.fullmatch, headings[:-1]))
    return len(described) if all(headings.count(heading) == 1 for heading in described) else 0


def _names_the_index(rows: Sequence[Row]) -> bool:
    """Below a header of several rows, pandas gives the index's name a row of its own."""
    return len(rows[0]) > 2 and is_word(rows[0][0]) and not any(rows[0][1:]) and any(rows[1][1:])


def _count_headings(top: Row, body: Sequence[Row]) -> int:
    if len(body) > 1 and _ANSWER_HEADINGS & {*body[0]} and not body[0][0] and body[1][0]:
        return 1
    for at, row in enumerate(body[: min(_MOST_ROWS, len(body) - 1)]):
        if any(map(_LAST_HEADING.match, row)):
            return at + 1
    if len(body) > 2 and not all(top[1:-1]) and _are_years(body[0]) and not _are_years(body[1]):
        return 1
    wordy = takewhile(lambda row: are_units(row) or not any(map(is_number, row)), body[:_MOST_ROWS])
    for n_rows in range(min(len(list(wordy)), len(body) - 1), 0, -1):
        below = [row for row in body[n_rows:] if len(row) == len(body[n_rows])]
        columns = list(zip(*below, strict=True))
        if all(_is_heading(row, columns) for row in body[:n_rows]):
            return n_rows
    return 0


def _are_years(row: Row) -> bool:
    """The same few under each group's name."""
    numbers = list(filter(is_number, row))
    is_repeated = 1 < len(set(numbers)) <= len(numbers) / 2
    return is_repeated and all(map(is_year, numbers))


def is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", cell))


def _is_heading(row: Row, columns: Sequence[Row]) -> bool:
    """Whether no cell could stand in its column, which a stray word in a row of data cannot do."""
    filled = "".join(row)
    if filled and set(filled) <= set("-=+:"):  # a rule, unless it is a row of missing values
        return all(len(cell) != 1 for cell in row) or set(filled) == {"-"}
    if all(re.fullmatch(r"\d*[sdn]", cell) for cell in row) and re.search(r"\d", filled):
        return not any(cell in below for cell, below in zip(row, columns, strict=False))  # USGS
    n_over_numbers = n_over_categories = 0
    for cell, below in zip(row, columns, strict=False):
        if cell != "1" and (value_of(cell) is not None or (is_word(cell) and cell in below)):
            return False
        if is_word(cell) and holds_numbers(below):
            n_over_numbers += 1
        elif is_word(cell) and 4 * len(set(below)) <= len(below):  # a question counts twice
            n_over_categories += 1 + (len(cell) > max(20, 2 * max(map(len, below))))
    is_alone = sum(map(is_word, row)) == 1 and len(columns) > 2
    least = 1 if are_units(row) or is_alone else 2
    return n_over_numbers >= least or n_over_categories >= max(3, len(columns) - 1)


def heads_groups(upper: Row, lower: Row) -> bool:
    """Whether `upper` names groups of columns that `lower` alone would not tell apart."""
    if abs(len(upper) - len(lower)) > 1 or not any(upper[1:]):
        return False
    is_distinct = len(set(lower)) == len(lower)
    return not is_distinct and sum(map(bool, upper)) > 1 and all(not is_number(c) for c in upper)


def _carried(left: str, name: str) -> str:
    return name or left


def joined_names(rows: Sequence[Row], width: int) -> list[str]:
    """A name for each column, from as many of the header's rows as tell the columns apart."""
    names, *lower = ([*row, *[""] * (width - len(row))] for row in rows)
    for row in lower:
        counted = [
            name for name, cell in zip(names, row, strict=False) if name or not is_missing(cell)
        ]
        if (len(set(counted)) == len(counted) and all(counted[1:])) or row[0].startswith("{"):
            if not are_units(row):
                names = [
                    name or cell * is_word(cell) for name, cell in zip(names, row, strict=False)
                ]
            break
        # A group's name is written once, above its first column.
        groups = list(accumulate(names, _carried))
        sizes, repeats = (
            Counter(groups),
            {cell for cell, n in Counter(row).items() if cell and n > 1},
        )
        for at, (group, cell) in enumerate(zip(groups, row, strict=False)):
            is_member = names[at] or cell in repeats or not repeats
            is_joined = cell and sizes[group] > 1 and is_member
            names[at] = f"{group} {cell}".strip() if is_joined else names[at] or cell
    return names
