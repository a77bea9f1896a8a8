"""Where a table starts among a file's first rows, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from kohonet.files.guessing.cell_types import decimal_mark, is_number, is_word
from kohonet.files.guessing.dates import TIME
from kohonet.files.guessing.dress import undressed
from kohonet.files.guessing.layout.header_rows import (
    are_units,
    count_lower_rows,
    heads_groups,
    holds_numbers,
    is_year,
    joined_names,
)
from kohonet.files.limits import check_shape
from kohonet.files.options import ReadOptions
from kohonet.progress import remark
from kohonet.tables import names

Row = Sequence[str]
HEAD_ROWS = 1000  # rows that guesses about a file look at
_JUDGED_CELLS = 5000
_LONG_COUNT = 6  # cells; a row of data seldom counts 0, 1, 2... for so long
STRAYS = ",; "  # what is left of empty columns once a file was saved with another separator


@dataclass(frozen=True)
class Layout:
    columns: list[str]
    header: range  # its rows among those given, which the rows of data follow
    decimal: str | None
    n_used: int  # columns; any beyond hold only stray separators

    @property
    def has_header(self) -> bool:
        return bool(self.header)

    @property
    def first_row(self) -> int:
        return self.header.stop


def find_layout(rows: Sequence[Row], options: ReadOptions) -> Layout:
    """The layout of `rows`, none of which is blank."""
    if not rows:
        raise ValueError("The table is empty.")
    width = _usual_width(rows)
    check_shape(0, width)
    written = [[cell.strip() for cell in row] for row in rows[: max(40, _JUDGED_CELLS // width)]]
    n_used = width
    while n_used > 1 and not any(r[n_used - 1].strip(STRAYS) for r in written if len(r) >= n_used):
        n_used -= 1
    written = [[*row[:n_used], *(cell.strip(STRAYS) for cell in row[n_used:])] for row in written]
    rows = _bare(written, width)

    start = 0 if options.skip is not None else _count_titles(rows, width, options)
    has_header = _is_header(rows[start], rows[start + 1 :], options)
    first_row = start + has_header
    if has_header:
        first_row += count_lower_rows(
            rows[start], list(takewhile(rows[start].__ne__, rows[first_row:]))
        )
        while start and heads_groups(written[start - 1][:n_used], written[start][:n_used]):
            start -= 1
    if start:
        remark(f"Skipped {start} {'row' if start == 1 else 'rows'} of text above the table.")
    columns = names.numbered(width)
    if has_header:
        header, body = written[start:first_row], written[first_row:]
        top = header[0] if len(header) == 1 else joined_names(header, width)
        columns = _header_names(top, [row for row in body if len(row) == width], width)
        if len(header) > 1:
            named = names.listed(columns, 4)
            remark(f"Took {len(header)} rows for the header, and the names {named} from them.")
    cells = (cell for row in rows[first_row:] for cell in row)
    return Layout(
        columns,
        range(start, first_row),
        options.decimal or decimal_mark(islice(cells, 4 * _JUDGED_CELLS)),
        n_used,
    )


def _usual_width(rows: Sequence[Row]) -> int:
    """Titles and notes of one cell may outnumber the rows of a short table."""
    widths = Counter(map(len, reversed(rows))).most_common()
    is_prose = all(is_word(row[0].strip()) for row in rows if len(row) == 1)
    if widths[0][0] == 1 < len(widths) and is_prose:
        width, n_rows = widths[1]
        if n_rows > 1 and any(is_number(c.strip()) for r in rows if len(r) == width for c in r):
            return width
    return widths[0][0]


def _bare(rows: Sequence[Row], width: int) -> list[list[str]]:
    """The rows without what their numbers wear. Above plain numbers, 25% and 5 kg are names."""
    whole = [row for row in rows if len(row) == width]
    middle = whole[len(whole) // 2 :][:5]
    worn = {(at, _undressed(cell)[1]) for row in middle for at, cell in enumerate(row)}

    def bare(at: int, cell: str) -> str:
        digits, unit = _undressed(cell)
        return digits if not unit or (at, unit) in worn else cell

    return [
        [cell if is_number(cell) else bare(at, cell) for at, cell in enumerate(row)] for row in rows
    ]


def _undressed(cell: str) -> tuple[str, str]:
    if is_number(cell) or not re.search(r"\d", cell):
        return cell, ""
    if re.match(TIME, cell):
        return re.sub(r"\D", "", cell), ":"
    digits, dress = undressed(cell)
    return (digits, dress.unit) if dress and is_number(digits) else (cell, "")


def _count_titles(rows: Sequence[Row], width: int, options: ReadOptions) -> int:
    """A title, or a note on the export, is a sparse row of text. So may a row of data be."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = sorted(filled)[len(filled) // 2]

    def fits(at: int) -> bool:
        spare = [cell for cell in rows[at][width:] if cell]
        return len(rows[at]) >= width - 1 and (not spare or rows[at][0] == "#")

    def is_above_header(at: int) -> bool:
        if len(rows) < at + 3 or len(rows[at + 1]) != width:
            return False
        below = [cell for cell in rows[at + 1] if cell]
        are_names = len(set(below)) == len(below) >= usual and all(map(is_word, below))
        if are_units(below) or (
            filled[at] == len(below) and all(is_word(cell) for cell in rows[at] if cell)
        ):
            return False  # this may as well be the header, and the next row its units
        columns = zip(*(row for row in rows[at + 2 :] if len(row) == width), strict=True)
        return are_names and sum(map(_holds_only_numbers, columns)) >= 2

    def may_be_title(at: int) -> bool:
        is_setting = filled[at] == 2 < usual and is_word(rows[at][0])  # Operator,Ann
        is_sparse = not fits(at) or 2 * filled[at] <= usual or is_setting
        return not is_number(rows[at][0]) and (is_sparse or is_above_header(at))

    start = next((at for at in range(len(rows)) if not may_be_title(at)), 0)
    if _is_header(rows[start], rows[start + 1 :], options):
        return start
    return next((at for at in range(start) if fits(at) and filled[at] > 1), start)


