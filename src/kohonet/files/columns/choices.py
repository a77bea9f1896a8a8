"""What a user may say about the columns' roles."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Choices:
    """The user's word on columns, each by its name or its position from 1."""

    target: str | None = None
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    text: Sequence[str] = ()
    numbers: Sequence[str] = ()
    group: str | None = None
    weight: str | None = None
    exact_case: bool = False
