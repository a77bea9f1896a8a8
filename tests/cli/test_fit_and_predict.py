import gzip
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kohonet
from kohonet.short_names import CLASSIFIERS

QUICK = ("--model", "perceptron")


@pytest.fixture
def fitted(run, flowers):
    """Fit on a frame, and give a function that predicts for another."""

    def fitted(frame=flowers, *options, **saving):
        frame.to_csv("train.csv", **{"index": False} | saving)
        outcome = run("fit", "train.csv", "-o", "model", *QUICK, *options)
        assert outcome.status == 0, outcome.err
        return outcome

    return fitted


def predict(run, frame, *options, **saving):
    frame.to_csv("new.csv", **{"index": False} | saving)
    return run("predict", "model", "new.csv", *options)


def error_of(outcome):
    return float(re.search(r"Error: ([\d.]+)%", outcome.out)[1])


def test_the_default_model_from_file_to_answers(run, flowers):
    flowers.to_csv("train.csv", index=False)
    outcome = run("fit", "train.csv", "-o", "model")
    assert "Target: 'kind', with 3 classes" in outcome.out
    assert "Categories (1): 'soil'" in outcome.out
    assert "on 90 held-out rows; always guessing the largest class errs on 66.7%" in outcome.out
    assert error_of(outcome) < 15
    assert isinstance(kohonet.load("model"), kohonet.KohonenClassifier)

    new = flowers.drop(columns="kind")
    new.loc[7, "seeds"] = 500
    answers = predict(run, new).table
    assert list(answers) == ["prediction", "p_aster", "p_iris", "p_rose", "novel"]
    assert (answers["prediction"] == flowers["kind"]).mean() > 0.85
    assert answers.iloc[:, 1:4].astype(float).sum(axis=1).tolist() == pytest.approx([1] * 90, 1e-5)
    assert answers["novel"][7] == "True"
    assert (answers["novel"] == "True").sum() < 6


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_model_by_its_name(run, flowers, name):
    flowers.to_csv("train.csv", index=False)
    assert error_of(run("fit", "train.csv", "-o", "model", "--model", name)) < 25
    assert type(kohonet.load("model")).__name__ == CLASSIFIERS[name]
    assert (predict(run, flowers).table["prediction"] == flowers["kind"]).mean() > 0.75


def test_settings_reach_the_model(run, flowers):
    flowers.to_csv("train.csv", index=False)
    options = "--model hybrid --prototypes 7 --hidden 5,4 --algorithm wta --no-refine --seed 3"
    options += " --class-weight rose=2 --set scale=None"
    run("fit", "train.csv", "-o", "model", *options.split())
    settings = kohonet.load("model").get_params()
    expected = {"n_prototypes": 7, "hidden_layer_sizes": (5, 4), "algorithm": "wta"}
    expected |= {"refine": False, "random_state": 3, "class_weight": {"rose": 2}, "scale": None}
    assert expected.items() <= settings.items()


def test_the_error_is_not_that_of_the_training_rows(run):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(100, 200))).add_prefix("x")
    noise.assign(y=rng.choice(["a", "b"], 100)).to_csv("noise.csv", index=False)
    assert error_of(run("fit", "noise.csv", "-o", "model", *QUICK)) > 30


def test_a_group_is_held_out_whole(fitted):
    rng = np.random.default_rng(0)
    wells = np.repeat(np.arange(30), 6)
    rows = rng.normal(size=(30, 60))[wells] + rng.normal(0, 0.01, (180, 60))
    frame = pd.DataFrame(rows).add_prefix("x").assign(well=wells, y=wells % 2)
    assert error_of(fitted(frame, "--ignore", "well", "--group", "none")) < 5
    assert error_of(fitted(frame, "--group", "well")) > 25


