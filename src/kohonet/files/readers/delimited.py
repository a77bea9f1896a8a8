"""Delimited text, parsed by pyarrow."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kohonet.files.guessing.cell_types import is_number, is_word
from kohonet.files.guessing.dress import value_of
from kohonet.files.guessing.layout.header import HEAD_ROWS, STRAYS, find_layout
from kohonet.files.guessing.layout.separator import find_separator
from kohonet.files.guessing.text import HEAD_BYTES, TextFile
from kohonet.files.opened import OpenedTable, remark_on_gaps, remark_on_stacking, table_of_text
from kohonet.files.options import ReadOptions
from kohonet.files.readers import spans
from kohonet.files.readers.records import Record, Records
from kohonet.files.readers.spans import Span
from kohonet.files.scratch import is_scratch, scratch_file
from kohonet.tables.names import folded

LARGE_BYTES = 150 << 20
BLOCK_BYTES = 24 << 20
PARSED_BYTES = 1 << 20  # at a time, by each of pyarrow's threads
_BLANKS = f"{STRAYS}\t\x1a"
_WRAPPED = re.compile(r'"(?:[^"]|"")*+"')
_MOST_TOTALLED = 100  # stacked tables; more are the pages of one


class Delimited(OpenedTable):
    are_marks_guessed = True

    def __init__(self, file: TextFile, options: ReadOptions) -> None:
        self.records, start = _records_of(_unwrapped(file.in_utf8()), options)
        head = _head(self.records, start)
        layout = find_layout([record.cells for record in head], options)
        header, body = head[layout.header.start : layout.first_row], head[layout.first_row :]
        if not body:
            raise ValueError("The table has a header but no rows.")
        self.columns, self.has_header = layout.columns, layout.has_header
        self.decimal, self.n_used = layout.decimal, layout.n_used
        self.usual_decimal = {",": ".", ";": ","}.get(self.records.separator)
        self.parsed_bytes = max(PARSED_BYTES, 20 * max(r.stop - r.start for r in head))
        width, path = len(self.columns), self.records.file.path

        # In one column an empty cell is a blank line, unless every second line is blank.
        is_spaced = len(head) > 3 and all(a.stop < b.start for a, b in pairwise(head))
        self.keeps_lines = width == 1 and not is_spaced
        self.keeps_gaps = options.keeps_gaps or self.keeps_lines
        self.are_quotes_checked = False

        start = header[-1].stop if header else body[0].start
        is_named = width > 1 and header and any(map(is_word, header[0].cells))
        line = next(self.records.file.lines(header[0].start)).rstrip("\r\n") if is_named else ""
        self.has_quotes, repeats = spans.scan(path, start, line.encode())
        remark_on_stacking(len(repeats))
        starts = [start, *(spans.below_header(self.records, at, header) for at in repeats)]
        stops = [*repeats, path.stat().st_size]
        self.spans = [
            spans.without_notes(self.records, span, body, width, span.stop == stops[-1])
            for span in map(Span, starts, stops)
        ]

        self.is_regular = self._is_regular(body)
        if len(self.spans) == 1 and width > 1:
            self.spans = spans.around_subtotals(
                self.records, self.spans[0], body, self.decimal or "."
            )
        if len(self.spans) <= _MOST_TOTALLED:
            settings = body, width, self._blocks_of, self.decimal or "."
            self.spans = [spans.without_summaries(self.records, s, *settings) for s in self.spans]
        self.spans = [span for span in self.spans if span.start < span.stop]
        if not self.spans:
            raise ValueError("The table has a header but no rows.")
        self.is_regular = self._is_regular(body)
        self.path, self.parts = (path, self.spans) if self.is_regular else self._rewritten()
        n_bytes = sum(stop - start for start, stop in self.parts)
        self.is_large, self.n_blocks = n_bytes > LARGE_BYTES, n_bytes // BLOCK_BYTES + 1

    def cells(self) -> pa.Table:
        try:
            table = pa.concat_tables(self._parse(self.path, part) for part in self.parts)
        except pa.ArrowInvalid as error:
            if not self.is_regular:
                self._refuse(error)
            self.is_regular = False  # further down, lines may end in separators to spare
            self.path, self.parts = self._rewritten()
            return self.cells()
        tidy = self._tidied(table.combine_chunks() if len(self.parts) > 1 else table)
        remark_on_gaps(len(table) - len(tidy))
        return tidy

    def blocks(self) -> Iterator[pa.Table]:
        if not self.is_large:
            yield self.cells()
            return
        batches = chain.from_iterable(self._stream(self.path, part) for part in self.parts)
        yield from map(self._tidied, _in_blocks(batches))

    def pieces(self) -> list[Callable[[], pa.Table]]:
        if is_scratch(self.path):
            return super().pieces()
        return [
            partial(self._read_piece, piece) for span in self.spans for piece in self._cut(span)
        ]

    def place(self, row: int) -> str:
        return self.records.place(next(islice(self._rows(self.spans), row, None)).start)

    def _is_regular(self, head: list[Record]) -> bool:
        """pyarrow takes the same number of single separators on every line."""
        spaced_quote = f'{self.records.separator} "'
        if self.records.has_runs or any(spaced_quote in line for line in self.records.file.head):
            return False
        ragged = (record.start for record in head if len(record.cells) != len(self.columns))
        return not any(start <= at < stop for at in ragged for start, stop in self.spans)

    def _cut(self, span: Span) -> list[Span]:
        """Into blocks of whole rows."""
        cuts = [span.start]
        with self.path.open("rb") as file:
            file.seek(span.start)
            while file.tell() < span.stop:
                text = file.read(min(BLOCK_BYTES, span.stop - file.tell()))
                text += file.readline(span.stop - file.tell())
                if self.has_quotes and _has_open_lines(text):
                    break
                cuts.append(file.tell())
        for record in self.records.between(cuts[-1], span.stop):  # never inside a quoted cell
            if record.stop - cuts[-1] > BLOCK_BYTES or record.stop >= span.stop:
                cuts.append(record.stop)
        return [Span(*ends) for ends in pairwise(cuts)]

    def _read_piece(self, piece: Span) -> pa.Table:
        try:
            return self._tidied(self._parse(self.path, piece), piece)
        except pa.ArrowInvalid as error:
            self._refuse(error)

    def _blocks_of(self, span: Span) -> Iterator[pa.Table]:
        if self.is_regular:
            with suppress(ValueError):  # the reading proper will mend or report it
                yield from _in_blocks(self._stream(self.records.file.path, span))
            return
        rows = (record.cells[: len(self.columns)] for record in self._rows([span]))
        while some := list(islice(rows, HEAD_ROWS * 10)):
            yield table_of_text(some, self.columns)

    def _parse(self, path: Path, span: Span) -> pa.Table:
        with pa.OSFile(str(path)) as file:
            stream = file.get_stream(span.start, span.stop - span.start)
            return pyarrow.csv.read_csv(stream, **self._arrow_options())

    def _stream(self, path: Path, span: Span) -> Iterator[pa.RecordBatch]:
        try:
            with pa.OSFile(str(path)) as file:
                stream = file.get_stream(span.start, span.stop - span.start)
                yield from pyarrow.csv.open_csv(stream, **self._arrow_options())
        except pa.ArrowInvalid as error:
            self._refuse(error)

    def _arrow_options(self) -> dict[str, Any]:
        """Every cell is read as text, so that no value changes before its column is known."""
        filler = f' \t"{self.records.separator}'
        return {
            "read_options": pyarrow.csv.ReadOptions(
                column_names=self.columns, block_size=self.parsed_bytes
            ),
            "parse_options": pyarrow.csv.ParseOptions(
                delimiter=self.records.separator,
                newlines_in_values=self.has_quotes,  # allowing for them is slower
                ignore_empty_lines=not self.keeps_lines,
                invalid_row_handler=lambda row: "error" if row.text.strip(filler) else "skip",
            ),
            "convert_options": pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(self.columns, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        }

    def _tidied(self, table: pa.Table, piece: Span | None = None) -> pa.Table:
        """pyarrow takes the lines after a stray quote for one cell. The slow reader does not."""
        if self.has_quotes and not self.are_quotes_checked and _holds_new_lines(table):
            for _ in self._rows([piece] if piece else self.spans):
                pass
            self.are_quotes_checked = piece is None
        for at in range(self.n_used, len(self.columns)):
            is_stray = pc.equal(pc.utf8_trim(table.column(at), STRAYS), "")
            table = table.set_column(
                at, self.columns[at], pc.if_else(is_stray, None, table.column(at))
            )
        return table if self.keeps_gaps else _without_empty_rows(table)

    def _rows(self, spans: list[Span]) -> Iterator[Record]:
        """The rows that pyarrow gives, in the same order."""
        width = len(self.columns)
        for record in chain.from_iterable(self.records.between(*span) for span in spans):
            cells = record.cells
            if not "".join(cells[: self.n_used]).strip() and not "".join(cells).strip(_BLANKS):
                if self.keeps_lines or (self.keeps_gaps and len(cells) == width):
                    yield record._replace(cells=[""] * width)
            elif len(cells) < width or any(cell.strip(_BLANKS) for cell in cells[width:]):
                self._refuse_ragged(record)
            else:
                yield record

    def _rewritten(self) -> tuple[Path, list[Span]]:
        path, width = scratch_file(), len(self.columns)
        with path.open("w", encoding="utf-8", newline="") as copy:
            rows = (record.cells[:width] for record in self._rows(self.spans))
            csv.writer(copy, delimiter=self.records.separator).writerows(rows)
        self.has_quotes = True
        return path, [Span(0, path.stat().st_size)]

    def _refuse(self, error: pa.ArrowInvalid) -> NoReturn:
        """Find the line that pyarrow stumbled on."""
        for record in self._rows(self.spans):
            if len(record.cells) != len(self.columns):
                self._refuse_ragged(record)
        raise ValueError(f"The file cannot be read as a table: {error}") from None

    def _refuse_ragged(self, record: Record) -> NoReturn:
        cells = "1 cell" if len(record.cells) == 1 else f"{len(record.cells)} cells"
        place, width = self.records.place(record.start), len(self.columns)
        raise ValueError(f"{place} has {cells}, but the table has {width} columns.") from None


def _unwrapped(file: TextFile) -> TextFile:
    """A spreadsheet that took each line for one cell saves the lines in quotes."""
    lines = [line.rstrip("\r\n") for line in file.head if line.strip()]
    if len(lines) < 3 or not all(map(_WRAPPED.fullmatch, lines)):
        return file
    inner = [_unquoted(line) for line in lines]
    rows = list(csv.reader(inner, delimiter=(separator := find_separator(inner))))
    is_table = separator != " " and len({*map(len, rows)}) == 1 and any(map(is_number, rows[-1]))
    if not is_table or value_of(inner[-1]) is not None:
        return file  # one column, of phrases or of numbers with commas
    path = scratch_file()
    with path.open("w", encoding="utf-8", newline="") as copy:
        copy.writelines(_unquoted(line.rstrip("\r\n")) + "\n" for line in file.lines())
    return TextFile(path, "utf-8")


def _unquoted(line: str) -> str:
    return line[1:-1].replace('""', '"') if _WRAPPED.fullmatch(line) else line


def _records_of(file: TextFile, options: ReadOptions) -> tuple[Records, int]:
    """How the file's lines are cut into cells, and the byte from which they may hold the table."""
    skip = options.skip or 0
    lines = file.head[skip:]
    declared = re.fullmatch(r'"?sep=(.)"?\1*[\r\n]*', lines[0]) if lines else None
    start = file.start + sum(
        len(line.encode()) for line in islice(file.lines(), skip + bool(declared))
    )
    is_one_column = lines and folded(lines[0].strip('"\r\n')) in map(folded, options.expected)
    stated = declared[1] if declared else "\t" if is_one_column else None
    records = Records(file, options.separator or stated or find_separator(lines))
    if records.separator not in " \t":
        return records, start
    rows = [record.cells for record in _head(records, start)]
    alike = max(Counter(map(len, rows)).values(), default=0)
    alike_in_runs = max(Counter(len(row) - row.count("") for row in rows).values(), default=0)
    is_tie_won = records.separator == " " and len(rows) > 1 and any("" in row for row in rows)
    has_runs = alike_in_runs > alike or (alike_in_runs == alike and is_tie_won)
    return replace(records, has_runs=has_runs), start


