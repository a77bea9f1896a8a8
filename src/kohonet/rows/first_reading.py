"""Training rows as they look: text that spells numbers, truth or dates is taken for those."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kohonet.files.guessing.frames import guess_notation
from kohonet.files.guessing.notation import Notation
from kohonet.layers.encoder import spelled_numbers
from kohonet.tables.table import Table, column_names

TEXT = Notation("text")
GLANCE = 100  # distinct texts
GUESSED_ROWS = 10_000  # the first, which tell what is common; of the rest, each text once
_SPELLED = re.compile(r"\d|^\s*(true|false)\s*$", re.IGNORECASE)
_FRACTION = re.compile(r"\d[.,]\d")


def read_as_it_looks(data: Any, settled: Mapping[str, Notation] | None = None) -> Table:
    """A categorical column stays text. `settled` has the notations that need no guess."""
    table, settled = Table.read(data, column_names(data)), settled or {}
    table.notations = {name: settled[name] for name in table.names if name in settled}
    for column, texts in list(table.texts.items()):
        name = table.names[column]
        cells = pd.Series(data[:, column]) if isinstance(data, np.ndarray) else data.iloc[:, column]
        if cells.dtype.name.startswith(("category", "dictionary")):  # pandas' kind, or pyarrow's
            continue
        notation = settled.get(name) or _guessed(cells.rename(name), texts[:GLANCE])
        if notation.kind != "text":
            table.values[column] = spelled_numbers(cells.rename(name), notation)
            table.kinds[column], table.notations[name] = notation.meaning, notation  # type: ignore[call-overload]
            del table.texts[column]
    return table.without_marks()


def _guessed(cells: pd.Series, texts: list[str]) -> Notation:
    if not any(map(_SPELLED.search, texts)):
        return TEXT
    if len(cells) > GUESSED_ROWS:
        cells = pd.concat([cells.iloc[:GUESSED_ROWS], cells.iloc[GUESSED_ROWS:].drop_duplicates()])
    try:
        return guess_notation(cells) or TEXT
    except ValueError as error:
        advice = 'Mend the cell, or make the column categories with astype("category").'
        if 2 * sum(bool(_FRACTION.search(text)) for text in texts) > len(texts):
            raise ValueError(f"{error} {advice}") from None
        # Whole numbers with a few words among them are as often codes as they are measurements.
        warnings.warn(f"{error} So its cells are taken for categories. {advice}", stacklevel=2)
        return TEXT


def agreed(first: Notation, second: Notation) -> Notation:
    """For a column that two parts of a table were each guessed to have."""
    if first.meaning != second.meaning:
        return TEXT
    return max(first, second, key=lambda each: (len(each.marks), bool(each.unit), bool(each.order)))


def read_alike(first: Notation, second: Notation) -> bool:
    return first == second or (
        first.is_plain
        and second.is_plain
        and (first.kind, first.order) == (second.kind, second.order)
    )
