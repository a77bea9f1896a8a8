from copy import deepcopy
from functools import cache

import matplotlib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.exceptions import NotFittedError

import kohonet
from kohonet import explain
from kohonet.analysis.explaining.attribution import Odds, attribute, sources_of
from kohonet.analysis.explaining.rescale_rule import secant
from kohonet.formats.model_file import stored_kinds
from kohonet.layers.activation import Activation, GroupMean
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.dense import Dense, Relu
from kohonet.layers.effects import CategoryEffects
from kohonet.layers.fuzzy import FuzzySets, Membership
from kohonet.layers.grids import Grids
from kohonet.layers.kohonen import Kohonen
from kohonet.layers.linear import Linear
from kohonet.layers.radial import Radial
from kohonet.layers.scaling import BrokenLines, Fill
from kohonet.short_names import CLASSIFIERS
from kohonet.tables.stream import TableStream

matplotlib.use("Agg")

every_classifier = pytest.mark.parametrize("name", CLASSIFIERS.values())
with_prototypes = pytest.mark.parametrize(
    "name", [name for name in CLASSIFIERS.values() if "Kohonen" in name]
)


def wells():
    """Depth tells shale from the rest, and colour tells those apart."""
    rng = np.random.default_rng(0)
    y = rng.choice(["lime", "sand", "shale"], 240)
    X = pd.DataFrame(
        {
            "colour": np.where(y == "shale", rng.choice(["buff", "grey"], 240), "grey"),
            "depth": 5000 + 60 * (y == "shale") + rng.normal(0, 8, 240),
            "noise": rng.normal(size=240),
            "site": 7.0,
        },
        index=np.arange(240) * 10,
    )
    X.loc[y == "sand", "colour"] = "buff"
    X.loc[X.index[::17], "colour"] = X.loc[X.index[5::13], "noise"] = None
    return X, y


@cache
def fitted(name):
    return getattr(kohonet, name)(random_state=0).fit(*wells())


def log_odds(probabilities, chosen):
    own = np.arange(probabilities.shape[1]) == chosen[:, None]
    return np.log(probabilities[own] / np.where(own, 0, probabilities).sum(axis=1))


def sample_layers():
    """One of each kind, with six inputs."""
    rng = np.random.default_rng(0)

    def floats(*shape):
        return rng.normal(size=shape).astype(np.float32)

    return [
        Chain([Dense(floats(6, 9), floats(9)), Relu(), Linear(floats(9, 4))]),
        Chain([Kohonen(floats(19, 6)), Activation(floats(19)), GroupMean(np.array([4, 1, 14]))]),
        Chain([Kohonen(floats(7, 6)), Membership(3 + floats(4, 7), 1.6)]),
        Chain(
            [Relu(), Sum([Linear(floats(6, 2)), Chain([Dense(floats(6, 2), floats(2)), Relu()])])]
        ),
        Chain(
            [
                Fill(floats(6), np.array([4, 1])),
                BrokenLines.of_ranks(floats(99, 8), np.zeros(8, bool)),
            ]
        ),
        FuzzySets(np.array([5, 0, 0, 2]), floats(4), floats(4)),
        Radial(floats(37, 6), floats(6) / 4, floats(3, 37), manhattan=True),
        Radial(floats(37, 6), floats(6, 6) / 4, floats(3, 37), manhattan=False),
    ]


def sample_lookups():
    """The kinds that have no gradient. Input 3 is a code, and 4 and 5 are a column's categories."""
    rng = np.random.default_rng(0)

    def floats(*shape):
        return rng.normal(size=shape).astype(np.float32)

    summed = floats(6, 1) * (np.arange(6) > 3)[:, None]
    return [
        Grids(rng.integers(6, size=(9, 3), dtype=np.int32), floats(9, 3), floats(9, 2, 8)),
        CategoryEffects(np.array([3]), np.array([1]), floats(8, 2), np.array([4]), summed),
    ]


@pytest.mark.parametrize("layer", sample_lookups(), ids=lambda layer: type(layer).__name__)
def test_a_lookups_shares_add_up_to_the_change(layer):
    rng = np.random.default_rng(1)
    start, end = np.split(rng.normal(size=(51, 6)).astype(np.float32), [1])
    start[:, 3], end[:, 3], end[:9, 2] = -1, rng.integers(-1, 7, 50), start[0, 2]
    slope = rng.normal(size=layer.forward(end).shape).astype(np.float32)
    shares = attribute([layer], start, end, slope)
    change = (slope * (layer.forward(end) - layer.forward(start))).sum(axis=1)
    np.testing.assert_allclose(shares.sum(axis=1), change, atol=1e-4)
    assert not shares[end == start].any()


