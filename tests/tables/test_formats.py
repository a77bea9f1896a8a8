"""Each format's own way to say names, gaps, labels and weights is understood."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import pickle
import sys
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import scipy.io
import scipy.sparse
import xlsxwriter

from kohonet import Perceptron, read_table
from kohonet.files.options import ReadOptions
from kohonet.files.reading import open_table

TABLE = pd.DataFrame({"iron": [1.5, np.nan, 3.25], "n": [1, 2, 3], "soil": ["sand", "да", "sand"]})
CSV = TABLE.to_csv(index=False).encode()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t"


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_reads(path, expected, **options):
    pd.testing.assert_frame_equal(
        read_table(path, **options),
        pd.DataFrame(expected),
        check_dtype=False,
        check_categorical=False,
    )


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


WRITERS = {
    "bzip2": lambda path: saved(path, bz2.compress(CSV)),
    "xz": lambda path: saved(path, lzma.compress(CSV)),
    "zip": lambda path: saved(path, zipped(**{"d/t": CSV, "README": "x", "__MACOSX/._t": "x"})),
    "JSON Lines": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "JSON": lambda path: TABLE.to_json(path, orient="records", indent=2),
    "Feather": TABLE.to_feather,
    "SPSS": lambda path: pyreadstat.write_sav(TABLE, path),
    "Stata": lambda path: TABLE.to_stata(path, write_index=False, version=118),
    "SAS": lambda path: pyreadstat.write_xport(TABLE, path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_table_reads_back(path, name):
    WRITERS[name](path)
    assert_reads(path, TABLE)


def test_a_zip_of_several_tables_needs_a_choice(path):
    saved(path, zipped(a=CSV, b="x\n1\n"))
    with pytest.raises(ValueError, match="The zip holds 'a' and 'b'"):
        read_table(path)
    assert_reads(path, TABLE, sheet="a")


def test_json_records_may_differ_nest_and_mark_gaps(path):
    records = [{"a": 1.5, "b": {"c": [1, 2]}}, {"a": "NA", "d": "x"}, {"a": 2, "d": None}]
    saved(path, "\n\n".join(map(json.dumps, records)))
    expected = {"a": [1.5, None, 2], "b.c.1": [1, None, None], "b.c.2": [2, None, None]}
    assert_reads(path, expected | {"d": [None, "x", None]})


def test_codes_become_their_labels_but_measurements_stay(path):
    table = pd.DataFrame({"age": [20.0, 35, 50, 99], "soil": [1.0, 2, 9, 1]})
    labels = {"age": {99: "99 or more"}, "soil": {1: "sand", 2: "clay", 9: "no answer"}}
    pyreadstat.write_sav(table, path, variable_value_labels=labels, missing_ranges={"soil": [9]})
    assert_reads(path, table.assign(soil=["sand", "clay", None, "sand"]))
    table.assign(soil=pd.Categorical([*"abba"])).to_stata(path, write_index=False)
    assert_reads(path, table.assign(soil=[*"abba"]))


def test_anndata_and_the_extra_that_it_needs(path, monkeypatch):
    import anndata

    obs = pd.DataFrame({"type": pd.Categorical([*"TB"])}, pd.Index(["c1", "c2"], dtype=object))
    obs["type"] = obs["type"].cat.set_categories(pd.Index([*"TB"], dtype=object))
    var = pd.DataFrame(index=pd.Index(["CD3", "CD19"], dtype=object))
    anndata.AnnData(scipy.sparse.csr_matrix(np.eye(2)), obs, var).write_h5ad(path)
    assert_reads(path, {"obs_names": ["c1", "c2"], "CD3": [1, 0], "CD19": [0, 1], "type": [*"TB"]})
    assert list(open_table(path, ReadOptions()).left_out) == ["obs_names", "type"]
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(ImportError, match=r"pip install 'kohonet\[anndata\]'"):
        read_table(path)


def las(rows, wrap="NO", unit="US/F"):
    curves = f"DEPT.M : depth\nGR.GAPI :\nDT.{unit} :\nLITH. :\n"
    top = f"# A well\n~Version\nVERS. 2.0 :\nWRAP. {wrap} :\n~Well\nNULL. -999.2500 :\n"
    return f"{top}~Curve\n{curves}~A DEPT GR DT LITH\n{rows}"


LOGS = {"DEPT": [100, 100.5], "GR": [31.5, 12.5], "DT": [80, None], "LITH": [3, 4]}
STEPS = "100.0 31.5 80 3\n100.5 12.5 -999.25 4\n"


@pytest.mark.parametrize(
    "content",
    [
        las(STEPS),
        gzip.compress(las(STEPS).replace("\n", "\r\n").encode()),
        las("100.0\n31.5 80\n3\n100.5\n12.5 -999.25\n4\n", wrap="YES"),
        las("100.0 31.5 80 3\n# note\n\n100.5 12.5-999.250 4\n\x1a"),
        las(STEPS.replace(" ", ", ")),
        las(STEPS.replace(" ", ",")).replace("2.0 :", "3.0 :\nDLM. COMMA :"),
        las(STEPS.replace("-999.25", "-1.#IND")).replace("~A", "~Core_Definition\nTOP.M :\n~A"),
        las(STEPS).replace("~Curve", "~curve").replace("~Well", "~Well\nbroken line"),
    ],
)
def test_las(path, content):
    assert_reads(saved(path, content), LOGS)
    source = open_table(path, ReadOptions())
    assert (source.order, source.units) == ("DEPT", {"GR": "GAPI", "DT": "US/F"})


def test_a_log_in_other_units_is_converted_to_those_of_the_first_well(tmp_path):
    metric = saved(tmp_path / "b", las("100 20 500 3\n", unit="us/m"))
    both = read_table([saved(tmp_path / "a", las(STEPS)), metric])
    assert both["DT"].iloc[-1] == pytest.approx(152.4)
    assert read_table(metric)["DT"].tolist() == [500]


ARFF = "@relation r\n@attribute\ta\tnumeric % mass\n@attribute 'b c' {x, 'y, z'} % kind\n@data\n"
KEEL = (
    "@relation r\n@attribute c {1, 2}\n@attribute a real [0, 9]\n@attribute b {1, 2}\n"
    "@attribute spare real\n@inputs a, b\n@outputs c\n@data\n1, 2.5, 2, 0\n"
)
ORANGE = "a\tkind\tb\tnote\nc\tsand loam\td\ts\n\tclass\t\tmeta\n1.5\tsand\t1\thi\n?\tloam\t2\n"


@pytest.mark.parametrize(
    ("text", "expected", "roles"),
    [
        (ARFF + "1.5\tx % one\n?\t'y, z'\n", {"a": [1.5, None], "b c": ["x", "y, z"]}, {}),
        (
            ARFF + '1.5,x,{2}\n{0 3, 1 "y, z"}, {0.5}\n{0 4}\n',
            {"a": [1.5, 3, 4], "b c": ["x", "y, z", "x"], "weight": [2, 0.5, 1]},
            {"weight": "weight"},
        ),
        (
            KEEL,
            {"c": [1], "a": [2.5], "b": ["2"], "spare": [0]},
            {"label": "c", "left_out": {"spare": "not among the file's @inputs"}},
        ),
        (
            ORANGE,
            {"a": [1.5, None], "kind": ["sand", "loam"], "b": [*"12"], "note": ["hi", None]},
            {"label": "kind", "left_out": {"note": "set aside by the file's header"}},
        ),
        (
            "2\n#n p q\nNaN 2 cat weight=3\n3 4.5 dog\n",
            {"p": [None, 3], "q": [2, 4.5], "label": ["cat", "dog"], "weight": [3, 1]},
            {"label": "label", "weight": "weight"},
        ),
        ("p\tq\nc\td\nm\ti\nc\ti\n", {"p": [*"cmc"], "q": [*"dii"]}, {"label": None}),
    ],
)
def test_what_a_header_declares(path, text, expected, roles):
    assert_reads(saved(path, text), expected)
    source = open_table(path, ReadOptions())
    assert {role: getattr(source, role) for role in roles} == roles


def test_a_hidden_sheet_and_one_about_the_data_are_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        TABLE.dtypes.astype(str).to_excel(book, sheet_name="Read me")
        TABLE[::-1].to_excel(book, sheet_name="Old", index=False)
        TABLE.to_excel(book, sheet_name="New", index=False)
        book.sheets["New"].activate()
        book.sheets["Old"].hide()
    assert_reads(tmp_path / "t.xlsx", TABLE)
    assert read_table(tmp_path / "t.xlsx", sheet="Old")["n"].tolist() == [3, 2, 1]


@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_a_partitioned_folder_keeps_its_keys_and_their_place(path, writer):
    table = pd.DataFrame({"site": ["007", "010", "7"], "year": [2020, 2021, 2021], "y": [*"uvu"]})
    if writer == "pandas":
        table.to_parquet(path, partition_cols=["site", "year"], index=False)
    else:
        import polars

        polars.from_pandas(table).write_parquet(path, partition_by=["site", "year"])
    pd.testing.assert_frame_equal(
        read_table(path).sort_values("site", ignore_index=True), table, check_dtype=False
    )


@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json", ".hoodie/x"])
def test_a_table_with_a_log_of_changes_is_refused(path, log):
    (path / log).parent.mkdir(parents=True)
    (path / log).write_text("{}")
    (path / "data").mkdir()
    for part in "ab":
        TABLE.to_parquet(path / "data" / part)
    for named in (path, path / "data", path / "data" / "*"):
        with pytest.raises(ValueError, match="also hold deleted rows"):
            read_table(named)


def test_a_folder_of_one_kind_of_file_is_several_files(tmp_path):
    for name in ("a.csv", "b.csv", "README.txt", ".DS_Store"):
        saved(tmp_path / name, CSV)
    assert read_table(tmp_path)["file"].tolist() == ["a.csv"] * 3 + ["b.csv"] * 3
    saved(tmp_path / "c.las", las(STEPS))
    with pytest.raises(ValueError, match=r"several kinds, '\.csv' and '\.las'"):
        read_table(tmp_path)


def mat():
    scipy.io.savemat(file := io.BytesIO(), {"x": np.eye(2)})
    return file.getvalue()


REFUSALS = {
    "R's own": gzip.compress(b"X\n\0\0\0\3\0\4\3\1\0\3\5\0"),
    "rds or RData": lzma.compress(b"RDX3\nX\n\0\0\0\3"),
    "MATLAB's own": mat(),
    "pickle": pickle.dumps(TABLE),
    "HTML or XML": "<html><table><tr><td>1</td></tr></table></html>",
    "LiDAR": b"LASF" + bytes(200),
    "JSON, but not a table": TABLE.to_json(),
    "Line 2 is not valid JSON": '{"a": 1}\n{"a": \n{"a": 2}\n',
    "Line 15 has 3 values, but the LAS file names 4": las(STEPS + "101 1 2"),
    "Line 13 has 5 values": las("100\n1 2\n3 4\n", wrap="YES"),
    "line 5 has 3 values for 2 attributes": ARFF + "1,x,2\n",
    "archive or workbook is damaged": bz2.compress(CSV)[:-9],
    "The sav file cannot be read": b"$FL2@(#) cut short",
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusal(path, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(path, REFUSALS[message]))


def test_a_workbooks_times_mean_what_they_do_in_text(tmp_path):
    cells = {
        "day": (datetime.date(9999, 12, 31), "yyyy-mm-dd", "9999-12-31"),
        "clock": (datetime.time(13, 50), "hh:mm", "13:50"),
        "took": (datetime.timedelta(hours=36), "[h]:mm:ss", '"1 day, 12:00:00"'),
        "code": ("12345678901234567890123", "@", "12345678901234567890123"),
    }
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for at, (name, (value, pattern, _)) in enumerate(cells.items()):
            sheet.write_column(
                0, at, [name, value, value], book.add_format({"num_format": pattern})
            )
    row = ",".join(text for *_, text in cells.values())
    saved(tmp_path / "t.csv", "\n".join([",".join(cells), row, row]))
    assert_reads(tmp_path / "t.xlsx", read_table(tmp_path / "t.csv"))
    assert read_table(tmp_path / "t.xlsx").loc[0, "took"] == 1.5


def test_new_rows_are_read_in_the_models_units_and_may_lack_a_log(tmp_path):
    steps = "".join(f"{100 + step} {step % 7} {80 + step} {step % 2}\n" for step in range(20))
    model = Perceptron().fit(
        read_table(saved(tmp_path / "a", las(steps)))[["GR", "DT"]], [0, 1] * 10
    )
    new = saved(tmp_path / "b", las("100 500 3\n", unit="us/m").replace("GR.GAPI :\n", ""))
    assert_reads(new, {"GR": [np.nan], "DT": [152.4]}, like=model)
