import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text
from sklearn.metrics import confusion_matrix

import kohonet
from kohonet import views
from kohonet.layers.grid import Grid
from kohonet.views import colours, layout

pytestmark = pytest.mark.filterwarnings("error")  # a missing glyph is a warning


@pytest.fixture(autouse=True)
def no_windows():
    plt.close("all")  # other tests' figures
    plt.switch_backend("agg")
    yield
    plt.close("all")


def texts(ax):
    """What a reader sees. Drawing fails on text that is taken for a formula."""
    ax.figure.draw_without_rendering()
    return {text.get_text().replace(r"\$", "$") for text in ax.figure.findobj(Text)}


def area(corners):
    x, y = corners.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def test_every_plot_draws_on_the_axes_it_is_given(som, model, comparison, X, y):
    explanation, perceptron = kohonet.explain(model, X[:20]), kohonet.Perceptron().fit(X, y)
    arguments = {
        "plot_cells": (som, np.arange(40)),
        "plot_u_matrix": (som,),
        "plot_hits": (som, X),
        "plot_component": (som, 0),
        "plot_components": (som, ["почва=глина"]),
        "plot_class_shares": (som, X, y),
        "plot_regions": (som,),
        "plot_profiles": (som, X, 2),
        "plot_row_names": (som, X[:9], y[:9]),
        "plot_predictions": (X["height"], X["height"] + 1),
        "plot_effect": (explanation, "почва"),
        "plot_training": (som,),
        "plot_mistakes": (perceptron,),
        "plot_decision_regions": (perceptron, X, y),
        "plot_confusion_matrix": (y, y),
        "plot_comparison": (comparison,),
        "plot_explanation": (explanation,),
        "plot_importances": (explanation,),
    }
    assert set(arguments) == {name for name in views.__all__ if name.startswith("plot_")}
    figure, panels = plt.subplots(len(arguments), figsize=(6, 40))
    for (name, given), ax in zip(arguments.items(), panels, strict=True):
        assert getattr(views, name)(*given, ax=ax) in (ax, [ax])
        assert ax.has_data(), name
    assert plt.get_fignums() == [figure.number]
    assert {"почва=глина", X.columns[0], "Ирис", y.iloc[80]} <= texts(ax)


@pytest.mark.parametrize(("topology", "n_sides"), [("hexagonal", 6), ("rectangular", 4)])
def test_cells_are_regular_and_meet_their_neighbours(X, topology, n_sides):
    som = kohonet.SelfOrganizingMap((3, 5), topology=topology).fit(X)
    ax = views.plot_u_matrix(som)
    cells = np.array([path.vertices for path in ax.collections[0].get_paths()])
    sides = np.linalg.norm(np.diff(cells, axis=1), axis=2)
    assert sides.shape == (15, n_sides)
    np.testing.assert_allclose(sides, sides[0, 0])
    assert ax.get_aspect() == 1
    corners = [{tuple(corner) for corner in cell.round(6)} for cell in cells]
    assert sum(len(corners[7] & other) == 2 for other in corners) == n_sides
    np.testing.assert_array_equal(ax.collections[0].get_array(), som.u_matrix().ravel())


def test_planes_are_in_the_users_units_with_one_a_category(som):
    planes = {ax.get_title(): ax.collections[0].get_array() for ax in views.plot_components(som)}
    assert 998 < planes["height"].min() < 1003 < 1012 < planes["height"].max() < 1018
    np.testing.assert_allclose(planes["почва=глина"] + planes["почва={{ sand }}"], 1, atol=1e-4)


def test_a_slice_has_its_class_share_of_the_pie(som, X, y):
    ax = views.plot_class_shares(som, X, y)
    shares = som.summarize(X, y)
    assert shares.columns[1] in texts(ax)
    for slices, (_, own) in zip(ax.collections[1:], shares.items(), strict=True):
        areas = [area(path.vertices) / (np.pi * 0.47**2) for path in slices.get_paths()]
        np.testing.assert_allclose(areas, own[own > 0], atol=0.01)


