"""Where a table starts among a file's first rows, and whether it has a header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from kohonet.files.guessing.cell_types import decimal_mark, is_number, is_word
from kohonet.files.limits import check_shape
from kohonet.files.options import ReadOptions
from kohonet.progress import remark
from kohonet.tables import names

Row = Sequence[str]
HEAD_ROWS = 1000  # rows that guesses about a file look at
_JUDGED_CELLS = 5000


@dataclass(frozen=True)
class Layout:
    columns: list[str]
    has_header: bool
    first_row: int  # of data, among the rows given
    decimal: str | None


def find_layout(rows: Sequence[Row], options: ReadOptions) -> Layout:
    """The layout of `rows`, none of which is blank."""
    if not rows:
        raise ValueError("The table is empty.")
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    check_shape(0, width)
    rows = [[cell.strip() for cell in row] for row in rows[: max(40, _JUDGED_CELLS // width)]]
    start = 0 if options.skip is not None else _count_titles(rows, width, options)
    if start:
        remark(f"Skipped {start} {'row' if start == 1 else 'rows'} of text above the table.")
    top, body = rows[start], rows[start + 1 :]
    has_header = _is_header(top, body, options)
    columns = _header_names(top, body, width) if has_header else names.numbered(width)
    first_row = start + has_header
    if has_header and len(body) > 1 and set("".join(body[0])) == {"-"}:
        remark("Skipped a row of dashes below the header.")
        first_row += 1
    cells = (cell for row in rows[first_row:] for cell in row)
    return Layout(columns, has_header, first_row, options.decimal or decimal_mark(cells))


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
        if filled[at] == len(below) and all(is_word(cell) for cell in rows[at] if cell):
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
    if body and len(top) == len(body[-1]) - 1:  # R gives its row names no heading
        top = ["", *top]
    numbers = [cell for cell in top if is_number(cell)]
    columns = list(zip(*(row for row in body if len(row) == len(body[-1])), strict=True))
    pairs = list(zip(top, columns, strict=False))
    has_a_category = any(is_word(cell) and cell in below for cell, below in pairs)
    if body and len(numbers) > 1 and not has_a_category:
        numbered = [(cell, below) for cell, below in pairs if is_number(cell)]
        if numbers == [str(position) for position in range(len(numbers))]:  # as pandas names them
            are_whole = (cell.lstrip("-").isdecimal() for _, below in numbered for cell in below)
            return len(numbers) > 2 or (len(body) > 4 and not any(are_whole))
        if len(body) >= 8 and numbered and all(_lies_far_from(*pair) for pair in numbered):
            return len(set(numbers)) == len(numbers)  # years, wavelengths

    over_numbers = [cell for cell, below in pairs if is_word(cell) and _holds_numbers(below)]
    is_axis = _ascends(numbers) and not _ascends((body or [top])[0])  # wavelengths, years
    if over_numbers:  # names, or one stray word in a row of data?
        n_fractions = sum(not cell.isdecimal() for cell in numbers)
        return 2 * len(over_numbers) >= len(numbers) + 2 * n_fractions or is_axis
    if numbers:
        return len(numbers) >= 8 and is_axis
    if (known and len(body) < 20) or (has_a_category and any(map(_holds_numbers, columns))):
        return False
    return 2 * sum(cell in below for cell, below in pairs) < max(1, len(pairs))


def _holds_numbers(cells: Row) -> bool:
    return sum(map(is_number, cells)) > 2 * sum(map(is_word, cells))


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
            "mend it, or describe the file with --separator, --skip or --no-header."
        )
    return names.from_header(cells + [""] * (width - len(cells)))
