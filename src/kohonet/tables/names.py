"""Columns' names: how they are cleaned, made up where there are none, and looked up."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def folded(text: str) -> str:
    """What is left of a name or a label without its letter case, spacing and full stop.

    One empty cell makes pandas write a column's 7 as 7.0, so that ending goes too.
    """
    text = tidy(unicodedata.normalize("NFKC", text).replace("_", " ")).casefold()
    return text.removesuffix(".0" if text[:-2].isdecimal() else ".")


def numbered(n_columns: int) -> list[str]:
    return [f"column {position}" for position in range(1, n_columns + 1)]


def from_header(cells: Iterable[str]) -> list[str]:
    """Distinct names, with `unnamed 3` for an empty cell and `x (2)` for the second `x`."""
    names: list[str] = []
    seen: Counter[str] = Counter()
    for position, cell in enumerate(cells, 1):
        name = stem = tidy(cell) or f"unnamed {position}"
        while seen[name]:
            seen[stem] += 1
            name = f"{stem} ({seen[stem]})"
        seen[name] += 1
        names.append(name)
    return names


def is_unnamed(name: str) -> bool:
    """Whether we, pandas or pyarrow made this name up for a column that had none."""
    return bool(re.fullmatch(r"unnamed \d+|Unnamed: [\d.]+|__index_level_\d+__", name))


def by_fold(spellings: Iterable[str]) -> dict[str, list[str]]:
    alike = defaultdict(list)
    for spelling in spellings:
        alike[folded(spelling)].append(spelling)
    return alike


def matching(name: str, columns: Mapping[str, list[str]]) -> str | None:
    """Among columns `by_fold`, the one of this name, or the only one that is nearly so named."""
    alike = columns.get(folded(name), [])
    return name if name in alike else alike[0] if len(alike) == 1 else None


def find_column(wanted: str, columns: Sequence[str]) -> str:
    """The column with this name or, where there is none, at this position from 1."""
    if name := matching(wanted, by_fold(columns)):
        return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    close = difflib.get_close_matches(wanted, columns, n=1, cutoff=0.75)
    hint = f"did you mean {close[0]!r}?" if close else f"the table has {listed(columns)}."
    raise ValueError(f"There is no column {wanted!r}; {hint}")


def columns_like(pattern: str, columns: Sequence[str]) -> list[str]:
    """The column of this name, or those that fit a pattern with `*` and `?`.

    Letter case counts only where some column fits with it.
    """
    if name := matching(pattern, by_fold(columns)):
        return [name]
    wanted = re.escape(pattern).replace(r"\*", ".*").replace(r"\?", ".")
    exact = [name for name in columns if re.fullmatch(wanted, name)]
    return exact or [name for name in columns if re.fullmatch(wanted, name, re.IGNORECASE)]


def listed(items: Iterable[object], most: int = 12) -> str:
    """`'a', 'b' and 3 more`."""
    shown = [repr(item) for item in items]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
