"""A row's answer depends on the row alone: not on its neighbours, its format or the interface."""

import signal
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kohonet

QUICK = ("--model", "perceptron")
SENTINEL = -9999


def survey(seed, n_rows=60):
    """Columns whose cells could each be misread, and a class that depends on all of them."""
    rng = np.random.default_rng(seed)
    kind = np.arange(n_rows) % 2

    def noisy(scale):
        return scale * (1 + kind + rng.uniform(-0.9, 0.9, n_rows))

    table = pd.DataFrame(
        {
            "income": noisy(2000).round(-2).astype(int),
            "mass": noisy(10).round(3),
            "lead": noisy(30).round(1),
            "wait": pd.to_timedelta(noisy(1500).round(), "min"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(noisy(100).round(), "D"),
            "is_wet": noisy(1) > 1.5,
            "site": np.where(noisy(1) > 1.5, "007", rng.choice(["7", "été"], n_rows)),
            "kind": np.array(["1.1", "1.10"])[kind],
        }
    )
    table.loc[::9, "lead"] = np.nan
    return table


def german(table, path):
    typed = table.assign(
        income=table["income"].map("{:,}".format).str.replace(",", "."),
        day=table["day"].dt.strftime("%d.%m.%Y"),
        is_wet=table["is_wet"].astype(str).str.upper(),
    )
    typed.to_csv(path, index=False, sep=";", decimal=",", na_rep=str(SENTINEL), encoding="cp1252")


def american(table, path):
    typed = table.assign(
        income=table["income"].map("${:,}".format),
        mass=table["mass"].map("{:.4f} kg".format),
        day=table["day"].dt.strftime("%b %d, %Y"),
    )
    typed.to_csv(path, index=False, sep="\t", na_rep=str(SENTINEL))


def workbook(table, path):
    table.assign(wait=table["wait"].astype(str)).to_excel(path, index=False, engine="xlsxwriter")


FORMATS = {
    "plain.csv": lambda table, path: table.to_csv(path, index=False),
    "german.csv": german,
    "american.txt": american,
    "book.xlsx": workbook,
    "seconds.parquet": lambda table, path: table.astype({"wait": "m8[s]"}).to_parquet(path),
    "nanoseconds.parquet": lambda table, path: table.astype({"wait": "m8[ns]"}).to_parquet(path),
}
MARKED = ("german.csv", "american.txt")


def trained(run, table, name, interface):
    FORMATS[name](table, name)
    if interface == "command":
        options = ["--use", "day", "--use", "income", "--order", "none", "--group", "none"]
        outcome = run("fit", name, "-o", "model", *QUICK, *options)
        assert outcome.status == 0, outcome.err
    else:
        frame = kohonet.read_table(name)
        model = kohonet.Perceptron(random_state=0).fit(frame.drop(columns="kind"), frame["kind"])
        kohonet.save(model, "model")


def shares(run, name):
    return run("predict", "model", name).table[["p_1.1", "p_1.10"]].to_numpy(float)


@pytest.mark.parametrize(
    ("seed", "taught", "interface"),
    [(seed, *way) for seed, way in enumerate(product(FORMATS, ["command", "python"]))],
)
def test_an_answer_depends_on_its_row_alone(run, seed, taught, interface):
    rng, table = np.random.default_rng(seed), survey(seed)
    reference = kohonet.Perceptron(random_state=0).fit(table.drop(columns="kind"), table["kind"])
    trained(run, table, taught, interface)
    model = kohonet.load("model")
    for asked in (taught, list(FORMATS)[seed % len(FORMATS) - 1]):
        new = survey(seed + 100).drop(columns="kind").iloc[[9, *rng.integers(60, size=3), 10]]
        if (
            interface == "python" and taught not in MARKED
        ):  # only the commands note a column's range
            new = new.fillna({"lead": 30})
        expected = reference.predict_proba(new)
        for rows in (slice(None), slice(-1, None)):
            FORMATS[asked](new[rows], asked)
            np.testing.assert_allclose(shares(run, asked), expected[rows], atol=1e-4)
        like = kohonet.read_table(asked, like=model)
        np.testing.assert_allclose(model.predict_proba(like), expected[-1:], atol=1e-4)
        np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("taught", "asked", "message"),
    [
        ("{}.5 kg", "300 g", "'300 g' is not a number in kg"),
        ("{}%", "0.32", "may be a share"),
        ("{}.5", "1:30", "is a time, where the model learned plain numbers"),
        ("{}.5", "7.500\n1.234,5", "may hold a decimal point or a thousands point"),
    ],
)
def test_a_cell_that_the_model_would_misread_is_refused(run, taught, asked, message):
    rows = "".join(f"{taught.format(n * 7 % 20)}\t{'ab'[n % 2]}\n" for n in range(40))
    Path("train").write_text(f"x\ty\n{rows}")
    run("fit", "train", "-o", "model", *QUICK)
    Path("new").write_text(f"x\n{asked}\n")
    assert message in run("predict", "model", "new").refusal


def test_a_percentage_is_a_share_for_a_model_of_shares(run):
    Path("train").write_text("x,y\n" + "".join(f"{n / 40},{'ab'[n > 20]}\n" for n in range(40)))
    run("fit", "train", "-o", "model", *QUICK)
    assert run("predict", "model", "-", stdin=b"x\n5%\n").table["prediction"].tolist() == ["a"]


def test_a_usual_mark_is_missing_though_the_model_never_met_it(run):
    survey(0)[["mass", "income", "kind"]].to_csv("train", index=False)
    run("fit", "train", "-o", "model", *QUICK)
    marked, empty = (f"mass,income\n{cell},3000\n".encode() for cell in ("-999.25", ""))
    assert (
        run("predict", "model", "-", stdin=marked).out
        == run("predict", "model", "-", stdin=empty).out
    )


def test_a_rare_genotype_stays_apart(run):
    genes = np.repeat(["AA", "Aa", "aa"], [200, 18, 4])
    pd.DataFrame({"gene": genes, "y": np.where(genes == "aa", "ill", "well")}).to_csv("t.csv")
    run("fit", "t.csv", "-o", "model", *QUICK)
    assert sorted(kohonet.load("model").encoder_.categories[0]) == ["AA", "Aa", "aa"]


@pytest.mark.parametrize("first", [2**62, 10**21])
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_long_whole_numbers_stay_distinct(run, first, name):
    labels = [str(first + n % 2) for n in range(40)]
    pd.DataFrame({"x": np.arange(40) % 2 + 0.5, "y": labels}).to_csv("t.csv", index=False)
    run("fit", "t.csv", "-o", "model", *QUICK)
    run("predict", "model", "t.csv", "--keep", "y", "-o", name)
    written = kohonet.read_table(name, text=["y", "prediction"])
    assert written["y"].tolist() == written["prediction"].tolist() == labels


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="Windows has no such signal")
def test_a_closed_terminal_leaves_no_copy_of_the_data(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-m", "kohonet", "map", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write(b"1,2\n" * 100_000)  # more than a pipe holds, so copying has begun
        process.stdin.flush()
        assert list(tmp_path.glob("*.kohonet-scratch"))
        process.send_signal(signal.SIGHUP)
        process.wait(60)
    assert not list(tmp_path.glob("*.kohonet-scratch"))
