import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import log_loss

from kohonet import Perceptron, load, save

VARIANTS = ["classic", "pocket", "averaged"]


def overlapping(n_rows, n_features, n_classes):
    return make_blobs(n_rows, n_features, centers=n_classes, center_box=(-1, 1), random_state=0)


def plain_rule(X, y, weights, n_epochs):
    """The weights after every row, and each epoch's mistakes."""
    n_classes = y.max() + 1
    theta = np.zeros((1 if n_classes == 2 else n_classes, X.shape[1] + 1))
    path, mistakes = [], [0] * n_epochs
    for epoch in range(n_epochs):
        for x, target, weight in zip(
            np.column_stack([X, np.ones(len(X))]), y, weights, strict=True
        ):
            output = int(theta[0] @ x >= 0) if n_classes == 2 else np.argmax(theta @ x)
            mistakes[epoch] += output != target
            if n_classes == 2:
                theta[0] += weight * (target - output) * x
            else:
                theta[target] += weight * x
                theta[output] -= weight * x
            path.append(theta.copy())
    return np.array(path), mistakes


def weights_of(model):
    return np.column_stack([model.coef_, model.intercept_])


@pytest.mark.parametrize("variant", ["classic", "pocket"])
def test_the_tutorials_run(variant):
    X, y = load_iris(return_X_y=True)
    model = Perceptron(
        variant=variant, learning_rate=0.01, max_epochs=10, shuffle=False, scale=None
    )
    model.fit(X[:100, [0, 2]], y[:100])
    assert model.mistakes_.tolist() == [2, 2, 3, 2, 1, 0]
    np.testing.assert_allclose(weights_of(model), [[-0.034, 0.091, -0.02]], atol=1e-7)


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("n_features", [1, 7, 16, 37])
def test_the_kernel_follows_the_plain_rule(n_features, n_classes):
    X, y = overlapping(90, n_features, n_classes)
    X, weights = np.round(3 * X), np.arange(90) % 3 + 1  # whole numbers: no rounding, many ties
    path, mistakes = plain_rule(X, y, weights, 8)
    for variant, expected in ("classic", path[-1]), ("averaged", path.mean(axis=0)):
        model = Perceptron(variant=variant, max_epochs=8, shuffle=False, scale=None)
        model.fit(X, y, weights)
        assert model.mistakes_.tolist() == mistakes[: model.n_epochs_]
        np.testing.assert_allclose(weights_of(model), 0.01 * expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [3, 4])
def test_a_class_of_weight_zero_has_coefficients_and_can_be_learned_later(n_classes):
    X, y = make_blobs(200, 5, centers=n_classes, random_state=0)
    model = Perceptron(random_state=0).fit(X, y, sample_weight=y != 1)
    assert model.predict_proba(X)[:, 1].max() < 1e-9
    assert (model.predict(X) == y)[y != 1].all()
    scores = X @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(model.decision_function(X), scores, atol=1e-4)
    assert model.partial_fit(X, y).partial_fit(X, y).score(X, y) > 0.95


def test_a_row_on_the_boundary_fires_the_unit():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 0, 0, 1])
    model = Perceptron(variant="classic", shuffle=False, scale=None).fit(X, y)
    assert abs(model.decision_function(X)[3]) < 1e-9
    assert (
        model.predict(X).tolist() == model.predict_proba(X).argmax(axis=1).tolist() == [0, 0, 0, 1]
    )


def test_the_pocket_and_the_average_beat_the_last_weights_where_no_line_separates():
    X, y = overlapping(600, 5, 3)
    scores = [
        [Perceptron(variant=variant, random_state=seed).fit(X, y).score(X, y) for seed in range(5)]
        for variant in VARIANTS
    ]
    classic, pocket, averaged = np.array(scores)
    assert (pocket >= classic).all()
    assert min(pocket.mean(), averaged.mean()) > classic.mean() + 0.03


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("scale", ["standard", "minmax", None])
def test_coefficients_are_in_the_users_units(scale, n_classes):
    X, y = overlapping(200, 3, n_classes)
    X = X * [1, 50, 0.01] + [100, -30, 2]
    frame = pd.DataFrame(X, columns=list("abc")).assign(kind=np.where(y % 2, "odd", "even"))
    frame.loc[:60, "kind"] = "odd"
    model = Perceptron(scale=scale, random_state=0).fit(frame, y)
    linear = np.column_stack([X, pd.get_dummies(frame["kind"])]) @ model.coef_.T + model.intercept_
    scores = model.decision_function(frame)
    np.testing.assert_allclose(scores, linear.squeeze(), atol=1e-4 * np.abs(scores).max())


def test_probabilities_are_calibrated_whatever_the_rate():
    X, y = overlapping(3000, 6, 3)
    slow, fast = (
        Perceptron(variant="averaged", learning_rate=rate, random_state=0).fit(X, y)
        for rate in (1e-4, 1e4)
    )
    probabilities = slow.predict_proba(X)
    np.testing.assert_array_equal(probabilities, fast.predict_proba(X))
    assert probabilities.max(axis=1).mean() == pytest.approx(slow.score(X, y), abs=0.07)
    assert log_loss(y, probabilities) < 0.8 * np.log(3)


@pytest.mark.parametrize("variant", ["classic", "averaged"])
def test_chunks_equal_one_epoch_even_through_a_file(variant, tmp_path):
    X, y = overlapping(300, 4, 3)
    settings = {"variant": variant, "shuffle": False, "scale": None, "max_epochs": 1}
    model = Perceptron(**settings)
    for rows in np.split(np.arange(300), 3):
        save(model.partial_fit(X[rows], y[rows]), tmp_path / "model")
        model = load(tmp_path / "model")
    whole = Perceptron(**settings).fit(X, y)
    assert model.mistakes_.sum() == whole.mistakes_.sum()
    np.testing.assert_allclose(weights_of(model), weights_of(whole), atol=1e-6)


@pytest.mark.parametrize("variant", VARIANTS)
def test_partial_fit_on_one_row_knows_the_declared_classes(variant):
    model = Perceptron(variant=variant).partial_fit([[1.0, 2.0, 3.0]], ["c"], classes=list("abcd"))
    probabilities = model.predict_proba([[0.0, 1.0, 5.0]])
    assert probabilities.shape == (1, 4)
    assert probabilities.sum() == pytest.approx(1)


def test_a_refused_chunk_leaves_the_model_as_it_was():
    X, y = overlapping(50, 3, 2)
    model = Perceptron(random_state=0).partial_fit(X, y)
    before = weights_of(model)
    with pytest.raises(ValueError, match="did not list '7'"):
        model.partial_fit(X[:2], [0, 7])
    with pytest.raises(ValueError, match="differs"):
        model.partial_fit(X, y, classes=[0, 1, 2])
    model.partial_fit(X[:2], [None, None])
    np.testing.assert_array_equal(weights_of(model), before)
    with pytest.raises(ValueError, match="two or more classes"):
        Perceptron().partial_fit(X[:1], y[:1])
