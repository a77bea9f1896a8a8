"""A classifier's reasons for a file's rows: as a few lines and a picture, or as a table."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.analysis.explaining.explanation import PRINTED_ROWS, explain
from kohonet.cli.answers import Columns, write_answers
from kohonet.cli.network_answers import DECIMALS
from kohonet.cli.pictures import save_picture
from kohonet.files.columns.new_rows import Known, NewRows
from kohonet.files.opened import OpenedTable

SAMPLED_ROWS = 2000  # enough to tell which columns matter


def write_contributions(model: Any, source: OpenedTable, keep: list[str], output: Path) -> None:
    write_answers(model, source, keep, output, partial(_contributions, model), "Explaining")


def _contributions(model: Any, frame: pd.DataFrame) -> Columns:
    found = explain(model, frame)
    numbers = [found.answers.drop(columns="prediction"), found.contributions]
    return [("prediction", pa.array(found.answers["prediction"]))] + [
        (str(name), values.to_numpy().round(DECIMALS) + 0.0)  # -0 becomes 0
        for part in numbers
        for name, values in part.items()
    ]


def print_reasons(model: Any, source: OpenedTable, numbers: list[int], plot: Path | None) -> None:
    """For the rows of these numbers; without any, for the model and the first few rows."""
    frame = _read_rows(model, source, numbers)
    found = explain(model, frame)
    if plot:
        save_picture(found.plot(0 if numbers else None), plot)
    print("\n\n".join(map(found.describe, range(len(frame)))) if numbers else found)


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
            lots = np.append(lots, rng.random(len(frame)) * (frame.index > PRINTED_ROWS))
            lowest = np.sort(lots.argsort()[:SAMPLED_ROWS])
            kept, lots = pd.concat([kept, frame]).iloc[lowest], lots[lowest]
    if kept is None:
        raise ValueError("The table has no rows.")
    if max(numbers, default=0) > n_rows:
        raise ValueError(f"There is no row {max(numbers):,}: the table has {n_rows:,}.")
    for name, notation in reader.known.kinds.items():
        if getattr(notation, "kind", notation) == "date":  # read as days, but shown as dates
            kept[name] = (kept[name].to_numpy(float) * 86_400_000).round().astype("M8[ms]")
    return kept.loc[numbers] if numbers else kept
