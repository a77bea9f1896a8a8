"""Delimited text. CleverCSV finds the separator and pyarrow parses."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kohonet.files.guessing.header import HEAD_ROWS, find_layout
from kohonet.files.guessing.text import HEAD_BYTES, TextFile, holds, is_scratch, scratch_file
from kohonet.files.limits import MAX_CELL_LENGTH
from kohonet.files.opened import OpenedTable, remark_on_gaps, without_total
from kohonet.files.options import ReadOptions
from kohonet.tables.names import folded

LARGE_BYTES = 150 << 20
BLOCK_BYTES = 24 << 20
PARSED_BYTES = 1 << 20  # at a time, by each of pyarrow's threads
_DECIMAL_COMMA = re.compile(r"(?<![^\s;|])([-+]?\d*),(\d+(?:[eE][-+]?\d+)?)(?![^\s;|])")


class Delimited(OpenedTable):
    def __init__(self, file: TextFile, options: ReadOptions) -> None:
        self.file, self.skip = file, options.skip or 0
        lines = file.head[self.skip :]
        declared = re.fullmatch(r'"?sep=(.)"?\1*[\r\n]*', lines[0]) if lines else None
        self.skip += bool(declared)
        is_one_column = lines and folded(lines[0].strip('"\r\n')) in map(folded, options.expected)
        stated = declared[1] if declared else "\t" if is_one_column else None
        self.separator = options.separator or stated or _separator(lines)
        self.runs = False
        self.runs = self._are_runs_one_separator()

        head = self._head()
        layout = find_layout([cells for _, cells in head], options)
        if layout.first_row == len(head):
            raise ValueError("The table has a header but no rows.")
        self.columns, self.has_header = layout.columns, layout.has_header
        self.decimal, self.are_marks_guessed = layout.decimal, True
        self.usual_decimal = {",": ".", ";": ","}.get(self.separator)
        self.skip = head[layout.first_row][0] - 1

        # pyarrow takes UTF-8 with the same number of single separators on every line.
        is_regular = all(len(cells) == len(self.columns) for _, cells in head[layout.first_row :])
        quotes_after_space = any(f'{self.separator} "' in line for line in lines)
        if is_regular and file.is_utf8 and not self.runs and not quotes_after_space:
            self.path, self.offset = file.path.resolve(), file.offset_of(self.skip)
        else:
            self.path, self.offset = self._rewritten(), 0
        self.has_quotes = holds(self.path, b'"', self.offset)
        self.is_large = self.path.stat().st_size > LARGE_BYTES
        self.n_blocks = self.path.stat().st_size // BLOCK_BYTES + 1

    def cells(self) -> pa.Table:
        try:
            with pa.OSFile(str(self.path)) as stream:
                stream.seek(self.offset)
                table = pyarrow.csv.read_csv(stream, **self._arrow_options())
        except pa.ArrowInvalid as error:
            self._refuse(error)
        self._check_quotes(table)
        return without_total(without_empty_rows(table, is_told=True), self.decimal)

    def blocks(self) -> Iterator[pa.Table]:
        if not self.is_large:
            yield self.cells()
            return
        try:
            with pa.OSFile(str(self.path)) as stream:
                stream.seek(self.offset)
                batches: list[pa.RecordBatch] = []
                size = 0
                for batch in pyarrow.csv.open_csv(stream, **self._arrow_options()):
                    if size > BLOCK_BYTES:
                        yield without_empty_rows(pa.Table.from_batches(batches))
                        batches, size = [], 0
                    batches.append(batch)
                    size += batch.nbytes - 3 * len(batch) * batch.num_columns  # as in the file
        except pa.ArrowInvalid as error:
            self._refuse(error)
        last = pa.Table.from_batches(batches)
        self._check_quotes(last)
        yield without_empty_rows(last)

    def pieces(self) -> list[Callable[[], pa.Table]]:
        if is_scratch(self.path):
            return super().pieces()
        cuts, n_quotes = [self.offset], 0
        with self.path.open("rb") as file:
            file.seek(self.offset)
            while text := (b"" if n_quotes % 2 else file.read(BLOCK_BYTES)) + file.readline():
                n_quotes += text.count(b'"')
                if n_quotes % 2 == 0 or not file.peek(1):  # never cut inside a quoted cell
                    cuts.append(file.tell())
        if n_quotes % 2:
            self._read_strictly()
        return [partial(self._read_piece, start, stop) for start, stop in pairwise(cuts)]

    def _read_piece(self, start: int, stop: int) -> pa.Table:
        with pa.OSFile(str(self.path)) as file:
            piece = file.get_stream(start, stop - start)
            try:
                table = pyarrow.csv.read_csv(piece, **self._arrow_options())
            except pa.ArrowInvalid as error:
                self._refuse(error)
        return without_empty_rows(table)

    def place(self, row: int) -> str:
        line, _ = next(islice(self._records(), row, None))
        return f"Line {line:,}"

    def _arrow_options(self) -> dict[str, Any]:
        """Every cell is read as text, so that no value changes before its column is known."""
        filler = f' \t"{self.separator}'
        return {
            "read_options": pyarrow.csv.ReadOptions(
                column_names=self.columns,
                block_size=max(PARSED_BYTES, 20 * max(map(len, self.file.head))),
            ),
            "parse_options": pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=self.has_quotes,  # allowing for them is slower
                invalid_row_handler=lambda row: "error" if row.text.strip(filler) else "skip",
            ),
            "convert_options": pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(self.columns, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        }

    def _records(self, with_gaps: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its first line's number. Slow, but it knows lines."""
        at_end, spanned = False, list[str]()

        def lines() -> Iterator[str]:
            nonlocal at_end
            for line in islice(self.file.lines(), self.skip, None):
                spanned.append(line.replace("\t", " ") if self.separator == " " else line)
                yield spanned[-1]
            at_end = True

        parse = partial(
            csv.reader, delimiter=self.separator, skipinitialspace=self.separator != " "
        )
        line = self.skip + 1
        try:
            for cells in parse(lines()):
                if at_end:  # the reader looks past a row's end only for a closing quote
                    raise ValueError(f"Line {line:,} opens a quote that is never closed.")
                if len(spanned) > 1:  # a stray quote swallows rows, up to the next cell in quotes
                    next(parse(spanned, strict=True))
                if any(map(str.strip, cells)):
                    yield line, list(filter(None, cells)) if self.runs else cells
                elif with_gaps and len(cells) == len(self.columns):
                    yield line, cells
                line += len(spanned)
                spanned.clear()
        except csv.Error:
            raise ValueError(
                f"Line {line:,} opens a quote that is never closed, or holds a cell longer than "
                f"the limit of {MAX_CELL_LENGTH:,} characters."
            ) from None

    def _head(self) -> list[tuple[int, list[str]]]:
        head, size = [], 0
        for line, cells in islice(self._records(), HEAD_ROWS):
            head.append((line, cells))
            size += sum(map(len, cells)) + len(cells)
            if size > HEAD_BYTES and len(head) > 3:
                break
        return head

    def _are_runs_one_separator(self) -> bool:
        """Whether doubled blanks line columns up, rather than mark an empty cell."""
        if self.separator not in " \t":
            return False
        rows = [cells for _, cells in self._head()]
        alike = max(Counter(map(len, rows)).values(), default=0)
        alike_in_runs = max(Counter(len(r) - r.count("") for r in rows).values(), default=0)
        is_tie_won = self.separator == " " and len(rows) > 1 and any("" in row for row in rows)
        return alike_in_runs > alike or (alike_in_runs == alike and is_tie_won)

    def _rows(self) -> Iterator[list[str]]:
        width = len(self.columns)
        for line, cells in self._records(with_gaps=True):
            if len(cells) < width or any(map(str.strip, cells[width:])):
                raise _ragged(line, len(cells), width)
            yield cells[:width]

    def _rewritten(self) -> Path:
        path = scratch_file()
        with path.open("w", encoding="utf-8", newline="") as copy:
            csv.writer(copy, delimiter=self.separator).writerows(self._rows())
        return path

    def _check_quotes(self, table: pa.Table) -> None:
        """pyarrow takes the lines after a stray quote for one cell. The slow reader does not."""
        if self.has_quotes:
            suspects = table.take([len(table) - 1]) if self.is_large and len(table) else table
            texts = (bytes(part.buffers()[2] or b"") for c in suspects.columns for part in c.chunks)
            if any(b"\n" in text or b"\r" in text for text in texts):
                self._read_strictly()

    def _read_strictly(self) -> None:
        for _ in self._records():
            pass

    def _refuse(self, error: pa.ArrowInvalid) -> NoReturn:
        """Find the line that pyarrow stumbled on."""
        for line, cells in self._records():
            if len(cells) != len(self.columns):
                raise _ragged(line, len(cells), len(self.columns)) from None
        raise ValueError(f"The file cannot be read as a table: {error}") from None


