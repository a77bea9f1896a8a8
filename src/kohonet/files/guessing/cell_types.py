"""What one cell may be: a number, a mark of a missing value or a word; and cells as text."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.limits import MAX_CELL_LENGTH

Kind = Literal["number", "text", "date"]

_SHEET_ERRORS = ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"]
_ALWAYS_MISSING = ["", "?", r"\N", *_SHEET_ERRORS]
# These mean "missing" among numbers. Among words, `NA` may be Namibia and `**` a rating.
MISSING = (
    r"(?i)^([-–—]*|\.+|\*+|#+|\?+|n[./]?[ad]\.?|-?nan|nat|null|none|missing|<na>|\\n|k\.a\.|н/д"
    r"|#n/?[av]|#н/д|#[^ !?]+[!?]|(< ?)?(lod|loq|bdl)|< ?m?dl|b\.d\.(l\.)?)$"
)
# Each laboratory and agency has marks of its own. They could be names or categories, so they count
# only among measurements. `T` and `tr` are a trace, which is an amount.
_SIGNS = r"[\pP ]*"
CODED_MISSING = (
    rf"(?i)^({_SIGNS}(<?[a-su-z]({_SIGNS}[a-z])?|null|nil|\p{{Han}}{{1,2}})?{_SIGNS}"
    r"|(not?|below) [\pL ]+|un(known|defined|available|determined)|#n/a n/a|err:\d+"
    r"|\(?(blank|empty|error|tbd|pending|refused|suppressed|withheld|missing \pL+|don.?t know)\)?"
    r"|-?1\.#(ind|qnan)0*)$"
)


def _number_pattern(point: str, thousands: str) -> str:
    in_threes = rf"[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+"
    groups = rf"{in_threes}|[1-9]\d?(,\d\d)+,\d{{3}}" if point == "." else in_threes  # 1,00,000
    return rf"(?i)^[-+−–]?(((\d+|{groups})([{point}]\d*)?|[{point}]\d+)(e[-+]?\d+)?|inf|infinity)$"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_WITH_POINT, _WITH_COMMA = (re.compile(NUMBER[mark], re.ASCII) for mark in ".,")
_SIMPLE = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")  # most numbers, found sooner
_MISSING = re.compile(MISSING)
GLANCE = 1000  # cells that are enough to tell a column of words


class CellError(ValueError):
    """A cell that cannot be read. Whoever knows the file turns `row` into a place in it."""

    def __init__(self, row: int, problem: str, may_be_text: bool = False) -> None:
        super().__init__(row, problem, may_be_text)
        self.row, self.problem, self.may_be_text = row, problem, may_be_text


def is_number(cell: str) -> bool:
    return bool(_SIMPLE.fullmatch(cell) or _WITH_POINT.match(cell) or _WITH_COMMA.match(cell))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.match(cell))


def is_word(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The one mark that these cells prove to be in use. `1,234` proves nothing; `1,5` does."""
    proven = set()
    for cell in cells:
        with_point, with_comma = bool(_WITH_POINT.match(cell)), bool(_WITH_COMMA.match(cell))
        if with_point != with_comma:
            proven.add("." if with_point else ",")
    return proven.pop() if len(proven) == 1 else None