def _head(records: Records, start: int) -> list[Record]:
    head = []
    for record in records.between(start):
        if "".join(record.cells).strip(_BLANKS):
            head.append(record)
        if len(head) == HEAD_ROWS or (record.stop - start > HEAD_BYTES and len(head) > 5):
            break
    return head


def _in_blocks(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    block, size = [], 0
    for batch in batches:
        block.append(batch)
        size += batch.nbytes - 3 * len(batch) * batch.num_columns  # as in the file
        if size > BLOCK_BYTES:
            yield pa.Table.from_batches(block)
            block, size = [], 0
    if block:
        yield pa.Table.from_batches(block)


def _has_open_lines(text: bytes) -> bool:
    """Whether some line ends between quotes."""
    codes = np.frombuffer(text + b"\n", np.uint8)
    quotes, ends = (np.flatnonzero(codes == ord(mark)) for mark in '"\n')
    return bool((quotes.searchsorted(ends) % 2).any())


def _holds_new_lines(table: pa.Table) -> bool:
    texts = (bytes(part.buffers()[2] or b"") for column in table.columns for part in column.chunks)
    return any(b"\n" in text or b"\r" in text for text in texts)


def _without_empty_rows(table: pa.Table) -> pa.Table:
    is_empty = None
    for column in table.columns:
        is_blank = pc.fill_null(pc.utf8_is_space(column), True)
        is_empty = is_blank if is_empty is None else pc.and_(is_empty, is_blank)
        if not pc.any(is_empty).as_py():
            return table
    return table.filter(pc.invert(is_empty))
