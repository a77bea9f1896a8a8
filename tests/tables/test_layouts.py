"""What stands around and between a table's rows, on every way of reading them."""
# ruff: noqa: E501

import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from kohonet import read_table
from kohonet.files.options import ReadOptions
from kohonet.files.readers import delimited
from kohonet.files.readers.grid import laid_out
from kohonet.files.reading import open_table
from kohonet.files.scratch import scratch_file, scratch_files

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "site": rng.choice(["north", "south"], 300),
        "iron": rng.normal(30, 4, 300).round(1),
        "zinc": rng.normal(50, 9, 300).round(2),
        "kind": rng.choice(["sand", "loam"], 300),
    }
)
HEADER, *LINES = TABLE.to_csv(index=False, lineterminator="\n").splitlines(keepends=True)
ROWS, UPPER, LOWER = "".join(LINES), "".join(LINES[:150]), "".join(LINES[150:])


def summary(heading, statistic, rows=TABLE, kind=""):
    iron, zinc = rows[["iron", "zinc"]].agg(statistic)
    return f"{heading},{iron:.2f},{zinc:.2f},{kind}\n"


@pytest.fixture(params=["whole", "streamed", "in pieces", "on a sheet"])
def read(request, tmp_path, monkeypatch):
    def read(text, **settings):
        options = ReadOptions(**settings)
        (tmp_path / "t").write_text(text, encoding="utf-8", newline="")
        if request.param != "whole":
            for name in ("LARGE_BYTES", "BLOCK_BYTES", "PARSED_BYTES"):
                monkeypatch.setattr(delimited, name, 1000)
        if request.param == "on a sheet":
            rows = list(csv.reader(io.StringIO(text.replace("\ufeff", ""))))
            width = max(map(len, rows))
            grid = {n: row + [""] * (width - len(row)) for n, row in enumerate(rows, 1)}
            source = laid_out(grid, options)
        else:
            source = open_table(tmp_path / "t", options)
        if request.param == "in pieces":
            cells = pa.concat_tables(piece() for piece in source.pieces())
        else:
            cells = pa.concat_tables(source.blocks())
        return source.frame(cells, dict.fromkeys(source.used_columns(cells)))

    read.way = request.param
    return read


AROUND = {
    "units": f"{HEADER},g/kg,%,\n{ROWS}",
    "one unit": f"{HEADER},,ppm,\n{ROWS}",
    "units and types": f"Survey\n{HEADER},[g],[g],\ntext,float,float,label\n{ROWS}",
    "questions": f'{HEADER}Where?,How much?,How much zinc?,What?\n' + ",".join(['"{""ImportId"":""Q""}"'] * 4) + f"\n{ROWS}",
    "a laboratory's rows": f"{HEADER}Units,ppm,ppm,\nDetection limit,0.1,0.05,\nMethod,FA25,4A,\n{ROWS}",
    "a limit below the units": f"{HEADER},ppm,ppm,\nLOD,0.1,0.05,\n{ROWS}",
    "the name of an index": f"{HEADER},g,kg,\nsite,,,\n{ROWS}",
    "a survey's kinds of answer": f"{HEADER},,Open-Ended Response,Response\n{ROWS}",
    "dashes": f"{HEADER}----,----,----,----\n{ROWS}",
    "footnote": f"{HEADER}{ROWS}\nSource: a survey, 2024\nInvented\n",
    "footnote without a gap": f"{HEADER}{ROWS}* provisional,,,\n",
    "numbered footnotes": f"{HEADER}{ROWS}\n1 Measured dry.\n2 Estimated, see the text.\n",
    "word after a gap": f"{HEADER}{ROWS},,,\nEnd,,,\n,,,\n",
    "row count": f"{HEADER}{ROWS}(300 rows)\n",
    "end of a DOS file": f"{HEADER}{ROWS}".replace("\n", "\r\n") + "\r\n",
    "stacked": f"{HEADER}{UPPER}\ufeff{HEADER}{LOWER}",
    "stacked with titles": f"May\n{HEADER},g,kg,\n{UPPER}\nJune\n{HEADER},g,kg,\n{LOWER}",
    "stacked with totals": f"{HEADER}{UPPER}{summary('Σ', 'sum', TABLE[:150])}{HEADER}{LOWER}{summary('Σ', 'sum', TABLE[150:])}",
    "total and average": HEADER + ROWS + summary("Total", "sum") + summary("Average", "mean"),
    "mean above the sum": HEADER + ROWS + summary("Mittel", "mean") + summary("Summe", "sum"),
    "mean alone": HEADER + ROWS + "\n" + summary("平均", "mean") + "\nSource: a survey\n",
    "total without a heading": HEADER + ROWS + summary("", "sum"),
    "total without its last cell": HEADER + ROWS + summary("Total", "sum").replace(",\n", "\n"),
    "total on top": HEADER + summary("Welt", "sum") + ROWS,
    "subtotals": HEADER + UPPER + summary("Zwischen", "sum", TABLE[:150]) + LOWER + summary("Zwischen", "sum", TABLE[150:]) + summary("Alle", "sum"),
    "notes of many shapes": f'{HEADER}{ROWS}\n,Source: a survey,,\n"Note: one\ntwo",,,\n',
    "five statistics": HEADER + ROWS + "".join(summary(s, s) for s in ("min", "max", "mean", "median", "std")),
}  # fmt: skip


