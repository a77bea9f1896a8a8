"""Write results a block at a time as CSV, xlsx or Parquet, by the file's name."""

import os
import sys
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.atomic import replacing
from kohonet.files.guessing.cell_types import NUMBER, as_written

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL_LENGTH = 1_048_576, 16_384, 32_767
_NOT_WRITTEN = (".xls", ".ods", ".json", ".npy", ".arff", ".zip", ".xlsx.gz", ".parquet.gz")
_FORMULA_START = r"^\s*[-+=@]"
_HARMLESS = "|".join([*NUMBER.values(), r"^[-+=@/\s]*$", r"^\s*[-+]?[\d.,]+%?\s*$"])


def write_table(
    blocks: pd.DataFrame | Iterable[pa.Table], path: str | os.PathLike[str] | None
) -> None:
    """Write a frame, or tables with one schema. Without a path, CSV goes to standard output.

    No text is written so that a spreadsheet would run it. The file appears whole or not at all.
    """
    if isinstance(blocks, pd.DataFrame):
        blocks = [pa.Table.from_pandas(blocks, preserve_index=False)]
    blocks = iter(blocks)
    if (first := next(blocks, None)) is None:
        raise ValueError("The table has no rows.")
    schema, blocks = first.schema, chain([first], blocks)
    suffixes = [suffix.lower() for suffix in Path(path or "").suffixes[-2:]] or [""]
    is_parquet = suffixes[-1] in (".parquet", ".pq")
    if "".join(suffixes).endswith(_NOT_WRITTEN):
        raise ValueError(f"Tables are written as .csv, .tsv, .xlsx or .parquet, not as {path}.")
    for field in () if is_parquet else schema:
        if pa.types.is_nested(field.type) or "binary" in str(field.type):
            held = "lists" if pa.types.is_nested(field.type) else "bytes"
            raise ValueError(
                f"The column {field.name!r} holds {held}, which only Parquet can store."
            )
    if path is None or str(path) == "-":
        sys.stdout.flush()
        _write_text(schema, blocks, sys.stdout.buffer, ",")
        sys.stdout.flush()
        return
    with replacing(path) as draft:
        if suffixes[-1] == ".xlsx":
            _write_workbook(schema, blocks, draft)
        elif is_parquet:
            _write_parquet(schema, blocks, draft)
        else:
            packing = "gzip" if suffixes[-1] == ".gz" else None
            with pa.output_stream(draft.open("wb"), packing) as file:
                _write_text(schema, blocks, file, "\t" if ".tsv" in suffixes else ",")


def _write_text(
    schema: pa.Schema, blocks: Iterator[pa.Table], file: BinaryIO, separator: str
) -> None:
    """pyarrow's own writer would put every string in quotes."""
    header = pa.table([[name] for name in schema.names], names=schema.names)
    for block in chain([header], blocks):
        fields = [_fields(column) for column in block.columns]
        fields[-1] = pc.binary_join_element_wise(fields[-1], "\n", "")
        for lines in pc.binary_join_element_wise(*fields, separator).chunks:
            file.write(
                pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()
            )


def _fields(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = as_written(column).cast(pa.string()).fill_null("")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return text
    encoded = text.combine_chunks().dictionary_encode()
    values = encoded.dictionary
    is_formula = pc.and_not(
        pc.match_substring_regex(values, _FORMULA_START),
        pc.match_substring_regex(values, _HARMLESS),
    )
    values = pc.if_else(is_formula, pc.binary_join_element_wise("'", values, ""), values)
    # A spreadsheet may split at semicolons or tabs too, and find a formula behind one.
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(values, '"', '""'), '"', "")
    values = pc.if_else(pc.match_substring_regex(values, '[",;\t\r\n]'), quoted, values)
    return pa.chunked_array([values.take(encoded.indices)])


def _write_parquet(schema: pa.Schema, blocks: Iterator[pa.Table], path: Path) -> None:
    import pyarrow.parquet

    repeating = [field.name for field in schema if not pa.types.is_floating(field.type)]
    with pyarrow.parquet.ParquetWriter(path, schema, use_dictionary=repeating) as writer:
        for block in blocks:
            writer.write_table(block)


def _write_workbook(schema: pa.Schema, blocks: Iterator[pa.Table], path: Path) -> None:
    import xlsxwriter

    too_large = ValueError(
        f"A sheet holds at most {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
        f"{_SHEET_CELL_LENGTH:,} characters in a cell; write CSV or Parquet instead."
    )
    settings = {
        "constant_memory": True,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    rows = (
        row for block in blocks for row in zip(*(c.to_pylist() for c in block.columns), strict=True)
    )
    try:
        with xlsxwriter.Workbook(path, settings) as book:
            sheet = book.add_worksheet()
            sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
            for kind in (int, Decimal):
                sheet.add_write_handler(kind, _write_exact_number)
            for number, row in enumerate(chain([schema.names], rows)):
                if sheet.write_row(number, 0, row):
                    raise too_large
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _write_exact_number(
    sheet: Any, row: int, column: int, value: int | Decimal, *_: Any
) -> int | None:
    """A spreadsheet keeps 15 digits, so a longer identifier has to be text."""
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    is_long = abs(int(value)) >= 10**15 or Decimal(f"{value:.15g}") != value
    return sheet.write_string(row, column, text) if is_long else None
