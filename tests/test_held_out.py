"""Each table here has labels that cannot be learned, and a tie that makes them look easy."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, r2_score, recall_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from kohonet import KohonenRegressor, Perceptron, compare
from kohonet.analysis.evaluating.copies import find_copies
from kohonet.analysis.evaluating.folds import CrossValidation
from kohonet.analysis.evaluating.held_out import held_out
from kohonet.files.columns.ties import Ties, as_order

N = 300


class Nearest(KNeighborsClassifier):
    """It remembers every row, and reads only the measurements."""

    random_state = 0

    def fit(self, X, y):
        return super().fit(X.filter(like="x"), y)

    def predict(self, X):
        return super().predict(X.filter(like="x"))

    def predict_proba(self, X):
        return super().predict_proba(X.filter(like="x"))


def people(n_each=5):
    """Rows of one person are nearly equal, and share a random label."""
    rng = np.random.default_rng(0)
    person = np.arange(N) // n_each
    rows = rng.normal(size=(N, 4))[person] + rng.normal(0, 0.01, (N, 4))
    return pd.DataFrame(rows).add_prefix("x"), rng.integers(0, 2, N)[person], person


def test_copies_stay_in_one_fold():
    X, y, _ = people(1)
    found = held_out(Nearest(1), pd.concat([X, X]), np.r_[y, y])
    assert found.method == "at random, with copies kept together"
    assert found.error > 0.4


def test_a_copy_in_another_group_does_not_train():
    X, y, _ = people(1)
    found = held_out(Nearest(1), pd.concat([X, X]), np.r_[y, y], groups=np.arange(2 * N) // 60)
    assert found.error > 0.4


def test_rows_that_are_equal_by_chance_are_no_copies():
    rng = np.random.default_rng(0)
    town = rng.integers(0, 100, 1000)
    towns = pd.DataFrame({"town": town.astype(str), "region": (town // 9).astype(str)})
    assert len(set(find_copies(towns))) == 1000
    assert len(set(find_copies(np.eye(4)[town % 4]))) == 1000
    assert len(set(find_copies(rng.integers(0, 4, (1000, 3))))) == 1000
    answers = rng.choice([*"abc"], (100, 20))
    assert len(set(find_copies(np.r_[answers, answers]))) == 100


@pytest.mark.parametrize(
    ("name", "form"), [("patient_id", "P{}".format), ("Subject", int), ("sampleID", float)]
)
def test_an_identifier_that_repeats_is_the_group(name, form):
    X, y, person = people()
    X[name] = [form(number) for number in person]
    order = np.random.default_rng(0).permutation(N)
    X, y = X.iloc[order], y[order]
    found = held_out(Nearest(1), X, y)
    assert found.method == f"in whole groups of {name!r}"
    assert held_out(Nearest(1), X, y, groups=False).error < 0.05 < 0.35 < found.error


@pytest.mark.parametrize("form", ["C{}".format, int])
def test_codes_whose_rows_are_alike_are_the_group_under_any_heading(form):
    X, y, person = people()
    found = held_out(Nearest(1), X.assign(cow=[form(number) for number in person]), y)
    assert found.method == "in whole groups of 'cow'"
    assert found.error > 0.35


def test_words_whose_rows_are_alike_give_a_second_error():
    X, y, person = people()
    X["cow"] = [chr(65 + number // 8) + chr(97 + number % 8) for number in person]
    order = np.random.default_rng(0).permutation(N)
    found = held_out(Nearest(1), X.iloc[order], y[order])
    assert found.error < 0.05 < 0.35 < found.also["unseen values of 'cow'"].error


def test_a_postcode_and_a_count_tie_no_rows():
    rng = np.random.default_rng(0)
    place, size = rng.integers(0, 40, N), rng.normal(30, 5, N)
    houses = pd.DataFrame(rng.normal(size=(40, 4))[place]).add_prefix("of the place ")
    houses[["area", "age", "floors"]] = rng.normal(size=(N, 3))
    shells = pd.DataFrame(rng.normal(size, 0.5, (3, N)).T).assign(rings=size.astype(int))
    for table in (houses.assign(postcode=[f"AB{number}" for number in place]), shells):
        assert Ties.find(table, None) == Ties()


def test_compare_uses_the_same_folds():
    X, y, person = people()
    X["patient_id"] = person
    found = compare(X, y, models=[Nearest(1)], repeats=1, n_jobs=1)
    assert found.summary["error"][0] == pytest.approx(held_out(Nearest(1), X, y).error)


def test_unbroken_runs_give_a_second_error():
    X, y, person = people(10)
    X = X.iloc[:, :2]  # too few measurements to show that a site's rows are alike
    found = held_out(Nearest(1), X.assign(site=["a" * (1 + n) for n in person]), y)
    assert found.error < 0.05 < 0.3 < found.also["unseen values of 'site'"].error


def test_a_value_for_each_class_is_no_group():
    labels = pd.Series(np.arange(N) // 100)
    assert Ties.find(pd.DataFrame({"site": labels.astype(str)}), labels).runs is None


@pytest.mark.parametrize("layout", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", None])
def test_dates_are_held_out_in_stretches(layout):
    X, y, _ = people()
    days = pd.Series(pd.date_range("2020-01-01", periods=N))
    X["day"] = days.dt.strftime(layout) if layout else days
    assert (as_order(X["day"]) == days).all()
    order = np.random.default_rng(0).permutation(N)
    study = CrossValidation.of(X.iloc[order], y[order], is_number=False)
    folds = study.folds(study.ties, 5, 3, seed=0)
    assert [sorted(order[fold.test]) for fold in folds] == np.arange(N).reshape(5, -1).tolist()
    for fold in folds:
        assert np.abs(order[fold.train][:, None] - order[fold.test]).min() in (15, 16)


@pytest.mark.parametrize(
    ("name", "form"), [("day", "%Y%m%d"), ("time", "%s"), ("visit", "%d%b%Y"), ("Date", "%b %Y")]
)
def test_dates_that_programs_write_in_their_own_ways_are_the_order(name, form):
    days = pd.date_range("2020-01-01", periods=N, freq="31D" if name == "Date" else "D")[:100]
    written = [int(day.timestamp()) if form == "%s" else day.strftime(form) for day in days]
    order = Ties.find(pd.DataFrame({name: written}), None).order
    assert order.name == name
    assert order.is_monotonic_increasing


def test_a_fold_that_lacks_a_columns_only_word_still_reads_it_as_text():
    doors = pd.DataFrame({"doors": ["2", "3", "4"] * 6 + ["5more", "more"] * 2})
    groups = [0, 1] * 9 + [2] * 4
    found = held_out(Perceptron(random_state=0), doors, [*"abb"] * 6 + [*"bbbb"], groups=groups)
    assert len(found) == 22


def test_the_rare_classs_figures_are_scikit_learns():
    rng = np.random.default_rng(0)
    y, weights = rng.random(N) < 0.1, rng.integers(1, 4, N)
    found = held_out(Perceptron(random_state=0), rng.normal(2 * y, 1, (2, N)).T, y, weights)
    assert found.rare.label is True
    assert found.rare[2:] == pytest.approx(
        [
            recall_score(y, found.predicted, sample_weight=weights),
            precision_score(y, found.predicted, sample_weight=weights),
            roc_auc_score(y, found.probabilities.iloc[:, 1], sample_weight=weights),
        ]
    )


def test_a_numbers_figures():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N, 2))
    y = 10 * X[:, 0] + rng.normal(0, 2, N)
    found = held_out(KohonenRegressor(random_state=0), X, np.where(np.arange(N) < 20, np.nan, y))
    assert found.predicted.index.tolist() == list(range(20, N))
    assert 1.8 < found.error < 2.6
    assert found.r_squared == pytest.approx(r2_score(y[20:], found.predicted))
    assert 0.84 < found.coverage < 0.96