@pytest.mark.parametrize("is_number", [False, True])
def test_a_rule_on_a_threshold_and_a_town_is_explained_through_grids_and_effects(is_number):
    rng = np.random.default_rng(0)
    towns = rng.integers(60, size=900)
    X = pd.DataFrame({"dose": rng.random(900), "town": [f"t{n}" for n in towns]})
    X["noise"] = rng.normal(size=900)
    y = (X["dose"] > 0.7) * 1 + (towns % 2) + is_number * rng.normal(0, 0.1, 900)
    kind = kohonet.KohonenRegressor if is_number else kohonet.KohonenClassifier
    model = kind(random_state=0).fit(X, y)
    network, encoder = model.network_, model.encoder_
    assert {Grids, CategoryEffects} <= {type(leaf) for leaf in network.leaves()}

    # Before `explain` shares out the rounding, which would hide a part that was lost.
    X.loc[0, "town"], X.loc[1, "town"] = "unseen", None
    start, end = np.float32([encoder.means]), encoder.encode(encoder.read(X))
    slope = rng.normal(size=network.forward(end).shape).astype(np.float32)
    change = (slope * (network.forward(end) - network.forward(start))).sum(axis=1)
    shares = attribute(network.layers, start, end, slope)
    np.testing.assert_allclose(shares.sum(axis=1), change, atol=1e-3 * np.abs(change).max())

    found = explain(model, X)
    assert found.importances["noise"] < 0.05
    dose, town = (found.effect(column).iloc[:, -1] for column in ("dose", "town"))
    assert dose[dose.index > 0.72].min() > dose[dose.index < 0.68].max()
    assert town[[f"t{n}" for n in range(1, 60, 2)]].min() > town[["t0", "t2", "t58"]].max()


def test_every_kind_of_layer_has_a_rule_and_a_case_here():
    kinds = {kind for kind in stored_kinds() if issubclass(kind, Layer)}
    leaves = [leaf for layer in sample_layers() for leaf in layer.leaves()]
    assert {kind for kind in kinds if kind.leaves is Layer.leaves} == {
        type(leaf) for leaf in [*leaves, *sample_lookups()]
    }
    for leaf in leaves:
        assert type(leaf) in secant.registry or sources_of(leaf, 6) is not None


@pytest.mark.parametrize(
    "layer", sample_layers(), ids=lambda layer: type(layer.leaves()[-1]).__name__
)
def test_shares_add_up_to_the_change_and_tend_to_the_gradient(layer):
    rng = np.random.default_rng(1)
    start, end = np.split(rng.normal(size=(51, 6)).astype(np.float32), [1])
    end[0], end[1:9, 2], end[9] = start, start[0, 2], 30 * end[9]
    slope = rng.normal(size=layer.forward(end).shape).astype(np.float32)
    shares = attribute([layer], start, end, slope)
    change = (slope * (layer.forward(end) - layer.forward(start))).sum(axis=1)
    np.testing.assert_allclose(shares.sum(axis=1), change, rtol=1e-4, atol=2e-4)
    assert not shares[end == start].any()

    steps = (end[10:] - start) / 500
    gradient = layer.backward(near := start + steps, layer.forward(near), slope[10:])
    found, wanted = attribute([layer], start, near, slope[10:]), gradient * steps
    assert np.abs(found - wanted).sum() < 0.05 * np.abs(wanted).sum()


def test_the_slope_between_scores_gives_the_change_in_log_odds():
    before, after = np.random.default_rng(0).normal(size=(2, 50, 5)) * [[[1]], [[40]]]
    chosen = after.argmax(axis=1)
    here, there = Odds(after, chosen), Odds(before, chosen)
    rivals = logsumexp(np.sort(after)[:, :-1], axis=1)
    np.testing.assert_allclose(here.log_odds, after.max(axis=1) - rivals)
    change = (here.slope(there) * (after - before)).sum(axis=1)
    np.testing.assert_allclose(change, here.log_odds - there.log_odds, atol=1e-4)


