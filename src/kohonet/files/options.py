"""What a user may say about a file. None leaves a thing to be guessed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ReadOptions:
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None
    sheet: str | None = None
    missing: Sequence[str] | None = None  # marks of a missing value; given any, none is guessed
    expected: Sequence[str] = ()  # names that a model knows, which settle whether there is a header
    linear: Sequence[str] = ()  # patterns of the channels that a model transforms by itself
    units: Mapping[str, str] = field(default_factory=dict)  # that a model learned in, by column
    sparse: bool | None = None  # whether a sparse file gives a matrix; None leaves it to its width
    keeps_gaps: bool = False  # whether rows of empty cells stay, so that answers line up with rows

    def __post_init__(self) -> None:
        named = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
        separator = named.get(self.separator or "", self.separator)
        object.__setattr__(self, "separator", separator)
        if separator is not None and not (len(separator) == 1 and separator.isascii()):
            raise ValueError("The separator must be one character, 'tab' or 'space'.")
        if self.decimal not in (None, ".", ","):
            raise ValueError("The decimal mark must be '.' or ','.")
        if self.missing is not None:
            given = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
            marks = tuple(str(mark).strip() for mark in given)
            object.__setattr__(self, "missing", () if marks == ("none",) else marks)
