import html
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import kohonet
from kohonet.analysis.evaluating.held_out import held_out
from kohonet.analysis.reporting.cells import RowsInCells
from kohonet.analysis.reporting.measures import FEWEST_ROWS
from kohonet.analysis.reporting.placement import place_in_learned_metric, place_on_map
from kohonet.views import classifier_report, comparison_report, map_report, regressor_report


def data(report):
    return json.loads(re.search(r'id="data">(.*?)</script>', report.html)[1])


def words(report):
    main = re.search(r"<main>(.*)</main>", report.html, re.S)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", main)).split())


def values(report, column):
    found = data(report)
    views = [*found["measures"], found.get("target")]
    view = next(view for view in views if view["column"] == column)
    return (view["base"] + np.array(view["steps"], float)) * 10.0 ** view["power"]


def test_it_leads_with_the_held_out_error_the_confusion_and_the_column(model, X, y):
    predicted = pd.Series(y.to_numpy(copy=True)[40:140], range(40, 140))
    predicted.loc[80:86] = "Ирис"
    text = words(classifier_report(model, X, y, predicted=predicted))
    lead = text[: text.index("Which way")]
    assert "gets 93.0% of unseen rows right. That was measured on 100 rows" in lead
    assert re.search(r"Always guessing the largest class gets (40|60|0)\.0% right", lead)
    assert f"mistakes {y.iloc[80]} for Ирис (7 of 60 rows)" in lead
    assert "rest most on height." in lead


def test_without_predictions_it_measures_on_rows_held_out():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 100)), rng.choice([10, 20], 60)
    model = kohonet.Perceptron(random_state=0).fit(X, y)
    assert model.score(X, y) > 0.95
    assert "do not show that it beats that guess" in words(classifier_report(model, X, y))


def test_a_comparison_names_the_best_network_and_every_error(comparison, X, y):
    text, errors = words(comparison_report(comparison, X, y)), comparison.summary.set_index("model")
    assert f"best network here is {errors['error'].drop('forest').idxmin()}:" in text
    assert all(f"{name} {error:.1%}" in text for name, error in errors["error"].items())


@pytest.mark.parametrize("name", ["KohonenClassifier", "HybridKohonenClassifier", "MLPClassifier"])
def test_a_classifiers_map_is_in_the_metric_it_learned(name):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 12))).add_prefix("x")
    model = getattr(kohonet, name)(random_state=0).fit(X, X["x3"] > 0)
    within_cells = X.groupby(place_in_learned_metric(model, X).winners).var().mean()
    assert within_cells["x3"] < within_cells.drop("x3").min() / 2


def test_cells_hold_the_maps_own_rows_and_prototypes(som, X, y):
    report = map_report(som, X, y, n_regions=3, reveal=[])
    found, winners, distances = data(report), som.predict(X), som.transform(X).min(axis=1)
    assert found["hits"] == som.hits(X).tolist()
    assert found["regions"]["labels"] == som.regions(3).tolist()
    for cell, numbers in enumerate(found["typical"]["numbers"]):
        nearest = np.sort(distances[winners == cell])[:3]
        np.testing.assert_allclose(distances[np.array(numbers, int) - 1], nearest, atol=1e-3)
    assert np.abs(values(report, "height") - som.prototypes_[:, 1]).mean() < 0.5


def test_rows_of_weight_zero_count_nowhere_and_the_rest_keep_their_numbers(som, X):
    weights, numbers = np.arange(240) % 2, 10 * np.arange(240)
    found = data(map_report(som, X, sample_weight=weights, row_numbers=numbers, reveal=[]))
    assert found["hits"] == som.hits(X, weights).tolist()
    for cell, rows in enumerate(found["typical"]["numbers"]):
        assert {*rows} <= {*numbers[(som.predict(X) == cell) & (weights > 0)]}


def test_a_map_takes_numbers_that_it_did_not_train_on(som, X):
    report = map_report(som, X, (X["height"] / 2).rename("half"))
    np.testing.assert_allclose(2 * values(report, "half"), values(report, "height"), atol=0.2)
    assert re.search(r"accounts for 9\d% of the variance of half", words(report))
    assert "half on the map" in words(report)
    assert "classes" not in data(report)


@pytest.fixture
def people(X):
    """Names on one row, a few rows or many, a rare category, and a salary like no other."""
    rows = np.arange(len(X))
    return X.assign(
        name=[f"Secret {row}" for row in rows],
        family=[f"Secret {row // 8}" for row in rows],
        doctor_name=[f"Secret {row % 3}" for row in rows],
        job=np.where(rows < 6, "Secret agent", "clerk"),
        salary=np.where(rows == 17, 987_000, 100 + rows % 7),
    )


