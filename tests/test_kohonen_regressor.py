import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from kohonet import KohonenRegressor
from kohonet.tables.stream import TableStream
from kohonet.training.radial import sampling


def fit(X, y, sample_weight=None, groups=None, **settings):
    return KohonenRegressor(150, random_state=0, **settings).fit(X, y, sample_weight, groups)


def waves(n_rows, seed=0):
    """The rows, their true means and noise of deviation 1."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (n_rows, 4))
    return X, 3 * np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2], rng.normal(size=n_rows)


X, MEANS, NOISE = waves(2000)
NEW_X, NEW_MEANS, NEW_NOISE = waves(4000, seed=1)


def miss(predictions, means=NEW_MEANS):
    return np.sqrt(np.mean((predictions - means) ** 2))


def covered(intervals, values):
    return np.mean((intervals[:, 0] <= values) & (values <= intervals[:, 1]))


@parametrize_with_checks(
    [KohonenRegressor()],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{form}_data": "Training shuffles and samples rows."
        for form in ("dense", "sparse")
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e-12)])
def test_it_finds_the_mean_in_any_units(offset, unit):
    model = fit(X, offset + unit * (MEANS + NOISE))
    assert miss((model.predict(NEW_X) - offset) / unit) < 0.4
    np.testing.assert_allclose(
        (model.prototype_values_ - offset) / unit,
        (model.predict(model.prototypes_) - offset) / unit,
        atol=1e-3,
    )


def test_intervals_cover_what_they_say_and_are_wide_only_where_the_data_are_hard():
    model = fit(X, MEANS + NOISE * np.where(X[:, 3] > 0, 3, 0.5))
    is_hard = NEW_X[:, 3] > 0
    values = NEW_MEANS + NEW_NOISE * np.where(is_hard, 3, 0.5)
    for coverage in (0.5, 0.68, 0.9):
        found = covered(model.predict_interval(NEW_X, coverage), values)
        assert found == pytest.approx(coverage, abs=0.06)
    intervals = model.predict_interval(NEW_X)
    assert np.diff(intervals[is_hard]).mean() > 2.5 * np.diff(intervals[~is_hard]).mean()
    assert covered(intervals[is_hard], values[is_hard]) > 0.84


def test_quantiles_lean_with_the_noise_and_never_cross():
    model = fit(X, MEANS + np.exp(NOISE))
    quantiles = model.predict_quantiles(3 * NEW_X, [1e-9, 0.05, 0.3, 0.5, 0.95, 0.999])
    assert (np.diff(quantiles) >= 0).all()
    _, low, _, median, high, _ = quantiles.mean(axis=0)
    assert high - median > 1.5 * (median - low)


def test_intervals_hold_for_a_new_group():
    rng = np.random.default_rng(0)

    def table(n_groups):
        groups = np.arange(10 * n_groups) // 10
        rows = rng.normal(size=(n_groups, 3))[groups] + rng.normal(size=(len(groups), 3)) / 100
        return rows, rows[:, 0] + rng.normal(size=n_groups)[groups], groups

    (rows, values, groups), (new_rows, new_values, _) = table(150), table(600)
    assert covered(fit(rows, values, groups=groups).predict_interval(new_rows), new_values) > 0.82
    assert covered(fit(rows, values).predict_interval(new_rows), new_values) < 0.6


@pytest.mark.parametrize("n_groups", [2, 3])
def test_a_few_groups_are_enough(n_groups):
    model = fit(X, MEANS + NOISE, groups=np.arange(len(X)) % n_groups)
    assert 0.85 < covered(model.predict_interval(NEW_X), NEW_MEANS + NEW_NOISE) < 0.95


def test_counts_with_many_zeros_get_no_negative_answer():
    rng = np.random.default_rng(0)
    model = fit(X, rng.poisson(np.exp(MEANS / 2 - 2)))
    intervals = model.predict_interval(NEW_X)
    assert model.predict(NEW_X).min() >= 0 and intervals.min() == 0
    assert covered(intervals, rng.poisson(np.exp(NEW_MEANS / 2 - 2))) > 0.87
    assert miss(model.predict(NEW_X), np.exp(NEW_MEANS / 2 - 2)) < 0.2


@pytest.mark.parametrize("wild", [1e4, -1e13])
def test_a_wild_target_does_not_rule_the_rest(wild):
    with pytest.warns(UserWarning, match="far beyond all the others"):
        model = fit(X, np.where(np.arange(len(X)) == 7, wild, MEANS + NOISE))
    assert miss(model.predict(NEW_X)) < 0.8


def test_noise_with_heavy_tails_costs_little():
    noise = np.random.default_rng(0).standard_t(2.5, len(X))
    assert miss(fit(X, MEANS + noise).predict(NEW_X)) < 0.7


@pytest.mark.parametrize("n_rows", [1, 2, 300])
def test_a_constant_is_predicted_exactly(n_rows):
    model = fit(X[:n_rows], np.full(n_rows, 0.1))
    assert (model.predict(NEW_X[:9]) == 0.1).all() and (model.predict_interval(X[:9]) == 0.1).all()


def test_rows_without_a_target_or_a_weight_teach_nothing():
    spoilt = np.select([np.arange(len(X)) % 3 == n for n in (0, 1)], [np.nan, 1e30], MEANS)
    assert miss(fit(X, spoilt, np.arange(len(X)) % 3 != 1).predict(NEW_X)) < 0.3


def test_heavy_rows_pull_the_prediction():
    is_heavy = np.arange(len(X)) % 2
    model = fit(X, MEANS + 4 * is_heavy, 1 + 2 * is_heavy)
    assert np.mean(model.predict(NEW_X) - NEW_MEANS) == pytest.approx(3, abs=0.15)


def test_several_targets_by_name_each_with_its_own_gaps():
    table = pd.DataFrame(X).add_prefix("x").assign(wave=MEANS, depth=1000 * X[:, 3])
    table.loc[::2, "wave"] = table.loc[::3, "depth"] = np.nan
    model = fit(table, ["wave", "depth"])
    predictions, truth = model.predict(NEW_X), np.column_stack([NEW_MEANS, 1000 * NEW_X[:, 3]])
    assert model.score(NEW_X, truth) == pytest.approx(r2_score(truth, predictions), abs=1e-5)
    assert model.score(NEW_X, truth) > 0.99 and model.predict_interval(X[:5]).shape == (5, 2, 2)


def test_a_sorted_stream_learns_from_every_row_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", (3000, 3000))
    monkeypatch.setattr(sampling, "PROTOTYPE_ROWS", 1500)
    rows, means, noise = waves(40_000)
    table = pd.DataFrame(rows).add_prefix("x").assign(y=means + 3 * noise).sort_values("y")
    stream = TableStream(lambda: (table[n : n + 9000] for n in range(0, len(table), 9000)))
    one, two = (fit(stream, "y", n_jobs=n_jobs) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.predict_interval(NEW_X), two.predict_interval(NEW_X))
    sampled = fit(rows[:3000], (means + 3 * noise)[:3000])
    assert miss(one.predict(NEW_X)) < 0.75 * miss(sampled.predict(NEW_X))
    assert 0.85 < covered(one.predict_interval(NEW_X), NEW_MEANS + 3 * NEW_NOISE) < 0.95


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: fit(X[:3], ["a", "b", "c"]), "no column|should hold numbers"),
        (lambda: fit(X[:3], np.array(["a", "b", "c"])), "should hold numbers"),
        (lambda: fit(X[:3], [1, np.inf, 2]), "infinity"),
        (lambda: fit(X[:3], [np.nan] * 3), "nothing to learn"),
        (lambda: fit(X[:9], MEANS[:9]).predict_interval(X, 90), "between 0 and 1"),
        (lambda: fit(X[:9], MEANS[:9]).predict_quantiles(X, [0.5, 1]), "between 0 and 1"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_intervals_hold_on_a_small_table_of_steps_with_little_noise():
    rng = np.random.default_rng(0)
    mixes = rng.normal(size=(250, 7))[rng.integers(250, size=3000)]
    ages = rng.choice([1, 3, 7, 28, 90], 3000)
    rows = np.column_stack([mixes + rng.normal(0, 0.01, mixes.shape), ages])
    values = np.sin(3 * mixes).sum(axis=1) + np.log(ages) + rng.normal(0, 0.02, 3000)
    model = KohonenRegressor(random_state=0).fit(rows[:700], values[:700])
    assert covered(model.predict_interval(rows[700:]), values[700:]) > 0.87


def test_a_long_table_gets_a_leaner_network_that_is_nearly_as_good(monkeypatch):
    rows, means, noise = waves(6000)
    usual = KohonenRegressor(random_state=0).fit(rows, means + noise)
    monkeypatch.setattr(sampling, "LONG_ROWS", (1000, 6000))
    lean = KohonenRegressor(random_state=0).fit(rows, means + noise)
    assert len(lean.prototypes_) <= len(usual.prototypes_) / 2
    assert lean.score(NEW_X, NEW_MEANS) > usual.score(NEW_X, NEW_MEANS) - 0.01
