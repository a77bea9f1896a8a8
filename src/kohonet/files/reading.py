"""Open a file as the format that its content shows, whatever its name."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kohonet.files.guessing.cell_types import Kind
from kohonet.files.guessing.text import TextFile, first_bytes, plain_file
from kohonet.files.opened import OpenedTable
from kohonet.files.options import ReadOptions
from kohonet.files.readers.archives import open_archive, open_npy
from kohonet.files.readers.delimited import Delimited
from kohonet.tables.names import find_column


def read_table(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
) -> pd.DataFrame:
    """Read delimited text, xlsx, Parquet, ARFF, KEEL, libsvm, SOM_PAK or npy into a frame.

    Every column comes back as numbers or as text. What cannot be read for certain raises a
    ValueError that names the place. The options override guesses.

    Parameters
    ----------
    path : a file, which may be gzipped; a folder of Parquet files; or "-" for standard input.
    separator : one character, "tab" or "space".
    decimal : "." or ",".
    encoding : any that Python knows.
    header : whether the first row holds names. Without, they are "column 1", "column 2"...
    skip : the number of lines above the table.
    sheet : the name of a workbook's sheet, or its position from 1.
    text, numbers : columns, by name or position from 1, to read as that kind.
    """
    options = ReadOptions(separator, decimal, encoding, header, skip, sheet)
    source = open_table(path, options)
    cells = source.cells()
    return source.frame(cells, stated_kinds(source.used_columns(cells), text, numbers))


def open_table(path: str | os.PathLike[str], options: ReadOptions) -> OpenedTable:
    source = _open(Path(path).expanduser(), options)
    if source.n_rows == 0:
        raise ValueError("The table has no rows.")
    return source


def stated_kinds(
    columns: Sequence[str], text: Sequence[str], numbers: Sequence[str]
) -> dict[str, Kind | None]:
    kinds: dict[str, Kind | None] = dict.fromkeys(columns)
    kinds.update({find_column(str(name), columns): "number" for name in numbers})
    kinds.update({find_column(str(name), columns): "text" for name in text})
    return kinds


def _open(path: Path, options: ReadOptions) -> OpenedTable:
    if not path.is_dir():
        path = plain_file(path)
    magic = b"PAR1" if path.is_dir() else first_bytes(path, 6)
    if magic.startswith(b"PAR1") and (path.is_dir() or magic[4:5] == b"\x15"):
        from kohonet.files.readers.parquet import Parquet

        return Parquet(path)
    if magic.startswith(b"PK\x03\x04"):
        from kohonet.files.readers.workbook import open_workbook

        return open_workbook(path, options)
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("The file is an old or locked Excel workbook; save it as xlsx or CSV.")
    if magic == b"\x93NUMPY":
        return open_npy(path)
    file = TextFile(path, options.encoding)
    archive = open_archive(file) if options.separator is None else None
    return archive or Delimited(file, options)