@pytest.mark.filterwarnings("ignore:Left out, as text that never recurs")
@pytest.mark.parametrize(
    "settings", [{"sigma_end": 0.3}, {"sigma_end": 0}, {"algorithm": "wta"}, None]
)
def test_no_rows_values_or_names_by_default(people, y, settings):
    if settings is None:
        model = kohonet.KohonenClassifier(random_state=0).fit(people, y)
        report = classifier_report(model, people, y, predicted=y)
    else:
        model = kohonet.SelfOrganizingMap(random_state=0, **settings).fit(people)
        report = map_report(model, people, people["name"])
    assert np.nanmax(values(report, "salary")) < 1.01 * 987_000 / FEWEST_ROWS
    assert "Secret" not in report.html
    assert "987" not in words(report)
    assert "clerk" in report.html


def test_no_row_has_over_a_fifth_of_any_average(som, X):
    placed, filled = RowsInCells.of(place_on_map(som, X)), np.arange(240) % 9 == 0
    weights = [placed.average(np.where(filled, row, np.nan)) for row in np.eye(240)[filled]]
    assert 0.15 < np.nanmax(weights) <= 1 / FEWEST_ROWS


def test_reveal_shows_typical_rows_cells(som, people):
    typical = data(map_report(som, people, reveal=["name"]))["typical"]
    numbers = [row for rows in typical["numbers"] for row in rows]
    assert typical["revealed"] == {str(row): [f"Secret {row - 1}"] for row in numbers}


def test_the_worst_case_stays_under_two_megabytes():
    rng, padding = np.random.default_rng(0), "<'&" * 100
    X = pd.DataFrame(rng.standard_t(1.5, (6000, 45))).add_suffix(padding)
    X = X.mask(rng.random(X.shape) < 0.2)
    y = pd.Series(rng.integers(250, size=len(X))).astype(str) + padding
    som = kohonet.SelfOrganizingMap((50, 50), max_epochs=2, sigma_end=1, random_state=0).fit(
        X[:600]
    )
    reveal = pd.DataFrame({"note": [padding] * len(X)})
    report = map_report(som, X, y, n_regions=60, reveal=reveal, title=padding * 1000)
    assert len(report.html.encode()) < 2_000_000
    assert sum(data(report)["hits"]) == len(X)


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (7, 1), (1, 130)])
def test_odd_maps_of_very_few_rows(shape):
    X = np.array([[123.25, 7], [456.5, 7], [789.75, 7]])
    report = map_report(kohonet.SelfOrganizingMap(shape).fit(X), X, ["a", "b", "a"])
    assert sum(data(report)["hits"]) == 3
    assert data(report)["measures"] == []
    assert ("1 × 130 neurons are drawn in blocks, as 1 × 44" in words(report)) == (130 in shape)


def test_too_few_rows_to_hold_any_out():
    X, y = [[0.0, 5], [1, 6]], [True, False]
    assert "too few" in words(classifier_report(kohonet.Perceptron().fit(X, y), X, y))


def test_refusals_name_the_cause(som, model, X, y):
    for message, make in {
        "not fitted": lambda: map_report(kohonet.SelfOrganizingMap(), X),
        "takes a SelfOrganizingMap": lambda: map_report(model, X),
        "takes a classifier": lambda: classifier_report(som, X, y),
        "classifier_report takes this one": lambda: regressor_report(model, X, y),
        "239 labels": lambda: map_report(som, X, y[1:]),
        "no such column: 'name'": lambda: map_report(som, X, reveal="name"),
        "indexed by position": lambda: classifier_report(model, X, y, predicted=y[:50]),
    }.items():
        with pytest.raises(ValueError, match=message):
            make()


def test_reports_do_not_import_matplotlib():
    check = "from kohonet.views import map_report; import sys; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "False"


def test_a_column_named_by_a_number_can_be_revealed():
    X = pd.DataFrame(np.arange(20).reshape(10, 2), columns=[410, 420])
    typical = data(map_report(kohonet.SelfOrganizingMap((1, 2)).fit(X), X, reveal=[420]))["typical"]
    rows = [row for own in typical["numbers"] for row in own]
    assert typical["revealed"] == {str(row): [str(2 * row - 1)] for row in rows}


def test_it_says_which_way_columns_act_in_the_targets_words(pay_report, speed_report):
    assert re.search("leans to pay = 1 where [^.]*gamma is low", words(pay_report))
    sand, shale = re.search(
        r"pay = 1 is (\d+)% where rock is sand, and <?(\d+)% where it is shale", words(pay_report)
    ).groups()
    assert int(sand) > int(shale) + 10
    low, high, start, end = map(int, re.search(
        r"speed rises from (\d+) to (\d+) as gamma goes from (\d+) to (\d+)", words(speed_report)
    ).groups())  # fmt: skip
    assert (low, high) == pytest.approx((3000 + 10 * start, 3000 + 10 * end), abs=40)


