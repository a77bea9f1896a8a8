from pathlib import Path

import pandas as pd


def test_compare_prints_writes_draws_and_reports(run, flowers):
    flowers.assign(bed=flowers.index % 4).to_csv("flowers.csv", index=False)
    outcome = run(
        *(
            "compare",
            "flowers.csv",
            "--group",
            "bed",
            "--model",
            "distributed",
            "--model",
            "forest",
        ),
        *("--algorithm", "wta", "--sizes", "3,9", "--repeats", 1, "--jobs", 1, "-o", "table.csv"),
        *("--curves", "curves.csv", "--plot", "sizes.png", "--report", "study.html"),
    )
    assert outcome.status == 0, outcome.err
    table = pd.read_csv("table.csv", index_col="model")
    assert table.index.tolist() == ["distributed (wta)", "forest"]
    assert table["error"].max() < 0.3
    assert f"{table['error']['forest']:.1%}" in outcome.out
    assert "4-fold cross-validation on 90 rows, held out in whole groups of 'bed'" in outcome.out
    assert pd.read_csv("curves.csv")["neurons"].tolist() == [3 + 3 + 3, 9 + 3 + 3]
    assert Path("sizes.png").read_bytes().startswith(b"\x89PNG")
    assert "distributed (wta)" in Path("study.html").read_text(encoding="utf-8")


def test_compare_refuses_clearly(run, flowers):
    flowers.to_csv("flowers.csv", index=False)
    assert "no model 'tree'" in run("compare", "flowers.csv", "--model", "tree").refusal
    assert "4,16,64" in run("compare", "flowers.csv", "--sizes", "many").refusal
    assert "input" in run("compare", "flowers.csv", "--curves", "flowers.csv").refusal
