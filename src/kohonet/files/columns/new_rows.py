"""Read a file as a model knows its columns, whatever the file would look like alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from kohonet.files.columns.spelling import respelled
from kohonet.files.guessing.cell_types import MISSING_MARKS, Kind, as_text
from kohonet.files.opened import OpenedTable
from kohonet.progress import remark
from kohonet.tables.names import by_fold, folded, is_unnamed, listed, matching


@dataclass(frozen=True)
class Known:
    """What a model knows of the table that it learned from."""

    kinds: Mapping[str, Kind]  # of the columns that it takes, in its order
    categories: Mapping[str, Sequence[str]]
    columns: Sequence[str]  # all of that table's
    has_header: bool = True
    target: str | None = None
    classes: Sequence[object] = ()


class NewRows:
    """Reads blocks of `source` into the frames that the model takes."""

    def __init__(self, source: OpenedTable, known: Known) -> None:
        self.source, self.known = source, known
        self.homes: dict[str, str] | None = None
        self.spellings = {name: by_fold(texts) for name, texts in known.categories.items()}

    def read(self, cells: pa.Table, rows: Sequence[int] | None = None) -> pd.DataFrame:
        kinds = self.known.kinds
        homes = self.homes = self.homes or match_columns(self.source, cells, self.known)
        frame = self.source.frame(cells, {home: kinds[name] for name, home in homes.items()}, rows)
        frame = frame.set_axis(list(homes), axis=1).reindex(columns=list(kinds), fill_value=0.0)
        for name, usual in self.spellings.items():
            column = respelled(frame[name], usual)
            marks = [v for v in column.dropna().unique() if v.lower() in MISSING_MARKS]
            frame[name] = column.mask(column.isin([m for m in marks if folded(m) not in usual]))
        return frame


def match_columns(source: OpenedTable, cells: pa.Table, known: Known) -> dict[str, str]:
    """The file's column for each of the model's: by name where both have names."""
    if not (source.has_header and known.has_header) and not source.is_sparse:
        return _match_positions(source, cells, known)
    present = by_fold(source.columns)
    homes = {name: matching(name, present) for name in known.kinds}
    missing = [name for name, home in homes.items() if home is None]
    if missing and not (source.is_sparse and all(n.startswith("feature ") for n in missing)):
        raise ValueError(
            f"The table lacks {listed(missing)}, which the model needs; "
            f"it has {listed(source.columns)}."
        )
    return {name: home for name, home in homes.items() if home}


def _match_positions(source: OpenedTable, cells: pa.Table, known: Known) -> dict[str, str]:
    """The file may hold all the first table's columns or only the model's, and the target."""
    whole = list(known.columns)
    used = [name for name in whole if name in known.kinds or name == known.target]
    orders = [[n for n in order if n != known.target] for order in (whole, used)] + [whole, used]
    columns = [name for name in source.used_columns(cells) if not is_unnamed(name)]
    fitting = [
        dict(zip(order, present, strict=True))
        for present in (columns, source.columns, [n for n in columns if n != source.label])
        for order in orders
        if len(order) == len(present)
    ]
    if not fitting:
        nameless = "the model's table" if source.has_header else "the table"
        widths = " or ".join(map(str, sorted(set(map(len, orders)))))
        raise ValueError(
            f"As {nameless} has no header, columns are matched by position, "
            f"but there are {len(columns)} where the model expects {widths}."
        )
    classes = {folded(str(label)) for label in known.classes}

    def labels(homes: dict[str, str]) -> set[str]:
        cells_there = as_text(cells[homes[known.target]][:1000]) if known.target in homes else []
        return {folded(cell.as_py()) for cell in cells_there if cell.is_valid}

    # Where several orders fit, finding the model's classes in the target's place settles it.
    homes = next((homes for homes in fitting if set() < labels(homes) <= classes), fitting[0])
    if classes and labels(homes) and not labels(homes) & classes:
        remark(
            f"Took {homes[str(known.target)]!r} for the target by its position, though it holds "
            "none of the model's classes. Check the order of the columns."
        )
    return {name: homes[name] for name in known.kinds}