def test_figures_are_those_of_the_folds_that_fit_uses(speed_report, wells):
    X, model = wells[["gamma", "rock", "porosity"]], kohonet.KohonenRegressor(random_state=0)
    held = held_out(model, X, wells["speed"], groups=wells["Well Name"], order=wells["depth"])
    text = words(speed_report)
    assert f"misses speed by about {held.error:.1f} on unseen rows" in text
    assert f"held out from training {held.method}" in text
    assert f"hold the true value for {held.coverage:.1%} of rows" in text
    for well, error in held.errors_by_group().items():
        assert f"1000 {well}, error {error:.1f} 1099" in text


def test_a_rare_class_has_its_recall_precision_and_auc(pay_report):
    figures = r"finds \d+% of them \(recall\), and is right \d+% .* \(precision\)\. Its AUC is [01]"
    assert "of a rare class, pay = 1" in words(pay_report)
    assert re.search(figures, words(pay_report))


def test_each_column_has_its_share_of_empty_cells(pay_report, wells):
    assert re.search(
        rf"porosity ?[\d.<]+% ?{wells['porosity'].isna().mean():.1%}", words(pay_report)
    )


def test_a_cell_of_one_row_gives_neither_its_number_nor_its_class(som, model, X, y):
    found = data(map_report(som, X[::4], y[::4]))
    lone = np.flatnonzero(np.equal(found["hits"], 1))
    assert len(lone) > 3
    assert "typical" not in found
    assert not any(found["classes"]["cells"][cell] for cell in lone)
    secret = y[::4].mask(np.isin(som.predict(X[::4]), lone), y.iloc[0])
    assert data(map_report(som, X[::4], secret))["classes"] == found["classes"]
    revealed = data(map_report(som, X[::4], y[::4], reveal=["height"]))
    assert all(revealed["classes"]["cells"][cell] for cell in lone)
    assert 1 not in data(classifier_report(model, X, y, predicted=y))["hits"]


def test_regions_are_set_against_every_class(X, y):
    X = X[["height"]]
    som = kohonet.SelfOrganizingMap((4, 6), random_state=0).fit(X)
    report = map_report(som, X, y, n_regions=2, groups=np.arange(240) % 2)
    far = som.predict_region(X[-1:], 2)[0]
    assert f"Rows of Ирис lie in region {far} (100%)" in words(report)
    assert f"{y.iloc[80]} share region {1 - far}" in words(report)
    assert "clear gap" in words(report)
    assert words(report).count("33.3%") == words(report).count("66.7%") == 2  # abundances


def test_a_region_is_set_against_the_other_rows_and_a_flag_by_either_value():
    is_far = np.arange(200) < 30
    X = pd.DataFrame({"size": np.random.default_rng(0).normal(20 * is_far), "flag": 1 * is_far})
    text = words(map_report(kohonet.SelfOrganizingMap(random_state=0).fit(X), X, n_regions=2))
    assert "Low size: 0 (other rows: 20)" in text
    assert "flag is 0 in 100% (other rows: 0%)" in text


def test_noise_has_no_separate_groups():
    X = np.random.default_rng(0).normal(size=(300, 3))
    text = words(map_report(kohonet.SelfOrganizingMap(random_state=0).fit(X), X))
    assert "no separate groups" in text
    assert "Region 0" not in text


@pytest.mark.parametrize(("heading", "is_named"), [("patient", False), ("Well Name", True)])
def test_groups_that_may_be_people_go_unnamed(som, X, heading, is_named):
    groups = pd.Series(np.tile(["Ann", "Bob"], 120), name=heading)
    assert ("Ann" in map_report(som, X, n_regions=2, groups=groups).html) == is_named


def test_dates_are_spelled_as_dates_and_a_row_without_values_is_left_out():
    days = pd.Series(pd.date_range("2001-01-01", periods=60).repeat(2))
    X = pd.DataFrame({"day": days, "late": days > "2001-01-30"}).astype({"late": "boolean"})
    som = kohonet.SelfOrganizingMap((2, 3), random_state=0).fit(X)
    X.iloc[0] = None
    text = words(map_report(som, X, n_regions=2))
    assert "2001-02-1" in text
    assert "leaves out 1 row with no value" in text


def test_a_comparison_on_a_number_is_in_its_units(wells):
    X, y = wells[["gamma"]], wells["speed"]
    found = kohonet.compare(
        X, y, models=["kohonen", "linear"], sizes=(), folds=2, repeats=1, n_jobs=1
    )
    text, errors = words(comparison_report(found, X, y)), found.summary["error"]
    assert f"is kohonen: it misses by about {errors[0]:.1f} on unseen rows" in text
    assert f"A linear model misses by {errors[1]:.1f}" in text
    assert "Predicted against true" in text