def test_many_classes_are_named_and_neighbours_differ_in_colour():
    grid = Grid(12, 17, hexagonal=True)
    labels = np.arange(len(grid)) // 2 % 102
    inks = np.array(colours.label_colours(grid, labels, 200))
    first, second = (labels[cells] for cells in grid.edges())
    assert ((inks[first] == inks[second]) == (first == second)).all()

    points = np.random.default_rng(0).uniform(size=(2000, 2))
    letters = [chr(ord("А") + int(26 * across)) for across in points[:, 0]]
    som = kohonet.SelfOrganizingMap((6, 20), random_state=0).fit(points)
    written = [text.get_text() for text in views.plot_class_shares(som, points, letters).texts]
    assert written == som.summarize(points, letters).dropna().idxmax(axis=1).tolist()


@pytest.mark.parametrize("hexagonal", [True, False])
def test_borders_are_the_outline_of_a_lone_cell(hexagonal):
    grid = Grid(3, 4, hexagonal, toroidal=not hexagonal)
    ends = layout.borders(grid, (np.arange(12) == 5).astype(int)).reshape(-1, 2)
    corners = layout.centres(grid)[5] + layout.outline(grid)
    assert len(ends) == 2 * len(corners)
    np.testing.assert_allclose(*(np.unique(p.round(6), axis=0) for p in (ends, corners)))


def test_decision_regions_show_the_models_answers(model, X, y):
    ax = views.plot_decision_regions(model, X, y, columns=["height", 0])
    (image,), (left, right, bottom, top) = ax.images, ax.images[0].get_extent()
    middle = image.get_array()[125]
    for height, colour in zip([999, 1004, 1015], colours.PALETTE, strict=False):
        pixel = middle[round(249 * (height - left) / (right - left))]
        assert to_hex(pixel[:3]).upper() == colour
    assert bottom < X.iloc[:, 0].min() < X.iloc[:, 0].max() < top


def test_confusion_matrix_counts_labelled_rows():
    truth, answers = np.random.default_rng(0).choice([10, -1, 9], (2, 300))
    ax = views.plot_confusion_matrix([*truth, None], [*answers, 9])
    assert [int(text.get_text()) for text in ax.texts] == [*confusion_matrix(truth, answers).flat]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["-1", "9", "10"]


def test_curves_start_at_epoch_one(X, y):
    perceptron, mlp = kohonet.Perceptron().fit(X, y), kohonet.MLPClassifier(max_epochs=5).fit(X, y)
    for ax, curve in [
        (views.plot_mistakes(perceptron), perceptron.mistakes_),
        (views.plot_training(mlp), mlp.loss_curve_),
    ]:
        np.testing.assert_array_equal(ax.lines[0].get_xydata(), list(enumerate(curve, 1)))


def test_an_explanations_bars_sum_to_its_contributions():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 20))).add_prefix("x")
    explanation = kohonet.explain(kohonet.Perceptron().fit(X, X["x7"] > 0), X)
    bars = views.plot_explanation(explanation, 3).patches
    assert len(bars) == 13
    total = explanation.contributions.iloc[3].sum()
    assert sum(bar.get_width() for bar in bars) == pytest.approx(total, rel=1e-4)
    assert views.plot_importances(explanation).get_yticklabels()[0].get_text() == "x7"


def test_refusals_name_the_cause(som, model, X, y):
    for message, draw in {
        "not fitted": lambda: views.plot_u_matrix(kohonet.SelfOrganizingMap()),
        "no column 'weight'": lambda: views.plot_component(som, "weight"),
        "needs its own axes": lambda: views.plot_component(som, "почва"),
        "40 cells": lambda: views.plot_cells(som, [1, 2]),
        "239 labels": lambda: views.plot_class_shares(som, X, y[1:]),
        "No row has the class": lambda: views.plot_class_shares(som, X, y, label="rose"),
        "Only a Perceptron": lambda: views.plot_mistakes(model),
        "no curve": lambda: views.plot_training(model),
        "two number columns": lambda: views.plot_decision_regions(model, X, y, columns=[1, 2]),
    }.items():
        with pytest.raises(ValueError, match=message):
            draw()


