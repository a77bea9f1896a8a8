import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kohonet

QUICK = ("--model", "perceptron")


def fit(run, frame, *options):
    frame.to_csv("train.csv", index=False)
    return run("fit", "train.csv", "-o", "model", *options)


def learned_columns():
    return kohonet.load("model").encoder_.columns


def error_of(outcome):
    return float(re.search(r"Error: ([\d.]+)", outcome.out)[1])


@pytest.fixture
def patients():
    """Random labels by patient, and enough columns to remember each patient."""
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(30), 6)
    rows = rng.normal(size=(30, 60))[patient] + rng.normal(0, 0.01, (180, 60))
    frame = pd.DataFrame(rows).add_prefix("x")
    return frame.assign(patient_id=[f"P{n}" for n in patient], y=patient % 2)


@pytest.mark.parametrize(
    "options", [(), ("--ignore", "patient_id"), ("--columns", "x*")], ids=" ".join
)
def test_a_repeated_identifier_is_the_group(run, patients, options):
    outcome = fit(run, patients, *QUICK, *options)
    assert "held out in whole groups of 'patient_id'" in outcome.out
    assert error_of(outcome) > 25


@pytest.mark.parametrize("options", [(), ("--stream",)], ids=" ".join)
def test_subjects_under_any_heading_are_the_group_but_a_town_is_learned(run, patients, options):
    cows = patients.iloc[:, 55:].rename(columns={"patient_id": "cow"})
    cows.insert(0, "town", [f"T{row % 29}" for row in cows.index])
    outcome = fit(run, cows, *options)
    assert "held out in whole groups of 'cow'" in outcome.out
    assert error_of(outcome) > 25
    assert "town" in learned_columns()
    assert "cow" not in learned_columns()


def test_the_user_may_say_otherwise(run, patients):
    assert error_of(fit(run, patients, *QUICK, "--group", "none")) < 5
    outcome = fit(run, patients.assign(visit=patients.index % 6), *QUICK, "--order", "visit")
    assert "in stretches of 'visit'" in outcome.out
    assert float(re.search(r"unseen values of 'patient_id'.* ([\d.]+)%", outcome.out)[1]) > 25
    assert "visit" not in learned_columns()


def test_several_files_are_groups_and_come_back_beside_the_answers(run, flowers):
    for number in range(3):
        flowers[number::3].to_csv(f"bed{number}.csv", index=False)
    beds = ["bed0.csv", "bed1.csv", "bed2.csv"]
    outcome = run("fit", *beds, "-o", "model", *QUICK)
    assert "Target: 'kind'" in outcome.out
    assert re.search(r"By group: 'bed0.csv' [\d.]+%, 'bed1.csv'", outcome.out)
    assert learned_columns() == ["length", "width", "seeds", "soil"]
    assert run("predict", "model", *beds).table["file"].tolist() == np.repeat(beds, 30).tolist()
    assert "input" in run("predict", "model", "bed*.csv", "-o", "bed1.csv").refusal


def test_a_file_for_each_class_is_no_group(run, flowers):
    for kind, rows in flowers.groupby("kind"):
        rows.to_csv(f"{kind}.csv", index=False)
    assert error_of(run("fit", "aster.csv", "iris.csv", "rose.csv", "-o", "model", *QUICK)) < 25


def test_columns_by_name_or_pattern(run, flowers):
    names = ["Fe, total", "NK1/1 [%]", "CD3", "CD4"]
    frame = flowers.set_axis([*names, "kind"], axis=1).assign(Fe=1.5, junk=["1", "2", "3"] * 30)
    fit(run, frame, *QUICK, "--target", "kind", "--columns", "Fe, total,NK1/1 [%], cd*")
    assert learned_columns() == names


def test_notes_beside_the_table_are_not_its_target(run, flowers):
    outcome = fit(run, flowers.assign(**{"": pd.Series(["mean", 5.2])}), *QUICK)
    assert "Target: 'kind'" in outcome.out
    assert "Left out as notes beside the table: 'unnamed 6'" in outcome.err


def test_a_column_read_as_text_is_learned_from_as_text(run, flowers):
    flowers.insert(0, "cost", [str(1000 + row % 30) for row in range(90)])
    flowers.insert(0, "sample", [str(500100 + 7 * row) if row % 9 else "STD" for row in range(90)])
    outcome = fit(run, flowers, *QUICK, "--text", "cost")
    assert "Left out as an identifier: 'sample'" in outcome.err
    assert len(kohonet.load("model").encoder_.categories[0]) == 30


@pytest.mark.parametrize(
    "labels",
    [
        ("1.1", "1.10", "1.2"),
        ("1234567890123456789", "1234567890123456788", "1"),
        ("12345678901234567890123", "12345678901234567890124", "1"),
    ],
)
def test_labels_that_a_float_would_merge(run, flowers, labels):
    frame = flowers.assign(kind=np.repeat(labels, 30))
    frame.loc[4, "kind"] = None
    assert "with 3 classes" in fit(run, frame, *QUICK).out
    assert set(run("predict", "model", "train.csv").table["prediction"]) == set(labels)


