"""Both MLPs, and what the perceptron shares with them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine, make_circles, make_classification
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kohonet import FuzzyMLPClassifier, MLPClassifier, Perceptron, load, save
from kohonet.training.descent import backprop

MLPS = [MLPClassifier, FuzzyMLPClassifier]
ALL = [*MLPS, Perceptron]


@pytest.fixture(scope="module")
def messy():
    """A frame with text and empty cells, and text labels."""
    X, y = load_iris(return_X_y=True, as_frame=True)
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    X["bed"] = np.resize(["north", "south", None], len(X))
    return X, y.map({0: "setosa", 1: "versicolor", 2: "virginica"})


@parametrize_with_checks(
    [kind() for kind in ALL],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Rows are met in a random order.",
        "check_sample_weight_equivalence_on_sparse_data": "scikit-learn 1.6 ignores the tag.",
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", MLPS)
@pytest.mark.parametrize(("data", "most"), [(load_iris, 0.06), (load_wine, 0.035)])
def test_the_defaults_are_accurate(kind, data, most):
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    assert (
        1 - cross_val_score(kind(random_state=0), *data(return_X_y=True), cv=folds).mean() <= most
    )


@pytest.mark.parametrize("kind", MLPS)
@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
def test_every_solver_learns_a_ring(kind, solver):
    X, y = make_circles(600, noise=0.08, factor=0.5, random_state=0)
    model = kind((20, 10), solver=solver, random_state=0).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.97
    assert model.loss_curve_[-1] < model.loss_curve_[0] / 2


@pytest.mark.parametrize("kind", MLPS)
def test_four_rows_teach_exclusive_or(kind):
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert kind(random_state=0).fit(X, y).predict_proba(X)[range(4), y].min() > 0.8


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", MLPS)
@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_early_stopping_takes_a_frame_and_text_labels(kind, solver, messy):
    model = kind(solver=solver, early_stopping=True, max_epochs=2000, random_state=0).fit(*messy)
    assert model.n_epochs_ < 2000
    assert model.score(*messy) > 0.85


def test_early_stopping_keeps_the_weights_from_before_overfitting():
    X, y = make_classification(2400, 30, flip_y=0.4, random_state=0)
    losses = [
        log_loss(y[400:], model.fit(X[:400], y[:400]).predict_proba(X[400:]))
        for model in (
            MLPClassifier(early_stopping=True, patience=150, random_state=0),
            MLPClassifier(random_state=0),
        )
    ]
    assert losses[0] < 0.7 * losses[1]


def test_early_stopping_is_not_fooled_by_copies_within_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 10)
    X, y = rng.normal(size=(100, 20))[groups], rng.integers(2, size=100)[groups]
    model = MLPClassifier(early_stopping=True, random_state=0)
    assert model.fit(X, y, groups=groups).n_epochs_ < 20 < model.fit(X, y).n_epochs_


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize(("rate", "epochs"), [(1e3, 200), (1e30, 200), (1e6, 1)])
def test_a_huge_learning_rate_is_said_to_diverge(solver, rate, epochs, messy):
    with pytest.raises(ValueError, match="diverged"):
        MLPClassifier(solver=solver, learning_rate=rate, max_epochs=epochs).fit(*messy)


def test_a_few_heavy_rows_are_no_divergence():
    X, y = make_classification(5 * backprop.PROBE_ROWS, random_state=0)
    weights = np.where(np.arange(len(y)) < 3, 1e6, 1)
    assert MLPClassifier(random_state=0).fit(X, y, weights).score(X[:3], y[:3]) == 1


@pytest.mark.parametrize("kind", ALL)
def test_weights_raise_a_rare_classes_recall(kind):
    X, y = make_classification(6000, 6, weights=[0.95], class_sep=0.6, random_state=0)

    def recall(sample_weight=None, **settings):
        model = kind(random_state=0, max_epochs=30, **settings)
        return recall_score(
            y[3000:], model.fit(X[:3000], y[:3000], sample_weight).predict(X[3000:])
        )

    assert min(recall(class_weight="balanced"), recall(1 + 18 * y[:3000])) > recall() + 0.15


@pytest.mark.parametrize("kind", ALL)
def test_unlabelled_rows_are_no_class(kind, messy):
    X, y = messy
    model = kind(random_state=0).fit(X, y.where(np.arange(len(y)) % 3 > 0))
    assert model.classes_.tolist() == ["setosa", "versicolor", "virginica"]
    assert model.score(X, y) > 0.85


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize(
    "labels", [np.int32([10, -1]), np.uint8([200, 20]), np.array([True, False])]
)
def test_the_same_labels_come_back(kind, labels):
    X, y = load_iris(return_X_y=True)
    predicted = kind(random_state=0).fit(X[:100], labels[y[:100]]).predict(X[:100])
    np.testing.assert_array_equal(predicted, labels[y[:100]], strict=True)


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("scale", ["standard", "minmax", "quantile", None])
def test_a_saved_model_answers_the_same(kind, scale, messy, tmp_path):
    X, y = messy
    model = kind(scale=scale, random_state=0).fit(X, y)
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(X.iloc[:, ::-1]), model.predict_proba(X))
    assert (loaded.n_epochs_, loaded.n_neurons_) == (model.n_epochs_, model.n_neurons_)
    assert loaded.score(X, y) > 0.85


def test_neurons_are_counted():
    X, y = load_iris(return_X_y=True)
    assert MLPClassifier((7, 5), max_epochs=1).fit(X, y).n_neurons_ == 7 + 5 + 3
    assert FuzzyMLPClassifier(7, n_memberships=5, max_epochs=1).fit(X, y).n_neurons_ == 20 + 7 + 3
    assert Perceptron().fit(X, y > 0).n_neurons_ == 1


def test_a_value_far_beyond_the_fuzzy_sets_counts_as_the_extreme():
    X = pd.DataFrame({"level": np.linspace(0, 1, 200), "constant": 3.0})
    model = FuzzyMLPClassifier(random_state=0).fit(X, X["level"] > 0.5)
    assert model.predict(X[:2].assign(level=[-100, 100])).tolist() == [False, True]


def test_a_pipeline_can_be_searched():
    pipeline = make_pipeline(StandardScaler(), FuzzyMLPClassifier(random_state=0))
    search = GridSearchCV(pipeline, {"fuzzymlpclassifier__max_epochs": [1, 100]}, cv=3)
    assert search.fit(*load_wine(return_X_y=True)).best_index_ == 1


@pytest.mark.parametrize("sizes", [(10, 0), "large", (2.5,), (20_000, 20_000)])
def test_impossible_layers_are_refused(sizes, messy):
    with pytest.raises(ValueError, match=r"hidden_layer_sizes must be|the limit"):
        MLPClassifier(sizes).fit(*messy)