def test_three_outliers_do_not_darken_a_u_matrix():
    rows = np.random.default_rng(0).uniform(size=(100, 2))
    prototypes = np.array(np.divmod(np.arange(100), 10)).T + rows / 2
    prototypes[[23, 47, 75]] = 1000
    som = kohonet.SelfOrganizingMap.from_prototypes(prototypes, (10, 10))
    cells = views.plot_u_matrix(som).collections[0]
    assert np.ptp(np.quantile(cells.norm(cells.get_array()).data, [0.1, 0.7])) > 0.2


def test_a_regions_name_is_not_written_on_one_that_it_surrounds():
    grid = Grid(15, 20, True, False)
    centres = layout.centres(grid)
    labels = (np.linalg.norm(centres - centres.mean(axis=0), axis=1) < 2.5).astype(int)
    names = ["Region 0", "Region 1"]
    found = layout.captions(grid, labels, names, each_cell=False)
    assert [text for _, _, text in found] == names
    for across, down, text in found:
        is_under = (np.abs(centres - (across, down)) < (1.5, 0.5)).all(axis=1)
        assert set(labels[is_under]) == {names.index(text)}


def test_profiles_are_the_regions_medians(som, X):
    ax = views.plot_profiles(som, X, 2)
    line = [label.get_text() for label in ax.get_yticklabels()].index("height")
    written = [float(text.get_text()) for text in ax.texts if text.get_position()[1] == line]
    medians = X["height"].groupby(som.predict_region(X, 2)).median()
    np.testing.assert_allclose(written, medians, atol=0.051)


def test_a_name_is_written_in_its_rows_cell(som, X):
    ax = views.plot_row_names(som, X[::60], list("abcd"))
    places = {text.get_text(): text.get_position() for text in ax.texts}
    centres = layout.centres(som.grid_)[som.predict(X[::60])]
    np.testing.assert_allclose([places[name] for name in "abcd"], centres, atol=0.4)


def test_an_effects_lines_are_the_explanations(model, X):
    explanation = kohonet.explain(model, X)
    ax, effect = views.plot_effect(explanation, "height"), explanation.effect("height")
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines[:3]], effect.T)
    assert {*effect.columns[1:], "height"} <= texts(ax)
    assert "not recorded" in " ".join(texts(views.plot_effect(explanation, X.columns[0])))


def test_a_comparison_shows_each_network_as_it_was_given(comparison):
    ax, networks = views.plot_comparison(comparison), comparison.summary.dropna(subset="neurons")
    points = [drawn.get_offsets()[0] for drawn in ax.collections[1::2]]
    np.testing.assert_allclose(points, networks[["neurons", "error"]])


def test_a_reports_pictures_have_its_headline_and_keys(pay_report, speed_report, som, X, y):
    of_map = views.map_report(som, X, y, n_regions=2, row_names=[f"n{n}" for n in range(240)])
    for report, wanted in [
        (
            pay_report,
            ["of unseen rows right", "Always guessing", "True class", "Chance of pay = 1"],
        ),
        (speed_report, ["misses speed by about", "Predicted against true", "Effect of gamma"]),
        (of_map, ["2 regions", "gap", "each class in each region", "medians", "Ирис", " more"]),
    ]:
        seen = " ".join(texts(report.plot().axes[0]))
        assert [text for text in wanted if text not in seen] == []
    assert not plt.get_fignums()


def test_a_reports_effects_share_one_scale(pay_report):
    charts = {ax.get_title(): ax for ax in pay_report.plot().axes}
    gamma, rock = charts["Effect of gamma"], charts["Effect of rock"]
    assert gamma.get_ylim()[1] == pytest.approx(rock.get_xlim()[1], rel=0.02)
