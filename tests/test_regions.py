"""A map's regions, its default scaling, and what it tells of both."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import skew
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

import kohonet
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.training.maps.epochs import _block_cells
from kohonet.training.maps.regions.cloud import Cloud
from kohonet.training.maps.regions.communities import communities
from kohonet.training.maps.regions.links import RANK_WEIGHTS, Links


def som(shape="auto", **settings):
    return kohonet.SelfOrganizingMap(shape, random_state=0, **settings)


def agreement(model, X, y):
    return adjusted_rand_score(y, model.predict_region(X))


@pytest.fixture(scope="module")
def blobs():
    X, y = make_blobs([300, 200, 100], 4, center_box=(-20, 20), random_state=1)
    X = pd.DataFrame(X, columns=list("abcd"))
    X["random"] = np.random.default_rng(0).normal(size=len(X))
    return X, y, som().fit(X)


@pytest.mark.parametrize("draw", ["normal", "uniform", "lognormal"])
@pytest.mark.parametrize("size", [(300, 2), (2000, 5), (150, 100)], ids=str)
def test_noise_has_no_separate_groups(draw, size):
    model = som().fit(getattr(np.random.default_rng(1), draw)(size=size))
    assert model.n_regions_ == 1
    assert np.isnan(model.region_separation()).all()


def test_rounding_makes_no_groups():
    assert som().fit(np.random.default_rng(0).normal(0, 1.5, (2000, 2)).round()).n_regions_ == 1


def test_two_rings_are_two_regions():
    X, y = make_circles(1000, noise=0.05, factor=0.5, random_state=0)
    model = som().fit(X)
    assert agreement(model, X, y) == 1
    assert model.region_separation().min() > 0.9


def test_a_rare_group_gets_a_region_and_is_not_novel():
    X, is_rare = np.random.default_rng(0).normal(size=(10_000, 8)), np.arange(10_000) < 30
    X[is_rare, :4] += 5
    model = som().fit(X)
    assert agreement(model, X, is_rare) > 0.95
    assert model.is_novel(X[is_rare]).mean() < 0.3


def test_wild_rows_make_no_region_and_spoil_none(blobs):
    X, y, _ = blobs
    wild = X.copy()
    wild.iloc[0], wild.iloc[1, 2] = 1e9, -1e6
    model = som().fit(wild)
    assert model.n_regions_ == 3
    assert agreement(model, X[2:], y[2:]) == 1


def test_a_few_patterns_are_a_region_each():
    patterns = np.arange(120) % 4
    X = pd.DataFrame(
        {"colour": np.array(list("rgby"))[patterns], "shape": np.array(list("abcd"))[patterns]}
    )
    assert agreement(som().fit(X), X, patterns) == 1


def test_regions_nest_and_are_numbered_by_size(blobs):
    X, _, model = blobs
    assert np.bincount(model.predict_region(X)).tolist() == [300, 200, 100]
    for count in range(1, 40):
        coarse, fine = model.regions(count), model.regions(count + 1)
        assert len(set(fine)) == len(set(zip(coarse, fine, strict=True))) == count + 1
    with pytest.raises(ValueError, match="at most"):
        model.regions(1000)


def test_a_cut_through_one_group_is_not_clear(blobs):
    depths = blobs[2].region_separation(4)
    assert (depths > 0.9).sum() == (depths < 0.5).sum() == 2


def test_a_random_column_does_not_matter(blobs):
    importance = blobs[2].column_importance()
    assert importance.sum() == pytest.approx(1)
    assert importance.index[-1] == "random"
    assert importance["random"] < 0.01


def test_summaries_and_profiles_are_those_of_pandas(blobs):
    X, _, model = blobs
    regions, values = model.predict_region(X), X.assign(a=X["a"].mask(X.index % 7 == 0))
    for stat, expected in ("median", 0.5), (0.9, 0.9):
        found = model.summarize(X, values, by="region", stat=stat)
        np.testing.assert_allclose(found, values.groupby(regions).quantile(expected))
    np.testing.assert_allclose(model.profiles(X)[X.columns], X.groupby(regions).median())
    weights = 1 + np.arange(len(X)) % 3
    found = model.summarize(X, X["a"], weights, by="region", stat=0.3)["a"]
    repeated = X["a"].repeat(weights).groupby(regions.repeat(weights))
    assert found.tolist() == repeated.agg(np.quantile, 0.3, method="inverted_cdf").tolist()


def test_a_row_with_no_value_gets_no_answer(blobs):
    X, _, model = blobs
    rows = X[:3].copy()
    rows.iloc[1] = np.nan
    with pytest.warns(UserWarning, match="no cell: 1"):
        assert (model.predict(rows) < 0).tolist() == [False, True, False]
    assert model.predict_region(rows)[1] == -1
    assert model.hits(rows).sum() == model.profiles(rows)["rows"].sum() == 2
    assert model.quantization_error(rows) == pytest.approx(model.quantization_error(rows[::2]))


def test_files_and_pickles_keep_the_regions_and_no_sample(blobs, tmp_path):
    X, _, _ = blobs
    model = som(n_regions=10).fit(X)
    kohonet.save(model, tmp_path / "map")
    sample = model.encoder_.encode(model.encoder_.read(X))
    assert not any(row.tobytes() in pickle.dumps(model) for row in sample[:20])
    for copy in kohonet.load(tmp_path / "map"), pickle.loads(pickle.dumps(model)):
        assert copy.n_regions_ == 10
        np.testing.assert_array_equal(copy.regions(25), model.regions(25))
        np.testing.assert_array_equal(copy.is_novel(X), model.is_novel(X))


def test_a_later_chunks_group_gets_a_region(blobs):
    X, y, _ = blobs
    model = som((8, 10), scale=None).partial_fit(X[y < 2])
    assert model.n_regions_ == 2
    assert agreement(model.partial_fit(X[y == 2]), X, y) == 1
    loaded = pickle.loads(pickle.dumps(model))
    assert agreement(loaded.partial_fit(X[::3]), X, y) > 0.95


def test_a_codebook_has_regions_too(blobs):
    X, y, _ = blobs
    model = som(scale=None).fit(X)
    copy = kohonet.SelfOrganizingMap.from_prototypes(model.prototypes_, model.shape_)
    assert adjusted_rand_score(y, copy.predict_region(X.to_numpy(), 3)) == 1


@pytest.mark.parametrize("algorithm", ["batch", "wtm", "wta"])
@pytest.mark.parametrize("sigma", [0, "auto"])
@pytest.mark.parametrize("chunks", [1, 2])
def test_every_prototype_and_mean_blends_three_rows(algorithm, sigma, chunks):
    rows = np.eye(24).repeat(2, axis=0)  # so a point's features are its rows' shares
    model = som((4, 5), scale=None, algorithm=algorithm, sigma_end=sigma, init="sample")
    for _ in range(chunks):
        model.partial_fit(rows, sample_weight=np.where(np.arange(48) == 0, 50, 1))
    for shares in model.prototypes_, model.encoder_.decode(model.cell_means_):
        assert np.sort(shares)[:, -2:].sum(axis=1).max() < 0.93
        assert shares.max() < 0.8


def test_a_cells_label_comes_from_three_rows():
    model = kohonet.SelfOrganizingMap.from_prototypes([[0.0], [10.0], [11.0]], (1, 3))
    X = np.array([[0.0, 0, 0, 10, 11, 11, np.nan]]).T
    assert model.label_cells(X, [1, 2, 3, 10, 40, 40, 7]).cell_labels_.tolist() == [2, 30, 30]
    assert model.label_cells(X, list("aabcddd")).cell_labels_.tolist() == list("add")


def test_robust_scaling_straightens_a_tail_and_gives_the_values_back():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.lognormal(3, 1.5, 2000), rng.normal(7, 2, 2000), rng.random(2000)])
    X[0, 1] = 5000
    encoder = som().fit(X).encoder_
    scaled = encoder.encode(encoder.read(X))
    assert abs(skew(scaled[:, 0])) < 1
    np.testing.assert_allclose(scaled[1:].std(axis=0), 1, atol=0.1)
    assert scaled[0, 1] < 20
    np.testing.assert_allclose(encoder.decode(scaled), X, rtol=1e-3, atol=1e-3)


def test_links_are_those_of_a_plain_search():
    rows = np.random.default_rng(0).normal(size=(120, 3)).astype(np.float32)
    cloud = Cloud(rows, np.arange(120) // 6, np.ones(120, np.float32))
    expected = np.zeros((20, 20))
    for cell, distances in zip(cloud.cells, cdist(rows, cloud.means), strict=True):
        others = [other for other in distances.argsort() if other != cell]
        expected[cell, others[: len(RANK_WEIGHTS)]] += RANK_WEIGHTS
    links = Links(cloud)
    np.testing.assert_allclose(links.by_rank().toarray(), expected + expected.T)
    assert links.faded().sum() == pytest.approx(links.by_rank().sum())


def test_no_single_move_raises_a_partitions_modularity():
    rng = np.random.default_rng(0)
    graph = rng.random((30, 30)) * (rng.random((30, 30)) < 0.1)
    graph = (graph + graph.T) / (2 * graph.sum())
    gains = graph - np.outer(graph.sum(axis=0), graph.sum(axis=0))
    labels = communities(sparse.csr_array(graph), 1, 1, rng)
    for node, label in np.ndindex(30, labels.max() + 2):
        moved = np.where(np.arange(30) == node, label, labels)
        assert (
            gains[moved == moved[:, None]].sum() <= gains[labels == labels[:, None]].sum() + 1e-12
        )


@pytest.mark.parametrize("gaps", [False, True])
def test_a_blocks_statistic_has_no_processors_padding(gaps):
    rows = np.random.default_rng(0).normal(size=(50, 5)).astype(np.float32)
    block = Batch(rows, np.zeros(50, int), np.ones(50, np.float32))
    sums, masses, *_ = _block_cells(Kohonen(rows[:3]), gaps, block)
    assert (sums.shape, masses.shape) == ((3, 5), (3, 5 if gaps else 1))
    np.testing.assert_allclose(sums.sum(axis=0), rows.sum(axis=0), atol=1e-4)
