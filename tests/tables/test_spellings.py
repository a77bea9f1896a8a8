"""One table, however it was saved, reads as that table."""
# ruff: noqa: E501

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kohonet import read_table

WORDS = {
    "utf-8": ["red", "dark blue", "NA", "None", "a,b", 'say "hi"', "x;y", "<=50K", "é", "да"],
    "utf-16": ["red", "dark blue", "щетинистый", "größe"],
    "cp1251": ["щетинистый", "разноцветный", "виргинский", "светло серый"],
    "cp1252": ["café crème", "Müller", "größe", "señor"],
}
WORDS["utf-8-sig"] = WORDS["utf-8"]


def random_table(seed, n_rows, n_numbers, words):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({f"x{at}": rng.normal(0, 50, n_rows).round(2) for at in range(n_numbers)})
    table["count"] = rng.integers(-5, 2000, n_rows)
    table.loc[rng.integers(1, n_rows), "x0"] = np.nan
    table["label"] = rng.choice(words, n_rows)
    return table


def assert_same(read, table, names=True):
    if not names:
        table = table.set_axis([f"column {at + 1}" for at in range(table.shape[1])], axis=1)
    read = read.astype(dict.fromkeys(read.select_dtypes("category"), "str"))
    pd.testing.assert_frame_equal(read, table, check_dtype=False, check_exact=True)


@settings(
    max_examples=150,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    seed=st.integers(0, 2**16),
    n_rows=st.integers(8, 40),
    n_numbers=st.integers(1, 6),
    separator=st.sampled_from([",", ";", "\t", "|", ", ", " ", "   "]),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(sorted(WORDS)),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    missing=st.sampled_from(["", "?", "NA", "n/a"]),
    above=st.sampled_from(["", "Survey", "Survey of 2024, north site\n", "sep="]),
    header=st.booleans(),
    trailing=st.booleans(),
    empty_rows=st.booleans(),
    packed=st.booleans(),
)
def test_delimited_text_reads_back(
    tmp_path, seed, n_rows, n_numbers, separator, decimal, encoding, line_end, missing, above,
    header, trailing, empty_rows, packed,
):  # fmt: skip
    table = random_table(seed, n_rows, n_numbers, WORDS[encoding])
    mark = separator[0]
    missing = missing or ("?" if mark == " " else "")
    plain = table.to_csv(sep=mark, decimal=decimal, na_rep=missing, header=header, index=False)

    def quoted(cell):
        return '"' + cell.replace('"', '""') + '"' if mark in cell or '"' in cell else cell

    lines = [
        separator.join(map(quoted, row)) + separator * trailing
        for row in csv.reader(io.StringIO(plain), delimiter=mark)
    ]
    if empty_rows:
        lines[3:3] = ["", "  "]
        lines += [mark * (table.shape[1] - 1), ""]
    if above == "sep=":
        lines.insert(0, f"sep={mark}")
    elif above and header:
        lines[:0] = above.split("\n")
    content = line_end.join(lines).encode(encoding)
    path = tmp_path / "table.txt"
    path.write_bytes(gzip.compress(content) if packed else content)
    assert_same(read_table(path), table, names=header)


@pytest.fixture
def table():
    return random_table(0, 30, 3, ["red", "dark blue", "NA", "да"])


def test_workbook_with_a_title_and_a_second_sheet(tmp_path, table):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"Notes": ["see the next sheet"]}).to_excel(book, sheet_name="N", index=False)
        table.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"].write(1, 1, "Survey of 2024")
        table[:5].to_excel(book, sheet_name="Few", index=False)
    assert_same(read_table(tmp_path / "t.xlsx"), table)
    assert_same(read_table(tmp_path / "t.xlsx", sheet="few"), table[:5])
    with pytest.raises(ValueError, match="no sheet 'Lots'; the workbook has 'N', 'Data' and 'Few'"):
        read_table(tmp_path / "t.xlsx", sheet="Lots")


def test_a_cell_merged_down_a_column_belongs_to_each_row(tmp_path):
    table = pd.DataFrame({"well": [*"aaabb"], "depth": [1, 2, 3, 1, 2], "x": 1.5})
    table.set_index(["well", "depth"]).to_excel(tmp_path / "t.xlsx", engine="xlsxwriter")
    assert_same(read_table(tmp_path / "t.xlsx"), table)


