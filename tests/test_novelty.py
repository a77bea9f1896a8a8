import numpy as np
import pytest

from kohonet import HybridKohonenClassifier, KohonenClassifier


def rows(n_rows, seed):
    """Only the first two columns tell the class. Others are noise, skewed, twins or constant."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 20))
    X[:, 3], X[:, 4] = np.exp(X[:, 3]), 0.001
    X[:, 6:12] = X[:, [5]] + 0.1 * X[:, 6:12]
    return X, X[:, 0] + X[:, 1] > 0


@pytest.fixture(scope="module", params=[KohonenClassifier, HybridKohonenClassifier])
def model(request):
    return request.param(random_state=0).fit(*rows(2000, 0))


def test_about_one_ordinary_row_in_a_hundred_is_novel(model):
    assert 0.003 < model.is_novel(rows(20_000, 1)[0]).mean() < 0.025


@pytest.mark.parametrize(("column", "value"), [(15, 8), (15, -8), (3, 500), (4, 0.5)])
def test_a_row_far_out_in_one_ignored_column_is_novel(model, column, value):
    X = rows(200, 1)[0]
    X[:, column] = value
    assert model.is_novel(X).all()


def test_ordinary_values_in_a_strange_combination_are_novel(model):
    X = rows(200, 1)[0]
    X[:, 5:12] = [2.5, -2.5, 2.5, -2.5, 2.5, -2.5, 2.5]
    assert model.is_novel(X).mean() > 0.95


def test_a_rare_class_far_from_the_rest_is_not_novel():
    X, y = rows(10_000, 0)
    rare = np.arange(10_000) % 500 == 0
    X[rare, 15] += 12
    model = KohonenClassifier(50, random_state=0).fit(X, np.where(rare, 2, y))
    new = rows(300, 1)[0]
    new[:, 15] += 12
    assert model.is_novel(new).mean() < 0.1