def test_unlabelled_rows_and_weights(run, fitted, flowers):
    frame = flowers.assign(weight=(flowers["kind"] != "rose") * 2.0)
    frame.loc[::3, "kind"] = None
    outcome = fitted(frame, "--weight", "weight")
    assert "Without a label: 30 rows" in outcome.out
    assert "on 40 held-out rows, weighted by 'weight'" in outcome.out
    assert set(predict(run, flowers).table["prediction"]) == {"aster", "iris"}


SPELLINGS = {
    "russian.csv": lambda t, p: t.to_csv(p, index=False, sep=";", decimal=",", encoding="cp1251"),
    "unicode.txt": lambda t, p: t.to_csv(p, index=False, sep="\t", encoding="utf-16"),
    "headerless.data": lambda t, p: t.to_csv(p, index=False, sep=" ", header=False, na_rep="?"),
    "indexed.csv.gz": lambda t, p: t.to_csv(p),
    "serial.csv": lambda t, p: t.set_axis(t.index + 101).to_csv(p, index_label="Nr"),
    "shouted.csv": lambda t, p: t.rename(columns=lambda c: f" {c.upper()} ").to_csv(p, index=False),
    "book.xlsx": lambda t, p: t.to_excel(p, index=False, engine="xlsxwriter"),
    "table.parquet": lambda t, p: t.to_parquet(p),
}  # fmt: skip


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_gives_the_same_bytes(run, fitted, flowers, name):
    fitted()
    expected = run("predict", "model", "train.csv").out
    SPELLINGS[name](flowers, name)
    assert run("predict", "model", name).out == expected
    run("fit", name, "-o", "other", *QUICK)
    assert run("predict", "other", name).out == expected


def test_standard_input(run, fitted):
    fitted()
    packed = gzip.compress(Path("train.csv").read_bytes())
    expected = run("predict", "model", "train.csv").out
    assert run("predict", "model", "-", stdin=packed).out == expected