def test_parquet_folder_is_read_in_counting_order(tmp_path, table):
    for part in range(15):
        table[2 * part : 2 * part + 2].to_parquet(tmp_path / f"part.{part}.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    assert_same(read_table(tmp_path), table)


def test_parquet_files_that_differ_in_their_columns(tmp_path, table):
    first = table[:10].drop(columns="x1").assign(label=None)
    first.to_parquet(tmp_path / "1.parquet", index=False)
    table.loc[:9, ["x1", "label"]] = np.nan
    table["count"] = table["count"] + 0.5 * (table.index > 9)
    table[10:].to_parquet(tmp_path / "2.parquet", index=False)
    assert_same(read_table(tmp_path), table)


def test_parquet_index_comes_first_and_not_where_the_target_is(tmp_path, table):
    table.sample(frac=1, random_state=0).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").columns[-1] == "label"


def test_arff(tmp_path, table):
    numbers = "".join(f"@ATTRIBUTE {name} NUMERIC\n" for name in table.columns[:-1])
    rows = table.to_csv(
        header=False, index=False, na_rep="?", quotechar="'", quoting=csv.QUOTE_NONE
    )
    text = (
        f"% note\n@RELATION t\n{numbers}@attribute label {{red,'dark blue',NA,да}}\n@DATA\n{rows}"
    )
    (tmp_path / "t").write_text(text.replace(",dark blue", ",'dark blue'"), encoding="utf-8")
    assert_same(read_table(tmp_path / "t"), table)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (  # KEEL
            "@relation r\n@attribute a real[0.0, 9.0]\n@attribute b {1, 2}\n@attribute c{x, y}\n"
            "@inputs a, b\n@outputs c\n@data\n1.5, 2, x\n<null>, 1, y\n",
            {"a": [1.5, np.nan], "b": ["2", "1"], "c": ["x", "y"]},
        ),
        (  # sparse ARFF
            "@relation r\n@attribute 'a b' real\n@attribute c {x,y}\n@data\n{0 2.5, 1 y}\n{}\n",
            {"a b": [2.5, 0], "c": ["y", "x"]},
        ),
        (  # libsvm
            "+1 1:0.5 3:2 \n-1 2:-1 # note\n",
            {"feature 1": [0.5, 0], "feature 2": [0, -1], "feature 3": [2, 0], "label": [1, -1]},
        ),
        (  # SOM_PAK
            "2\n#n p q\n1 x cat\n# note\n3 4.5\n",
            {"p": [1, 3], "q": [np.nan, 4.5], "label": ["cat", np.nan]},
        ),
        ('"a" "b"\n"1" 1.5 "x"\n"2" 2.5 "y"\n', {"unnamed 1": [1, 2], "a": [1.5, 2.5], "b": [*"xy"]}),
        ("# a b\n1.0e+00 2\n3.5e+00 4\n", {"a": [1, 3.5], "b": [2, 4]}),
        ("  a     b\n  1.5  20\n 12.5   3\n", {"a": [1.5, 12.5], "b": [20, 3]}),
        ("1\t2\t3.5\n4\t\t5\t6.5\n7\t8\t9.5\n", [[1, 2, 3.5], [4, 5, 6.5], [7, 8, 9.5]]),
        ("0,5 0,25 1\n1,5 0,75 2\n", [[0.5, 0.25, 1], [1.5, 0.75, 2]]),
        ("a,b,\n1.5,2\n3.5,4\n", {"a": [1.5, 3.5], "b": [2, 4]}),
        ("a,b\n1.5,2,\n3.5,4,\n", {"a": [1.5, 3.5], "b": [2, 4]}),
        ('a,b\n"x\ny",1\nz,2\n', {"a": ["x\ny", "z"], "b": [1, 2]}),
        ('a,b\n"1,234.5",x\n−2.5,y\n', {"a": [1234.5, -2.5], "b": ["x", "y"]}),
        ("a;b\n1.234,5;x\n2\u00a0000;y\n", {"a": [1234.5, 2000], "b": ["x", "y"]}),
        (" a ,A,a\n1, x ,2\n3,y,4\n", {"a": [1, 3], "A": ["x", "y"], "a (2)": [2, 4]}),
        ("a,b\n007,1\n012,2\n", {"a": ["007", "012"], "b": [1, 2]}),
        ("a,b\nx,1\ny,2\nx,3\nTotal,6\n", {"a": [*"xyx"], "b": [1, 2, 3]}),
        ("a,b\nx,1\ny,2\nMean,1.5\n", {"a": [*"xy"], "b": [1, 2]}),
        ("a,b\nx,1\ny,9\ntotal,2\n", {"a": ["x", "y", "total"], "b": [1, 9, 2]}),
        ("a,b\n-,-\n–1.5,2\n3,4\n", {"a": [-1.5, 3], "b": [2, 4]}),
        ("Unit,X1\nRate,10\n\na,b,c\n" + "1,2,x\n" * 4, {"a": [1] * 4, "b": 2, "c": "x"}),
        ("0,1,2,y\n1.5,2,3,a\n2.5,2,3,b\n", {"0": [1.5, 2.5], "1": 2, "2": 3, "y": [*"ab"]}),
        ("0,1,2,a\n1,2,0,a\n", [[0, 1, 2, "a"], [1, 2, 0, "a"]]),
        ("2019,2020,y\n" + "1,2,a\n3,1,b\n" * 4, {"2019": [1, 3] * 4, "2020": [2, 1] * 4, "y": [*"ab"] * 4}),
        ("a;b\n" + "Lee, Ann;4,5\n" * 30, {"a": ["Lee, Ann"] * 30, "b": 4.5}),
        ("a\tb\n" + "it is so\tx\n" * 30, {"a": ["it is so"] * 30, "b": "x"}),
        ("a\n1,5\n2\n3,25\n", {"a": [1.5, 2, 3.25]}),
        ("town\nNew York\nNew Delhi\nSão Paulo\n", {"town": ["New York", "New Delhi", "São Paulo"]}),
        ("a,b,c\n" + "1,x;y,2\n" * 9, {"a": [1] * 9, "b": "x;y", "c": 2}),
        ("a;b\n" + "1,2,3,4;x\n" * 9, {"a": ["1,2,3,4"] * 9, "b": "x"}),
        ("a|b\n" + "1,5|so it is\n" * 9, {"a": [1.5] * 9, "b": "so it is"}),
        ("p,,u\nq,1.5,v\nr,2.5,u\n", [["p", np.nan, "u"], ["q", 1.5, "v"], ["r", 2.5, "u"]]),
        ('"a;""b"""\n"1;""x"""\n"2;""y"""\n', {"a": [1, 2], "b": [*"xy"]}),
        ('"flat no"\n"Flat 1"\n"Flat 2"\n', {"flat no": ["Flat 1", "Flat 2"]}),
        ('18.5   8   307\t"old car"\n' * 9, [[18.5, 8, 307, "old car"]] * 9),
        ("a,b\nx,u\ny,v\nx,v\n", {"a": [*"xyx"], "b": [*"uvv"]}),
        ("x,u\ny,u\nx,v\n", [[*"xu"], [*"yu"], [*"xv"]]),
        ("40,41,42,43,k\n3,1,2,1,1\n", {"40": [3], "41": [1], "42": [2], "43": [1], "k": [1]}),
        ("a,b\n2,x\n3,x\n4,x\n5more,y\n5more,y\n", {"a": ["2", "3", "4", "5more", "5more"], "b": [*"xxxyy"]}),
    ],
)  # fmt: skip
def test_particular_spellings(tmp_path, text, expected):
    (tmp_path / "t").write_text(text, encoding="utf-8")
    assert_same(read_table(tmp_path / "t"), pd.DataFrame(expected), isinstance(expected, dict))


def test_npy(tmp_path, table):
    numbers = table.drop(columns="label")
    np.save(tmp_path / "t.npy", np.asfortranarray(numbers, ">f8"))
    assert_same(read_table(tmp_path / "t.npy"), numbers, names=False)


def test_a_late_fraction_is_not_rounded(tmp_path):
    (tmp_path / "t").write_text("a,b\n" + "1,2\n" * 400_000 + "1.5,NA\n")
    read = read_table(tmp_path / "t")
    assert read["a"].iloc[-1] == 1.5
    assert read["b"].isna().sum() == 1


def test_options_override_each_guess(tmp_path):
    (tmp_path / "t").write_bytes("1 2 3\n10:20\n1,234:żółć\n5,678:7\n".encode("cp1250"))
    options = {"separator": ":", "encoding": "cp1250", "header": True, "skip": 1}
    read = read_table(tmp_path / "t", decimal=".", **options)
    assert read.to_dict("list") == {"10": [1234, 5678], "20": ["żółć", "7"]}
    assert read_table(tmp_path / "t", decimal=",", **options)["10"].tolist() == [1.234, 5.678]
    assert read_table(tmp_path / "t", text=["1"], **options)["10"].tolist() == ["1,234", "5,678"]