def _ragged(line: int, n_cells: int, width: int) -> ValueError:
    cells = "1 cell" if n_cells == 1 else f"{n_cells} cells"
    return ValueError(f"Line {line:,} has {cells}, but the table has {width} columns.")


def _separator(lines: list[str]) -> str:
    import clevercsv

    # The last lines, since a title has no dialect; a run of spaces counts as one.
    rows = [re.sub(" +", " ", line.strip(" \r\n")[:2000]) for line in lines if line.strip()]
    sample = "\n".join(rows[-20:]).replace("\0", "")
    pointed = _DECIMAL_COMMA.sub(r"\1.\2", sample)
    if "," not in pointed and re.search("[ \t;|]", pointed):
        sample = pointed
    # Cells hold commas and spaces far more often than these, which a plain header vouches for.
    vouched = [m for m in "\t;" if rows and "," not in rows[0] and all(m in row for row in rows)]
    marks = vouched or ",;\t| "
    dialect = clevercsv.Detector().detect(sample, delimiters=marks, method="consistency")
    return (dialect and dialect.delimiter) or ","


def without_empty_rows(table: pa.Table, is_told: bool = False) -> pa.Table:
    is_empty = None
    for column in table.columns:
        is_blank = pc.fill_null(pc.utf8_is_space(column), True)
        is_empty = is_blank if is_empty is None else pc.and_(is_empty, is_blank)
        if not pc.any(is_empty).as_py():
            return table
    kept = pc.indices_nonzero(pc.invert(is_empty))
    if is_told and len(kept):
        remark_on_gaps(kept[-1].as_py() + 1 - len(kept))
    return table.take(kept)
