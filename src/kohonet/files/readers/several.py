"""Several files as one table: their rows end to end, and a column that names each row's file."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.guessing.cell_types import as_written, with_decimal_point
from kohonet.files.guessing.reader import Kinds
from kohonet.files.limits import check_shape
from kohonet.files.opened import OpenedTable
from kohonet.files.options import ReadOptions
from kohonet.files.readers.delimited import Delimited
from kohonet.progress import remark
from kohonet.tables import names

LARGE_BYTES = 150 << 20


class Several(OpenedTable):
    """`parts` are the opened files by name, and `n_bytes` is their size together."""

    def __init__(
        self, parts: Mapping[str, OpenedTable], n_bytes: int, options: ReadOptions
    ) -> None:
        self.parts = parts
        opened = list(parts.values())
        homes = _matched_columns(parts)
        columns = list(dict.fromkeys(name for home in homes for name in home))
        if len(lasts := {list(home)[-1] for home in homes}) == 1:  # the default target stays last
            columns.sort(key=lasts.__contains__)
        check_shape(0, len(columns))
        self.columns = names.from_header([*columns, "file"])
        self.group = self.columns[-1]
        self.has_header = opened[0].has_header
        self.is_sparse = all(part.is_sparse for part in opened)
        self.may_lack_columns = all(part.may_lack_columns for part in opened)
        if any(part.matrix is not None for part in opened):
            self.matrix = _stacked([part.matrix for part in opened])
        else:
            self.is_large = n_bytes > LARGE_BYTES or any(part.is_large for part in opened)
        self.n_blocks = max(n_bytes * 6 // LARGE_BYTES + 1, *(part.n_blocks for part in opened))
        if all(part.n_rows for part in opened):
            self.n_rows = sum(part.n_rows or 0 for part in opened)

        schema, is_mixed = _common_schema(parts, homes, columns)
        marks = [part.decimal or part.usual_decimal for part in opened]
        is_converted = is_mixed or {".", ","} <= set(marks)
        self.aligners = [
            _Aligner(name, home, schema, self.group, is_converted and mark == ",", self.is_sparse)
            for name, home, mark in zip(parts, homes, marks, strict=True)
        ]
        if is_converted:
            self.decimal, self.options = ".", replace(options, decimal=None)
        else:
            self.decimal = next((part.decimal for part in opened if part.decimal), None)
            self.usual_decimal, self.options = next(filter(None, marks), None), options
            self.are_marks_guessed = any(part.are_marks_guessed for part in opened)
        self.starts = [0] * len(parts)  # each file's first row, once a pass has come that far
        self.n_begun = 1
        self._take_roles(homes)

    def _take_roles(self, homes: Sequence[Mapping[str, str]]) -> None:
        """What a format says of a column holds for the whole table. The first file's word wins."""
        left_out: dict[str, str] = {}
        for part, home in reversed(list(zip(self.parts.values(), homes, strict=True))):
            common = {own: name for name, own in home.items()}
            self.label = common.get(part.label or "", self.label)
            self.order = common.get(part.order or "", self.order)
            self.weight = common.get(part.weight or "", self.weight)
            self.units = {**self.units, **{common[own]: unit for own, unit in part.units.items()}}
            left_out |= {common[own]: why for own, why in part.left_out.items()}
        self.left_out = left_out | {self.columns[-1]: "the name of each row's file"}

    def blocks(self) -> Iterator[pa.Table]:
        return self._aligned(lambda part: part.blocks())

    def cells(self) -> pa.Table:
        return pa.concat_tables(self._aligned(lambda part: iter([part.cells()])))

    def _aligned(self, read: Callable[[OpenedTable], Iterator[pa.Table]]) -> Iterator[pa.Table]:
        n_rows = 0
        for at, (part, align) in enumerate(zip(self.parts.values(), self.aligners, strict=True)):
            self.starts[at], self.n_begun = n_rows, max(self.n_begun, at + 1)
            with naming(align.file):
                for block in read(part):
                    n_rows += len(block)
                    yield align(block)

    def pieces(self) -> list[Callable[[], pa.Table]]:
        pieces: list[Callable[[], pa.Table]] = []
        for part, align in zip(self.parts.values(), self.aligners, strict=True):
            with naming(align.file):
                pieces += [partial(align.piece, read) for read in part.pieces()]
        return pieces

    def frame(
        self, cells: pa.Table, kinds: Kinds, rows: Sequence[int] | np.ndarray | None = None
    ) -> pd.DataFrame:
        if not self.is_sparse:
            self._remark_on_lacking([name for name in kinds if name != self.columns[-1]])
        return super().frame(cells, kinds, rows)

    def _remark_on_lacking(self, wanted: Sequence[str]) -> None:
        files = defaultdict(list)
        for align in self.aligners:
            files[tuple(name for name in wanted if name not in align.home)].append(align.file)
        files.pop((), None)
        for lacking, these in files.items():
            remark(
                f"Absent from {names.listed(these, 4)}, so empty there: {names.listed(lacking)}."
            )

    def place(self, row: int) -> str:
        at = bisect_right(self.starts, row, hi=self.n_begun) - 1
        name = self.aligners[at].file
        return f"{name}: {self.parts[name].place(row - self.starts[at])}"