@every_classifier
def test_contributions_lead_from_the_baseline_to_the_models_own_answer(name):
    model, X = fitted(name), wells()[0]
    X.loc[10, "colour"], X.loc[20, "depth"], X.loc[30, "noise"] = "unseen", np.nan, 1e6
    X.loc[40] = None
    found = explain(model, X)
    assert found.contributions.index.equals(X.index)
    assert found.contributions.columns.equals(X.columns)
    assert found.answers["prediction"].tolist() == model.predict(X).tolist()
    total = found.answers["baseline"] + found.contributions.sum(axis=1, skipna=False)
    np.testing.assert_allclose(total, found.answers["log_odds"], atol=1e-6)
    np.testing.assert_allclose(expit(total), model.predict_proba(X).max(axis=1), atol=1e-5)
    assert not found.contributions["site"].any()


@every_classifier
def test_the_columns_that_decide_get_the_credit(name):
    X, y = wells()
    found = explain(fitted(name), X)
    assert set(found.importances.index[:2]) == {"colour", "depth"}
    assert found.importances.sum() == pytest.approx(1)
    assert (found.contributions["depth"][y == "shale"] > 0).all()
    assert (found.contributions["colour"][y == "sand"].median()) > 0


def test_a_linear_models_contributions_are_its_terms():
    X, y = load_breast_cancer(return_X_y=True)
    model = kohonet.Perceptron(random_state=0).fit(X, y)
    found = explain(model, X)
    terms = (X - X.mean(axis=0)) * model.coef_ * (2 * model.predict(X)[:, None] - 1)
    unit = found.answers["log_odds"][0] / abs(model.decision_function(X)[0])
    np.testing.assert_allclose(found.contributions, unit * terms, rtol=1e-3, atol=1e-4)
    typical = model.predict_proba(np.tile(X.mean(axis=0), (len(X), 1)))
    np.testing.assert_allclose(found.answers["baseline"], log_odds(typical, model.predict(X)), 1e-3)


def test_an_empty_cell_that_tells_the_class_gets_the_credit():
    X = np.random.default_rng(0).normal(size=(200, 3))
    X[:80, 1] = np.nan
    model = kohonet.KohonenClassifier(random_state=0).fit(X, np.isnan(X[:, 1]))
    top = explain(model, X).top_columns(0, 1)
    assert (top.index[0], top["value"].iloc[0]) == ("x1", "empty")
    assert top["contribution"].iloc[0] > 1


@every_classifier
def test_two_useful_columns_rank_before_eight_of_noise(name):
    X = np.random.default_rng(0).normal(1000, np.arange(1, 11), size=(300, 10))
    y = (X[:, 3] - 1000) / 4 + (X[:, 7] - 1000) / 8 > 0
    model = getattr(kohonet, name)(random_state=0).fit(X, y)
    assert set(explain(model, X).importances.index[:2]) == {"x3", "x7"}


def test_a_product_of_two_columns_gets_most_of_the_contributions():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 11))
    y = rng.random(3000) < expit(3 * X[:, 2] * X[:, 9])
    model = kohonet.KohonenClassifier(random_state=0).fit(X, y)
    assert explain(model, rng.normal(size=(500, 11))).importances[["x2", "x9"]].sum() > 0.84


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer, load_digits])
def test_replacing_the_top_columns_moves_answers_more_than_replacing_random_ones(load):
    X, y = load(return_X_y=True)
    model, new = kohonet.KohonenClassifier(random_state=0).fit(X[::2], y[::2]), X[1::2]
    found = explain(model, new)

    def fall(merit):
        blunted = np.where(merit >= np.sort(merit)[:, [-3]], np.median(X, axis=0), new)
        after = log_odds(model.predict_proba(blunted), model.predict(new))
        return (found.answers["log_odds"] - after).mean()

    by_chance = fall(np.random.default_rng(0).random(new.shape))
    assert fall(found.contributions.to_numpy()) > 2 * by_chance > 0


def test_columns_may_be_reordered_or_added_and_rows_taken_alone():
    model, X = fitted("KohonenClassifier"), wells()[0]
    plain, other = explain(model, X), X.assign(note="?").iloc[[7], ::-1]
    found = explain(model, other)
    assert list(found.contributions) == list(other)
    assert not found.contributions["note"].any()
    np.testing.assert_allclose(found.contributions[X.columns], plain.contributions[7:8], atol=1e-4)
    np.testing.assert_allclose(found.votes, plain.votes[7:8], atol=1e-3)
    pd.testing.assert_frame_equal(found.prototypes, plain.prototypes)
    assert found.describe() == str(found)


