"""Whether a column of cells holds numbers or text, and what its values are."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.limits import MAX_CELL_LENGTH

Kind = Literal["number", "text", "date"]

# Among numbers these mean "missing", in any letter case. Among words only the first two do.
MISSING_MARKS = ("", "?", "na", "n/a", "nan", "null", "none", "-", "--", ".", "#n/a", "<na>")


def _number_pattern(point: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)"
    return rf"(?i)^[-+−–]?(({whole}([{point}]\d*)?|[{point}]\d+)(e[-+]?\d+)?|inf|infinity)$"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_WITH_POINT, _WITH_COMMA = (re.compile(NUMBER[mark], re.ASCII) for mark in ".,")
# A number with a unit, a currency or an accountant's brackets.
_DRESSED_NUMBER = r"^-?[$€£(]? ?-?\d+(?:[., ]\d{3})*(?:[.,]\d+)?(?P<after> ?[^\d\s]{0,5})$"
_GLANCE = 1000  # cells that are enough to tell a column of words


class CellError(ValueError):
    """A cell that cannot be read. Whoever knows the file turns `row` into a place in it."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem


def is_number(cell: str) -> bool:
    return bool(_WITH_POINT.match(cell) or _WITH_COMMA.match(cell))


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_MARKS and not is_number(cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The one mark that these cells prove to be in use. `1,234` proves nothing; `1,5` does."""
    proven = set()
    for cell in cells:
        with_point, with_comma = bool(_WITH_POINT.match(cell)), bool(_WITH_COMMA.match(cell))
        if with_point != with_comma:
            proven.add("." if with_point else ",")
    return proven.pop() if len(proven) == 1 else None


def read_column(cells: pa.ChunkedArray, kind: Kind | None, decimal: str | None) -> pa.ChunkedArray:
    """The cells as the given kind or, without one, as the kind that they look like."""
    if kind == "date":
        return _days(as_text(cells))
    if kind != "text" and (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        return cells
    if kind == "text" or (kind is None and pa.types.is_dictionary(cells.type)):
        return as_text(cells)
    cells = as_written(cells)
    numbers = _plain_numbers(cells) if decimal != "," else None
    if numbers is None:
        text = as_text(cells)
        numbers = _spelled_numbers(text, decimal, required=kind == "number")
        if numbers is None:
            return text
        cells = text
    is_code = kind is None and pa.types.is_integer(numbers.type) and _has_leading_zero(cells)
    return as_text(cells) if is_code else numbers


def as_written(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells of any type as the strings that a text file would hold."""
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells if pa.types.is_large_string(cells.type) else cells.cast(pa.string())


def as_numbers_if_unchanged(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers, if they would be written as these very strings; otherwise the cells."""
    numbers = _plain_numbers(cells) if pa.types.is_string(cells.type) else None
    is_same = numbers is not None and as_written(numbers).equals(cells)
    return numbers if is_same and _all(pc.is_finite(numbers)) else cells


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed strings with one spelling of each accent and space; `?` and empty are missing."""
    cells = as_written(cells)
    if len(cells) > 10 * _GLANCE and len(pc.unique(cells[:_GLANCE])) < _GLANCE / 4:
        values = pa.chunked_array([pc.unique(cells)])
        with suppress(CellError):  # its row would be wrong
            if _tidied(values).equals(values):  # most columns need no change
                return cells
    return _tidied(cells)


def _tidied(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_trim_whitespace(cells)
    if (pc.max(pc.binary_length(text)).as_py() or 0) > MAX_CELL_LENGTH:
        too_long = pc.greater(pc.utf8_length(text), MAX_CELL_LENGTH)
        _refuse(too_long, text, f"is longer than the limit of {MAX_CELL_LENGTH:,} characters")
    if not _all(pc.string_is_ascii(text)):
        text = pc.utf8_normalize(pc.replace_substring_regex(text, "[\u00a0\u202f]", " "), "NFC")
    return _without(text, pc.is_in(text, pa.array(MISSING_MARKS[:2])))


def _plain_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    for number_type in (pa.int64(), pa.float64()):
        try:
            cells[:8].cast(number_type)  # a cast that fails is slow, so let it fail early
            return cells.cast(number_type)
        except pa.ArrowInvalid:
            continue
    return None


def _spelled_numbers(
    text: pa.ChunkedArray, decimal: str | None, required: bool
) -> pa.ChunkedArray | None:
    """Numbers among missing marks, with any decimal mark; None for a column of text."""
    if not required and _is_plainly_text(text[:_GLANCE]):
        return None
    text = _without(text, pc.is_in(pc.ascii_lower(text), pa.array(MISSING_MARKS)))
    if text.null_count == len(text):
        return text.cast(pa.float64()) if required else None
    if decimal != "," and (numbers := _plain_numbers(text)) is not None:
        return numbers
    if required and _all(pc.is_in(pc.ascii_lower(text.drop_null()), pa.array(["true", "false"]))):
        return text.cast(pa.bool_()).cast(pa.int64())  # as a model fitted in Python takes them

    fits = {mark: pc.match_substring_regex(text, NUMBER[mark]) for mark in decimal or ".,"}
    mark = max(fits, key=lambda mark: pc.sum(fits[mark]).as_py())
    if not _all(fits[mark]):
        if not required and not _is_meant_as_numbers(text, fits[mark]):
            return None
        way_out = "" if required else ", or read the column as categories with --text"
        _refuse(pc.invert(fits[mark]), text, f"is not a number; mend it{way_out}")
    if decimal is None and _all(fits["."]) and _all(fits[","]):
        problem = "may hold a decimal comma or a thousands comma; say which mark is --decimal"
        _refuse(pc.match_substring(text, ","), text, problem)
    other = ".,".replace(mark, "")
    _refuse_mixed_marks(text, mark, other)
    text = pc.replace_substring_regex(text, rf"^\+|[ '{other}]", "")
    text = pc.replace_substring_regex(pc.replace_substring(text, ",", "."), "^[−–]", "-")
    return _plain_numbers(text)


def _refuse_mixed_marks(text: pa.ChunkedArray, mark: str, other: str) -> None:
    """Among 3,5 and 4,25 a lone 4.125 is more likely a slip than four thousand."""
    is_grouped = pc.match_substring(text, other)
    if pc.any(is_grouped).as_py() and pc.any(pc.match_substring(text, mark)).as_py():
        shows_hundreds = rf"^\D?\d{{3}}|[{other}]\d{{3}}[.,]"
        if not pc.any(pc.match_substring_regex(text, shows_hundreds)).as_py():
            _refuse(is_grouped, text, f"stands among numbers with the decimal mark {mark!r}")


def _is_plainly_text(text: pa.ChunkedArray) -> bool:
    lettered = pc.match_substring_regex(text, r"^\pL")
    words = pc.and_(lettered, pc.invert(pc.is_in(pc.ascii_lower(text), pa.array(MISSING_MARKS))))
    return (pc.sum(words).as_py() or 0) > max(1, 0.9 * len(text))


def _is_meant_as_numbers(text: pa.ChunkedArray, is_numeric: pa.ChunkedArray) -> bool:
    """Tell measurements with strays among them from categories such as 2, 3, 4, `5more`."""
    numbers, words = text.filter(is_numeric), text.filter(pc.invert(is_numeric))
    if len(words) <= max(1, 0.02 * len(numbers)) < len(numbers):
        return True
    if len(pc.unique(words)) == len(words) <= min(5, 0.1 * len(numbers)):  # no category recurs
        return True
    n_values = len(pc.unique(text.drop_null()))
    if n_values < min(20, max(4, len(numbers) + len(words))):
        return False
    n_fractions = pc.sum(pc.match_substring_regex(numbers, "[.,]"), min_count=0).as_py()
    if len(words) < (len(numbers) if len(pc.unique(words)) <= 5 else n_fractions):
        return True
    dress = pc.extract_regex(pc.unique(words), _DRESSED_NUMBER)
    return not dress.null_count and len(pc.unique(dress.field("after"))) == 1


def _has_leading_zero(cells: pa.ChunkedArray) -> bool:
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    return bool(pc.any(padded).as_py())


def _days(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Days since 1970. Only a date with the year first is the same in every country."""
    day = pc.replace_substring(pc.utf8_slice_codeunits(text, 0, 10), "/", "-")
    dates = pc.strptime(day, "%Y-%m-%d", "s", error_is_null=True)
    is_dated = pc.and_(pc.is_valid(dates), pc.match_substring_regex(day, r"^\d{4}-"))
    _refuse(pc.invert(is_dated), text, "is not a date written like 2024-01-31")
    return pc.divide(dates.cast(pa.int64()), 24 * 60 * 60)


def _all(mask: pa.ChunkedArray) -> bool:
    return pc.all(mask, min_count=0).as_py()


def _without(cells: pa.ChunkedArray, mask: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(mask, None, cells) if pc.any(mask).as_py() else cells


def _refuse(is_bad: pa.ChunkedArray, text: pa.ChunkedArray, problem: str) -> None:
    if (row := pc.index(is_bad, True).as_py()) >= 0:
        cell = text[row].as_py()
        raise CellError(row, f"{cell if len(cell) <= 40 else cell[:40] + '...'!r} {problem}")
