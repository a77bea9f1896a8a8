"""LAS well logs. lasio reads the header; the rows are split here, so that a fault has its line."""

import io
import math
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.guessing.text import TextFile
from kohonet.files.opened import Loaded, table_of_text
from kohonet.files.options import ReadOptions
from kohonet.files.readers.units import conversions, remark_on_units
from kohonet.tables import names

_SECTIONS = {"~Version": "~v", "~Well": "~w", "~Curve": r"~(c\b|curve|log_definition)"}
_DATA_SECTION = re.compile(r"(?i)~(a|log_data)")
# A wide value fills its field, as in 12.5-999.25; and some programs add a comma to each.
_RUN_ON = re.compile(r"(?<=\d)(?=-\d+\.)|,\s")
_POSITION = re.compile(r"(?i)(depth?(_\w+)?|md|tvd\w*|[xyz]_?loc|latitude|longitude)$")
_SEPARATORS = {"COMMA": ",", "TAB": "\t"}
Lines = Iterable[tuple[int, str]]


def is_las(lines: list[str]) -> bool:
    return bool(re.match(r"(?i)~(v|well)", lines[0]))


def open_las(file: TextFile, options: ReadOptions) -> Loaded:
    stripped = enumerate((line.strip(" \r\n\x1a") for line in file.lines()), 1)
    lines = ((number, line) for number, line in stripped if line.strip() and line[0] != "#")
    header = _header(takewhile(lambda line: not _DATA_SECTION.match(line), (t for _, t in lines)))
    columns = names.from_header(curve.original_mnemonic for curve in header.curves)
    if not columns:
        raise ValueError("The LAS file names no curves.")
    settings = {i.mnemonic.upper(): str(i.value).upper() for i in (*header.version, *header.well)}
    body = takewhile(lambda line: line[1][0] != "~", lines)
    rows = dict(_steps(body, len(columns), settings))
    cells = table_of_text(rows.values(), columns)
    curves = {name: _curve(cells[name], settings.get("NULL") or "-999.25") for name in columns}

    given = zip(columns, (curve.unit.strip() for curve in header.curves), strict=True)
    # Depth is no input, and is written back beside the answers as the file has it.
    units = {name: unit for name, unit in list(given)[1:] if unit.strip("_-.")}
    numeric = {n: unit for n, unit in units.items() if pa.types.is_floating(curves[n].type)}
    for name, (factor, unit) in conversions(numeric, options.units).items():
        curves[name], units[name] = pc.multiply(curves[name], factor), unit
    remark_on_units(units, options.units)

    source = Loaded(pa.table(curves), places=list(rows))
    source.units, source.order, source.may_lack_columns = units, columns[0], True
    positions = [columns[0], *filter(_POSITION.match, columns)]
    source.left_out = dict.fromkeys(positions, "a depth or position")
    return source


def _header(lines: Iterable[str]) -> Any:
    import lasio

    # lasio is given only the three sections that matter, under the titles that it knows best.
    kept, title = [], None
    for line in lines:
        if line[0] == "~":
            title = next(
                (t for t, start in _SECTIONS.items() if re.match(start, line.lower())), None
            )
        if title and re.search("^~|[.:]", line):
            kept.append(title if line[0] == "~" else line)
    try:
        # A skipped line does no harm: were it a curve's, the rows would be too wide.
        return lasio.read(
            io.StringIO("\n".join([*kept, ""])),
            ignore_data=True,
            ignore_header_errors=True,
            mnemonic_case="preserve",
        )
    except (LookupError, ValueError, lasio.exceptions.LASHeaderError) as error:
        raise ValueError(f"The LAS file's header cannot be read ({error}).") from None


def _steps(lines: Lines, width: int, settings: dict[str, str]) -> Iterator[tuple[int, list[str]]]:
    """Each depth's values with its first line's number. In a wrapped file they take several."""
    separator, is_wrapped = _SEPARATORS.get(settings.get("DLM", "")), settings.get("WRAP") == "YES"
    step: list[str] = []
    for number, line in lines:
        if not step:
            start = number
        if separator:
            step += [cell.strip(' "') for cell in line.split(separator)]
        else:
            step += shlex.split(line) if '"' in line else _RUN_ON.sub(" ", line).split()
        if len(step) == width:
            yield start, step
            step = []
        elif len(step) > width or not is_wrapped:
            break
    if step:
        raise ValueError(
            f"Line {start:,} has {len(step)} values, but the LAS file names {width} curves."
        )


def _curve(cells: pa.ChunkedArray, null: str) -> pa.ChunkedArray:
    """Numbers, less the file's NULL however it is spelled. Windows wrote NaN as `-1.#IND`."""
    try:
        values = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        spellings = pc.unique(cells).drop_null().to_pylist()
        nulls = [cell for cell in spellings if "1.#" in cell or _value(cell) == _value(null)]
        return pc.if_else(pc.is_in(cells, pa.array(nulls, pa.string())), None, cells)
    return pc.if_else(pc.equal(values, _value(null)), None, values)


def _value(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
