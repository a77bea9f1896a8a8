"""JSON Lines, and JSON that is a list of records."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa

from kohonet.files.guessing.text import TextFile
from kohonet.files.limits import MAX_DENSE_CELLS, check_shape
from kohonet.files.opened import Loaded
from kohonet.files.options import ReadOptions
from kohonet.tables import names

_BATCH = 10_000  # records held as Python objects at once
# Numbers stay as they are written, so a column is judged as it would be in delimited text.
# pyarrow's parser rounds long integers, and refuses "NA" among numbers.
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
_NO_TABLE = "The file is JSON, but not a table: a list of records, or a record on each line."


def is_json(lines: list[str]) -> bool:
    return bool(re.match(r'(\[\s*)?\{\s*"(\\.|[^"\\])*"\s*:|\[\s*\[', "".join(lines[:3])))


def open_json(file: TextFile, options: ReadOptions) -> Loaded:
    records = _records(file)
    places: list[int] = []
    batches = []
    columns: dict[str, None] = {}
    while batch := list(islice(records, _BATCH)):
        places += [number for number, _ in batch]
        rows = [dict(_cells(record)) for _, record in batch]
        columns |= {name: None for row in rows for name in row}
        check_shape(len(places), len(columns), MAX_DENSE_CELLS)
        batches.append(pa.Table.from_pylist(rows, pa.schema((n, pa.string()) for n in columns)))
    table = pa.concat_tables(batches, promote_options="default")
    source = Loaded(table.rename_columns(names.from_header(columns)), places=places)
    source.may_lack_columns = True
    return source


def _records(file: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record with its line's number or, in a list, its position."""
    lines = ((number, line) for number, line in enumerate(file.lines(), 1) if line.strip())
    first = next(line.strip() for line in file.head if line.strip())
    if first[0] == "[" or first == "{":
        content = _parsed("".join(file.lines()), 1)
        records: Any = enumerate(content if isinstance(content, list) else [content], 1)
    else:
        records = ((number, _parsed(line, number)) for number, line in lines)
    is_alone = first == "{" or sum(bool(line.strip()) for line in file.head) == 1
    for number, record in records:
        if not isinstance(record, dict):
            raise ValueError(_NO_TABLE)
        if (
            is_alone
            and first[0] == "{"
            and any(isinstance(v, dict | list) for v in record.values())
        ):
            raise ValueError(_NO_TABLE)  # a document, or a table by columns
        yield number, record


def _parsed(text: str, first_line: int) -> Any:
    try:
        return _decode(text.rstrip())
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise ValueError(f"Line {line:,} is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise ValueError(_NO_TABLE) from None


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    """A nested value's name is its path: `site.depth`, `bands.1`."""
    for key, value in record.items():
        if isinstance(value, list):
            value = {str(position): item for position, item in enumerate(value, 1)}
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        else:
            yield prefix + key, None if value in (None, "") else str(value)
