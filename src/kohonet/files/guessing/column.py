"""One column's cells to its values, and the notation that they show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.guessing import dates, kinds
from kohonet.files.guessing.cell_types import (
    CODED_MISSING,
    GLANCE,
    MISSING,
    NUMBER,
    Kind,
    all_of,
    as_text,
    as_written,
    count,
    is_number,
    plain_numbers,
    refuse,
    without,
)
from kohonet.files.guessing.decimal_marks import Digits, FileMarks
from kohonet.files.guessing.dress import Dressed, value_of
from kohonet.files.guessing.notation import WHOLE_DAYS, Notation

_COMMON_MISSING = pa.array(["NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "-", "."])


class Column(NamedTuple):
    values: pa.ChunkedArray
    notation: Notation
    ends: tuple[float, float] = (np.nan, np.nan)  # of numbers that are met for the first time
    n_below: int = 0  # cells such as <0.05
    n_above: int = 0
    n_coded: int = 0  # cells such as NR, taken for missing
    is_order_guessed: bool = False


def read_column(
    cells: pa.ChunkedArray,
    wanted: Notation | Kind | None,
    file: FileMarks,
    missing: Sequence[str] = (),
) -> Column:
    """The cells in a known notation, as a given kind, or as the kind that they look like."""
    known = wanted if isinstance(wanted, Notation) else None
    kind = wanted.kind if isinstance(wanted, Notation) else wanted
    words = tuple(dict.fromkeys([*(known.missing_words if known else ()), *missing]))
    if kind is None and pa.types.is_dictionary(cells.type):
        kind = "text"
    is_stored = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    if kind in ("text", "date") or not (is_stored or pa.types.is_duration(cells.type)):
        cells = as_written(cells)
        if words:
            cells = without(cells, pc.is_in(pc.utf8_trim_whitespace(cells), pa.array(words)))

    if kind == "date":
        column = _dates(as_text(cells), known)
    elif kind == "text":
        column = None
    elif is_stored:
        column = Column(cells, Notation("number", unit=""))
    elif pa.types.is_duration(cells.type):
        ticks = np.timedelta64(1, "s") / np.timedelta64(1, cells.type.unit)
        seconds = pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), ticks)
        column = _times(seconds, "day", known, cells)
    else:
        column = _plain(cells, known, file) or _typed(as_text(cells), kind is None, known, file)
    if column and not known:
        column = column._replace(ends=(ends := ends_of(column.values)))
        if kind is None and kinds.are_codes(cells, column.values, max(map(abs, ends))):
            column = None
    column = column or Column(as_text(cells), Notation("text"))

    notation = replace(
        known or column.notation, missing_words=(*words, *column.notation.missing_words)
    )
    if notation.kind == "number":
        stated = {value_of(word) or 0.0 for word in missing if is_number(word)}
        notation = replace(notation, missing=tuple(sorted({*notation.missing, *stated})))
        if known and known.unit == "%" and not known.is_share and column.notation.unit != "%":
            _refuse_shares(column.values)
        column = column._replace(values=blanked(column.values, notation.missing))
    return column._replace(notation=notation)


def ends_of(values: pa.ChunkedArray) -> tuple[float, float]:
    ends = pc.min_max(values.cast(pa.float32()) if values.type == pa.float16() else values)
    low, high = ends.as_py().values()
    return (np.nan, np.nan) if low is None else (float(low), float(high))


def blanked(values: pa.ChunkedArray, marks: Sequence[float]) -> pa.ChunkedArray:
    if not marks:
        return values
    floats = values if pa.types.is_floating(values.type) else values.cast(pa.float64(), safe=False)
    return without(values, pc.is_in(floats, pa.array(marks).cast(floats.type, safe=False)))


def _plain(cells: pa.ChunkedArray, known: Notation | None, file: FileMarks) -> Column | None:
    """The fast way, for numbers as programs write them."""
    if (numbers := plain_numbers(cells)) is None:
        return None
    if pa.types.is_integer(numbers.type):
        return Column(numbers, Notation("number", file.stated or file.proven or "", unit=""))
    if known:
        is_sure = file.reading(".", known.decimal, known.marks) == "."
    else:
        is_sure = (file.stated or file.proven or ("" if file.are_guessed else ".")) == "."
    if not is_sure and file.stated != ",":  # one cell such as 2.5 settles it
        is_sure = not all_of(pc.match_substring_regex(cells[:GLANCE], NUMBER[","]))
        is_sure &= not (known and "." in known.marks and known.decimal == ",")
    return Column(numbers, Notation("number", ".", ".", unit="")) if is_sure else None


def _typed(
    text: pa.ChunkedArray, may_be_text: bool, known: Notation | None, file: FileMarks
) -> Column | None:
    """Numbers as people type them, among marks of missing ones; None for a column of text."""
    if may_be_text and kinds.is_plainly_text(text):
        return None
    text = without(text, pc.is_in(text, _COMMON_MISSING))
    if text.null_count < len(text) and (column := _plain(text, known, file)):
        return column
    digits = Digits(text)
    if all_of(digits.is_number) and text.null_count < len(text):
        return _undressed(digits, text, known, file)
    text = without(text, pc.match_substring_regex(text, MISSING))
    if text.null_count == len(text):
        return None if may_be_text else Column(text.cast(pa.float64()), Notation("number"))
    if all_of((digits := Digits(text)).is_number):
        return _undressed(digits, text, known, file)
    if kinds.is_truth(text):
        flags = text.cast(pa.bool_()).cast(pa.int64())
        return None if may_be_text else Column(flags, Notation("number"))
    if not known and (column := _less_coded_marks(text, may_be_text, file)):
        return column

    seconds = dates.seconds(text, is_time=not may_be_text)
    if 2 * count(seconds.is_valid()) > count(digits.is_number):
        is_time = pc.if_else(text.is_valid(), seconds.is_valid(), None)
        if not _is_all_read(text, is_time, "is not a time such as 13:50", may_be_text):
            return None
        unit = "day" if count(pc.match_substring(text, "day")) else "minute"
        return _times(seconds, unit, known, text)
    return _dressed(text, may_be_text, known, file)


def _less_coded_marks(text: pa.ChunkedArray, may_be_text: bool, file: FileMarks) -> Column | None:
    """Measurements among marks such as NR, which the notation keeps for later rows."""
    is_coded = pc.match_substring_regex(text, CODED_MISSING)
    rest, marks = without(text, is_coded), pc.unique(text.filter(is_coded)).to_pylist()
    if not 0 < len(marks) <= kinds.FEW_MARKS or not kinds.are_varied_numbers(rest):
        return None
    if kinds.are_sample_numbers(rest.drop_null(), text.filter(is_coded)) and may_be_text:
        return None
    if not (column := _typed(rest, may_be_text, None, file)):
        return None
    notation = replace(column.notation, missing_words=tuple(sorted(marks)))
    return column._replace(notation=notation, n_coded=count(is_coded))


def _dressed(
    text: pa.ChunkedArray, may_be_text: bool, known: Notation | None, file: FileMarks
) -> Column | None:
    dressed = Dressed(text)
    if may_be_text and kinds.are_categories(text, dressed):
        return None
    unit = (known and known.unit) or dressed.unit()
    digits = Digits(dressed.digits)
    is_read = pc.and_kleene(dressed.wears(unit), digits.is_number.fill_null(False))
    is_read = pc.if_else(text.is_valid(), is_read, None)
    problem = f"is not a number in {unit}" if unit else "is not a number"
    is_sure = kinds.are_measurements(text, dressed)
    if not _is_all_read(text, is_read, problem, may_be_text, is_sure):
        return None
    values, notation, *_ = _undressed(digits, text, known, file)
    is_share = known is not None and known.is_share and known.unit == ""
    factors = dressed.factors(of_percent=0.01 if is_share else 1)
    if all_of(pc.equal(pc.abs(factors), 1)):  # whole numbers stay whole
        values = pc.multiply(values, factors.cast(values.type))
    else:
        values = pc.multiply(values.cast(pa.float64(), safe=False), factors)
    notation = replace(notation, unit=unit)
    return Column(values, notation, n_below=dressed.n_limits("<"), n_above=dressed.n_limits(">"))


def _undressed(
    digits: Digits, cells: pa.ChunkedArray, known: Notation | None, file: FileMarks
) -> Column:
    if known:
        mark = digits.later_mark(file, known.decimal, known.marks, cells)
        return Column(digits.values(mark), Notation("number"))
    mark = digits.first_mark(file, cells)
    seen = "".join(one for one in ".," if count(pc.match_substring(digits.text, one)))
    return Column(digits.values(mark or "."), Notation("number", mark, seen, unit=""))


def _is_all_read(
    text: pa.ChunkedArray,
    is_read: pa.ChunkedArray,
    problem: str,
    may_be_text: bool,
    is_sure: bool = False,
) -> bool:
    """False for a column of text. Strays among what is meant as numbers are refused."""
    if not all_of(is_read):
        if may_be_text and not is_sure and not kinds.is_meant_as_numbers(text, is_read):
            return False
        refuse(pc.invert(is_read), text, problem, may_be_text)
    return True


def _times(
    seconds: pa.ChunkedArray, unit: str, known: Notation | None, cells: pa.ChunkedArray
) -> Column:
    if known and known.unit is not None and (unit := known.unit) not in dates.SECONDS:
        problem = "is a time, where the model learned plain numbers"
        refuse(cells.is_valid(), as_written(cells), problem)
    values = pc.divide(seconds, float(dates.SECONDS.get(unit, 1)))
    return Column(values, Notation("number", unit=unit))


def _dates(text: pa.ChunkedArray, known: Notation | None) -> Column:
    text = without(text, pc.match_substring_regex(text, MISSING))
    days, order, is_guess = dates.days(text, known.order if known else None)
    days = pc.floor(days) if known and known.unit == WHOLE_DAYS else days
    return Column(days, Notation("date", order=order), is_order_guessed=is_guess)


def _refuse_shares(values: pa.ChunkedArray) -> None:
    """A workbook stores 32% as 0.32."""
    if pa.types.is_floating(values.type) and not count(pc.greater(pc.abs(values), 1)):
        problem = "may be a share, where the model learned percentages; write it with its %"
        refuse(pc.not_equal(values, 0), as_written(values), problem)
