"""The paper's four networks."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, load_wine, make_classification
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from kohonet import (
    CompositeKohonenClassifier,
    DistributedKohonenClassifier,
    FuzzyKohonenClassifier,
    HybridKohonenClassifier,
)
from kohonet.estimators.paper import staged
from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.training.maps.epochs import Cells
from kohonet.training.maps.kohonen import Trained
from kohonet.training.paper import sizes
from kohonet.training.paper.composite import composite_start

# With the paper's neurons on iris and on wine.
NETWORKS = {
    HybridKohonenClassifier: (100, 144),
    CompositeKohonenClassifier: (58, 63),
    DistributedKohonenClassifier: (27, 41),
    FuzzyKohonenClassifier: (43, 55),
}
every_network = pytest.mark.parametrize("network", NETWORKS)
WINE = load_wine(return_X_y=True)


def blobs(counts=(40, 30, 20), seed=0):
    """Separate classes 10, 20, 30..., far from the origin."""
    y = np.repeat(np.arange(len(counts)), counts)
    noise = np.random.default_rng(seed).normal(size=(len(y), 5))
    return 1000 + noise + 8 * np.eye(5)[y], 10 + 10 * y


def validated(model, X, y):
    folds = StratifiedKFold(10, shuffle=True, random_state=1)
    found = cross_validate(model, X, y, cv=folds, return_estimator=True)
    return 1 - found["test_score"].mean(), np.median([m.n_neurons_ for m in found["estimator"]])


@every_network
def test_scikit_learns_checks_pass(network):
    sampled = "It samples rows."
    excused = {f"check_sample_weight_equivalence_on_{k}_data": sampled for k in ("dense", "sparse")}
    check_estimator(network(max_epochs=30), expected_failed_checks=excused, on_skip=None)


@every_network
def test_the_papers_tables_take_half_its_neurons(network):
    tables = load_iris(return_X_y=True), WINE
    for table, limit, papers in zip(tables, (0.06, 0.035), NETWORKS[network], strict=True):
        error, neurons = validated(network(random_state=0), *table)
        assert error <= limit
        assert neurons <= papers / 2


@every_network
def test_the_stages_alone_match_the_paper_on_wine(network):
    assert validated(network(refine=False, random_state=0), *WINE)[0] <= 0.0723


@every_network
@pytest.mark.parametrize("algorithm", ["wta", "wtm", "batch"])
def test_the_papers_start_and_rules(network, algorithm):
    settings = {"init": "uniform", "scale": "minmax", "algorithm": algorithm, "refine": False}
    model = network(12, solver="sgd", random_state=0, **settings).fit(*WINE)
    assert model.prototypes_.shape == (12, 13)
    assert model.kohonen_errors_[-1] < model.kohonen_errors_[0]
    assert model.score(*WINE) > 0.9


def test_the_hybrid_follows_the_papers_formula_and_freezes_its_layer():
    X, y = WINE
    model = HybridKohonenClassifier(9, width=1.5, refine=False, random_state=0).fit(X, y)
    rows, prototypes = ((a - X.mean(axis=0)) / X.std(axis=0) for a in (X, model.prototypes_))
    u = -cdist(rows, prototypes)
    expected = np.exp(-((u - u.max(axis=1, keepdims=True)) ** 2) / 1.5**2)
    assert np.allclose(model.network_.signals(rows.astype("f"))[3], expected, atol=1e-4)
    shuffled = np.random.default_rng(0).permutation(y)
    prototypes = model.prototypes_
    assert np.array_equal(model.fit(X, shuffled).prototypes_, prototypes)


def test_output_weights_start_as_mean_targets(monkeypatch):
    monkeypatch.setattr(staged, "train_head", lambda *_: np.empty(0))
    X, y = WINE
    weights = np.random.default_rng(0).uniform(1, 3, len(y))
    model = HybridKohonenClassifier(7, refine=False, scale=None, random_state=0)
    winners = cdist(X, model.fit(X, y, weights).prototypes_).argmin(axis=1)
    targets = [np.average(np.eye(3)[y], 0, weights * (winners == k)) for k in range(7)]
    head = model.network_.layers[-1]
    assert np.allclose(head.forward(np.eye(7, dtype="f")), targets, atol=1e-5)


@pytest.mark.parametrize(("grid", "strip"), [(Grid(1, 5), (1, 3)), (Grid(4, 3), (2, 3))])
def test_the_composite_start_joins_the_best_maps(grid, strip):
    errors = iter([4, 2, 5, 1, 3])

    def train(small):
        assert small.shape == strip
        error = next(errors)
        cells = Cells(None, None, error, 1, None)
        return Trained(Kohonen(np.full((len(small), 2), error)), None, cells)

    size = strip[0] * strip[1]
    joined = composite_start(grid, train, n_maps=5, n_joined=2).prototypes[:, 0]
    assert joined.tolist() == [1] * size + [2] * (len(grid) - size)


def test_the_composite_layer_trains_on_from_its_start_and_may_be_a_grid():
    model = CompositeKohonenClassifier(shape=(5, 3), refine=False, random_state=0).fit(*WINE)
    assert model.prototypes_.shape == (15, 13)
    assert len(model.kohonen_errors_) == model.kohonen_epochs
    assert model.score(*WINE) > 0.95


@pytest.mark.parametrize("algorithm", ["wta", "wtm"])
def test_a_distributed_group_sees_only_its_class(algorithm):
    X, y = blobs((40, 30, 3))
    settings = {"reduction": 0.1, "algorithm": algorithm, "refine": False, "scale": None}
    model = DistributedKohonenClassifier(random_state=0, **settings).fit(X, y)
    labels, before = model.prototype_labels_, model.prototypes_
    assert labels.tolist() == [10] * 4 + [20] * 3 + [30]
    after = model.fit(X + 5 * (y == 20)[:, None], y).prototypes_
    assert np.allclose(after - before, 5 * (labels == 20)[:, None], atol=0.01)


def test_the_distributed_perceptron_reads_each_groups_mean():
    model = DistributedKohonenClassifier(10, refine=False, random_state=0).fit(*WINE)
    rows = StandardScaler().fit_transform(WINE[0]).astype("f")
    activations, means = model.network_.signals(rows)[3:5]
    assert ((activations == 1).sum(axis=1) == 1).all()  # one winner in the whole layer
    groups = [activations[:, model.prototype_labels_ == label] for label in range(3)]
    assert np.allclose(means.T, [group.mean(axis=1) for group in groups])


def test_fuzzy_memberships_are_those_of_the_distance_vector():
    X, y = blobs()
    settings = {"n_clusters": 4, "fuzziness": 2, "hidden_layer_sizes": (6, 5), "refine": False}
    model = FuzzyKohonenClassifier(7, scale=None, random_state=0, **settings).fit(X, y)
    vectors, centres = cdist(X, model.prototypes_), model.network_.layers[2].centres
    shares = cdist(vectors, centres) ** -2
    shares /= shares.sum(axis=1, keepdims=True)
    rows = (X - X.mean(axis=0)).astype("f")
    assert np.allclose(model.network_.signals(rows)[3], shares, atol=1e-3)
    assert np.allclose(centres, (shares**2 / (shares**2).sum(axis=0)).T @ vectors, atol=0.1)
    assert model.n_neurons_ == 7 + 4 + 6 + 5 + 3


@every_network
def test_refine_learns_to_ignore_noise(network):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 20))
    y = X[:, 0] > X[:, 1] ** 2 - 0.7
    plain, refined = (
        network(8, refine=refine, random_state=0).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
        for refine in (False, True)
    )
    assert refined > max(0.9, plain + 0.1)


@every_network
def test_refined_prototypes_are_the_networks_own_in_the_users_units(network):
    X, y = WINE
    model = network(random_state=0).fit(X, y)
    encoded = model.encoder_.encode(model.encoder_.read(model.prototypes_))
    distances = model.network_.signals(encoded)[4]
    assert np.allclose(np.diag(distances), 0, atol=1e-3)


@every_network
def test_text_and_gaps_leave_prototypes_readable(network):
    X, y = blobs()
    frame = pd.DataFrame(
        {"size": np.exp(X[:, 0] - 1000), "soil": np.where(y == 20, "clay", "sand")}
    )
    frame.loc[::7, "size"], frame.loc[::9, "soil"] = np.nan, None
    model = network(random_state=0).fit(frame, y)
    size, *shares = model.prototypes_.T
    assert size.min() >= frame["size"].min() - 0.01
    assert np.allclose(np.sum(shares, axis=0), 1, atol=1e-5)
    assert np.min(shares) >= 0
    assert model.score(frame[["soil", "size"]], y) > 0.9


def test_the_size_grows_with_the_boundary_and_groups_stay_whole(monkeypatch):
    X = np.random.default_rng(0).uniform(size=(2000, 2))
    plain, chequered = (
        len(HybridKohonenClassifier(max_epochs=1, random_state=0).fit(X, y).prototypes_)
        for y in (np.arange(2000) % 2, (5 * X).astype(int).sum(axis=1) % 2)
    )
    assert chequered >= 2 * plain

    splits, score = [], sizes._brier_scores
    monkeypatch.setattr(sizes, "_brier_scores", lambda *a: splits.append(a[:2]) or score(*a))
    HybridKohonenClassifier(max_epochs=1).fit(X, X[:, 0] > 0.5, groups=np.arange(2000) // 100)
    assert len(splits) == 3
    assert all(not set(taught.groups) & set(held.groups) for taught, held in splits)


@every_network
@pytest.mark.parametrize("kind", [np.int32, np.uint8, bool, str])
def test_labels_come_back_as_given(network, kind):
    X, y = blobs()
    y = y == 20 if kind is bool else y.astype(kind)
    predicted = network(max_epochs=20, random_state=0).fit(X, y).predict(X)
    assert predicted.dtype == y.dtype
    assert np.array_equal(predicted, y)


@every_network
def test_a_winner_that_won_no_training_row_gives_probabilities(network):
    X, y = blobs((5, 4, 1))
    model = network(40, init="uniform", refine=False, random_state=0).fit(X, y)
    rows = np.vstack([model.prototypes_, 1e6 * X])
    probabilities = model.predict_proba(rows)
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(rows))


@every_network
def test_weights_raise_a_rare_classs_recall(network):
    y = (np.arange(2000) < 100).astype(int)
    X = np.random.default_rng(0).normal(0.7 * y[:, None], 1, (2000, 4))

    def recall(weights=None, **settings):
        model = network(max_epochs=20, random_state=0, **settings).fit(X[::2], y[::2], weights)
        return model.predict(X[1::2][y[1::2] == 1]).mean()

    plain = recall()
    assert recall(class_weight="balanced") > plain + 0.15
    assert recall(1 + 18 * y[::2]) > plain + 0.15


@every_network
def test_rows_and_classes_of_weight_zero_teach_nothing(network):
    X, y = blobs()
    misled = network(random_state=0).fit(np.vstack([X, X]), [*y, *y[::-1]], [1] * 90 + [0] * 90)
    assert misled.score(X, y) == 1
    model = network(max_epochs=20, random_state=0).fit(X, y, y != 20)
    assert model.classes_.tolist() == [10, 20, 30]
    assert (model.predict(X) == y).tolist() == (y != 20).tolist()
    assert 30 not in network(class_weight={30: 0}, random_state=0).fit(X, y).predict(X)


@every_network
def test_unlabelled_rows_train_the_kohonen_layer_unless_it_goes_by_class(network):
    X, y = blobs()
    model = network(9, refine=False, random_state=0).fit(X, np.where(y == 30, np.nan, y))
    assert model.classes_.tolist() == [10, 20]
    is_covered = cdist(X[y == 30], model.prototypes_).min(axis=1).mean() < 4
    assert is_covered == (network is not DistributedKohonenClassifier)


@every_network
def test_threads_and_the_global_generator_change_nothing(network):
    X, y = make_classification(6000, 20, random_state=0)
    first = network(200, max_epochs=1, random_state=3, n_jobs=1).fit(X, y)
    np.random.seed(5)  # noqa: NPY002
    second = network(200, max_epochs=1, random_state=3, n_jobs=2).fit(X, y)
    assert np.array_equal(first.prototypes_, second.prototypes_)
    assert np.array_equal(first.predict_proba(X), second.predict_proba(X))


@every_network
def test_far_more_columns_than_rows(network):
    rng = np.random.default_rng(0)
    y = np.arange(88) % 2
    X = rng.normal(size=(88, 5000)) + 0.4 * y[:, None] * rng.choice([-1, 1], 5000)
    X[:, 17] = np.nan
    with pytest.warns(UserWarning, match="x17"):
        model = network(max_epochs=40, random_state=0).fit(X[:44], y[:44])
    assert model.score(X[44:], y[44:]) > 0.9


@every_network
def test_a_hundred_classes(network):
    rng, y = np.random.default_rng(0), np.arange(1200) % 100
    X = rng.normal(0, 2, (100, 12))[y] + rng.normal(size=(1200, 12))
    model = network(max_epochs=10, random_state=0).fit(X[:800], y[:800])
    assert model.score(X[800:], y[800:]) > 0.8  # seeds move it by two points


@every_network
def test_degenerate_tables(network):
    for X in (np.ones((4, 2)), np.array([[0.0], [1], [0], [1]])):
        for size in ("auto", 1):
            model = network(size, max_epochs=10, random_state=0).fit(X, ["a", "b", "a", "b"])
            assert np.isfinite(model.predict_proba(X)).all()


@every_network
def test_a_pipeline_searches_and_pickles(network):
    pipeline = make_pipeline(StandardScaler(), network(max_epochs=20, random_state=0))
    grid = {f"{network.__name__.lower()}__hidden_layer_sizes": [(), 4]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(*WINE)
    assert pickle.loads(pickle.dumps(search)).score(*WINE) > 0.95


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (HybridKohonenClassifier(0), "n_prototypes must be"),
        (HybridKohonenClassifier(width=0), "width must be"),
        (CompositeKohonenClassifier(n_maps=2, n_joined=3), "must not exceed"),
        (CompositeKohonenClassifier(7, shape=(2, 3)), "not both"),
        (CompositeKohonenClassifier(shape=(1000, 1000)), "up to 10,000 neurons"),
        (DistributedKohonenClassifier(reduction=1), "below 1"),
        (DistributedKohonenClassifier(7, reduction=0.1), "not both"),
        (FuzzyKohonenClassifier(fuzziness=1), "above 1"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*WINE)
