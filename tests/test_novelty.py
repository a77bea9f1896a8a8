import numpy as np
import pandas as pd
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


def test_a_small_table_flags_few_ordinary_rows_too():
    def blobs(n_rows, seed):
        y = np.arange(n_rows) % 2
        return np.random.default_rng(seed).normal(size=(n_rows, 10)) + 3 * y[:, None], y

    models = [KohonenClassifier(random_state=0).fit(*blobs(40, seed)) for seed in range(10)]
    assert np.mean([model.is_novel(blobs(1000, 99)[0]) for model in models]) < 0.03
    assert all(model.is_novel(blobs(100, 99)[0] + [9, -9] * 5).all() for model in models)


def test_a_new_category_is_novel_only_where_the_old_ones_recur():
    X, y = rows(600, 0)
    towns = [f"town {n if n < 20 else 0}" for n in range(600)]
    X = pd.DataFrame(X).add_prefix("x").assign(unit=["m", "ft"] * 300, town=towns)
    model = KohonenClassifier(30, random_state=0).fit(X, y)
    assert model.is_novel(X.assign(unit="yard")).all()
    assert model.is_novel(X.assign(town="Sofia")).mean() < 0.05
    assert model.is_novel(X.assign(unit=None)).mean() < 0.05