@pytest.mark.parametrize("name", AROUND)
def test_only_the_table_is_read(read, name):
    pd.testing.assert_frame_equal(read(AROUND[name]), TABLE, check_dtype=False)


@pytest.mark.parametrize(
    "last",
    [
        "east,31.5,48.2,peat\n",
        "total,11.5,18.2,sand\n",
        "north farm,,,\n",
        summary("north", "mean", kind="sand"),  # a row whose gaps were filled with means
        "north,9000,15000,sand\n",
    ],
)
def test_an_unusual_last_row_stays(read, last):
    assert len(read(HEADER + ROWS + last)) == 301


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("iron,,zinc,,\nconc,sd,conc,sd,kind", "iron conc,iron sd,zinc conc,zinc sd,kind"),
        ("am,,pm,,kind\nin,out,in,out,", "am in,am out,pm in,pm out,kind"),
        ("am,am,pm,pm,kind\nin,out,in,out,\nm,m,kg,kg,", "am in,am out,pm in,pm out,kind"),
        ("Metals,,Others,,\nFe,Zn,pH,clay,kind", "Fe,Zn,pH,clay,kind"),
        (",iron,zinc,depth,kind\nno,g/kg,mg/kg,m,class", "unnamed 1,iron,zinc,depth,kind"),
        ("25%,50%,75%,5 kg,kind", "25%,50%,75%,5 kg,kind"),
    ],
)
def test_names(read, header, names):
    frame = read(header + "\n" + "".join(f"{n}.5,2,3,{n % 4},x\n" for n in range(20)))
    assert (list(frame), len(frame)) == (names.split(","), 20)


def test_years_name_columns_of_any_size(read):
    frame = read("land,2019,2020\n" + "".join(f"L{n},{n * 300},{n * 310}\n" for n in range(20)))
    assert (list(frame), len(frame)) == (["land", "2019", "2020"], 20)
    assert len(read("".join(f"x,{1990 + n},{1991 + n}\n" for n in range(20)))) == 20


def test_a_category_may_be_spelled_like_a_laboratorys_heading(read):
    assert len(read("test,value\n" + "LDL,3.5\nHDL,1.2\n" * 10)) == 20


def test_a_first_row_is_data_unless_it_is_unlike_the_others(read):
    counts = "".join(f"{a},{b},{c}\n" for a, b, c in rng.integers(0, 5, (20, 3)))
    assert len(read(f"0,1,2\n{counts}")) == 21
    assert len(read(f"0,1,2\n{counts.replace(',', '.5,')}")) == 20
    assert len(read(f"0,1,2\n{counts.replace(',', '.5,')}", expected=["column 1"])) == 21
    assert len(read("$5.50,12%,1:30\n$7.25,9%,2:45\n$6.00,3%,0:10\n")) == 3


