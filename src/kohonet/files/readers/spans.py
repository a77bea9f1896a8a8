"""The stretches of a text file that hold rows of data: no headers, notes or totals."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from kohonet.files.guessing.layout.notes import count_notes
from kohonet.files.guessing.layout.subtotals import find_subtotals
from kohonet.files.guessing.layout.summaries import TYPICAL_ROWS, count_summaries
from kohonet.files.opened import table_of_text
from kohonet.files.readers.records import Record, Records
from kohonet.tables.names import numbered

_CHUNK = 1 << 18
_FILLER = b' \t\r\n,;|"\x1a\0'  # of rows without a cell; DOS ended its files with the last
_REST_OF_ROW = re.compile(
    rb'(\s*"(?!"))?[^\r\n\x1a\0]*(\r\n?|\n)?'
)  # a cell may end with a new line


class Span(NamedTuple):
    start: int  # in bytes
    stop: int


def scan(path: Path, start: int, line: bytes) -> tuple[bool, list[int]]:
    """Whether the file holds a quote from this byte on, and where `line` recurs in it, if given."""
    has_quotes, repeats, margin = False, [], len(line) + 5
    size = max(_CHUNK, 4 * margin)
    with path.open("rb", buffering=0) as file:
        for begin in range(start, path.stat().st_size, size):
            first = max(0, begin - 4)
            file.seek(first)
            chunk = file.read(size + margin)
            has_quotes = has_quotes or chunk.find(b'"', begin - first) >= 0
            at = begin - first - 1
            while line and 0 <= (at := chunk.find(line, at + 1)) < begin - first + size:
                before = chunk[max(0, at - 4) : at]
                n_marked = 3 * before.endswith(codecs.BOM_UTF8)  # of files joined end to end
                is_start = before[: len(before) - n_marked].endswith((b"\n", b"\r"))
                if is_start and chunk[at + len(line) : at + len(line) + 1] in b"\r\n":
                    repeats.append(first + at - n_marked)
    return has_quotes, repeats


def below_header(records: Records, start: int, header: Sequence[Record]) -> int:
    """The byte at which a header that is repeated at `start` ends."""
    for at, record in enumerate(islice(records.between(start), len(header))):
        if at and record.cells != header[at].cells:
            break
        start = record.stop
    return start


def without_notes(
    records: Records, span: Span, typical: Sequence[Record], width: int, is_last: bool
) -> Span:
    span = _without_filler(records.file.path, span, b" \t\r\n\x1a" if width == 1 else _FILLER)
    last = records.last(*span, 40, _longest(typical))
    rows = [record.cells for record in typical[:TYPICAL_ROWS]]
    n_notes = count_notes([record.cells for record in last], rows, width, is_last)
    return Span(span.start, last[-n_notes].start) if n_notes else span


def around_subtotals(
    records: Records, span: Span, head: Sequence[Record], decimal: str
) -> list[Span]:
    def rows() -> Iterator[Record]:
        return (record for record in records.between(*span) if not record.is_blank)

    cells = [record.cells for record in head]
    if not (found := find_subtotals(cells, lambda: (record.cells for record in rows()), decimal)):
        return [span]
    cuts = [cut for at, row in enumerate(rows()) if at in found for cut in (row.start, row.stop)]
    return list(map(Span, [span.start, *cuts[1::2]], [*cuts[::2], span.stop]))


def without_summaries(
    records: Records,
    span: Span,
    typical: Sequence[Record],
    width: int,
    read: Callable[[Span], Iterable[pa.Table]],
    decimal: str,
) -> Span:
    last = [r for r in records.last(*span, TYPICAL_ROWS, _longest(typical)) if not r.is_blank]
    if not last:
        return span
    above = [r for r in typical[:TYPICAL_ROWS] if r.start < last[0].start and len(r.cells) >= width]
    rows, more = (
        [(record.cells + [""] * width)[:width] for record in part] for part in (last, above)
    )
    whole = next((r.stop for r in reversed(last) if len(r.cells) >= width), span.start)
    short = [row for row, record in zip(rows, last, strict=True) if record.start >= whole]

    def blocks() -> Iterator[pa.Table]:  # a total may lack its last, empty cells
        yield from read(Span(span.start, whole)) if whole > span.start else ()
        yield table_of_text(short, numbered(width))

    if not (n_rows := count_summaries(rows, more, blocks, decimal)):
        return span
    return _without_filler(records.file.path, Span(span.start, last[-n_rows].start), _FILLER)


def _without_filler(path: Path, span: Span, filler: bytes) -> Span:
    """Less the empty rows at its end, of which a spreadsheet may save a million."""
    with path.open("rb") as file:
        for stop in range(span.stop, span.start, -_CHUNK):
            file.seek(begin := max(span.start, stop - _CHUNK))
            if filled := file.read(stop - begin).rstrip(filler):
                file.seek(begin + len(filled))
                rest = _REST_OF_ROW.match(file.read(_CHUNK))[0]  # type: ignore[index]
                return Span(span.start, min(span.stop, begin + len(filled) + len(rest)))
    return Span(span.start, span.start)


def _longest(records: Sequence[Record]) -> int:
    return max((record.stop - record.start for record in records), default=0)
