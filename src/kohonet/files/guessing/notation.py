"""How a column's cells are written: guessed when a table is first read, and kept to ever after."""

from dataclasses import dataclass, replace

from kohonet.files.guessing.cell_types import Kind
from kohonet.files.guessing.decimal_marks import OTHER
from kohonet.stored import stored_as

WHOLE_DAYS = "whole days"  # the unit of dates whose time of day is dropped
_MEANINGS = {"day": "duration", "minute": "time", "true": "truth"}  # of numbers in these units


@stored_as(
    "notation",
    *(
        "kind",
        "decimal",
        "marks",
        "unit",
        "is_share",
        "order",
        "missing",
        "missing_words",
        "shuns_marks",
    ),
)
@dataclass(frozen=True)
class Notation:
    kind: Kind
    decimal: str = ""  # the decimal mark, if the table showed it
    marks: str = ""  # of the point and the comma, those whose meaning the column has settled
    unit: str | None = None  # such as "$", "%", "kg" or "minute"; None if it is not known
    is_share: bool = False  # whether all values lay within -1 and 1, so that 32% is 0.32
    order: str = ""  # of day and month, in a date such as 03/04/2024
    missing: tuple[float, ...] = ()  # numbers that stand for a missing value
    missing_words: tuple[str, ...] = ()  # the user's or the file's own marks, as spelled
    shuns_marks: bool = False  # whether -999 and its like lie far below all its values

    @classmethod
    def of(cls, meaning: str) -> "Notation":
        """For a column of which only its kind in a frame is known."""
        if meaning in ("text", "date"):
            return cls("text" if meaning == "text" else "date")
        return cls("number", unit=next((u for u in _MEANINGS if _MEANINGS[u] == meaning), None))

    @property
    def meaning(self) -> str:
        """The column's kind in a frame, where truth, a time and a duration are not just numbers."""
        return _MEANINGS.get(self.unit or "", self.kind)

    @property
    def is_plain(self) -> bool:
        """Whether the cells mean what any program would take them for."""
        is_point_decimal = self.decimal != "," and "," not in self.marks
        return is_point_decimal and not (self.unit or self.missing or self.missing_words)


def with_range(notation: Notation, low: float, high: float) -> Notation:
    """What the column's values add to the notation."""
    size = max(-low, high)
    if notation.kind != "number":
        return notation
    if size >= 100 and notation.decimal and not notation.marks:  # whole, and nearly thousands
        notation = replace(notation, marks=OTHER[notation.decimal])
    return replace(notation, is_share=size <= 1)
