"""From what a user names (a file, a folder, a pattern or a list) to an opened table."""

import errno
import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.columns.choices import stated_kinds
from kohonet.files.columns.new_rows import Known, NewRows
from kohonet.files.columns.record import annotated
from kohonet.files.guessing.text import first_bytes, plain_file
from kohonet.files.opened import OpenedTable
from kohonet.files.options import ReadOptions
from kohonet.files.readers.folders import counting_order, files_of, refuse_versioned
from kohonet.files.readers.known_formats import open_file
from kohonet.files.readers.packed import unpacked
from kohonet.files.readers.parquet import PARQUET, Parquet
from kohonet.files.readers.several import Several, distinct_names, naming
from kohonet.files.scratch import scratch_files
from kohonet.tables.names import listed

File = str | os.PathLike[str]


def read_table(
    path: File | Iterable[File],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    missing: Sequence[str | float] | None = None,
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    linear: Sequence[str] = (),
    like: Any = None,
) -> pd.DataFrame:
    """Read a file, or several, into a frame. The format is told from the content.

    It reads delimited text, workbooks, Parquet, JSON Lines, FCS, LAS, AnnData, SPSS, Stata, SAS,
    ARFF, KEEL, Orange, libsvm, SOM_PAK and npy. The options override what it would guess.

    Parameters
    ----------
    path : str, path, or list of them
        A file, which may be compressed; a folder; a pattern such as ``"*.las"``; or ``"-"`` for
        standard input. The rows of several files are put end to end, with their columns matched
        by name and a last column, ``file``, that names each row's file.
    separator : str, optional
        One character, ``"tab"`` or ``"space"``.
    decimal : {".", ","}, optional
        The decimal mark.
    encoding : str, optional
        Any that Python knows.
    header : bool, optional
        Whether the first row holds names. Without, they are ``column 1``, ``column 2``...
    skip : int, optional
        The number of lines above the table.
    sheet : str, optional
        The name of a workbook's sheet, or its position from 1. For a zip, the file in it.
    missing : list of str or float, optional
        Marks of a missing value, such as ``[-9999]``. Given any list, even an empty one, no
        number is guessed to be such a mark.
    text, numbers : list of str
        Columns, by name or position from 1, to read as that kind.
    linear : list of str
        Markers of a raw FCS file, by name or pattern, that are compensated but get no arcsinh.
    like : fitted model, optional
        Read the file as new rows for this model: only its columns, in its order, each written
        and measured as in the table that it learned from.

    Returns
    -------
    DataFrame of shape (n_rows, n_columns)
        Every column, as numbers or as text.

    Raises
    ------
    ValueError
        For what cannot be read for certain. The message names the place.

    Examples
    --------
    >>> from pathlib import Path
    >>> from kohonet import read_table
    >>> _ = Path("north.csv").write_text("iron;soil\\n31,5;sand\\n26,25;loam\\n")
    >>> _ = Path("south.csv").write_text("iron,zinc,soil\\n18.5,51,clay\\n")
    >>> read_table(["north.csv", "south.csv"])
        iron  zinc  soil       file
    0  31.50   NaN  sand  north.csv
    1  26.25   NaN  loam  north.csv
    2  18.50  51.0  clay  south.csv
    """
    marks = None if missing is None else [str(mark) for mark in np.atleast_1d(missing).tolist()]
    options = ReadOptions(separator, decimal, encoding, header, skip, sheet, marks)
    options = replace(options, linear=[linear] if isinstance(linear, str) else linear)
    known = None if like is None else Known.of(like)
    options = replace(known.reading(options) if known else options, sparse=False)
    paths, is_many = _paths(path)
    with scratch_files():
        source = _open_several(paths, options) if is_many else _open(paths[0], options)
        return (
            NewRows(source, known).read(source.cells()) if known else _frame(source, text, numbers)
        )


def open_table(path: File | Iterable[File], options: ReadOptions) -> OpenedTable:
    """Open a file, or several as one table. A list of one file is just that file."""
    paths, _ = _paths(path)
    return _open_several(paths, options) if len(paths) > 1 else _open(paths[0], options)


def _frame(source: OpenedTable, text: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    cells = source.cells()
    kinds = stated_kinds(source.used_columns(cells), text, numbers)
    texts = [
        name
        for name, kind in kinds.items()
        if kind == "text" or (kind is None and pa.types.is_dictionary(cells[name].type))
    ]
    return annotated(source.frame(cells, kinds), source, texts)


def _paths(given: File | Iterable[File]) -> tuple[list[Path], bool]:
    """The files that are meant, and whether they were asked for as several."""
    if not isinstance(given, str | os.PathLike):
        if paths := [path for one in given for path in _paths(one)[0]]:
            return paths, True
        raise ValueError("The list of files is empty.")
    path = Path(given).expanduser()
    if not path.exists() and re.search(r"[*?[]", str(path)):  # Windows' shells leave patterns to us
        if found := sorted(glob.glob(str(path), recursive=True), key=counting_order):  # noqa: PTH207
            return [Path(name) for name in found], True
        raise FileNotFoundError(errno.ENOENT, "No file matches", str(path))
    return [path], False


def _open_several(paths: Sequence[Path], options: ReadOptions) -> OpenedTable:
    refuse_versioned(paths)
    parts = {}
    for name, path in zip(distinct_names(paths), paths, strict=True):
        with naming(name):
            parts[name] = _open(path, options)
        options = replace(options, units={**parts[name].units, **options.units})
    if options.sparse is None and len({part.matrix is None for part in parts.values()}) > 1:
        return _open_several(paths, replace(options, sparse=True))  # one wide file widens all
    return Several(parts, sum(path.stat().st_size for path in paths if path.is_file()), options)


def _open(path: Path, options: ReadOptions) -> OpenedTable:
    if path.is_dir():
        source = _open_folder(path, options)
    else:
        # A zip may hold a file that is packed itself.
        source = open_file(unpacked(unpacked(plain_file(path), options.sheet), None), options)
        source.options = options
    if source.n_rows == 0:
        raise ValueError("The table has no rows.")
    return source


def _open_folder(folder: Path, options: ReadOptions) -> OpenedTable:
    files = files_of(folder)
    if all(first_bytes(file, 4) == PARQUET[:4] for file in files):
        source = Parquet(files, folder)
        source.options = options
        return source
    endings = sorted({Path(file.name.lower().removesuffix(".gz")).suffix for file in files})
    if len(endings) > 1:
        raise ValueError(
            f"The folder holds files of several kinds, {listed(endings)}; "
            f"name the ones to read, as in {folder / ('*' + endings[-1])}."
        )
    if any("=" in name for file in files for name in file.relative_to(folder).parent.parts):
        raise ValueError("Only Parquet files are read from name=value folders.")
    return _open_several(files, options)