@dataclass(frozen=True)
class _Aligner:
    """Gives one file's cells the columns, types and decimal mark of the whole table."""

    file: str
    home: Mapping[str, str]  # the file's own name for each column that it has
    schema: pa.Schema
    file_column: str
    has_commas: bool  # whether its decimal commas must become points
    is_sparse: bool

    def __call__(self, cells: pa.Table) -> pa.Table:
        columns = [self._column(cells, field) for field in self.schema]
        files = pa.repeat(self.file, len(cells))
        return pa.table([*columns, files], names=[*self.schema.names, self.file_column])

    def piece(self, read: Callable[[], pa.Table]) -> pa.Table:
        with naming(self.file):
            return self(read())

    def _column(self, cells: pa.Table, field: pa.Field) -> pa.Array | pa.ChunkedArray:
        if field.name not in self.home:
            return pa.repeat(pa.scalar(0 if self.is_sparse else None).cast(field.type), len(cells))
        column = cells[self.home[field.name]]
        if self.has_commas:
            column = with_decimal_point(column)
        if pa.types.is_string(field.type):
            column = as_written(column)
        return column.cast(field.type, safe=False)


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """The files' names, with as many folders as tell them apart. Reports show these."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its name)
    if len(set(whole)) < len(whole):
        twice = next(path for at, path in enumerate(whole) if path in whole[:at])
        raise ValueError(f"The file {twice.name} is given twice.")
    if len({path.name for path in whole}) == len(whole):
        return [path.name for path in whole]
    return [path.relative_to(os.path.commonpath(whole)).as_posix() for path in whole]


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Say which file a refusal is about."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{file}: {error}") from None


def _matched_columns(parts: Mapping[str, OpenedTable]) -> list[dict[str, str]]:
    """For each file, its own name for each of the table's columns that it has."""
    first_name, first = next(iter(parts.items()))
    known: dict[str, None] = {}
    homes = []
    for name, part in parts.items():
        if part.has_header != first.has_header:
            headed, bare = (name, first_name) if part.has_header else (first_name, name)
            raise ValueError(
                f"{headed} has a header and {bare} seems to have none, so their columns cannot "
                "be matched; if all or none have one, give `header=True` or `header=False`."
            )
        if not part.has_header and len(part.columns) != len(first.columns):
            raise ValueError(
                f"Files without a header are matched by position, but {first_name} has "
                f"{len(first.columns)} columns and {name} has {len(part.columns)}."
            )
        free = names.by_fold(known.keys() - set(part.columns))
        home: dict[str, str] = {}
        for own in part.columns:
            alike = None if own in known else names.matching(own, free)
            home[alike if alike and alike not in home else own] = own
        if known and known.keys().isdisjoint(home):
            raise ValueError(f"{name} has no column in common with the files before it.")
        known |= dict.fromkeys(home)
        homes.append(home)
    return homes


def _common_schema(
    parts: Mapping[str, OpenedTable], homes: Sequence[Mapping[str, str]], columns: Sequence[str]
) -> tuple[pa.Schema, bool]:
    """A type for each column, and whether some files store as numbers what others write out."""
    found: dict[str, set[pa.DataType]] = {name: set() for name in columns}
    for (file, part), home in zip(parts.items(), homes, strict=True):
        schema = _schema(file, part)
        for name, own in home.items():
            found[name].add(schema.field(own).type)
    common = pa.schema([(name, _common_type(types)) for name, types in found.items()])
    return common, any(len(types) > 1 for types in found.values())


def _schema(name: str, part: OpenedTable) -> pa.Schema:
    if isinstance(part, Delimited):
        return pa.schema([(column, pa.string()) for column in part.columns])
    with naming(name):
        return next(part.blocks()).schema


def _stacked(matrices: Sequence[Any]) -> Any:
    from scipy.sparse import vstack

    if any(matrix is None for matrix in matrices):
        raise ValueError("A wide libsvm file can be joined only with other libsvm files.")
    width = max(matrix.shape[1] for matrix in matrices)
    for matrix in matrices:
        matrix.resize(matrix.shape[0], width)
    return vstack(matrices, "csr")


def _common_type(types: set[pa.DataType]) -> pa.DataType:
    """A type that holds them all; at worst the text that a delimited file would hold."""
    if len(types) == 1:
        return next(iter(types))
    if any(map(pa.types.is_string, types)):
        return pa.string()
    try:
        schemas = [pa.schema([("column", one)]) for one in types]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return pa.string()