def test_identifiers_dates_and_giveaways_are_named(run, fitted, flowers):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(flowers.index // 3, "D")
    frame = flowers.assign(no=range(90), day=days, code=flowers["kind"].str[0])
    remarks = fitted(frame, "--target", "kind").err
    assert "Left out as an identifier: 'no'" in remarks
    assert "Left out as a date: 'day'" in remarks
    assert "'code' alone gives away the target" in remarks
    assert kohonet.load("model").encoder_.columns == ["length", "width", "seeds", "soil", "code"]

    fitted(frame[["day", "kind"]], "--use", "day")
    early_and_late = pd.DataFrame({"day": ["2024-01-01", "2024/01/30"]})
    assert predict(run, early_and_late).table["prediction"].tolist() == ["aster", "rose"]


@pytest.mark.parametrize(
    "labels",
    [("+1", "-1"), ("007", "7"), ("1.0", "2.50"), ("NA", "None"), ("-", "<=50K"), ("10", "-3")],
)
def test_labels_come_back_as_written(run, fitted, flowers, labels):
    frame = flowers.assign(kind=np.where(flowers["kind"] == "aster", *labels))
    fitted(frame)
    assert set(predict(run, frame).table["prediction"]) == set(labels)


def test_a_slip_in_a_labels_case_gives_the_clean_result(run, fitted, flowers):
    fitted()
    expected = predict(run, flowers).out
    flowers.loc[[5, 70], "kind"] = ["Aster", " rose "]
    assert "took 'Aster' for 'aster'" in fitted(flowers).err
    assert predict(run, flowers.assign(soil=flowers["soil"].str.upper())).out == expected


@pytest.mark.parametrize("header", [True, False])
def test_one_row_is_read_as_the_model_knows_its_columns(run, fitted, flowers, header):
    frame = flowers.assign(soil=flowers["kind"].map({"aster": "007", "iris": "7", "rose": "x"}))
    fitted(frame)
    expected = predict(run, frame).table
    for row in (0, 3, 40):
        for columns in (frame.columns, frame.columns[:-1]):
            answer = predict(run, frame.loc[[row], columns], header=header).table
            assert answer.iloc[0, 1:].astype(float).tolist() == pytest.approx(
                expected.iloc[row, 1:].astype(float).tolist(), abs=2e-6
            )


def test_a_headerless_file_with_its_target_first(run, fitted, flowers):
    frame = flowers[["kind", "length", "width"]].assign(kind=np.repeat([1, 2, 3], 30))
    fitted(frame, "--target", "1", header=False)
    expected = predict(run, frame, header=False).out
    assert predict(run, frame.iloc[:, 1:], header=False).out == expected
    assert predict(run, frame).out == expected
    refusal = predict(run, flowers, header=False).refusal
    assert "matched by position, but there are 5 where the model expects 2 or 3" in refusal


def test_columns_are_matched_by_name(run, fitted, flowers):
    fitted()
    expected = predict(run, flowers).out
    assert predict(run, flowers.iloc[:, ::-1].assign(extra="oops")).out == expected
    assert "lacks 'width'" in predict(run, flowers.drop(columns="width")).refusal
    assert "did not learn: 90, in 'soil'" in predict(run, flowers.assign(soil="лёсс")).err


def test_a_category_as_pandas_and_r_write_it(run, fitted, flowers):
    fitted(flowers, "--text", "seeds")
    new = flowers[:4].assign(seeds=["1", "2", None, "3"], soil=["торф", None, None, "глина"])
    expected = predict(run, new).out
    outcome = predict(run, new.astype({"seeds": float}), na_rep="NA")
    assert (outcome.out, outcome.err) == (expected, "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_empty_rows_keep_their_places(run, fitted, flowers, encoding):
    fitted()
    outcome = predict(run, flowers.reindex([0, -1, -2, 1, -3]), encoding=encoding)
    assert outcome.table["prediction"].tolist() == ["aster", "", "", "aster"]
    assert "left blank: 2." in outcome.err


def test_a_lone_column_is_not_split(run, fitted):
    fitted(pd.DataFrame({"town": ["New York", "New Delhi"] * 9, "y": ["us", "in"] * 9}))
    answers = predict(run, pd.DataFrame({"town": ["New Delhi", "New York"]})).table
    assert answers["prediction"].tolist() == ["in", "us"]


def test_a_libsvm_row_may_omit_its_last_features(run):
    rows = [f"{'+-'[row % 2]}1 {1 + 2 * (row % 2)}:{1 + row % 3}\n" for row in range(30)]
    Path("train").write_text("".join(rows))
    run("fit", "train", "-o", "model", *QUICK)
    assert run("predict", "model", "-", stdin=b"0 1:2\n").table["prediction"].tolist() == ["+1"]


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_kept_columns_are_unchanged(run, fitted, flowers, name):
    fitted()
    new = flowers[:3].assign(id=["007", "1e3", "NA"], note=["=1+1", "+1", "a, b"], prediction=5)
    predict(run, new, "--keep", "id", "--keep", "note", "--keep", "prediction", "-o", name)
    written = kohonet.read_table(name, text=["id", "note"])
    assert written["id"].tolist() == ["007", "1e3", "NA"]
    assert written["note"].tolist() == ["'" * name.endswith("csv") + "=1+1", "+1", "a, b"]
    assert written["prediction"].tolist() == ["aster"] * 3
    assert written["prediction (2)"].tolist() == [5] * 3


def test_kept_cells_that_a_sheet_has_no_number_for(run, fitted, flowers):
    fitted()
    predict(run, flowers[:2].assign(limit=["inf", "1"]), "--keep", "limit", "-o", "out.xlsx")
    assert kohonet.read_table("out.xlsx", text=["limit"])["limit"].tolist() == ["inf", "1"]
    flowers.assign(photo=b"\xff").to_parquet("new.parquet")
    outcome = run("predict", "model", "new.parquet", "--keep", "photo", "-o", "out.xlsx")
    assert "'photo' holds bytes" in outcome.refusal


def test_a_model_fitted_in_python(run, flowers):
    flowers["is_long"] = flowers["length"] > 6
    model = kohonet.Perceptron().fit(flowers.drop(columns="kind"), flowers["kind"])
    kohonet.save(model, "model")
    assert predict(run, flowers).table["prediction"].tolist() == model.predict(flowers).tolist()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit none.csv -o model", "No such file or directory: none.csv"),
        ("fit train.csv -o model --target knd", "no column 'knd'; did you mean 'kind'?"),
        ("fit train.csv -o model --target 6", "no column '6'; the table has 'length', "),
        ("fit train.csv -o model --target length --model mlp", "--model mlp is for classes"),
        ("fit train.csv -o model --task number", "'aster'"),
        ("fit train.csv -o model --columns pet*", "No column is like 'pet*'"),
        ("predict model train.csv --coverage 0.5", "for a model that predicts a number"),
        ("predict model train.csv --quantiles 16,84", "levels within 0 and 1"),
        ("fit train.csv -o model --target kind --ignore 5", "only one of --target"),
        ("fit one.csv -o model", "only one class, 'aster'"),
        ("fit infinite.csv -o model", "'width' holds infinity"),
        ("fit train.csv -o model --model forest", "no model 'forest'"),
        ("fit train.csv -o model --model mlp --prototypes 5", "has no setting n_prototypes"),
        ("fit train.csv -o model --model hybrid --prototypes 2000000", "not 2000000"),
        ("fit train.csv -o model --class-weight tulip=2", "'tulip', which is not a class"),
        ("fit train.csv -o ./train.csv", "would change this command's input"),
        ("fit train.csv -o model --report model", "Two outputs"),
        ("fit train.csv -o none/model", "no folder none"),
        ("fit train.csv -o one.csv", "-o names a model's file"),
        ("map train.csv -o one.csv", "--cells writes each row's cell"),
        ("fit train.csv -o model.cod", "Only a map"),
        ("fit train.csv -o model --encoding hex", "no encoding called 'hex'"),
        ("fit infinite.csv -o model --target width", "target 'width' holds infinity"),
        ("predict model train.csv -o answers.xls", "not as answers.xls"),
        ("predict model train.csv -o model", "would change this command's input"),
        ("predict model . -o answers.parquet", "would change this command's input"),
        ("predict model train.csv --keep id", "no column 'id'"),
        ("predict train.csv model", "is not a kohonet model"),
    ],
)
def test_bad_input_gets_one_sentence_and_changes_no_file(run, fitted, flowers, command, message):
    fitted()
    flowers[:30].to_csv("one.csv", index=False)
    flowers.fillna(np.inf).to_csv("infinite.csv", index=False)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(*command.split()).refusal
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_write_protected_file_is_not_replaced(run, fitted, monkeypatch):
    fitted()
    Path("model").chmod(0o444)
    # Root may write anything, so ask the file's mode instead.
    monkeypatch.setattr("os.access", lambda path, wanted: Path(path).stat().st_mode >> 6 & wanted)
    assert "write-protected" in run("fit", "train.csv", "-o", "model").refusal


def test_the_demo_spares_other_files_of_its_names(run):
    Path("wine.csv").write_text("mine")
    assert "would write over" in run("demo", ".").refusal
    assert Path("wine.csv").read_text() == "mine"


def test_ctrl_c_leaves_the_earlier_model(run, fitted, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    fitted()
    earlier = Path("model").read_bytes()
    monkeypatch.setattr(np, "savez", interrupt)
    assert run("fit", "train.csv", "-o", "model", *QUICK).status == 130
    assert Path("model").read_bytes() == earlier


def test_a_closed_pipe_is_no_error_to_report(fitted, flowers):
    fitted()
    pd.concat([flowers] * 100).to_csv("long.csv", index=False)
    command = [sys.executable, "-m", "kohonet", "predict", "model", "long.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"prediction")
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "kohonet", "fit", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--target" in done.stdout
    assert not re.search(r"\| +(numpy|pandas|pyarrow|numba|sklearn)$", done.stderr, re.MULTILINE)
