import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from kohonet import KohonenClassifier
from kohonet.training.radial import sampling


def fit(X, y, n_prototypes="auto", sample_weight=None, groups=None, **settings):
    model = KohonenClassifier(n_prototypes, random_state=0, **settings)
    return model.fit(X, y, sample_weight, groups)


def noisy_line(n_rows, seed=0):
    """The best possible error is 0.196."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 5))
    return X, (X[:, 0] + X[:, 1] + rng.normal(size=n_rows) > 0).astype(int)


NEW_X, NEW_Y = noisy_line(3000, seed=1)


@parametrize_with_checks(
    [KohonenClassifier()],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{form}_data": "Training shuffles and samples rows."
        for form in ("dense", "sparse")
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("load", "most"), [(load_iris, 0.05), (load_wine, 0.035)])
def test_small_real_tables(load, most):
    scores = cross_val_score(KohonenClassifier(random_state=0), *load(return_X_y=True))
    assert 1 - scores.mean() <= most


def test_probabilities_are_near_the_true_ones_where_two_columns_of_eleven_interact():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 11))
    truth = expit(3 * X[:, 0] * X[:, 1])
    y = (rng.random(len(X)) < truth).astype(float)
    model = fit(X[:4500], y[:4500])
    assert abs(model.predict_proba(X[4500:])[:, 1] - truth[4500:]).mean() < 0.06
    fifth = fit(X[:4500], np.where(np.arange(4500) < 900, y[:4500], np.nan))
    assert fifth.score(X[4500:], y[4500:]) > model.score(X[4500:], y[4500:]) - 0.05


def test_two_columns_are_found_among_thirty():
    X = np.random.default_rng(0).normal(size=(3000, 30))
    y = X[:, 4] * X[:, 20] > 0
    assert fit(X[:2000], y[:2000], 300).score(X[2000:], y[2000:]) > 0.97


@pytest.mark.parametrize("budget", [9, 120, 500])
def test_prototypes_lie_among_the_rows_and_none_near_one(budget):
    X, y = load_wine(return_X_y=True)
    model = fit(X, y, budget)
    count = min(budget, len(X))
    assert model.prototypes_.shape == (count, 13) and model.n_neurons_ == count + 3
    assert (X.min(axis=0) <= model.prototypes_).all() and (X.max(axis=0) >= model.prototypes_).all()
    assert np.linalg.norm((model.prototypes_[:, None] - X) / X.std(axis=0), axis=2).min() > 0.4
    assert model.score(X, y) > 0.95


def test_unlabelled_rows_lower_the_error():
    X, y = load_digits(return_X_y=True)
    known = np.concatenate([np.flatnonzero(y == digit)[::40][:4] for digit in range(10)])
    partial = np.full(len(y), np.nan)
    partial[known] = y[known]
    alone, helped = fit(X[known], y[known]), fit(X, partial, 200)
    assert 1 - helped.score(X, y) < 0.7 * (1 - alone.score(X, y))


def test_copies_of_rows_do_not_make_it_sure_of_itself():
    X, y = noisy_line(300)
    once, thrice = fit(X, y), fit(np.tile(X, (3, 1)), np.tile(y, 3))
    losses = [log_loss(NEW_Y, model.predict_proba(NEW_X)) for model in (once, thrice)]
    assert len(thrice.prototypes_) == 300 and losses[1] < losses[0] + 0.02


@pytest.mark.parametrize("budget", [900, 500])
def test_groups_keep_near_copies_from_vouching_for_each_other(budget):
    X, y = noisy_line(300)
    X, y = np.tile(X, (3, 1)) + 1e-3 * noisy_line(900, seed=2)[0], np.tile(y, 3)
    blind, told = fit(X, y, budget), fit(X, y, budget, groups=np.arange(900) % 300)
    assert log_loss(NEW_Y, told.predict_proba(NEW_X)) < 0.47
    assert log_loss(NEW_Y, blind.predict_proba(NEW_X)) > 0.6


@pytest.mark.parametrize("budget", [150, 30])
def test_classes_that_are_one_group_each_are_still_learned(budget):
    X, y = load_iris(return_X_y=True)
    assert fit(X, y, budget, groups=y).score(X, y) > 0.9


@pytest.mark.parametrize("n_rows", [4, 200, 3000])
def test_a_table_of_four_kinds_of_row_is_learned_by_heart(n_rows):
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (n_rows // 4, 1))
    assert fit(X, X[:, 0] ^ X[:, 1]).score(X, X[:, 0] ^ X[:, 1]) == 1


@pytest.mark.parametrize("budget", [600, 50])
def test_class_and_row_weights_raise_a_rare_classs_recall(budget):
    X, _ = noisy_line(3600)
    y = X[:, 0] + np.random.default_rng(1).normal(size=len(X)) > 2.3

    def recall(**weighting):
        return recall_score(y[600:], fit(X[:600], y[:600], budget, **weighting).predict(X[600:]))

    plain = recall()
    assert recall(class_weight="balanced") > plain + 0.25
    assert recall(sample_weight=np.where(y[:600], 20, 1)) > plain + 0.25


def test_rows_of_weight_zero_teach_nothing():
    X, y = noisy_line(900)
    spoilt = np.where(np.arange(900) < 300, y, 1 - y)
    assert fit(X, spoilt, sample_weight=np.arange(900) < 300).score(NEW_X, NEW_Y) > 0.77


def names(X):
    texts = [f"id{number}" for number in np.random.default_rng(0).integers(2000, size=len(X))]
    return pd.DataFrame(X).assign(name=texts)


AWKWARD = {
    "heavy tails": lambda X: np.sinh(5 * X),
    "constant columns": lambda X: np.column_stack([X, np.ones((len(X), 4))]),
    "empty cells": lambda X: np.where((X > 1) & (np.arange(5) > 1), np.nan, X),
    "thousands of texts, most unseen": names,
}


@pytest.mark.parametrize("spoil", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.parametrize("budget", [600, 100])
def test_awkward_columns_cost_little(spoil, budget):
    X, y = noisy_line(3000)
    X = spoil(X)
    assert fit(X[:600], y[:600], budget).score(X[600:], y[600:]) > 0.77


def kinds_of_layer(model):
    return {type(layer).__name__ for layer in model.network_.leaves()} & {"Radial", "Grids"}


def test_rules_on_thresholds_are_found_among_noise():
    X = np.random.default_rng(0).lognormal(size=(5000, 12))
    y = ((X[:, 0] > 2) & (X[:, 1] < 1.5)) | ((X[:, 2] > 1) & (X[:, 2] < 1.2) & (X[:, 3] > 0.5))
    model = fit(X[:3000], y[:3000], 100)
    assert model.score(X[3000:], y[3000:]) > 0.985 and "Grids" in kinds_of_layer(model)


def test_grids_are_dropped_where_they_earn_nothing():
    X = np.random.default_rng(0).normal(size=(4000, 8))
    assert kinds_of_layer(fit(X, X.sum(axis=1) > 0, 200)) == {"Radial"}


def towns(n_rows, n_towns):
    rng = np.random.default_rng(0)
    codes = rng.integers(n_towns, size=n_rows)
    return pd.DataFrame({"x": rng.normal(size=n_rows), "town": [f"T{n}" for n in codes]}), codes


@pytest.mark.parametrize("n_classes", [2, 12])
def test_hundreds_of_categories_decide_the_class(n_classes):
    X, codes = towns(6000, 500)
    model = fit(X[:5000], codes[:5000] % n_classes, 200)
    assert model.score(X[5000:], codes[5000:] % n_classes) > 0.98
    assert model.prototypes_.shape == (200, 2)


def test_rare_categories_that_mean_nothing_do_not_make_it_sure_of_itself():
    X, _ = towns(4000, 700)
    y = np.random.default_rng(1).random(len(X)) < 0.5
    assert abs(fit(X[:3000], y[:3000], 200).predict_proba(X[3000:]) - 0.5).mean() < 0.03


def test_categories_learn_from_the_rows_beyond_the_sample(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", (2000, 2000))
    X, codes = towns(31_000, 3000)
    assert fit(X[1000:], codes[1000:] % 2, 50).score(X[:1000], codes[:1000] % 2) > 0.97


def test_every_class_starts_a_prototype_however_many_there_are(monkeypatch):
    monkeypatch.setattr(sampling, "USUAL_BUDGET", 40)
    y = np.arange(600) % 60
    X = np.random.default_rng(0).normal(size=(60, 8))[y] + noisy_line(600)[0][:, :1] / 100
    model = fit(X, y)
    assert len(model.prototypes_) == 60 and model.score(X, y) > 0.98


def test_far_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3000)), np.arange(200) % 2
    X[:, :100] += y[:, None]
    assert fit(X[:44], y[:44]).score(X[44:], y[44:]) > 0.95


@pytest.mark.parametrize("budget", [1400, 400])
def test_two_hundred_classes_and_one_with_a_single_row(budget):
    rng = np.random.default_rng(0)
    centres, y = rng.normal(size=(201, 12)), np.append(200, np.arange(2000) % 200)
    X = centres[y] + 0.3 * rng.normal(size=(len(y), 12))
    model = fit(X[:1400], y[:1400], budget)
    assert model.score(X[1400:], y[1400:]) > 0.97 and model.predict(X[:1]) == 200


def test_labels_of_pure_noise_get_their_shares_as_probabilities():
    chances = fit(noisy_line(500)[0], np.arange(500) % 5 == 0).predict_proba(NEW_X)
    assert abs(chances[:, 1] - 0.2).mean() < 0.04


def test_rows_beyond_the_sample_lower_the_loss_and_threads_change_nothing(monkeypatch, capsys):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", (1000, 1000))
    rng = np.random.default_rng(0)
    X = rng.normal(size=(45_000, 4))
    y = (np.sin(2 * X) + rng.normal(size=X.shape) / 2).argmax(axis=1)
    few, many = fit(X[:1000], y[:1000], 150), fit(X[:40_000], y[:40_000], 150, n_jobs=2)
    chances = many.predict_proba(X[40_000:])
    assert (
        log_loss(y[40_000:], chances) < log_loss(y[40_000:], few.predict_proba(X[40_000:])) - 0.03
    )
    alone = fit(X[:40_000], y[:40_000], 150, n_jobs=1, verbose=True)
    np.testing.assert_array_equal(alone.predict_proba(X[40_000:]), chances)
    assert "heads learn from every row" in capsys.readouterr().err


def test_no_rows_by_prototypes_matrix_is_held():
    X, y = noisy_line(200_000)
    tracemalloc.start()
    fit(X, y, 400).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) * 400 * 4 / 4


def test_too_many_prototypes_are_refused_only_where_the_rows_would_fill_them():
    with pytest.raises(ValueError, match="at most 10,000 prototypes"):
        fit(*noisy_line(10_001), n_prototypes=20_000)
    assert len(fit(*noisy_line(30), n_prototypes=20_000).prototypes_) == 30


def test_a_long_tables_classes_train_their_own_prototypes(monkeypatch):
    monkeypatch.setattr("kohonet.training.radial.sampling.LONG_ROWS", (1000, 4000))
    monkeypatch.setattr("kohonet.training.radial.examples.ENOUGH_HELD_OUT", 1000)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    y = rng.integers(2, size=4000)
    X[:, 0] += 2 * y
    prototypes = KohonenClassifier(2, random_state=0).fit(X, y).prototypes_
    # Each lies between the classes' means, where the hard rows of its own class are.
    assert 0 < prototypes[0, 0] < 1 < prototypes[1, 0] < 2
