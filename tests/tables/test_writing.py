import csv
import errno
import zipfile
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from kohonet import read_table
from kohonet.files.atomic import replacing
from kohonet.files.writing import write_table

FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", '=A("b,c")']
HARMLESS = ["+1", "-", "-1.5", "<=50K", "007", "a;=b", "two\nlines", "да", "{=1}", "mailto:x"]


def test_csv_escapes_formulas_and_nothing_else(tmp_path):
    write_table(pd.DataFrame({"=name": FORMULAS + HARMLESS, "n": -1.5}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "n"]
    assert rows == [[text, "-1.5"] for text in [f"'{text}" for text in FORMULAS] + HARMLESS]


def test_xlsx_holds_text_as_text(tmp_path):
    write_table(pd.DataFrame({"=name": FORMULAS + HARMLESS, "id": 2**60}), tmp_path / "t.XLSX")
    assert b"<f" not in zipfile.ZipFile(tmp_path / "t.XLSX").read("xl/worksheets/sheet1.xml")
    with (tmp_path / "t.XLSX").open("rb") as file:
        sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False)
    assert sheet.to_python() == [
        ["=name", "id"],
        *([text, str(2**60)] for text in FORMULAS + HARMLESS),
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.xlsx", "t.parquet"])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "Disk full")])
def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path, name, failure):
    def blocks():
        yield pa.table({"a": [1]})
        raise failure

    (tmp_path / name).write_text("earlier")
    with pytest.raises(type(failure)):
        write_table(blocks(), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    (private := tmp_path / "private").write_text("old")
    private.chmod(0o600)
    (link := tmp_path / "link").symlink_to(private)
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink()
    assert private.read_text() == "new"
    assert private.stat().st_mode & 0o777 == 0o600


def test_a_sheet_gets_long_numbers_as_text(tmp_path):
    cells = [Decimal(10**22 + 1), Decimal("1.000000000000000001"), Decimal("2.5")]
    write_table(pd.DataFrame({"a": cells}), tmp_path / "t.xlsx")
    assert list(map(Decimal, read_table(tmp_path / "t.xlsx", text=["a"])["a"])) == cells
