"""The rows of delimited text, one by one. This is slow, but it knows where each row stands."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kohonet.files.guessing.cell_types import is_number
from kohonet.files.guessing.text import TextFile
from kohonet.files.limits import MAX_CELL_LENGTH


class Record(NamedTuple):
    start: int  # in bytes
    stop: int
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))


@dataclass(frozen=True)
class Records:
    file: TextFile  # in UTF-8
    separator: str
    has_runs: bool = False  # whether doubled blanks line columns up, rather than mark an empty cell

    def between(self, start: int, stop: int | None = None) -> Iterator[Record]:
        at_end, spanned, end = False, list[str](), start

        def lines() -> Iterator[str]:
            nonlocal at_end, start, end
            for byte, line in self.file.lines_between(start, stop):
                start, end = (start if spanned else byte), byte + len(line.encode())
                spanned.append(line)
                yield self._evened(line)
            at_end = True

        try:
            for cells in self._parse(lines()):
                if at_end:  # the reader looks past a row's end only for a closing quote
                    raise ValueError(f"{self.place(start)} opens a quote that is never closed.")
                if len(spanned) > 1:  # a stray quote swallows rows, up to the next quote
                    next(self._parse(map(self._evened, spanned), strict=True))
                    self._refuse_swallowed(start, spanned, len(cells))
                yield Record(start, end, self._kept(cells))
                spanned.clear()
        except csv.Error:
            raise ValueError(
                f"{self.place(start)} opens a quote that is never closed, or holds a cell longer "
                f"than the limit of {MAX_CELL_LENGTH:,} characters."
            ) from None

    def last(self, start: int, stop: int, n_rows: int, line_length: int) -> list[Record]:
        """About the last `n_rows` rows between two bytes, found from the end."""
        begin = max(start, stop - 2 * n_rows * line_length - 4096)
        with self.file.path.open("rb") as file:
            file.seek(begin)
            lines = file.read(stop - begin).splitlines(keepends=True)[begin > start :]
        records: list[Record] = []
        line = b""
        for earlier in reversed(lines[-n_rows:]):
            if (line := earlier + line).count(b'"') % 2:  # the end of a cell of several lines
                continue
            try:
                cells = next(
                    self._parse([self._evened(line.decode(errors="replace"))], strict=True), []
                )
            except csv.Error:
                break
            records.append(Record(stop - len(line), stop, self._kept(cells)))
            stop, line = stop - len(line), b""
        return records[::-1]

    def place(self, byte: int) -> str:
        return f"Line {self.file.line_number(byte):,}"

    def _parse(self, lines: Any, **settings: Any) -> Iterator[list[str]]:
        skips_spaces = self.separator != " "
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=skips_spaces, **settings
        )

    def _evened(self, line: str) -> str:
        return line.replace("\t", " ") if self.separator == " " else line

    def _kept(self, cells: list[str]) -> list[str]:
        return list(filter(None, cells)) if self.has_runs else cells

    def _refuse_swallowed(self, start: int, lines: Sequence[str], width: int) -> None:
        """Two stray quotes make one sound cell, but without them each of its lines is a row."""
        texts = [self._evened(line) for line in lines if line.strip()]
        inner = [next(self._parse([text])) for text in texts[1:-1]]
        outer = [next(self._parse([text.replace('"', "")])) for text in (texts[0], texts[-1])]
        rows = [self._kept(row) for row in (inner or outer)]
        if len(self._kept(outer[0])) < len(rows[0]) or len({*map(len, rows)}) > 1:
            return
        if len(rows[0]) != width and not (self.has_runs and len(rows[0]) > 1):
            return
        columns = zip(*rows, strict=True)
        has_numbers = any(all(is_number(cell.strip()) for cell in cells) for cells in columns)
        if has_numbers or len(inner) >= (1 if width > 2 else 5):
            raise ValueError(
                f"{self.place(start)} opens a quote that takes {len(lines):,} rows for one cell; "
                "remove it, or double it and put the cell in quotes."
            )