def _is_header(top: Row, body: Sequence[Row], options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    known = {names.folded(name) for name in options.expected}
    if any(is_word(cell) and names.folded(cell) in known for cell in top):
        return True
    if known and known <= {names.folded(cell) for cell in top}:
        return True
    if 0 < 20 * body.count(top) <= len(body):  # stacked tables repeat their header
        body = [row for row in body if row != top]
    width = _usual_width(body) if body else len(top)
    if len(top) == width - 1:  # R gives its row names no heading
        top = ["", *top]
    numbers = [cell for cell in top if is_number(cell)]
    columns = list(zip(*(row for row in body if len(row) == width), strict=True))
    pairs = list(zip(top, columns, strict=False))
    has_a_category = any(is_word(cell) and cell in below for cell, below in pairs)
    if body and len(numbers) > 1 and not has_a_category:
        numbered = [(cell, below) for cell, below in pairs if is_number(cell)]
        if numbers == [str(position) for position in range(len(numbers))]:  # as pandas names them
            if "column 1" in known and len(numbers) == len(top) < _LONG_COUNT:
                return False  # nor had the model's table a header
            if len(numbers) >= _LONG_COUNT or any(_is_unlike(*pair) for pair in numbered):
                return True
            return len(numbers) < len(top) and (len(numbers) > 2 or len(body) > 4)
        if _name_years(numbered):
            return True
        if len(body) >= 8 and numbered and all(_lies_far_from(*pair) for pair in numbered):
            return len(set(numbers)) == len(numbers)  # years, wavelengths

    over_numbers = [cell for cell, below in pairs if is_word(cell) and holds_numbers(below)]
    is_axis = _ascends(numbers) and not _ascends((body or [top])[0])  # wavelengths, years
    if over_numbers:  # names, or one stray word in a row of data?
        n_fractions = sum(not cell.isdecimal() for cell in numbers)
        return 2 * len(over_numbers) >= len(numbers) + 2 * n_fractions or is_axis
    if numbers:
        return len(numbers) >= 8 and is_axis
    if (known and len(body) < 20) or (has_a_category and any(map(holds_numbers, columns))):
        return False
    return 2 * sum(cell in below for cell, below in pairs) < max(1, len(pairs))


def _name_years(numbered: Sequence[tuple[str, Row]]) -> bool:
    """Whether these cells are years at even steps, above columns that mostly hold no such year."""
    if not numbered or not all(is_year(cell) for cell, _ in numbered):
        return False
    steps = {int(right) - int(left) for (left, _), (right, _) in pairwise(numbered)}
    are_unlike = all(2 * sum(map(is_year, below)) < len(below) for _, below in numbered)
    return len(steps) == 1 and abs(steps.pop()) in (1, 2, 5, 10) and are_unlike


def _holds_only_numbers(cells: Row) -> bool:
    return any(map(is_number, cells)) and not any(map(is_word, cells))


def _values(cells: Row) -> list[float]:
    pointed = (cell.replace(",", ".") for cell in cells)
    return [float(c) for c in pointed if c.removeprefix("-").replace(".", "", 1).isdecimal()]


def _lies_far_from(cell: str, column: Row) -> bool:
    own, values = _values([cell]), _values(column)
    if not own or not values:
        return False
    low, high = min(values), max(values)
    return 3 * (high - low) < max(low - own[0], own[0] - high)


def _is_unlike(whole: str, column: Row) -> bool:
    """Whether a whole number would be a stranger in this column."""
    numbers = [cell for cell in column if is_number(cell)]
    if any(cell.endswith((".0", ",0")) for cell in numbers) and all(map(_is_fraction, numbers)):
        return True  # whatever wrote these would have written 1.0
    return len(numbers) > 4 and (all(map(_is_fraction, numbers)) or _lies_far_from(whole, column))


def _is_fraction(number: str) -> bool:
    return not number.lstrip("-").isdecimal()


def _ascends(cells: Row) -> bool:
    values = _values(cells)
    return len(values) > 3 and all(left < right for left, right in pairwise(values))


def _header_names(top: Row, body: Sequence[Row], width: int) -> list[str]:
    cells = list(top)
    if cells[0] == "#" and len(cells) > width:  # NumPy writes its header as a comment
        del cells[0]
    cells[0] = cells[0].removeprefix("# ")
    if len(cells) == width - 1 and all(row[-1] for row in body):
        first_cells = [row[0] for row in body]
        if len(set(first_cells)) == len(first_cells) and not any("." in c for c in first_cells):
            cells.insert(0, "")  # R's row names
    while len(cells) > width and not cells[-1]:
        cells.pop()
    if len(cells) > width or any(any(row[len(cells) : width]) for row in body):
        raise ValueError(
            f"The header has {len(cells)} names, but the rows below it have {width} cells; "
            "mend it, or describe the file with `separator=`, `skip=` or `header=False`."
        )
    return names.from_header(cells + [""] * (width - len(cells)))
