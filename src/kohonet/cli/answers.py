"""A model's answers for a file's rows, block by block, as the columns that are written."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.cli.map_answers import MapAnswers
from kohonet.cli.models import known_table
from kohonet.files.columns.new_rows import NewRows
from kohonet.files.guessing.cell_types import as_numbers_if_unchanged
from kohonet.files.opened import OpenedTable
from kohonet.files.writing import write_table
from kohonet.progress import remark
from kohonet.tables.names import find_column, from_header, listed

DECIMALS = 6
_OUTPUT_CELLS = 4_000_000  # computed at once; a model may have more classes than the file columns


def write_answers(
    model: Any, source: OpenedTable, keep: Sequence[str], output: Path | None
) -> None:
    answers = Answers(model, source, [find_column(name, source.columns) for name in keep])
    unseen: Counter[str] = Counter()

    def tables() -> Iterator[pa.Table]:
        for parts, more_unseen in source.map_blocks(answers.for_block, "Predicting"):
            unseen.update(more_unseen)
            yield from parts

    write_table(tables(), output)
    if columns := list(+unseen):
        remark(
            f"Cells with a category that the model did not learn: {unseen.total():,}, "
            f"in {listed(columns)}. They count as none of the known ones."
        )


class Answers:
    def __init__(self, model: Any, source: OpenedTable, keep: list[str]) -> None:
        self.model, self.keep, self.is_one_block = model, keep, not source.is_large
        self.rows = NewRows(source, known_table(model))
        self.regions = MapAnswers(model) if hasattr(model, "regions") else None

    def for_block(self, cells: pa.Table, rows: range) -> tuple[list[pa.Table], dict[str, int]]:
        """The answers, and each text column's count of categories that the model lacks."""
        frame = self.rows.read(cells, rows)
        unseen = {
            name: int((frame[name].notna() & ~frame[name].isin(known)).sum())
            for name, known in self.rows.known.categories.items()
        }
        step = max(1, _OUTPUT_CELLS // len(getattr(self.model, "classes_", "one")))
        parts = [slice(start, start + step) for start in range(0, len(frame), step)]
        return [self._table(cells[part], frame[part]) for part in parts], unseen

    def _table(self, cells: pa.Table, frame: pd.DataFrame) -> pa.Table:
        own = self._cells(frame) if self.regions is not None else self._classes(frame)
        kept = [cells[name] for name in self.keep]
        if self.is_one_block:  # otherwise a later block might not be numbers
            kept = list(map(as_numbers_if_unchanged, kept))
        names = from_header([*(name for name, _ in own), *self.keep])
        columns = [*kept, *(values for _, values in own)]
        return pa.table(columns, names=names[len(own) :] + names[: len(own)])

    def _cells(self, frame: pd.DataFrame) -> list[tuple[str, Any]]:
        assert self.regions
        return self.regions(frame)

    def _classes(self, frame: pd.DataFrame) -> list[tuple[str, Any]]:
        shares = self.model.predict_proba(frame)
        classes = getattr(self.model, "classes_", np.arange(shares.shape[1])).tolist()
        columns = [("prediction", pa.array(classes).take(shares.argmax(axis=1)))]
        rounded = np.asfortranarray(shares, np.float64).round(DECIMALS).T
        columns += zip((f"p_{label}" for label in classes), rounded, strict=True)
        if hasattr(self.model, "is_novel"):
            columns.append(("novel", self.model.is_novel(frame)))
        return columns
