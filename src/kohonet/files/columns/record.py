"""How a model's table was read, so that new rows are read the same way."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import pandas as pd

from kohonet.files.guessing.frames import guess_notation
from kohonet.files.guessing.notation import Notation
from kohonet.files.opened import OpenedTable
from kohonet.stored import stored_as

_ATTRIBUTE = "kohonet"


@stored_as("table", "columns", "has_header", "target", "notations", "units", "exact_case")
@dataclass(frozen=True)
class TableRecord:
    columns: list[str]  # all of the file's, which a new file without a header may have
    has_header: bool = True
    target: str | None = None
    notations: dict[str, Notation] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)  # that the file's format declared
    exact_case: bool = False

    @classmethod
    def of(
        cls,
        source: OpenedTable,
        columns: Sequence[str],
        target: str | None,
        exact_case: bool = False,
    ) -> Self:
        """The record of a source whose wanted columns have been read."""
        own = [name for name in columns if name not in (source.group, source.weight)]
        notations = dict(source.reader.notations)
        return cls(own, source.has_header, target, notations, dict(source.units), exact_case)

    @classmethod
    def of_frame(cls, frame: Any) -> Self | None:
        """What `annotated` left on a frame, for the columns that it still has."""
        if not isinstance(frame, pd.DataFrame) or _ATTRIBUTE not in frame.attrs:
            return None
        notations, units = json.loads(frame.attrs[_ATTRIBUTE])
        kept = {name: _notation(fields) for name, fields in notations.items() if name in frame}
        return cls([], notations=kept, units=units)


def annotated(frame: pd.DataFrame, source: OpenedTable, text: Collection[str]) -> pd.DataFrame:
    """A frame of the source, readied so that a model fitted on it reads files as the source was.

    Of the columns that are `text` by the user's or the format's word, those that look like
    numbers become categorical, or an estimator would take them for numbers.
    """
    for name in text:
        if _looks_typed(frame[name]):
            frame[name] = frame[name].astype("category")
    notations = source.reader.notations
    notable = {
        name: asdict(notation) for name, notation in notations.items() if not notation.is_plain
    }
    if notable or source.units:  # as one string, since pandas copies attributes at every step
        frame.attrs[_ATTRIBUTE] = json.dumps([notable, dict(source.units)])
    return frame


def _looks_typed(cells: pd.Series) -> bool:
    try:
        return guess_notation(cells) is not None
    except ValueError:
        return True


def _notation(fields: dict[str, Any]) -> Notation:
    tuples: dict[str, Any] = {
        key: tuple(value) for key, value in fields.items() if isinstance(value, list)
    }
    return Notation(**(fields | tuples))