def as_written(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells of any type as the strings that a text file would hold."""
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    if pa.types.is_duration(cells.type):  # pyarrow would write ticks, without their unit
        spelled = pa.array(cells.to_pandas().map(str).tolist(), pa.string())
        return pc.if_else(cells.is_valid(), spelled, None)
    return cells if pa.types.is_large_string(cells.type) else cells.cast(pa.string())


def plain_numbers(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The numbers, if all are written as programs write them."""
    for number_type in (pa.int64(), pa.float64()):
        try:
            cells[:8].cast(number_type)  # a cast that fails is slow, so let it fail early
            return cells.cast(number_type)
        except pa.ArrowInvalid:
            continue
    return None


def as_numbers_if_unchanged(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers, if they would be written as these very strings; otherwise the cells."""
    numbers = plain_numbers(cells) if pa.types.is_string(cells.type) else None
    is_same = numbers is not None and as_written(numbers).equals(cells)
    return numbers if is_same and all_of(pc.is_finite(numbers)) else cells


def with_decimal_point(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of numbers with decimal commas, rewritten with points. Any other stays as it is."""
    if not pa.types.is_string(cells.type):
        return cells
    is_worded = pc.match_substring_regex(cells, r"^\s*\pL{4}")
    is_pointed = pc.match_substring_regex(cells, r"\.(\d{0,2}|\d{4,})(\D|$)")  # dates, versions
    is_other = pc.and_not(pc.or_(is_worded, is_pointed), pc.match_substring_regex(cells, MISSING))
    if count(is_other):
        return cells
    ungrouped = pc.replace_substring_regex(cells, r"(\d)\.(\d\d)", r"\1\2")
    return pc.replace_substring_regex(ungrouped, r",(\d)", r".\1")


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed strings with one spelling of each accent and space; `?` and empty are missing."""
    cells = as_written(cells)
    if len(cells) > 10 * GLANCE and all(map(_is_tidy_ascii, cells.chunks)):
        return cells
    if len(cells) > 10 * GLANCE and len(pc.unique(cells[:GLANCE])) < GLANCE / 4:
        values = pa.chunked_array([pc.unique(cells)])
        with suppress(CellError):  # its row would be wrong
            if _tidied(values).equals(values):  # most columns need no change
                return cells
    return _tidied(cells)


def _is_tidy_ascii(strings: pa.Array) -> bool:
    """Seen from each cell's first and last byte, which takes a tenth of the time of trimming."""
    _, offsets, data = strings.buffers()
    if data is None or not len(strings):
        return False
    width: type = np.int64 if pa.types.is_large_string(strings.type) else np.int32
    bounds: np.ndarray = np.frombuffer(offsets, width, strings.offset + len(strings) + 1)[
        strings.offset :
    ]
    codes, lengths = np.frombuffer(data, np.uint8)[: bounds[-1]], np.diff(bounds)
    if not 0 < lengths.max() <= MAX_CELL_LENGTH or codes[bounds[0] :].max() > 127:
        return False
    if len(strings) - np.count_nonzero(lengths) != strings.null_count:
        return False
    firsts, lasts = codes.take(bounds[:-1], mode="clip"), codes.take(bounds[1:] - 1, mode="clip")
    return min(firsts.min(), lasts.min()) > ord("#") and not any(
        (firsts == c).any() for c in b"?\\"
    )


def _tidied(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_trim_whitespace(cells)
    if (pc.max(pc.binary_length(text)).as_py() or 0) > MAX_CELL_LENGTH:
        too_long = pc.greater(pc.utf8_length(text), MAX_CELL_LENGTH)
        refuse(too_long, text, f"is longer than the limit of {MAX_CELL_LENGTH:,} characters")
    if not all_of(pc.string_is_ascii(text)):
        text = _composed(pc.replace_substring_regex(text, "[\u00a0\u2009\u202f]", " "))
    return without(text, pc.is_in(text, pa.array(_ALWAYS_MISSING)))


def _composed(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """In Unicode's form NFC. Before version 26, pyarrow's `utf8_normalize` decomposes instead."""
    values = pc.unique(text).drop_null()
    spellings = values.to_pylist()
    composed = [unicodedata.normalize("NFC", spelling) for spelling in spellings]
    if composed == spellings:
        return text
    return pc.take(pa.array(composed, text.type), pc.index_in(text, values))


def all_of(mask: pa.ChunkedArray) -> bool:
    return pc.all(mask, min_count=0).as_py()


def count(mask: pa.ChunkedArray) -> int:
    return pc.sum(mask, min_count=0).as_py()


def without(cells: pa.ChunkedArray, mask: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(mask, None, cells) if pc.any(mask).as_py() else cells


def refuse(
    is_bad: pa.ChunkedArray, text: pa.ChunkedArray, problem: str, may_be_text: bool = False
) -> None:
    if (row := pc.index(is_bad, True).as_py()) >= 0:
        cell = text[row].as_py()
        shown = cell if len(cell) <= 40 else cell[:40] + "..."
        raise CellError(row, f"{shown!r} {problem}", may_be_text)