def test_an_empty_weight_is_refused_with_its_line(run, flowers):
    frame = flowers.assign(w=pd.Series(1.0, range(90)).drop(7))
    assert fit(run, frame, "--weight", "w").refusal.startswith("Line 9, column 'w': the weight is")


def test_a_row_with_no_value_gets_a_blank_answer(run, flowers):
    fit(run, flowers, *QUICK)
    flowers.reindex([0, -1, 89]).assign(id=[*"abc"]).to_csv("new.csv", index=False)
    outcome = run("predict", "model", "new.csv", "--keep", "id")
    assert outcome.out.splitlines()[2] == "b,,,,"
    assert outcome.table["prediction"].tolist() == ["aster", "", "rose"]
    assert "left blank: 1." in outcome.err


def test_missing_names_a_mark(run, flowers):
    fit(run, flowers.fillna(7777), *QUICK, "--missing", "7777")
    expected = run("predict", "model", "train.csv").out
    fit(run, flowers, *QUICK)
    assert run("predict", "model", "train.csv").out == expected


def test_a_number_from_file_to_intervals(run, flowers):
    frame = flowers.assign(length=flowers["length"] * 1e-9)
    outcome = fit(run, frame, "--target", "length")
    assert "Target: 'length', a number from" in outcome.out
    assert re.search(r"Error: [5-8]\.\d\de-10 \(root mean square\) on 90", outcome.out)
    assert re.search(r"R squared is 0\.[89]\d+\. The 90% intervals cover [89]\d", outcome.out)
    model = kohonet.load("model")
    for options, names, bounds in [
        ((), ["lower", "upper"], model.predict_interval(frame)),
        (("--coverage", 0.5), ["lower", "upper"], model.predict_interval(frame, 0.5)),
        (("--quantiles", "0.16"), ["q_0.16"], model.predict_quantiles(frame, [0.16])),
    ]:
        answers = run("predict", "model", "train.csv", *options).table
        assert list(answers) == ["prediction", *names, "novel"]
        expected = np.c_[model.predict(frame), bounds]
        assert np.allclose(answers.iloc[:, :-1].astype(float), expected, rtol=1e-5, atol=0)


def test_task_overrides_and_few_codes_are_classes(run, flowers):
    frame = flowers.assign(kind=np.repeat([30000, 65000, 70000], 30))
    assert "with 3 classes" in fit(run, frame, *QUICK).out
    assert "a number from 30,000 to 70,000." in fit(run, frame, "--task", "number").out


def test_several_targets_of_a_model_from_python(run, flowers):
    model = kohonet.KohonenRegressor(random_state=0).fit(flowers, ["length", "seeds"])
    kohonet.save(model, "model")
    flowers.to_csv("new.csv", index=False)
    answers = run("predict", "model", "new.csv").table
    assert np.allclose(answers["prediction_seeds"].astype(float), model.predict(flowers)[:, 1])
    upper = model.predict_interval(flowers)[:, 0, 1]
    assert np.allclose(answers["upper_length"].astype(float), upper)


def test_predict_imports_no_scikit_learn(run, flowers):
    fit(run, flowers)
    run("predict", "model", "train.csv")  # so that its kernels are compiled
    command = [sys.executable, "-X", "importtime", "-m", "kohonet", "predict", "model", "train.csv"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert len(done.stdout.splitlines()) == 91
    assert not re.search(r"\| +(sklearn|scipy\.(linalg|sparse|special))$", done.stderr, re.M)


def test_messages_name_options_and_remarks_print_once(run, capsys):
    from kohonet.cli.wording import with_option_names
    from kohonet.progress import remark, showing_progress

    with showing_progress(with_option_names):
        remark("Give `encoding=`.")
        remark("Give `encoding=`.")
    assert capsys.readouterr().err == "Give --encoding.\n"
    Path("odd.csv").write_text("a,b\n1,x\n2,y\n")
    assert "--task is 'classes' or" in run("fit", "odd.csv", "-o", "m", "--task", "x").refusal


def test_a_wide_libsvm_file_stays_sparse(run):
    rng = np.random.default_rng(0)
    words = [sorted({5 + row % 2, *rng.integers(10, 3_000, 3)}) for row in range(90)]
    rows = [f"{row % 2} {' '.join(f'{at}:1' for at in own)}\n" for row, own in enumerate(words)]
    Path("train").write_text("".join(rows))
    outcome = run("fit", "train", "-o", "model")
    assert f"{sum(map(len, words))} cells are not zero" in outcome.out, outcome.err
    assert error_of(outcome) < 10
    for new in (b"0 5:1\n0 6:1\n", b"0 5:1 9000:1\n0 6:1\n"):
        assert run("predict", "model", "-", stdin=new).table["prediction"].tolist() == ["0", "1"]


def test_a_closed_terminal_unwinds_as_ctrl_c_does(run, flowers, monkeypatch):
    monkeypatch.setattr(np, "savez", lambda *_, **__: signal.raise_signal(signal.SIGHUP))
    earlier = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    assert fit(run, flowers, *QUICK).status == 130
    assert signal.signal(signal.SIGHUP, earlier) == signal.SIG_DFL
    assert [path.name for path in Path().iterdir()] == ["train.csv"]
