from pathlib import Path

import numba
import pytest

import kohonet
from kohonet.cli.running import reporting


def test_map_writes_the_cells_that_predict_gives(run, flowers):
    flowers.to_csv("t.csv", index=False)
    options = ("--target", "kind", "--shape", "4x6", "--regions", 3, "--keep", "kind")
    cells = run("map", "t.csv", "-o", "map", "--report", "map.html", *options).table
    som = kohonet.load("map")
    assert som.encoder_.columns == ["length", "width", "seeds", "soil"]
    assert cells["cell"].astype(int).tolist() == som.predict(flowers).tolist()
    assert cells["region"].astype(int).tolist() == som.regions(3)[som.predict(flowers)].tolist()
    assert (
        cells["row"].astype(int) * 6 + cells["column"].astype(int) == som.predict(flowers)
    ).all()
    assert run("predict", "map", "t.csv", "--keep", "kind").table.equals(cells)
    assert "aster" in Path("map.html").read_text(encoding="utf-8")


def test_a_codebook_gives_the_cells_of_the_map_that_wrote_it(run, flowers):
    rows = flowers[["length", "seeds", "kind"]].to_csv(sep=" ", header=False, index=False)
    Path("t.dat").write_text(f"2\n{rows}")
    cells = run("map", "t.dat", "-o", "t.cod", "--shape", "3x5").table
    assert Path("t.cod").read_text().startswith("2 hexa 5 3")
    assert run("predict", "t.cod", "t.dat").table["cell"].equals(cells["cell"])


def test_a_report_holds_a_rows_values_only_when_asked(run, flowers):
    flowers.assign(who=[f"person-{row}" for row in range(90)]).to_csv("t.csv", index=False)
    fit = ("fit", Path("t.csv").resolve(), "--target", "kind", "-o", "model", "--report", "t.html")
    assert run(*fit).status == 0
    page = Path("t.html").read_text(encoding="utf-8")
    assert "person-" not in page
    assert str(Path.cwd()) not in page
    assert run(*fit, "--reveal", "who").status == 0
    assert "person-" in Path("t.html").read_text(encoding="utf-8")


def test_demo_ends_by_naming_its_report(run):
    outcome = run("demo")
    assert outcome.status == 0
    assert outcome.out.splitlines()[-1].endswith(str(Path("kohonet-demo/report.html").resolve()))
    answers = kohonet.read_table("kohonet-demo/predictions.csv")
    assert (answers["prediction"] == answers["cultivar"]).mean() > 0.9
    assert Path("kohonet-demo/report.html").stat().st_size > 1000


@pytest.mark.parametrize(("is_compiled", "n_lines"), [(False, 1), (True, 0)])
def test_compiling_is_announced(capsys, is_compiled, n_lines):
    kernel = numba.njit(lambda value: value + 1)
    if is_compiled:
        kernel(1)
    reporting(lambda: kernel(1))()
    assert capsys.readouterr().err.count("Compiling") == n_lines
