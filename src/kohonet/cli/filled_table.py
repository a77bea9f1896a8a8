"""A file's rows with their gaps filled from a map, block by block."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.cli.map_results import significant
from kohonet.files.columns.new_rows import Known, NewRows
from kohonet.files.guessing.cell_types import as_numbers_if_unchanged
from kohonet.files.opened import OpenedTable
from kohonet.files.writing import write_table
from kohonet.progress import remark
from kohonet.tables.days import from_days
from kohonet.tables.names import by_fold, listed, matching


def write_filled(som: Any, source: OpenedTable, output: Path | None) -> None:
    """The map's columns are written as they were read, and the others as the file has them."""
    known = Known.of(som)
    absent = []
    if source.has_header and known.has_header:
        absent = [name for name in known.kinds if not matching(name, by_fold(source.columns))]
    if absent and len(absent) < len(known.kinds):
        remark(f"Added, as the table lacks them: {listed(absent)}.")
        known = replace(
            known,
            kinds={name: kind for name, kind in known.kinds.items() if name not in absent},
            categories={n: texts for n, texts in known.categories.items() if n not in absent},
        )
    filler = _Filler(som, NewRows(source, known))
    write_table(source.map_blocks(filler.for_block, "Filling"), output)
    if columns := list(+filler.counts):
        remark(f"Cells filled: {filler.counts.total():,}, in {listed(columns)}.")
    else:
        remark(
            "No cell of the map's columns could be filled."
            if filler.n_empty
            else "No cell is empty."
        )
    if filler.n_empty:
        remark(f"Rows with no value at all, which are left blank: {filler.n_empty:,}.")


class _Filler:
    def __init__(self, som: Any, rows: NewRows) -> None:
        self.som, self.rows, self.n_empty = som, rows, 0
        self.counts: Counter[str] = Counter()
        self.is_whole: dict[str, bool] = {}  # by the first block that has values

    def for_block(self, cells: pa.Table, rows: range) -> pa.Table:
        encoder, source = self.som.encoder_, self.rows.source
        frame = self.rows.read(cells, rows).reindex(columns=encoder.columns)
        has_value = frame.notna().any(axis=1).to_numpy()
        self.n_empty += int((~has_value).sum())
        guesses = self.som.impute(frame)
        columns = {name: cells[name] for name in source.columns}
        if not source.is_large:  # otherwise a later block might not be numbers
            columns = {name: as_numbers_if_unchanged(own) for name, own in columns.items()}
        for name, kind in zip(encoder.columns, encoder.kinds, strict=True):
            gaps = frame[name].isna().to_numpy() & has_value & guesses[name].notna().to_numpy()
            self.counts[name] += int(gaps.sum())
            home = (self.rows.homes or {}).get(name, name)
            columns[home] = self._column(frame[name], guesses[name], gaps, kind)
        return pa.table(columns)

    def _column(self, own: pd.Series, guesses: pd.Series, gaps: np.ndarray, kind: str) -> pa.Array:
        if kind == "text":
            return pa.array(own.astype(object).mask(gaps, guesses), pa.string(), from_pandas=True)
        if own.dtype.kind in "iu":
            own = own.astype(float) if self.rows.source.is_large else own
            self.is_whole.setdefault(str(own.name), True)
            return pa.array(own) if kind == "number" else _typed(own.to_numpy(float), kind)
        values = np.array(own.to_numpy(na_value=np.nan), np.float32 if own.dtype == "f4" else float)
        if len(present := values[~np.isnan(values)]):
            self.is_whole.setdefault(str(own.name), not (present % 1).any())
        is_whole = self.is_whole.get(str(own.name), False)
        found = guesses[gaps].to_numpy(float)
        values[gaps] = found.round() if is_whole else significant(found)
        return _typed(values, kind, is_whole)


def _typed(values: np.ndarray, kind: str, is_whole: bool = True) -> pa.Array:
    empty = np.isnan(values)
    if kind == "truth":
        return pa.array(values > 0.5, mask=empty)
    if kind == "time":
        return pa.array(
            (np.nan_to_num(values) * 60).round().astype("i4"), pa.time32("s"), mask=empty
        )
    if kind == "date":
        return pa.array(
            from_days(values, kind).astype("M8[D]" if is_whole else "M8[ms]"), mask=empty
        )
    return pa.array(from_days(values, kind) if kind == "duration" else values, mask=empty)
