import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score

from kohonet import DistributedKohonenClassifier, HybridKohonenClassifier, compare
from kohonet.analysis.evaluating.folds import CrossValidation

X, y = load_wine(return_X_y=True)
BRIEF = HybridKohonenClassifier(max_epochs=20)


def test_every_network_runs_beside_a_forest():
    found = compare(X, y, sizes=[6], folds=2, repeats=1, n_jobs=1)
    summary = found.summary.set_index("model")
    assert list(summary.index) == [
        *("kohonen", "hybrid", "composite", "distributed", "fuzzy"),
        *("mlp", "fuzzy-mlp", "perceptron", "forest"),
    ]
    assert (summary["error"] < 0.1).all()
    assert summary.loc["hybrid":"fuzzy-mlp"].notna().all(axis=None)
    assert set(summary.index) - set(found.curves["model"]) == {"perceptron", "forest"}
    assert found.baseline == pytest.approx(1 - 71 / 178)
    assert not hasattr(found.best, "classes_")
    assert f"{summary.loc['forest', 'error']:.1%}" in str(found).splitlines()[9]


def test_errors_equal_scikit_learns_on_the_same_folds():
    found = compare(X, y, models=[RidgeClassifier()], folds=4, repeats=2, random_state=7, n_jobs=1)
    study = CrossValidation.of(X, y, is_number=False)
    folds = [(fold.train, fold.test) for fold in study.folds(study.ties, 4, 2, seed=7)]
    errors = 1 - cross_val_score(RidgeClassifier(), X, y, cv=folds)
    assert np.allclose(found.folds["error"], errors)
    assert np.allclose(found.summary[["error", "error_std"]], [errors.mean(), errors.std(ddof=1)])
    assert found.best is None


def test_enough_is_the_fewest_neurons_that_do_as_well_as_the_model_as_given():
    models = {"few": BRIEF, "grouped": DistributedKohonenClassifier(reduction=0.1, max_epochs=20)}
    found = compare(X, y, models=models, sizes=[100, 1, 4], repeats=1, n_jobs=1)
    for name, line in found.summary.set_index("model").iterrows():
        fits = found.folds[found.folds["model"] == name].fillna({"size": 0}).groupby("size")
        errors = fits["error"]
        is_good = errors.mean() <= errors.mean()[0] + errors.sem()[0]
        assert line["smallest_neurons"] == fits["neurons"].median()[is_good].min()
        assert line["smallest_neurons"] <= line["neurons"]
        assert line["error"] == pytest.approx(errors.mean()[0])
    assert found.summary["smallest_neurons"][0] > 1 + 3 + 3  # one prototype tells nothing


def test_a_number_meets_cell_means_a_line_and_a_forest():
    rng = np.random.default_rng(0)
    rows = rng.uniform(-2, 2, (150, 2))
    values = 1000 * (rows[:, 0] ** 2 + rows[:, 1])
    found = compare(rows, values, sizes=[9], folds=2, repeats=1, n_jobs=1)
    errors = found.summary.set_index("model")["error"]
    assert list(errors.index) == ["kohonen", "map", "linear", "forest"]
    assert errors["kohonen"] < errors["map"] < errors["linear"] < found.baseline
    assert found.baseline == pytest.approx(values.std())
    assert (found.best_name, type(found.best).__name__) == ("kohonen", "KohonenRegressor")
    assert f"guessing the mean errs by {values.std():,.0f}" in str(found)
    assert "map      A map that never sees the target" in str(found)


def test_algorithms_vary_and_processes_change_nothing():
    settings = {"models": {"hybrid": BRIEF, "p": "perceptron"}, "sizes": (), "repeats": 1}
    alone, shared = (compare(X, y, algorithms=["wta", "wtm"], n_jobs=n, **settings) for n in (1, 2))
    assert alone.summary["model"].tolist() == ["hybrid (wta)", "hybrid (wtm)", "p"]
    assert alone.folds["error"].tolist() == shared.folds["error"].tolist()


def test_groups_hide_what_rows_would_leak():
    rng = np.random.default_rng(0)
    groups = np.arange(300) // 5
    rows = rng.normal(size=(60, 4))[groups] + rng.normal(0, 0.01, (300, 4))
    settings = {"models": ["forest"], "folds": 3, "repeats": 1, "n_jobs": 1}
    leaky, honest = (compare(rows, groups % 2, groups=g, **settings) for g in (None, groups))
    assert leaky.summary["error"][0] < 0.1 < 0.3 < honest.summary["error"][0]


def test_unlabelled_rows_only_train_and_never_from_a_tested_group():
    labels, groups = np.where(np.arange(178) % 2, y, np.nan), np.arange(178) // 2 % 3
    study = CrossValidation.of(X, labels, False, groups=groups)
    folds = study.folds(study.ties, 5, 1, seed=0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(1, 178, 2))
    for fold in folds:
        assert fold.train.tolist() == np.flatnonzero(groups != groups[fold.test[0]]).tolist()


def test_a_frame_with_text_gaps_weights_and_a_class_of_one():
    frame = pd.DataFrame(X[:, :3]).assign(soil=np.array(["clay", "sand", "peat"])[y], weight=1.0)
    frame["kind"] = frame["soil"].where(np.arange(178) % 4 > 0)
    frame.loc[5, "kind"], frame.loc[::9, 0] = "slip", np.nan
    frame.loc[5, "weight"] = 1000
    settings = {"models": [BRIEF, "forest"], "sizes": (), "repeats": 1, "n_jobs": 1}
    found = compare(frame[::-1], "kind", sample_weight="weight", **settings)
    worst, *others = sorted(found.folds.groupby("fold")["error"].min(), reverse=True)
    assert worst > 0.9
    assert max(others) < 0.2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": ["tree"]}, "no model 'tree'"),
        ({"models": [BRIEF, BRIEF]}, "one name"),
        ({"algorithms": ["fast"]}, "algorithm must be"),
        ({"sizes": [0]}, "sizes must be"),
        ({"folds": 1}, "folds must be"),
        ({"groups": np.zeros(178)}, "too few groups"),
        ({"y": np.zeros(178)}, "fewer than two classes"),
        ({"y": X[:, 0], "task": "classes"}, "continuous"),
        ({"y": X[:, 0], "models": ["mlp"]}, "no model 'mlp' for a number"),
        ({"task": "regression"}, "'classes' or 'number'"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(ValueError, match=message):
        compare(**{"X": X, "y": y} | settings)
