"""SciPy's sparse matrices: narrow ones are dense tables, and wide ones are projected."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import adjusted_rand_score

import kohonet
from kohonet.rows.sources import open_source
from kohonet.training.projection import projected
from kohonet.training.sparse_ridge import SparseRidge


def texts(n_rows=900, n_columns=3000, lean=0.25):
    """Twenty words a row. Each of three topics draws some of them from its own hundred."""
    rng = np.random.default_rng(0)
    y, words = rng.integers(3, size=n_rows), rng.integers(n_columns, size=(n_rows, 20))
    words = np.where(rng.random(words.shape) < lean, words % 100 + 100 * y[:, None], words)
    cells = np.int32([np.arange(n_rows).repeat(20), words.ravel()])
    return sparse.csr_array((np.ones(words.size), tuple(cells)), (n_rows, n_columns)), y


@pytest.mark.parametrize("held", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_narrow_matrix_gives_the_model_of_the_dense_one(held):
    X = np.random.default_rng(0).poisson(0.4, (80, 6))
    y = X[:, 0] > X[:, 1]
    dense, model = (kohonet.KohonenClassifier(random_state=0).fit(x, y) for x in (X, held(X)))
    np.testing.assert_allclose(model.predict_proba(held(X)), dense.predict_proba(X), atol=1e-6)
    assert kohonet.explain(model, held(X)).contributions.shape == X.shape


def test_a_wide_matrix_is_learned_saved_and_explained(tmp_path):
    X, y = texts(lean=0.12)
    model = kohonet.KohonenClassifier(random_state=0).fit(X[:600], y[:600])
    linear = LogisticRegression().fit(X[:600], y[:600]).score(X[600:], y[600:])
    assert model.score(X[600:], y[600:]) > linear - 0.04
    kohonet.save(model, tmp_path / "model")
    loaded = kohonet.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba(X[:9].toarray()), model.predict_proba(X[:9]))
    found = kohonet.explain(model, X[600:])
    assert found.answers["prediction"].tolist() == model.predict(X[600:]).tolist()
    assert found.importances.index[0].startswith("score for")
    with pytest.raises(ValueError, match="ONNX has no sparse input"):
        kohonet.to_onnx(model, tmp_path / "model.onnx")
    with pytest.raises(ValueError, match="expecting 3000 features"):
        model.predict(X[:, :50])


def test_a_wide_matrix_gives_numbers_and_maps():
    X, y = texts(600, lean=0.6)
    assert (
        kohonet.KohonenRegressor().fit(X[:400], 1e9 + y[:400]).score(X[400:], 1e9 + y[400:]) > 0.8
    )
    cells = kohonet.SelfOrganizingMap((1, 3), sigma_end=0.1, random_state=0).fit_predict(X)
    assert adjusted_rand_score(y, cells) > 0.9


def test_a_training_rows_score_has_not_seen_its_label_nor_tells_of_rare_columns():
    X, _ = texts(600, lean=0)
    y = np.random.default_rng(1).integers(2, size=600)
    source, weights = projected(open_source(X, y), np.random.default_rng(0))
    seen, held_out = X @ weights[:, 0], source.part.table.columns[0]
    assert abs(np.corrcoef(held_out, y)[0, 1]) < 0.15 < 0.7 < abs(np.corrcoef(seen, y)[0, 1])
    assert not weights[(X > 0).sum(axis=0) < 3].any()


def test_the_sparse_ridge_is_scikit_learns():
    X, y = texts(200, 400)
    targets = (np.eye(3)[y] - np.bincount(y) / 200).astype("f")
    ridge = SparseRidge(X.astype("f"), targets, np.ones_like(targets), np.zeros(200, bool))
    wanted = Ridge(5).fit(X.toarray(), targets).coef_.T
    np.testing.assert_allclose(ridge.solve(5), wanted, atol=5e-3)


def test_a_wide_matrix_is_never_made_dense():
    X, y = texts(2000, 20_000)
    tracemalloc.start()
    projected(open_source(X, y), np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.shape[0] * X.shape[1]  # a byte a cell
