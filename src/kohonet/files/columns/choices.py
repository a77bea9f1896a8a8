"""What a user may say about the columns' roles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kohonet.tables.names import by_fold, columns_like, find_column, listed, matching

if TYPE_CHECKING:
    from kohonet.files.guessing.cell_types import Kind


@dataclass(frozen=True)
class Choices:
    """The user's word on columns, each by its name or its position from 1."""

    target: str | None = None
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    text: Sequence[str] = ()
    numbers: Sequence[str] = ()
    group: str | None = None  # "none" says that there is none
    weight: str | None = None
    exact_case: bool = False
    columns: Sequence[str] = ()  # lists of names and patterns; the others are not learned from
    order: str | None = None  # "none" says that there is none
    keep: Sequence[str] = ()  # copied beside the answers, and never learned from
    task: str | None = None


def stated_kinds(
    columns: Sequence[str], text: Sequence[str], numbers: Sequence[str]
) -> dict[str, "Kind | None"]:
    kinds: dict[str, Kind | None] = dict.fromkeys(columns)
    kinds.update({find_column(str(name), columns): "number" for name in numbers})
    kinds.update({find_column(str(name), columns): "text" for name in text})
    return kinds


def chosen_columns(lists: Sequence[str], columns: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns that these lists name, and those that their patterns match.

    >>> from kohonet.files.columns.choices import chosen_columns
    >>> chosen_columns(["Fe, total,CD*"], ["CD3", "Fe, total", "Fe", "CD4"])
    (['Fe, total'], ['CD3', 'CD4'])
    """
    known, named, matched = by_fold(columns), [], []
    for item in (item for written in lists for item in _items(written, known)):
        if matching(item, known) or not set(item) & set("*?"):
            named.append(find_column(item, columns))
        elif alike := columns_like(item, columns):
            matched += alike
        else:
            raise ValueError(f"No column is like {item!r}; the table has {listed(columns)}.")
    return named, matched


def _items(written: str, known: dict[str, list[str]]) -> Iterator[str]:
    """Split at commas, but for those inside a column's name."""
    pieces, start = written.split(","), 0
    most = 1 + max(name.count(",") for name in known)
    while start < len(pieces):
        stops = range(min(start + most, len(pieces)), start, -1)
        stop = next((s for s in stops if matching(",".join(pieces[start:s]), known)), start + 1)
        if item := ",".join(pieces[start:stop]).strip():
            yield item
        start = stop
