"""Workbooks (xlsx, xlsb, xls and ods), read by calamine."""

import datetime
import re
import zipfile
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetVisibleEnum,
)

from kohonet.files.guessing.text import first_bytes
from kohonet.files.limits import MAX_SHEET_CELLS, check_shape, check_unpacked
from kohonet.files.opened import Loaded
from kohonet.files.options import ReadOptions
from kohonet.files.readers.grid import laid_out
from kohonet.progress import remark
from kohonet.tables import names

_ABOUT_THE_DATA = re.compile(
    r"(?i)read.?me|about|notes?|info(rmation)?|meta.?data|(table of )?contents|cover|legend"
    r"|(data.)?(dictionary|description)|codebook|instructions"
)


def open_workbook(path: Path, options: ReadOptions) -> Loaded:
    try:
        if first_bytes(path, 2) == b"PK":  # an xls has at most 65,536 rows of 256 cells
            _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = book.get_sheet_by_name(_sheet_name(book, options.sheet), load_merged_cells=True)
            values = _values(sheet)
    except PasswordError:
        raise ValueError("The workbook is locked; save a copy without its password.") from None
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(
            f"The file is a damaged or locked workbook, or another kind of document ({error})."
        ) from None

    return laid_out(dict(enumerate(values, (sheet.start or (0, 0))[0] + 1)), options)


def _sheet_name(book: CalamineWorkbook, wanted: str | None) -> str:
    """The sheet with this name or position; by default the first visible one that holds a table."""
    sheets = book.sheet_names
    if wanted is not None:
        by_position = dict(zip(map(str, range(1, len(sheets) + 1)), sheets, strict=True))
        if name := names.matching(wanted, names.by_fold(sheets)) or by_position.get(wanted):
            return name
        raise ValueError(f"There is no sheet {wanted!r}; the workbook has {names.listed(sheets)}.")
    if len(sheets) == 1:
        return sheets[0]
    shown = [
        s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible
    ] or sheets
    shown = sorted(shown, key=lambda name: bool(_ABOUT_THE_DATA.fullmatch(name.strip())))
    opened = (book.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
    sizes = {}
    for sheet in opened:
        sizes[sheet.name] = sheet.height
        if min(sheet.height, sheet.width) > 1:
            name = sheet.name
            break
    else:
        name = max(sizes, key=sizes.__getitem__)  # a table of one column
    remark(f"Read the sheet {name!r} of {names.listed(sheets)}; `sheet=` chooses another.")
    return name


def _values(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged down a column belongs to each of its rows."""
    values = [
        [cell.isoformat() if isinstance(cell, datetime.date) else cell for cell in row]
        for row in sheet.to_python()
    ]
    top, left = sheet.start or (0, 0)
    for (first, column), (last, last_column) in sheet.merged_cell_ranges or ():
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            for row in values[first - top : last - top + 1]:
                row[column - left] = values[first - top][column - left]
    return values


def _check_size(path: Path) -> None:
    """calamine holds a sheet as one rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()), path.stat().st_size)
        for part in archive.namelist():
            with archive.open(part) as xml:
                span = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(4096))
            if span:
                width = sum((letter - 64) * 26**at for at, letter in enumerate(span[1][::-1]))
                check_shape(int(span[2]), width, MAX_SHEET_CELLS)
