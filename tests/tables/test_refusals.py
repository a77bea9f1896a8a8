"""What cannot be read for certain is refused, by its cause and place."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from kohonet import read_table
from kohonet.files import limits

ROWS = "".join(f"{row}.5,{row % 7},x\n" for row in range(30))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


REFUSALS = {
    "The table is empty": "",
    "a header but no rows": "a,b,c\n",
    "Line 35, column 'a': 'oops' is not a number": f'Title\n\na,b,c\n{ROWS}\noops,1,"x\ny"\n{ROWS}',
    "Line 1, column 'column 1': 'oops'": f"oops,1,4,5\n{ROWS.replace('x', '4,5')}",
    "Line 2, column 'a': '1,234' may hold a decimal comma": 'a,b\n"1,234",x\n12,y\n',
    "Line 32, column 'b': 'two'": f"a,b,c\n{ROWS}1,two,x\n1,six,x\n",
    "Line 4, column 'a': '4.125' stands among": "a;b\n3,5;x\n4,25;y\n4.125;x\n",
    "Line 1,502 opens a quote that is": f'a,b,c\n{ROWS * 50}1,2,"x\n{ROWS}1,2,"y"\n{ROWS}',
    "Line 32 has 2 cells, but the table has 3": f"a,b,c\n{ROWS}1,2",
    "Line 1,502 has 4 cells": f"a,b,c\n{ROWS * 50}1,2,3,4\n{ROWS}",
    "Line 32 opens a quote": f'a,b,c\n{ROWS}1,2,"x\n{ROWS}',
    "Line 1,502 opens a quote": f'a,b,c\n{ROWS * 50}1,2,"x\n{ROWS}',
    "header has 2 names, but the rows below it have 3": f"a,b\n{ROWS}",
    "not all utf-8 text; name its `encoding=`": f"a,b,c\n{ROWS * 5000}1,2,é\n".encode("cp1252"),
    "no format that kohonet reads": b"\x01\0\0\0\0" + bytes(range(256)),
    "damaged or cut short": gzip.compress(ROWS.encode())[:-20],
    "Parquet data cannot be read": pd.DataFrame({"a": [1]}).to_parquet()[:-20],
    "archive or workbook is damaged": b"PK\x03\x04 cut short",
    "holds Python objects": npy(np.array([[{}]])),
    "holds no table": npy(np.zeros((2, 2, 2))),
    "ARFF file cannot be read": "@relation r\n@attribute a {x}\n@data\nx,y\n",
    "Line 3 has 1 values, but should have 2": "2\n1 2\n3\n",
    "100,001 columns; the limit is 100,000": "1," * 100_000 + "1\n",
    "2,000,000,001 columns": "1 2000000000:1\n",
    "limit of 100,000 characters": f"a,b,c\n{ROWS}1,2,{'x' * 100_001}\n",
    "A line is longer than the limit": "x" * limits.MAX_LINE_LENGTH,
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusal(tmp_path, message):
    content = REFUSALS[message]
    (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "t")


def test_files_that_unpack_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 1 << 20)
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"0,0\n" * 2_000_000))
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 8_000_000)
    for name in ("t.gz", "t.xlsx"):
        with pytest.raises(ValueError, match="200 times its size"):
            read_table(tmp_path / name)


def test_a_cell_in_a_sheets_far_corner(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", "oops")
    with pytest.raises(ValueError, match="1,048,576 rows and 16,384 columns"):
        read_table(tmp_path / "t.xlsx")


def test_a_stray_word_in_a_sheet_is_reported_by_its_row(tmp_path):
    table = pd.DataFrame({"a": [1.5, 2.5, "oops", 4.5], "b": [*"wxyz"]})
    table.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, engine="xlsxwriter")
    with pytest.raises(ValueError, match="Row 6, column 'a': 'oops'"):
        read_table(tmp_path / "t.xlsx")
