"""Orange's tables, whose header has a row of names, one of types and one of roles."""

import csv
import re

from kohonet.files.guessing.text import TextFile
from kohonet.files.opened import Loaded, table_of_text
from kohonet.files.options import ReadOptions
from kohonet.files.readers.declared import with_roles
from kohonet.tables import names

_TYPE = re.compile(r"c|continuous|d|discrete|s|string|text|t|time")
_ROLE = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=(\\ |\S)*)( +|$))*")
_MISSING = ("?", "~")


def is_orange(head: list[str]) -> bool:
    if len(head) < 4 or max(map(len, head[:3])) > csv.field_size_limit():
        return False
    columns, types, roles = (
        [cell.strip() for cell in next(csv.reader([line], delimiter=_separator(head)), [])]
        for line in head[:3]
    )
    if len(columns) < 2 or max(len(types), len(roles)) > len(columns):
        return False
    # A discrete column may list its values in place of a type.
    are_types = all(not cell or " " in cell or _TYPE.fullmatch(cell) for cell in types)
    # Rows of data could hold letters too, but would not be half empty.
    is_vouched = "class" in roles or (
        any(map(_TYPE.fullmatch, types))
        and 2 * sum(len(role) == 1 for role in roles) <= len(columns)
    )
    return are_types and is_vouched and all(map(_ROLE.fullmatch, roles))


def open_orange(file: TextFile, options: ReadOptions) -> Loaded:
    reader = csv.reader(file.lines(), delimiter=_separator(file.head), strict=True)
    try:
        columns = names.from_header(next(reader))
        types, roles = (dict(zip(columns, next(reader), strict=False)) for _ in range(2))
        rows = {n: row for n, row in enumerate(reader, 4) if any(map(str.strip, row))}
    except csv.Error as error:
        raise ValueError(f"Line {reader.line_num:,} cannot be read ({error}).") from None
    for number, row in rows.items():
        if any(map(str.strip, row[len(columns) :])):
            raise ValueError(f"Line {number:,} has {len(row)} cells for {len(columns)} columns.")
        row += [""] * (len(columns) - len(row))  # Orange leaves out empty cells at a line's end
        row[:] = ["" if cell.strip() in _MISSING else cell for cell in row[: len(columns)]]

    def having(*flags: str) -> list[str]:
        return [name for name, role in roles.items() if set(role.split()) & set(flags)]

    source = Loaded(table_of_text(rows.values(), columns), places=list(rows))
    targets = having("class", "c")
    source.label = next(iter(targets), None)
    source.weight = next(iter(having("weight", "w")), None)
    aside = [*targets[1:], *having("meta", "m", "ignore", "i")]
    source.left_out = dict.fromkeys(aside, "set aside by the file's header")
    stated = {name: kind.strip() for name, kind in types.items()}
    discrete = [name for name, kind in stated.items() if kind in ("d", "discrete") or " " in kind]
    return with_roles(source, categories=discrete)


def _separator(head: list[str]) -> str:
    return "\t" if "\t" in head[0] else ","
