import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from kohonet import FuzzyCMeans, load, save
from kohonet.kernels.cmeans import move
from kohonet.layers.fuzzy import Membership
from kohonet.tables.stream import TableStream
from kohonet.training import cmeans


@pytest.mark.filterwarnings("ignore:Some centres coincide")
@parametrize_with_checks(
    [FuzzyCMeans(3)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "The start is drawn from the rows.",
        "check_sample_weight_equivalence_on_sparse_data": "The start is drawn from the rows.",
        "check_estimator_sparse_array": "It takes whatever has predict_proba for a classifier.",
        "check_estimator_sparse_matrix": "It takes whatever has predict_proba for a classifier.",
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("gaps", [0, 0.002, 0.2])
@pytest.mark.parametrize("fuzziness", [1.2, 2, 3.5])
@pytest.mark.parametrize(
    ("n_rows", "width", "n_clusters"), [(5, 3, 1), (300, 16, 4), (777, 35, 19)]
)
def test_an_epoch_equals_the_plain_formulas(n_rows, width, n_clusters, fuzziness, gaps):
    rng = np.random.default_rng(0)
    rows, centres = (rng.standard_normal((n, width), np.float32) for n in (n_rows, n_clusters))
    rows[rng.random(rows.shape) < gaps] = np.nan
    weights, layer = rng.random(n_rows, np.float32), Membership(centres, fuzziness)

    squares = np.nansum((rows[:, None].astype(float) - centres) ** 2, axis=2) + 1e-30
    shares = squares ** (-1 / (fuzziness - 1))
    shares /= shares.sum(axis=1, keepdims=True)
    pulls = shares**fuzziness * weights[:, None]
    np.testing.assert_allclose(layer.forward(rows), shares, rtol=1e-3, atol=1e-7)

    loss, sums = layer.statistics(rows, weights)
    move(sums.astype(float), layer.centres)
    assert loss == pytest.approx((pulls * squares).sum(), rel=1e-3)
    means = pulls.T @ np.nan_to_num(rows) / (pulls.T @ ~np.isnan(rows))
    np.testing.assert_allclose(layer.centres, means, atol=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(10))
def test_25_separate_blobs_get_a_centre_each(seed):
    X, y, centres = make_blobs(2500, 8, centers=25, random_state=seed, return_centers=True)
    model = FuzzyCMeans(25, random_state=seed).fit(X + 1000)
    assert cdist(centres + 1000, model.cluster_centers_).min(axis=1).max() < 1
    assert adjusted_rand_score(y, model.labels_) > 0.99
    assert model.fuzziness_ == 2
    assert (np.diff(model.loss_curve_) < 1e-5 * model.loss_curve_[0]).all()


@pytest.mark.parametrize("fuzziness", [1.01, 2, 4])
def test_a_centre_belongs_wholly_to_itself(fuzziness):
    X = make_blobs(200, 3, centers=4, random_state=0)[0]
    model = FuzzyCMeans(4, fuzziness=fuzziness, random_state=0).fit(X)
    np.testing.assert_allclose(model.predict_proba(model.cluster_centers_), np.eye(4), atol=1e-6)


def test_a_weight_equals_repeats():
    X = make_blobs(90, 3, centers=3, random_state=1)[0]
    counts = np.arange(90) % 4
    weighted, repeated = (
        FuzzyCMeans(3, random_state=0, tol=1e-6).fit(rows, sample_weight=weights).cluster_centers_
        for rows, weights in ((X, counts), (X.repeat(counts, axis=0), None))
    )
    np.testing.assert_allclose(np.sort(weighted, axis=0), np.sort(repeated, axis=0), atol=1e-3)


def test_threads_change_nothing():
    X = make_blobs(60_000, 20, centers=12, random_state=0)[0]
    one, two = (FuzzyCMeans(12, random_state=0, n_jobs=n).fit(X).cluster_centers_ for n in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_a_stream_larger_than_its_sample_reaches_the_same_centres(monkeypatch):
    monkeypatch.setattr(cmeans, "HELD_CELLS", 1)
    X, y = make_blobs(6000, 3, centers=4, cluster_std=2, random_state=3)
    frame = pd.DataFrame(X[np.argsort(y)], columns=list("abc"))
    stream = TableStream(lambda: (frame[start : start + 1000] for start in range(0, 6000, 1000)))
    streamed, whole = (FuzzyCMeans(4, random_state=0).fit(rows) for rows in (stream, frame))
    assert cdist(streamed.cluster_centers_, whole.cluster_centers_).min(axis=0).max() < 0.02


def test_text_and_empty_cells_survive_a_file(tmp_path):
    X, y = make_blobs(300, 4, centers=3, random_state=2)
    frame = pd.DataFrame(X, columns=list("abcd")).mask(
        np.resize([1, 0, 0, 0, 0, 0, 0], X.shape) > 0
    )
    frame["kind"] = np.array(["x", "y", "z"])[y]
    model = FuzzyCMeans(3, random_state=0).fit(frame)
    assert adjusted_rand_score(y, model.labels_) > 0.95
    np.testing.assert_allclose(model.cluster_centers_[:, 4:].sum(axis=1), 1, atol=1e-5)
    save(model, tmp_path / "model")
    np.testing.assert_array_equal(
        load(tmp_path / "model").predict_proba(frame), model.predict_proba(frame)
    )


@pytest.mark.parametrize("X", [np.random.default_rng(0).normal(size=(500, 30)), np.ones((9, 2))])
def test_centres_that_coincide_are_reported(X):
    with pytest.warns(UserWarning, match="coincide"):
        model = FuzzyCMeans(3, fuzziness=2, random_state=0).fit(X)
    np.testing.assert_allclose(model.predict_proba(X), 1 / 3, atol=0.01)


@pytest.mark.filterwarnings("error")
def test_the_default_keeps_centres_apart_among_many_features():
    X, y = load_digits(return_X_y=True)
    model = FuzzyCMeans(10, random_state=0).fit(X)
    assert model.fuzziness_ < 2
    assert adjusted_rand_score(y, model.labels_) > 0.4


def test_an_outlier_takes_no_centre_from_the_clusters():
    X, _, centres = make_blobs(
        20_000, 2, centers=[[0, 0], [6, 0], [0, 6]], random_state=0, return_centers=True
    )
    X[::400] = np.random.default_rng(0).normal(0, 40, (50, 2))
    for seed in range(10):
        found = FuzzyCMeans(3, random_state=seed).fit(X).cluster_centers_
        assert cdist(centres, found).min(axis=1).max() < 0.5


def test_more_clusters_than_rows_are_refused():
    with pytest.raises(ValueError, match="too few rows for 8 clusters"):
        FuzzyCMeans().fit(np.eye(3))
