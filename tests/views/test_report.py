import html
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import kohonet
from kohonet.analysis.reporting.cell_statistics import FEWEST_ROWS, Atlas
from kohonet.analysis.reporting.placement import place_in_learned_metric, place_on_map
from kohonet.views import classifier_report, comparison_report, map_report


def data(report):
    return json.loads(re.search(r'id="data">(.*?)</script>', report.html)[1])


def words(report):
    main = re.search(r"<main>(.*)</main>", report.html, re.S)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", main)).split())


def values(report, column):
    view = next(view for view in data(report)["measures"] if view["column"] == column)
    return (view["base"] + np.array(view["steps"], float)) * 10.0 ** view["power"]


def test_it_leads_with_the_held_out_error_the_confusion_and_the_column(model, X, y):
    predicted = pd.Series(y.to_numpy()[40:140], range(40, 140))
    predicted.loc[80:86] = "Ирис"
    text = words(classifier_report(model, X, y, predicted=predicted))
    lead = text[: text.index("as the network sees them")]
    assert "gets 93.0% of unseen rows right. It erred on 7.0% of 100 rows" in lead
    assert f"mistakes {y.iloc[80]} for Ирис (7 of 60 rows)" in lead
    assert "rest most on height, which" in lead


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
    report = map_report(som, X, y, n_regions=3)
    found, winners, distances = data(report), som.predict(X), som.transform(X).min(axis=1)
    assert found["hits"] == som.hits(X).tolist()
    assert found["regions"]["labels"] == som.regions(3).tolist()
    for cell, numbers in enumerate(found["typical"]["numbers"]):
        nearest = np.sort(distances[winners == cell])[:3]
        np.testing.assert_allclose(distances[np.array(numbers, int) - 1], nearest, atol=1e-3)
    assert np.abs(values(report, "height") - som.prototypes_[:, 1]).mean() < 0.5


def test_rows_of_weight_zero_count_nowhere_and_the_rest_keep_their_numbers(som, X):
    weights, numbers = np.arange(240) % 2, 10 * np.arange(240)
    found = data(map_report(som, X, sample_weight=weights, row_numbers=numbers))
    assert found["hits"] == som.hits(X, weights).tolist()
    for cell, rows in enumerate(found["typical"]["numbers"]):
        assert {*rows} <= {*numbers[(som.predict(X) == cell) & (weights > 0)]}


def test_a_map_takes_numbers_that_it_did_not_train_on(som, X):
    report = map_report(som, X, (X["height"] / 2).rename("half"))
    np.testing.assert_allclose(2 * values(report, "half"), values(report, "height"), atol=0.2)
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
    assert model.prototypes_[:, -1].max() > 400_000  # the model itself does give it away
    assert np.nanmax(values(report, "salary")) < 1.01 * 987_000 / FEWEST_ROWS
    assert "Secret" not in report.html
    assert "987" not in words(report)
    assert "clerk" in report.html


def test_no_row_has_over_a_fifth_of_any_average(som, X):
    atlas, filled = Atlas.of(place_on_map(som, X)), np.arange(240) % 9 == 0
    weights = [atlas.average(np.where(filled, row, np.nan)) for row in np.eye(240)[filled]]
    assert 0.15 < np.nanmax(weights) <= 1 / FEWEST_ROWS


def test_reveal_shows_typical_rows_cells(som, people):
    typical = data(map_report(som, people, reveal=["name"]))["typical"]
    numbers = [row for rows in typical["numbers"] for row in rows]
    assert typical["revealed"] == {str(row): [f"Secret {row - 1}"] for row in numbers}


def test_the_worst_case_stays_under_two_megabytes():
    rng, padding = np.random.default_rng(0), "<'&" * 100
    X = pd.DataFrame(rng.standard_t(1.5, (12_000, 45))).add_suffix(padding)
    y = pd.Series(rng.integers(500, size=len(X))).astype(str) + padding
    som = kohonet.SelfOrganizingMap((100, 100), max_epochs=2, sigma_end=1, random_state=0).fit(X)
    reveal = pd.DataFrame({"note": [padding] * len(X)})
    report = map_report(som, X, y, n_regions=1500, reveal=reveal, title=padding * 1000)
    assert len(report.html.encode()) < 2_000_000
    assert sum(data(report)["hits"]) == len(X)
    assert "100 × 100 neurons are drawn in blocks, as 50 × 50" in words(report)


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (7, 1), (1, 130)])
def test_odd_maps_of_very_few_rows(shape):
    X = np.array([[123.25, 7], [456.5, 7], [789.75, 7]])
    report = map_report(kohonet.SelfOrganizingMap(shape).fit(X), X, ["a", "b", "a"])
    assert sum(data(report)["hits"]) == 3
    assert data(report)["measures"] == []


def test_too_few_rows_to_hold_any_out():
    X, y = [[0.0, 5], [1, 6]], [True, False]
    assert "too few" in words(classifier_report(kohonet.Perceptron().fit(X, y), X, y))


def test_refusals_name_the_cause(som, model, X, y):
    for message, make in {
        "not fitted": lambda: map_report(kohonet.SelfOrganizingMap(), X),
        "takes a SelfOrganizingMap": lambda: map_report(model, X),
        "takes a classifier": lambda: classifier_report(som, X, y),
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