@with_prototypes
def test_the_loudest_prototypes_are_like_the_row(name):
    model, X = fitted(name), wells()[0]
    found = explain(model, X)
    assert found.neighbourhoods["n_prototypes"].sum() == len(model.prototypes_)
    loudest = found.votes.idxmax(axis=1)
    labels = found.neighbourhoods["label"][loudest].to_numpy()
    assert (labels == model.predict(X)).mean() > 0.9
    is_deep = found.prototypes["depth"][loudest].to_numpy() > 5030
    assert (is_deep == (X["depth"] > 5030)).mean() > 0.9
    assert set(found.prototypes["colour"]) == {"buff", "grey"}


def test_votes_add_up_to_the_log_odds_less_the_bias_and_a_handful_tell_the_story():
    X, y = load_breast_cancer(return_X_y=True)
    model = kohonet.KohonenClassifier(random_state=0).fit(X[::2], y[::2])
    branches = model.network_.layers[-2].layers
    branches[:] = [branch for branch in branches if isinstance(branch.leaves()[-1], Radial)]
    found = explain(model, X[1::2])
    bias = np.diff(model.network_.layers[-1].bias) * (2 * found.answers["prediction"] - 1)
    np.testing.assert_allclose(found.votes.sum(axis=1) + bias, found.answers["log_odds"], atol=0.01)
    sizes = np.sort(found.votes.abs())
    assert sizes[:, -5:].sum() > 0.7 * sizes.sum()
    assert found.votes.idxmax(axis=1).nunique() > found.votes.shape[1] / 2


@pytest.mark.parametrize("as_objects", [False, True])
def test_prototypes_are_shown_as_dates_and_with_the_digits_that_matter(as_objects):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(366, size=100), "D")
    X = pd.DataFrame({"day": days.date if as_objects else days})
    X["latitude"] = rng.uniform(51.501, 51.509, 100)
    found = explain(kohonet.KohonenClassifier().fit(X, days > "2020-07-01"), X)
    assert set(found.prototypes["day"].dt.year) == {2020}
    assert found.top_columns(0)["value"]["day"] == f"{days[0]:%Y-%m-%d}"
    assert "latitude = 51.50" in found.top_neighbourhoods(0)["portrait"].iloc[0]


def test_a_later_fit_changes_no_explanation():
    X, y = wells()
    model = kohonet.KohonenClassifier(random_state=0).fit(X, y)
    found, wanted = explain(model, X), explain(model, X).votes
    model.fit(X[:50], y[:50] == "sand")
    pd.testing.assert_frame_equal(found.votes, wanted)


@pytest.mark.parametrize("name", ["KohonenClassifier", "MLPClassifier"])
def test_it_prints_and_plots(name):
    X, y = wells()
    found, row = explain(fitted(name), X), int(np.argmax(y == "shale"))
    lines = found.describe(row).splitlines()
    assert lines[0].startswith(f"Row {X.index[row]}: shale, probability ")
    assert lines[3].endswith(f"depth = {X['depth'].iloc[row]:.2f}")
    assert any("of class shale around depth = 50" in line for line in lines) == ("Koh" in name)
    assert len(str(found).splitlines()) < 50
    assert found.plot().get_yticklabels()[0].get_text() == found.importances.index[0]
    assert found.plot(row).get_yticklabels()[0].get_text().startswith("depth = 50")


@cache
def houses():
    """A regressor of two targets, on a column of towns that is coded."""
    rng = np.random.default_rng(0)
    towns = rng.integers(40, size=400)
    X = pd.DataFrame({"area": rng.uniform(30, 200, 400), "town": [f"t{n}" for n in towns]})
    X["pool"], X["noise"] = rng.random(400) < 0.3, rng.normal(size=400)
    X.loc[::50, "area"] = np.nan
    y = pd.DataFrame(
        {"price": 2000 * X["area"].fillna(50) + 80_000 * X["pool"], "tax": -X["noise"]}
    )
    return kohonet.KohonenRegressor(random_state=0).fit(X, y), X