def test_rows_without_cells_keep_their_places_where_they_get_answers(read):
    np.testing.assert_array_equal(
        read("x\n\n1.5\n\n2.5\n3\n\n")["x"], [np.nan, 1.5, np.nan, 2.5, 3]
    )
    text = f"{HEADER},,,\n{UPPER},,,\n{LOWER},,,\n"
    assert len(read(text)) == 300
    assert np.flatnonzero(read(text, keeps_gaps=True)["iron"].isna()).tolist() == [0, 151]


@pytest.mark.parametrize("closing", ['north,1,2,sand"\n', 'north,1,2,"sand\n'])
@pytest.mark.parametrize("n_between", [0, 100])
def test_stray_quotes_swallow_no_rows(read, closing, n_between):
    if read.way == "on a sheet":
        return
    text = HEADER + ROWS * 4 + 'north,1,2,"sand\n' + "".join(LINES[:n_between]) + closing + ROWS * 4
    with pytest.raises(ValueError, match="Line 1,202 opens a quote"):
        read(text)


def test_cells_of_several_lines_and_inch_marks(read):
    text = HEADER + (UPPER + 'north,1,2,5" pipe\n' + LOWER + 'north,1,2,"a,\nb, c\n"\n') * 4
    assert read(text)["kind"].value_counts()[["a,\nb, c", '5" pipe']].tolist() == [4, 4]


def test_stray_separators_after_the_last_column(tmp_path):
    rows = "".join(f"{n},5;{n};;{',' * (n % 3)}\n" for n in range(30))
    (tmp_path / "t").write_text(f"a;b;;,,,\n{rows}" + ";;;,,,\n" * 30 + "\x1a")
    assert read_table(tmp_path / "t").to_dict("list") == {"a": [n + 0.5 for n in range(30)], "b": [*range(30)]}  # fmt: skip


def test_a_line_is_found_among_stacked_tables(tmp_path):
    (tmp_path / "t").write_text(f"{HEADER}{UPPER},,,\n{HEADER}north,oops,2,sand\n{LOWER}")
    with pytest.raises(ValueError, match="Line 154, column 'iron': 'oops'"):
        read_table(tmp_path / "t")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", "żwir ił glina"), ("cp1250", "jíl písek štěrk"), ("cp1251", "да нет"), ("cp1251", "мг/кг °C"),
        ("cp1252", "Malmö Umeå Tromsø"), ("cp1252", "°C µg/m³"), ("cp1252", "(£) (€)"), ("cp1252", "Müller señor"),
        ("cp1253", "άμμος πηλός"), ("cp1254", "İzmir Muğla"), ("cp1254", "çakıl kum"), ("gbk", "砂土 黏土"),
        ("cp932", "砂 粘土"), ("cp949", "모래 점토"), ("cp950", "台北 高雄"), ("utf-16-le", "é x"), ("utf-8", "é x"),
    ],
)  # fmt: skip
def test_code_pages(tmp_path, encoding, words):
    labels = words.split() * 10
    pd.DataFrame({"x": 1.5, "y": labels}).to_csv(tmp_path / "t", index=False, encoding=encoding)
    assert read_table(tmp_path / "t")["y"].tolist() == labels


def test_copies_are_removed():
    with scratch_files():
        assert (copy := scratch_file()).exists()
    assert not copy.exists()


def test_a_short_clean_table_loses_no_row(tmp_path):
    rng = np.random.default_rng(0)
    makers = [
        lambda n: rng.normal(5, 2, n).round(1),
        lambda n: rng.integers(0, 4, n),
        lambda n: np.arange(1, n + 1) * 100,
        lambda n: np.where(rng.random(n) < 0.3, np.nan, rng.integers(0, 90, n)),
        lambda n: rng.choice(["a", "b", "mean", "New York City", "no: never"], n),
        lambda n: ["".join(rng.choice([*"abcdef"], 5)) for _ in range(n)],
    ]
    for _ in range(60):
        n_rows, chosen = rng.integers(1, 12), rng.integers(len(makers), size=rng.integers(1, 5))
        table = pd.DataFrame({f"x{at}": makers[m](n_rows) for at, m in enumerate([*chosen, 0])})
        table.to_csv(tmp_path / "t", index=False)
        assert read_table(tmp_path / "t").shape == table.shape, table.to_csv(index=False)
