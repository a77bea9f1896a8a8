"""SOM_PAK's data: a line with the dimension, then numbers and perhaps a label on each line."""

import re

from kohonet.files.guessing.cell_types import is_number
from kohonet.files.guessing.text import TextFile
from kohonet.files.opened import Loaded, table_of_text
from kohonet.files.options import ReadOptions
from kohonet.files.readers.declared import with_roles
from kohonet.tables import names

_MISSING = ("x", "nan")  # SOM_PAK's mark, and the SOM Toolbox's


def is_som_pak(lines: list[str]) -> bool:
    top = re.fullmatch(r"(\d{1,6})(\s+(hexa|rect)\b.*)?", lines[0])
    if not top or len(lines) < 2:
        return False
    width, cells = int(top[1]), lines[1].lower().split()
    return 1 < width <= len(cells) and all(c in _MISSING or is_number(c) for c in cells[:width])


def open_som_pak(file: TextFile, options: ReadOptions) -> Loaded:
    header: list[str] = []
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(file.lines(), 1):
        cells = line.split()
        if cells[:1] == ["#n"]:
            header = cells[1:]
        elif cells and cells[0][0] not in "#%":
            rows[number] = cells
    width = int(rows.pop(min(rows))[0])
    weights = []
    for number, cells in rows.items():
        if len(cells) < width:
            raise ValueError(f"Line {number:,} has {len(cells)} values, but should have {width}.")
        values, words = cells[:width], cells[width:]
        weights.append(next((w.partition("=")[2] for w in words if w.startswith("weight=")), None))
        label = " ".join(word for word in words if not word.startswith(("weight=", "fixed=")))
        cells[:] = ["" if value.lower() in _MISSING else value for value in values] + [label]
    has_header = len(header) == width
    columns = names.from_header([*header, "label"]) if has_header else names.numbered(width + 1)
    table = table_of_text(rows.values(), columns)
    is_labelled = table.column(-1).null_count < len(table)
    source = Loaded(table if is_labelled else table.remove_column(width), has_header, list(rows))
    source.label = columns[-1] if is_labelled else None
    return with_roles(source, weights=weights)
