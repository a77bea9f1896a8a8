"""Read a file as a model knows its columns, whatever the file would look like alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.columns.record import TableRecord
from kohonet.files.columns.spelling import respelled
from kohonet.files.guessing.cell_types import as_text, is_missing
from kohonet.files.guessing.notation import Notation
from kohonet.files.opened import OpenedTable
from kohonet.files.options import ReadOptions
from kohonet.progress import remark
from kohonet.tables.names import by_fold, folded, is_unnamed, listed, matching


@dataclass(frozen=True)
class Known:
    """What a model knows of the table that it learned from."""

    kinds: Mapping[str, Notation]  # of the columns that it takes, in its order
    categories: Mapping[str, Sequence[str]]
    columns: Sequence[str]  # all of that table's
    has_header: bool = True
    target: str | None = None
    classes: Sequence[object] = ()
    units: Mapping[str, str] = field(default_factory=dict)
    exact_case: bool = False
    transformed: Sequence[str] = ()  # patterns of the columns that the model transforms itself

    @classmethod
    def of(cls, model: Any) -> Self:
        encoder = model.encoder_
        record = getattr(model, "table_", None) or TableRecord(encoder.columns, encoder.named)
        if isinstance(record, dict):
            dates = dict.fromkeys(record["dates"], Notation("date", unit="whole days"))
            record = TableRecord(record["columns"], record["has_header"], record["target"], dates)
        if not record.columns:  # fitted in Python, on a frame that `read_table` gave
            record = replace(record, columns=encoder.columns, has_header=encoder.named)
        listings = dict(zip(encoder.columns, encoder.categories, strict=True))
        remembered = {**encoder.notations, **record.notations}
        notations = {}
        for (name, listing), meaning in zip(listings.items(), encoder.kinds, strict=True):
            plain = Notation.of(meaning if listing is None else "text")
            own = remembered.get(name, plain)
            notations[name] = own if (own.kind == "text") == (plain.kind == "text") else plain
        categories = {name: texts for name, texts in listings.items() if texts is not None}
        classes = list(getattr(model, "classes_", ()))
        layout = record.columns, record.has_header, record.target
        transforms = getattr(model, "transforms", None) or ()
        transformed = ["*"] if isinstance(transforms, str) else list(transforms)
        habits = record.units, record.exact_case, transformed
        return cls(notations, categories, *layout, classes, *habits)

    def reading(self, options: ReadOptions) -> ReadOptions:
        """The user's options for a file of new rows, with what the model can add."""
        return replace(
            options,
            expected=self.columns,
            units=self.units,
            linear=self.transformed,
            keeps_gaps=True,
        )


class NewRows:
    """Reads blocks of `source` into the frames that the model takes."""

    def __init__(self, source: OpenedTable, known: Known) -> None:
        self.source, self.known = source, known
        self.homes: dict[str, str] | None = None
        self.spellings = {name: by_fold(texts) for name, texts in known.categories.items()}

    def read(self, cells: pa.Table, rows: Sequence[int] | None = None) -> pd.DataFrame:
        kinds = self.known.kinds
        homes = self.homes = self.homes or match_columns(self.source, cells, self.known)
        wanted = {home: kinds[name] for name, home in homes.items()}
        frame = self.source.frame(cells, wanted, rows).set_axis(list(homes), axis=1)
        frame = frame.reindex(
            columns=list(kinds), fill_value=0.0 if self.source.is_sparse else np.nan
        )
        for name, usual in self.spellings.items():
            column = frame[name] if self.known.exact_case else respelled(frame[name], usual)
            marks = [value for value in column.dropna().unique() if is_missing(value)]
            frame[name] = column.mask(column.isin([m for m in marks if folded(m) not in usual]))
        return frame


def match_columns(source: OpenedTable, cells: pa.Table, known: Known) -> dict[str, str]:
    """The file's column for each of the model's: by name where both have names."""
    if not (source.has_header and known.has_header) and not source.is_sparse:
        return _match_positions(source, cells, known)
    present = by_fold(source.columns)
    homes = {name: matching(name, present) for name in known.kinds}
    missing = [name for name, home in homes.items() if home is None]
    if missing and source.may_lack_columns and len(missing) < len(homes):
        remark(f"The table lacks {listed(missing)}, so the model takes such cells to be empty.")
    elif missing and not (source.is_sparse and all(n.startswith("feature ") for n in missing)):
        raise ValueError(
            f"The table lacks {listed(missing)}, which the model needs; "
            f"it has {listed(source.columns)}."
        )
    return {name: home for name, home in homes.items() if home}


def _match_positions(source: OpenedTable, cells: pa.Table, known: Known) -> dict[str, str]:
    """The file may hold all the first table's columns or only the model's, and the target."""
    whole, target = list(known.columns), known.target
    used = [name for name in whole if name in known.kinds or name == target]
    orders = [[n for n in order if n != target] for order in (whole, used)] + [whole, used]
    own = [name for name in source.columns if name not in (source.group, source.weight)]
    filled = set(source.used_columns(cells))
    columns = [name for name in own if name in filled and not is_unnamed(name)]
    fitting = [
        dict(zip(order, present, strict=True))
        for present in (columns, own, [n for n in columns if n != source.label])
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
        cells_there = as_text(cells[homes[target]][:1000]) if target in homes else []
        return {folded(cell.as_py()) for cell in cells_there if cell.is_valid}

    # Where several orders fit, finding the model's classes in the target's place settles it.
    homes = next((homes for homes in fitting if set() < labels(homes) <= classes), fitting[0])
    if classes and labels(homes) and not labels(homes) & classes:
        remark(
            f"Took {homes[str(target)]!r} for the target by its position, though it holds "
            "none of the model's classes. Check the order of the columns."
        )
    return {name: homes[name] for name in known.kinds}
