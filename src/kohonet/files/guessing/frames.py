"""A frame's columns of strings, read by the rules for a file's cells."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.guessing.cell_types import CellError, Kind, as_text, plain_numbers
from kohonet.files.guessing.column import Column, read_column
from kohonet.files.guessing.dates import holds_dates
from kohonet.files.guessing.decimal_marks import FileMarks
from kohonet.files.guessing.kinds import is_truth
from kohonet.files.guessing.notation import Notation


def guess_notation(cells: pd.Series) -> Notation | None:
    """How the strings spell numbers, truth, times or dates; None if they are just text."""
    column = _read(cells, None)
    if column.notation.kind != "text":
        return column.notation
    if is_truth(column.values):
        return Notation.of("truth")
    if holds_dates(cells.iloc[:1000].astype("string").str.strip()):
        with suppress(ValueError):
            return _read(cells, "date").notation
    return None


def read_series(cells: pd.Series, notation: Notation) -> np.ndarray:
    """The strings' values as floats. Among dates, plain numbers are days since 1970."""
    if notation.kind == "date" and plain_numbers(as_text(_strings(cells))) is not None:
        notation = Notation("number")
    return _read(cells, notation).values.to_numpy().astype(float)


def _read(cells: pd.Series, wanted: Notation | Kind | None) -> Column:
    # pandas takes a point for the decimal mark unless it is told otherwise, and so would its user.
    has_met_commas = isinstance(wanted, Notation) and wanted.decimal == ","
    marks = FileMarks(usual=".", are_guessed=has_met_commas or wanted is None)
    try:
        return read_column(_strings(cells), wanted, marks)
    except CellError as error:
        problem = error.problem.partition("; ")[0]
        raise ValueError(f"In column {cells.name!r}, {problem}.") from None


def _strings(cells: pd.Series) -> pa.ChunkedArray:
    text = pa.array(cells.astype("string"), from_pandas=True).cast(pa.string())
    return text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])
