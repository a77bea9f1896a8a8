"""A model's answers for a file's rows, block by block, as the columns that are written."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.columns.new_rows import Known, NewRows
from kohonet.files.guessing.cell_types import as_numbers_if_unchanged
from kohonet.files.opened import OpenedTable
from kohonet.files.options import ReadOptions
from kohonet.files.reading import open_table
from kohonet.files.writing import write_table
from kohonet.progress import remark
from kohonet.tables.names import find_column, from_header, listed

_OUTPUT_CELLS = 4_000_000  # computed at once; a model may have more classes than the file columns

Columns = list[tuple[str, Any]]  # each one's name and values


def open_for_answers(model: Any, data: list[Path], reading: ReadOptions) -> OpenedTable:
    """New rows, to be read as the model's table was."""
    reading = Known.of(model).reading(reading)
    return open_table(data, replace(reading, sparse=model.encoder_.projection is not None))


def check_source(model: Any, source: OpenedTable) -> None:
    if source.matrix is None and model.encoder_.projection is not None:
        raise ValueError("This model learned from a wide sparse table, and needs a libsvm file.")


def write_answers(
    model: Any,
    source: OpenedTable,
    keep: Sequence[str],
    output: Path | None,
    columns_of: Callable[[pd.DataFrame], Columns],
    progress: str = "Predicting",
) -> None:
    """A line for each row: where it came from, the columns to keep, and `columns_of` the row."""
    keep = [find_column(name, source.columns) for name in keep]
    origin = [name for name in (source.group, source.order) if name and name not in keep]
    check_source(model, source)
    rows = NewRows(source, Known.of(model)) if source.matrix is None else None
    writer = _Lines(source, rows, [*origin, *keep], columns_of, model)
    unseen: Counter[str] = Counter()
    n_empty = 0

    def tables() -> Iterator[pa.Table]:
        nonlocal n_empty
        for block in source.map_blocks(writer.for_block, progress):
            unseen.update(block.unseen)
            n_empty += block.n_empty
            yield from block.tables

    write_table(tables(), output)
    if columns := list(+unseen):
        remark(
            f"Cells with a category that the model did not learn: {unseen.total():,}, "
            f"in {listed(columns)}. They count as none of the known ones."
        )
    if n_empty:
        remark(f"Rows with no value at all, whose answers are left blank: {n_empty:,}.")


class _Block(NamedTuple):
    tables: list[pa.Table]
    unseen: dict[str, int]  # for each text column, the cells whose category the model lacks
    n_empty: int


@dataclass
class _Lines:
    """It travels to a cluster's workers."""

    source: OpenedTable
    rows: NewRows | None  # None for a wide sparse file
    keep: list[str]
    columns_of: Callable[[Any], Columns]
    model: Any

    def for_block(self, cells: pa.Table, rows: range) -> _Block:
        unseen, is_empty = {}, np.zeros(len(cells), bool)
        if self.rows is None:
            frame = as_wide_as_the_model(self.source.matrix[rows.start : rows.stop], self.model)
        else:
            frame = self.rows.read(cells, rows)
            for name, known in self.rows.known.categories.items():
                unseen[name] = int((frame[name].notna() & ~frame[name].isin(known)).sum())
            if frame.iloc[:, 0].hasnans:
                is_empty = frame.isna().all(axis=1).to_numpy()
        step = max(1, _OUTPUT_CELLS // len(getattr(self.model, "classes_", [None])))
        parts = [slice(start, start + step) for start in range(0, len(cells), step)]
        tables = [self._table(cells[part], frame[part], is_empty[part]) for part in parts]
        return _Block(tables, unseen, int(is_empty.sum()))

    def _table(self, cells: pa.Table, frame: Any, is_empty: np.ndarray) -> pa.Table:
        own_names, own = zip(*self.columns_of(frame), strict=True)
        if is_empty.any():
            own = tuple(pc.if_else(is_empty, None, values) for values in _as_arrow(own))
        kept = [cells[name] for name in self.keep]
        if not self.source.is_large:  # otherwise a later block might not be numbers
            kept = list(map(as_numbers_if_unchanged, kept))
        names = from_header([*own_names, *self.keep])
        return pa.table([*kept, *own], names=names[len(own) :] + names[: len(own)])


def as_wide_as_the_model(matrix: Any, model: Any) -> Any:
    """A file's last features may be all zeros, or ones that the model never met."""
    if not hasattr(model, "table_") and 0 not in matrix.indices:
        matrix = matrix[:, 1:]  # fitted in Python, where scikit-learn's reader counts from 1
    matrix.resize(matrix.shape[0], model.n_features_in_)
    return matrix


def _as_arrow(columns: Sequence[Any]) -> list[pa.ChunkedArray]:
    return pa.table(list(columns), names=list(map(str, range(len(columns))))).columns
