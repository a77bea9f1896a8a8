"""An opened table: its cells as the file holds them, and the way from those to data frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.guessing.cell_types import as_text
from kohonet.files.guessing.decimal_marks import FileMarks
from kohonet.files.guessing.reader import ColumnReader, Kinds
from kohonet.files.limits import check_shape
from kohonet.files.options import ReadOptions
from kohonet.progress import remark, track
from kohonet.tables import names
from kohonet.tables.stream import TableStream

Result = TypeVar("Result")


class OpenedTable:
    """A table that is read in blocks of cells. Each format says how."""

    columns: list[str]
    has_header: bool = True
    label: str | None = None  # the column that the format itself sets apart as labels
    order: str | None = None  # the column that the rows follow, such as a log's depth
    group: str | None = None  # the column that tells where each row came from, such as its file
    left_out: Mapping[str, str] = {}  # columns that are learned from only if asked for, and why
    weight: str | None = None  # the column that the format sets apart as the rows' weights
    units: Mapping[str, str] = {}  # those that the format declares, by column
    options: ReadOptions = ReadOptions()  # what the user said about the file
    is_sparse: bool = False  # whether a column that the file leaves out is all zeros
    matrix: Any = None  # a sparse file's features as SciPy's CSR, which are then no columns
    may_lack_columns: bool = False  # whether a column that was not measured is simply absent
    is_large: bool = False  # whether it is better streamed than read whole
    decimal: str | None = None  # the mark that the first rows prove, or that the user gave
    usual_decimal: str | None = None  # the one that goes with the file's separator
    are_marks_guessed: bool = False  # whether 7.500 might be seven thousand five hundred
    n_rows: int | None = None
    n_blocks: int = 1  # about how many full blocks the rows would make

    def blocks(self) -> Iterator[pa.Table]:
        """All rows in order, a bounded number at a time."""
        raise NotImplementedError

    def cells(self) -> pa.Table:
        """All rows at once."""
        return pa.concat_tables(self.blocks())

    def place(self, row: int) -> str:
        """Where the user finds this row of data, counted from 0."""
        return f"Row {row + 1:,}"

    def frame(
        self, cells: pa.Table, kinds: Kinds, rows: Sequence[int] | np.ndarray | None = None
    ) -> pd.DataFrame:
        """The wanted columns of `cells`, which are these `rows` of the table, or all.

        The first cells of a column settle its notation, and later blocks are read that way.
        """
        return self.reader.frame(
            cells, kinds, lambda row: self.place(int(row if rows is None else rows[row]))
        )

    @cached_property
    def reader(self) -> ColumnReader:
        stated, usual = self.options.decimal, self.usual_decimal
        marks = FileMarks(stated, self.decimal, usual, self.are_marks_guessed)
        return ColumnReader(marks, self.options.missing)

    def pieces(self) -> list[Callable[[], pa.Table]]:
        """Readers of consecutive blocks, which other machines can run."""
        raise ValueError("A cluster's workers can read only Parquet or plain UTF-8 CSV files.")

    def map_blocks(
        self, work: Callable[[pa.Table, range], Result], progress: str | None = None
    ) -> Iterator[Result]:
        """`work(cells, row numbers)` for each block in order, behind a bar if one is named."""
        blocks, start = self.blocks(), 0
        if progress and self.is_large:
            blocks = track(blocks, progress, self.n_blocks)
        for block in filter(len, blocks):
            yield work(block, range(start, start + len(block)))
            start += len(block)

    def frames(self, read: Callable[[pa.Table, range], pd.DataFrame], like: pd.DataFrame) -> Any:
        """All blocks, read into frames with the columns of `like`, for an estimator to take."""
        return TableStream(lambda: self.map_blocks(read), self.n_rows)

    def sample(self, labels: str | None = None, share: float = 0) -> tuple[np.ndarray, pa.Table]:
        """The numbers and cells of a block's worth of random rows, in order. Counts all rows.

        Of the rows that fill the column `labels`, it takes this `share`.
        """

        def draw(cells: pa.Table, rows: range) -> tuple[int, np.ndarray, pa.Table]:
            lots = np.random.default_rng(rows.start).random(len(cells))
            is_labelled = as_text(cells[labels]).is_valid().to_numpy() if labels else False
            chosen = np.flatnonzero(lots < np.where(is_labelled, share, 1 / self.n_blocks))
            return len(cells), chosen, cells.take(chosen)

        counts, chosen, parts = zip(*self.map_blocks(draw, "Surveying the table"), strict=True)
        starts = np.cumsum([0, *counts])
        self.n_rows = int(starts[-1])
        return np.concatenate(list(map(np.add, chosen, starts))), pa.concat_tables(parts)

    def used_columns(self, cells: pa.Table) -> list[str]:
        """The columns, less the empty ones that a trailing separator leaves."""

        def is_padding(name: str) -> bool:
            nameless = names.is_unnamed(name) if self.has_header else name == self.columns[-1]
            return nameless and cells[name].null_count == len(cells)

        return [name for name in self.columns if not is_padding(name)]

    def side_notes(self, cells: pa.Table) -> list[str]:
        """The last columns, if they have no name and only a few cells, as on a working sheet."""

        def is_aside(name: str) -> bool:
            return names.is_unnamed(name) and cells[name].null_count > 0.8 * len(cells)

        return list(takewhile(is_aside, reversed(self.columns)))[::-1] if self.has_header else []


class Loaded(OpenedTable):
    """A table whose format is read whole. `places` are its rows' numbers in the file."""

    def __init__(
        self, table: pa.Table, has_header: bool = True, places: Sequence[int] = ()
    ) -> None:
        check_shape(0, table.num_columns)
        self.table, self.has_header, self.places = table, has_header, places
        self.columns, self.n_rows = table.column_names, len(table)

    def blocks(self) -> Iterator[pa.Table]:
        yield self.table

    def place(self, row: int) -> str:
        return f"Row {self.places[row]:,}" if self.places else super().place(row)


def table_of_text(rows: Iterable[Sequence[str | None]], columns: list[str]) -> pa.Table:
    by_column = list(zip(*rows, strict=True)) or [()] * len(columns)
    arrays = [pa.array([cell or None for cell in cells], pa.string()) for cells in by_column]
    return pa.table(arrays, names=columns)


def remark_on_gaps(n_rows: int) -> None:
    if n_rows:
        remark(f"Empty rows inside the table, which were skipped: {n_rows:,}.")


def remark_on_stacking(n_repeats: int) -> None:
    if n_repeats:
        remark(f"The header recurs, so {n_repeats + 1:,} tables were read as one.")
