"""Several files read as one table, in which each row means what it means in its own file."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from kohonet import read_table
from kohonet.files.options import ReadOptions
from kohonet.files.reading import open_table


@pytest.fixture
def write(tmp_path):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_text(text)
        return [tmp_path / f"{name}.csv" for name in texts]

    return write


def assert_holds(frame, columns):
    pd.testing.assert_frame_equal(frame, pd.DataFrame(columns), check_dtype=False)


def test_columns_are_matched_by_name_and_the_last_stays_last(write):
    paths = write(a="x,Depth,y\n1,2,u\n", b="depth,z,x,y\n3,4,5,v\n")
    expected = {"x": [1, 5], "Depth": [2, 3], "z": [np.nan, 4], "y": [*"uv"]}
    assert_holds(read_table(paths), expected | {"file": ["a.csv", "b.csv"]})
    assert open_table(paths, ReadOptions()).group == "file"
    assert open_table(paths[:1], ReadOptions()).columns == ["x", "Depth", "y"]


def test_each_file_keeps_its_own_decimal_mark_and_format(write, tmp_path):
    paths = write(a="x;y\n1.200,5;u\n2.500;u\n", b='x,y\n"1,200",v\n2.5,v\n')
    pd.DataFrame({"x": [0.125], "y": ["w"]}).to_parquet(tmp_path / "c")
    assert read_table([*paths, tmp_path / "c"])["x"].tolist() == [1200.5, 2500, 1200, 2.5, 0.125]
    assert read_table([paths[0], tmp_path / "c"])["x"].tolist() == [1200.5, 2500, 0.125]


def test_a_pattern_counts_and_folders_tell_equal_names_apart(tmp_path):
    for day in (10, 2):
        (tmp_path / f"day{day}").mkdir()
        (tmp_path / f"day{day}" / "t.csv").write_text(f"x,file\n{day},own\n")
    expected = {"x": [2, 10], "file": "own", "file (2)": ["day2/t.csv", "day10/t.csv"]}
    assert_holds(read_table(tmp_path / "*" / "t.csv"), expected)
    with pytest.raises(FileNotFoundError, match="No file matches"):
        read_table(tmp_path / "*.las")


def test_blocks_and_a_clusters_pieces_are_the_whole(write):
    source = open_table(write(a="x,y\n1,u\n2,v\n", b="z,y\n3,w\n"), ReadOptions())
    assert pa.concat_tables(source.blocks()).equals(source.cells())
    assert pa.concat_tables(read() for read in source.pieces()).equals(source.cells())


def test_a_column_that_a_sparse_file_lacks_is_zero(write):
    assert read_table(write(a="1 1:2\n", b="0 2:3\n"))["feature 2"].tolist() == [0, 3]


def test_one_wide_sparse_file_keeps_all_sparse(write):
    source = open_table(write(a="1 1:2\n", b="0 500000:3\n"), ReadOptions())
    assert source.cells().to_pydict() == {"label": ["1", "0"], "file": ["a.csv", "b.csv"]}
    assert dict(source.matrix.todok()) == {(0, 1): 2, (1, 500_000): 3}


ROWS = "".join(f"{row}.5,{row % 3}\n" for row in range(60))


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (f"x,y\n{ROWS}oops,1\n", r"b\.csv: Line 62, column 'x': 'oops'"),
        ("", r"b\.csv: The table is empty"),
        (ROWS, r"a\.csv has a header and b\.csv seems to have none"),
        (f"p,q\n{ROWS}", r"b\.csv has no column in common"),
    ],
)
def test_a_refusal_names_its_file(write, second, message):
    with pytest.raises(ValueError, match=message):
        read_table(write(a=f"x,y\n{ROWS}", b=second, c=f"x,y\n{ROWS}"))


def test_a_file_given_twice_is_refused(write):
    with pytest.raises(ValueError, match=r"a\.csv is given twice"):
        read_table(write(a=ROWS) * 2)
