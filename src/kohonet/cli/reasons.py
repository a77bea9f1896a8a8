"""A model's reasons for a file's rows: as a few lines and a picture, or as a table."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.analysis.explaining.explanation import PRINTED_ROWS, Explanation, explain
from kohonet.analysis.explaining.wording import as_cells, shown
from kohonet.cli.answers import Columns, as_wide_as_the_model, check_source, write_answers
from kohonet.cli.network_answers import DECIMALS
from kohonet.cli.pictures import save_picture
from kohonet.files.columns.new_rows import Known, NewRows
from kohonet.files.opened import OpenedTable

SAMPLED_ROWS = 2000  # enough to tell which columns matter


def write_contributions(
    model: Any, source: OpenedTable, target: str | None, keep: list[str], output: Path
) -> None:
    write_answers(model, source, keep, output, partial(_contributions, model, target), "Explaining")


def _contributions(model: Any, target: str | None, frame: pd.DataFrame) -> Columns:
    found = explain(model, frame, target)
    decimals = found.decimals + DECIMALS - 2  # four more than are printed
    labels = [] if found.is_number else [("prediction", pa.array(found.answers.pop("prediction")))]
    return labels + [
        (str(name), values.to_numpy().round(decimals) + 0.0)  # -0 becomes 0
        for part in (found.answers, found.contributions)
        for name, values in part.items()
    ]


def print_reasons(
    model: Any, source: OpenedTable, target: str | None, numbers: list[int], plot: Path | None
) -> None:
    """For the rows of these numbers; without any, for the model and the first few rows."""
    found = _explained(model, source, target, numbers)
    if plot:
        save_picture(found.plot(0 if numbers else None), plot)
    print("\n\n".join(map(found.describe, range(len(numbers)))) if numbers else found)


def print_effect(
    model: Any, source: OpenedTable, target: str | None, column: str, plot: Path | None
) -> None:
    found = _explained(model, source, target, [])
    effect = found.effect(column).rename(index=shown)
    if plot:
        save_picture(found.plot(column=column), plot)
    toward = "the prediction" if found.is_number else "each class's log-odds"
    print(f"What {effect.index.name} adds to {toward}, over {len(found.rows):,} rows")
    table = effect.rename_axis(None).rename(columns=shown)
    print(table.to_string(float_format=lambda value: f"{value:+z,.{found.decimals}f}"))


def _explained(
    model: Any, source: OpenedTable, target: str | None, numbers: list[int]
) -> Explanation:
    check_source(model, source)
    if source.matrix is None:
        return explain(model, _read_rows(model, source, numbers), target)
    every = np.arange(1, source.matrix.shape[0] + 1)
    _check_numbers(numbers, len(every))
    chosen = numbers or every[_lowest(_lots(every, np.random.default_rng(0)))]
    rows = as_wide_as_the_model(source.matrix, model)[np.array(chosen) - 1]
    found = explain(model, rows, target)
    found.rows.index = pd.Index(chosen)
    return found


def _read_rows(model: Any, source: OpenedTable, numbers: list[int]) -> pd.DataFrame:
    """Those rows, or else the first few and a sample of the rest, indexed by number from 1."""
    reader, rng = NewRows(source, Known.of(model)), np.random.default_rng(0)
    kept, lots, n_rows = None, np.empty(0), 0
    for cells, rows in source.map_blocks(lambda *block: block, "Reading"):
        frame = reader.read(cells, rows).set_axis(range(rows.start + 1, rows.stop + 1))
        n_rows = rows.stop
        if numbers:
            kept = pd.concat([kept, frame[frame.index.isin(numbers)]])
        else:  # the rows with the lowest lots stay
            lots = np.append(lots, _lots(frame.index, rng))
            lowest = _lowest(lots)
            kept, lots = pd.concat([kept, frame]).iloc[lowest], lots[lowest]
    if kept is None:
        raise ValueError("The table has no rows.")
    _check_numbers(numbers, n_rows)
    for name, kind in zip(model.encoder_.columns, model.encoder_.kinds, strict=True):
        if kind in ("date", "duration", "time") and kept[name].dtype.kind in "iuf":
            kept[name] = as_cells(kept[name].to_numpy(float), kind)
    return kept.loc[numbers] if numbers else kept


def _lots(numbers: Any, rng: np.random.Generator) -> np.ndarray:
    """The rows that are printed draw the lowest."""
    return rng.random(len(numbers)) * (numbers > PRINTED_ROWS)


def _lowest(lots: np.ndarray) -> np.ndarray:
    return np.sort(lots.argsort()[:SAMPLED_ROWS])


def _check_numbers(numbers: list[int], n_rows: int) -> None:
    if max(numbers, default=0) > n_rows:
        raise ValueError(f"There is no row {max(numbers):,}: the table has {n_rows:,}.")