@pytest.mark.parametrize(("target", "leader"), [(None, "area"), ("tax", "noise"), (1, "noise")])
def test_a_numbers_contributions_sum_to_its_prediction_even_at_a_limit(target, leader):
    model, X = deepcopy(houses())
    quantity = model.output_.quantities[bool(target)]
    quantity.high = quantity.offset + quantity.scale
    found, wanted = explain(model, X, target), model.predict(X)[:, int(bool(target))]
    assert 10 < (wanted == quantity.high).sum() < 100
    total = found.answers["baseline"] + found.contributions.sum(axis=1)
    np.testing.assert_allclose([total, found.answers["prediction"]], [wanted] * 2, 1e-5, 1e-5)
    assert found.importances.index[0] == leader


def test_a_regressors_prototypes_show_their_value():
    model, X = houses()
    found = explain(model, X)
    assert found.prototypes[["area", "prediction"]].corr().iloc[0, 1] > 0.8
    assert set(found.prototypes["town"].dropna()) <= set(X["town"])
    lines = found.describe(1).splitlines()
    assert lines[0] == f"Row 1: price = {model.predict(X[1:2])[0, 0]:,.0f}"
    assert " of value " in lines[-1]
    with pytest.raises(ValueError, match="no target 'rent'; it has 'price' and 'tax'"):
        explain(model, X, "rent")


def test_an_effect_on_a_number_is_in_its_units():
    model, X = houses()
    found = explain(model, X.assign(town=["new", *X["town"][1:]]))
    area, pool = found.effect("area")["price"], found.effect(2)["price"]
    assert (len(area), np.isnan(area.index[-1])) == (21, True)
    assert np.polyfit(area.index[:-1], area.iloc[:-1], 1)[0] == pytest.approx(2000, rel=0.1)
    # Prototypes mix the columns, so some of a column's credit goes to the others.
    assert pool[True] - pool[False] == pytest.approx(80_000, rel=0.2)
    assert found.effect("town").index.tolist() == [*model.encoder_.categories[1], "(other)"]


def test_an_effect_has_a_column_for_each_class():
    X, y = wells()
    found = explain(fitted("KohonenClassifier"), X)
    depth, colour = found.effect("depth"), found.effect("colour")
    assert list(depth) == ["lime", "sand", "shale"]
    assert depth["shale"].iloc[0] < -1 < 1 < depth["shale"].iloc[-1]
    assert colour["sand"]["buff"] > 0 > colour["sand"]["grey"]
    both = explain(kohonet.Perceptron().fit(X, y == "shale"), X).effect("depth")
    assert both[True].is_monotonic_increasing
    np.testing.assert_array_equal(both[False], -both[True])


def test_only_branches_with_prototypes_vote():
    model, X = deepcopy(houses())
    branches = model.network_.layers[0].layers[0].layers[-2].layers
    radial = [branch for branch in branches if isinstance(branch.leaves()[-1], Radial)]
    branches[:] = radial
    found = explain(model, X)
    votes, values = found.votes.sum(axis=1), found.answers["prediction"]
    inside = values > values.min()  # where no limit holds the prediction
    np.testing.assert_allclose((values - votes)[inside], values.mean(), rtol=0.1)
    assert (values - votes)[inside].std() < 0.01 * values.std()
    branches.append(
        Grids(np.zeros((1, 1), np.int32), np.zeros((1, 1), "f"), np.float32([[[0, 1]]]))
    )
    np.testing.assert_allclose(explain(model, X).votes.sum(axis=1), votes, rtol=1e-3, atol=1)
    del branches[:-1]
    found = explain(model, X)
    assert (found.votes.shape[1], found.importances["area"]) == (0, 1)
    assert "Prototypes" not in found.describe()


def test_what_cannot_be_explained_is_refused():
    model, X = fitted("Perceptron"), wells()[0]
    with pytest.raises(ValueError, match="not a SelfOrganizingMap"):
        explain(kohonet.SelfOrganizingMap(), X)
    with pytest.raises(NotFittedError):
        explain(kohonet.Perceptron(), X)
    with pytest.raises(ValueError, match=r"lacks.*'depth'"):
        explain(model, X.drop(columns="depth"))
    with pytest.raises(ValueError, match="in memory"):
        explain(model, TableStream(lambda: [X]))
    with pytest.raises(ValueError, match="no row 240"):
        explain(model, X).describe(240)
