"""The formats of data archives and older tools: ARFF and KEEL, libsvm, SOM_PAK and npy."""

import io
import re
from pathlib import Path

import numpy as np
import pyarrow as pa

from kohonet.files.guessing.cell_types import is_number
from kohonet.files.guessing.text import TextFile
from kohonet.files.limits import MAX_DENSE_CELLS, check_shape
from kohonet.files.opened import Loaded, table_of_text
from kohonet.tables import names

_ARFF_TYPE = re.compile(
    r"(?im)^[ \t]*(@attribute\s+(?:'[^']*'|\"[^\"]*\"|[^\s{]+))\s*"
    r"(?:(real|integer|numeric|date)\b.*$)?"
)


def open_archive(file: TextFile) -> Loaded | None:
    """The table, if the text is in one of these formats."""
    lines = [line.strip() for line in file.head if line.strip() and line.lstrip()[0] not in "%#"]
    if not lines:
        return _arff(file) if len(file.head) > 100 and file.head[0].startswith("%") else None
    if lines[0].lower().startswith("@relation"):
        return _arff(file)
    uncommented = [line.partition("#")[0].strip() for line in lines[:20]]
    if ":" in "".join(uncommented) and all(
        re.fullmatch(r"[-+.\de]+(\s+(qid|\d+):[-+.\deE]+)*", line) for line in uncommented
    ):
        return _libsvm(file)
    if len(lines) > 1 and (top := re.fullmatch(r"(\d{1,6})(\s+(hexa|rect)\b.*)?", lines[0])):
        width, cells = int(top[1]), lines[1].split()
        if 1 < width <= len(cells) and all(c == "x" or is_number(c) for c in cells[:width]):
            return _som_pak(file, width)
    return None


def _arff(file: TextFile) -> Loaded:
    import arff

    # KEEL adds ranges, roles and its own missing mark. Numbers are left to our own reading.
    text = "\n".join(line.rstrip("\r\n") for line in file.lines())
    text = re.sub(r"(?im)^@(in|out)puts?\b.*$", "", text).replace("<null>", "?")
    text = _ARFF_TYPE.sub(lambda found: f"{found[1]} {'string' if found[2] else ''}", text)
    try:
        content = arff.loads(text)
    except (arff.ArffException, ValueError) as error:
        raise ValueError(f"The ARFF file cannot be read: {error}") from None
    columns = names.from_header(name for name, _ in content["attributes"])
    rows = ([None if value is None else str(value) for value in row] for row in content["data"])
    table = table_of_text(rows, columns)
    for at, (_, declared) in enumerate(content["attributes"][:-1]):
        if isinstance(declared, list):  # categories, even where they are spelled as numbers
            table = table.set_column(at, columns[at], table.column(at).dictionary_encode())
    return Loaded(table)


def _libsvm(file: TextFile) -> Loaded:
    from sklearn.datasets import load_svmlight_file

    rows = [row for line in file.lines() if (row := line.partition("#")[0].strip())]
    try:
        # Features keep the file's own numbers, whichever of them these rows happen to use.
        matrix, _ = load_svmlight_file(io.BytesIO("\n".join(rows).encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"The libsvm file cannot be read: {error}") from None
    check_shape(len(rows), matrix.shape[1], MAX_DENSE_CELLS)
    first = 0 if 0 in matrix.indices else 1
    dense = matrix.toarray(order="F")
    columns = {f"feature {at}": dense[:, at] for at in range(first, dense.shape[1])}
    source = Loaded(pa.table(columns | {"label": [row.split(None, 1)[0] for row in rows]}))
    source.is_sparse, source.label = True, "label"
    return source


def _som_pak(file: TextFile, width: int) -> Loaded:
    """After a line with the dimension, each holds numbers (`x` if missing) and perhaps a label."""
    header: list[str] = []
    rows: dict[int, list[str]] = {}
    for number, line in enumerate(file.lines(), 1):
        cells = line.split()
        if cells[:1] == ["#n"]:
            header = cells[1:]
        elif cells and not cells[0].startswith("#"):
            rows[number] = cells
    del rows[min(rows)]
    for number, cells in rows.items():
        if len(cells) < width:
            raise ValueError(f"Line {number:,} has {len(cells)} values, but should have {width}.")
        label = " ".join(word for word in cells[width:] if not re.match("(weight|fixed)=", word))
        cells[:] = ["" if cell == "x" else cell for cell in cells[:width]] + [label]
    has_header = len(header) == width
    columns = names.from_header([*header, "label"]) if has_header else names.numbered(width + 1)
    table = table_of_text(rows.values(), columns)
    is_labelled = table.column(-1).null_count < len(table)
    source = Loaded(table if is_labelled else table.remove_column(width), has_header, list(rows))
    source.label = columns[-1] if is_labelled else None
    return source


def open_npy(path: Path) -> Loaded:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError):
        raise ValueError("The npy file is cut short, or holds Python objects.") from None
    fields = array.dtype.names
    if array.ndim != (1 if fields else 2) or array.dtype.kind == "c":
        raise ValueError(f"The npy file holds no table, but {array.dtype} of shape {array.shape}.")
    check_shape(0, len(fields) if fields else array.shape[1])
    columns = [array[field] for field in fields] if fields else list(array.T)
    native = [np.array(column, column.dtype.newbyteorder("=")) for column in columns]
    header = names.from_header(fields) if fields else names.numbered(len(columns))
    return Loaded(pa.table(native, names=header), has_header=bool(fields))
