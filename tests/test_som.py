import multiprocessing
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info

from kohonet import SelfOrganizingMap, read_codebook, write_codebook
from kohonet.layers.grid import Grid
from kohonet.rows.rows import Batch
from kohonet.training.maps.starts import principal_start


def clusters(n_rows, width, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(10, size=n_rows)
    latent = 1.5 * rng.normal(size=(10, 8))[labels] + rng.normal(size=(n_rows, 8))
    return latent @ rng.normal(size=(8, width)) + 0.3 * rng.normal(size=(n_rows, width)), labels


def som(shape="auto", **settings):
    return SelfOrganizingMap(shape, random_state=0, **settings)


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@parametrize_with_checks(
    [som((3, 4), max_epochs=3), som((3, 4), max_epochs=3, algorithm="wtm")],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "Early epochs sample rows."
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
@pytest.mark.parametrize("shape", [(11, 7), (7, 11), (1, 6)])
def test_both_errors_and_the_u_matrix_equal_brute_force(shape, topology):
    X = clusters(700, 5)[0] + 100
    model = som(shape, topology=topology, scale=None, sigma_end=0.4).fit(X)

    def touching(first, second):
        (row, column), (other_row, other_column) = divmod(first, shape[1]), divmod(second, shape[1])
        if topology == "rectangular" or row == other_row:
            return max(abs(row - other_row), abs(column - other_column)) == 1
        return abs(row - other_row) == 1 and other_column - column in (0, 1 if row % 2 else -1)

    distances = cdist(X, model.prototypes_)
    apart = [not touching(*pair) for pair in distances.argsort(axis=1)[:, :2]]
    assert 0 < model.topographic_error(X) == np.mean(apart)
    assert model.quantization_error(X) == pytest.approx(distances.min(axis=1).mean(), rel=1e-5)
    between, cells = cdist(model.prototypes_, model.prototypes_), range(distances.shape[1])
    heights = [np.mean([between[a, b] for b in cells if touching(a, b)]) for a in cells]
    np.testing.assert_allclose(model.u_matrix(), np.reshape(heights, shape), rtol=1e-4)


@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_a_toruss_u_matrix_rolls_with_its_prototypes(topology):
    model = som((6, 9), topology=topology, toroidal=True).fit(clusters(500, 4)[0])
    before = model.u_matrix()
    rolled = np.roll(model.layer_.prototypes.reshape(6, 9, 4), 1, axis=1)
    model.layer_.prototypes = rolled.reshape(54, 4)
    np.testing.assert_allclose(model.u_matrix(), np.roll(before, 1, axis=1), rtol=1e-5)


def test_the_principal_start_is_centred_in_the_stretched_plane():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(5, 5))).Q
    rows = (1000 + rng.normal(size=(400, 5)) * [9, 4, 0.1, 0.1, 0.1] @ axes).astype(np.float32)
    start = principal_start(Batch(rows, np.zeros(400), np.ones(400, "f")), Grid(6, 9), rng)
    np.testing.assert_allclose(start.mean(axis=0), rows.mean(axis=0), atol=0.01)
    spreads = ((start - start.mean(axis=0)) @ axes.T).std(axis=0)
    np.testing.assert_allclose(spreads, [9, 4, 0, 0, 0], rtol=0.1, atol=0.05)


@pytest.mark.parametrize(("n_rows", "width"), [(7000, 21), (30_000, 20), (3000, 300)])
def test_the_default_map_is_ordered_and_its_settings_can_be_read(n_rows, width):
    X = clusters(n_rows, width)[0] * np.logspace(-2, 4, width)
    model = som().fit(X)
    assert model.topographic_error(X) < 0.15
    assert np.prod(model.shape_) == pytest.approx(5 * np.sqrt(n_rows), rel=0.1)
    assert model.sigma_start_ > model.sigma_end_ > 0
    assert len(model.errors_) == model.max_epochs
    assert model.errors_[0] > model.errors_[-3] > model.quantization_error(X)


@pytest.mark.parametrize("algorithm", ["batch", "wtm", "wta"])
def test_rows_sorted_by_class_do_no_harm_in_one_epoch(algorithm):
    X, labels = clusters(3000, 6)
    errors = [
        som((7, 9), algorithm=algorithm, max_epochs=1).fit(rows).quantization_error(X)
        for rows in (X, X[labels.argsort()])
    ]
    assert errors[1] == pytest.approx(errors[0], rel=0.04)


def test_wta_leaves_no_neuron_dead_even_from_the_papers_start():
    X = clusters(1000, 6)[0]
    assert som((1, 40), algorithm="wta", init="uniform", scale="minmax").fit(X).hits(X).min() > 0


def test_memory_holds_no_rows_by_neurons_matrix_and_under_one_copy():
    X = clusters(200_000, 30)[0]
    model = som((20, 20), max_epochs=4, n_jobs=2).fit(X[:500])
    frame = pd.concat([pd.Series(column, name=f"c{n}") for n, column in enumerate(X.T)], axis=1)
    for call in (model.fit, model.predict, model.quantization_error, model.topographic_error):
        assert peak_bytes(lambda call=call: call(frame)) < 4 * X.size
    assert peak_bytes(lambda: som((200, 200), max_epochs=3).fit(X[:1000]).u_matrix()) < 2e8


@pytest.mark.parametrize("algorithm", ["batch", "wtm"])
@pytest.mark.parametrize("sorted_by_class", [False, True])
def test_ten_chunks_come_near_one_fit(algorithm, sorted_by_class):
    X, labels = clusters(5000, 9)
    model = som((9, 11), algorithm=algorithm, scale=None)
    for chunk in np.split(X[labels.argsort()] if sorted_by_class else X, 10):
        model.partial_fit(chunk)
    whole = som((9, 11), algorithm=algorithm, scale=None).fit(X)
    assert model.quantization_error(X) < 1.05 * whole.quantization_error(X)
    assert len(model.errors_) == 10 * model.max_epochs


def test_threads_and_the_global_generator_change_nothing():
    X = clusters(40_000, 12)[0]
    one = som(n_jobs=1).fit(X)
    np.random.seed(5)  # noqa: NPY002
    three = som(n_jobs=3).fit(X)
    np.testing.assert_array_equal(one.prototypes_, three.prototypes_)
    np.testing.assert_array_equal(one.regions(), three.regions())


def _prototypes(X):
    return som((12, 12), n_jobs=2).fit(X).prototypes_


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_survive_threads_and_forks_and_leave_blas_as_it_was():
    X, blas = clusters(40_000, 12)[0], threadpool_info()
    with ThreadPoolExecutor(3) as threads:
        results = list(threads.map(_prototypes, [X] * 3))
    with multiprocessing.get_context("fork").Pool(1) as child:
        results.append(child.apply_async(_prototypes, [X]).get(timeout=60))
    np.testing.assert_array_equal(results[1:], results[:-1])
    assert threadpool_info() == blas


@pytest.mark.parametrize("algorithm", ["batch", "wtm"])
def test_blanked_cells_cost_little_and_are_filled_better_than_by_means(algorithm):
    X = clusters(4000, 15)[0]
    blank = np.random.default_rng(1).random(X.shape) < 0.25
    gapped = np.where(blank, np.nan, X)
    model, whole = (som(algorithm=algorithm).fit(rows) for rows in (gapped, X))
    assert model.quantization_error(X) < 1.05 * whole.quantization_error(X)
    filled = model.impute(gapped)
    np.testing.assert_array_equal(filled[~blank], X[~blank])
    assert np.isnan(gapped[blank]).all()
    assert np.abs(filled - X)[blank].mean() < 0.7 * np.abs(X - X.mean(axis=0))[blank].mean()


@pytest.mark.parametrize("kind", ["pandas", "polars"])
def test_impute_fills_text_and_keeps_other_columns(kind):
    sizes = np.repeat([1.0, 9.0], 20)
    frame = pd.DataFrame({"size": sizes, "kind": np.where(sizes > 5, "big", "small")})
    model = som((2, 4), sigma_end=0.2).fit(frame)
    new = {"note": ["a", None, "c"], "kind": [None, "small", None], "size": [9, None, None]}
    filled = model.impute(pl.DataFrame(new) if kind == "polars" else pd.DataFrame(new))
    assert type(filled).__module__.startswith(kind)
    assert list(filled["kind"])[:2] == ["big", "small"]
    assert list(filled["size"]) == pytest.approx([9, 1, 5], abs=0.1)
    assert pd.isna(filled["note"][1])


def test_wholly_empty_columns_are_named_and_left_out():
    X = pd.DataFrame(clusters(44, 5000)[0]).add_prefix("gene")
    X.loc[:, ["gene7", "gene4000"]] = np.nan
    with pytest.warns(UserWarning, match="'gene7' and 'gene4000'"):
        model = som().fit(X)
    assert len(set(model.predict(X))) > 5
    np.testing.assert_array_equal(model.predict(X.fillna(1e6)), model.predict(X))


@pytest.mark.parametrize("scale", [None, "standard"])
def test_data_far_from_zero_gets_float64s_winners(scale):
    X = clusters(5000, 7)[0] + 3e6
    model, spread = som((13, 17), scale=scale).fit(X), X.std(axis=0) if scale else 1
    expected = cdist(X / spread, model.prototypes_ / spread).argmin(axis=1)
    np.testing.assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize("algorithm", ["batch", "wtm"])
def test_rows_of_weight_zero_pull_nothing_and_heavy_rows_pull_more(algorithm):
    X = clusters(600, 4)[0]
    model = som((5, 6), algorithm=algorithm)
    model.fit(np.vstack([X, X + 1000]), sample_weight=np.repeat([1, 0], 600))
    np.testing.assert_allclose(
        model.prototypes_, som((5, 6), algorithm=algorithm).fit(X).prototypes_, atol=1e-3
    )
    heavy = X[:, 0] > np.median(X[:, 0])
    even = model.quantization_error(X[heavy]) / model.quantization_error(X[~heavy])
    model.fit(X, sample_weight=1 + 20 * heavy)
    assert model.quantization_error(X[heavy]) / model.quantization_error(X[~heavy]) < 0.9 * even


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("algorithm", ["batch", "wtm"])
def test_a_column_of_weight_zero_changes_no_winner(metric, algorithm):
    X = pd.DataFrame(clusters(400, 5)[0], columns=list("abcde"))
    noisy = X.assign(noise=np.random.default_rng(1).normal(size=400))
    settings = {"metric": metric, "algorithm": algorithm}
    weighted = som((5, 7), feature_weights={"noise": 0}, **settings).fit(noisy)
    np.testing.assert_array_equal(weighted.predict(noisy), som((5, 7), **settings).fit_predict(X))


@pytest.mark.parametrize(
    ("metric", "name"), [("euclidean",) * 2, ("manhattan", "cityblock"), ("cosine",) * 2]
)
def test_metrics_and_feature_weights_are_scipys(metric, name):
    X, weights = clusters(300, 4)[0] + 5, [1, 4, 0.5, 2]
    model = som((4, 5), metric=metric, feature_weights=weights, scale=None).fit(X)
    expected = cdist(X, model.prototypes_, name, w=weights)
    np.testing.assert_allclose(model.transform(X), expected, rtol=1e-4, atol=1e-6)
    np.testing.assert_array_equal(model.predict(X), expected.argmin(axis=1))


def test_cosine_ignores_brightness_under_the_default_scaling():
    X = np.exp(clusters(300, 9)[0] / 9)
    model = som((4, 5), metric="cosine").fit(X)
    np.testing.assert_array_equal(model.predict(4 * X), model.predict(X))


@pytest.mark.parametrize(("width", "n_blobs"), [(3, 4), (10, 4), (8, 7)])
def test_separate_blobs_become_as_many_regions(width, n_blobs):
    X, labels = make_blobs(1200, n_features=width, centers=n_blobs, random_state=1)
    model = som().fit(X)
    assert adjusted_rand_score(labels, model.regions()[model.predict(X)]) > 0.99
    assert set(model.regions(9)) == set(range(9))


def test_summarize_gives_weighted_means_and_shares_of_columns_not_trained_on():
    X, labels = clusters(500, 4)
    model, weights = som((3, 4)).fit(X), np.linspace(1, 3, 500)
    values = pd.DataFrame({"depth": X[:, 0] * 7, "rock": np.where(labels > 4, "shale", "sand")})
    values.loc[::5, "depth"] = np.nan
    cells = model.summarize(X, values, weights)
    own = model.predict(X) == 5
    known = own & values["depth"].notna()
    assert cells.loc[5, "depth"] == pytest.approx(np.average(X[known, 0] * 7, 0, weights[known]))
    assert cells.loc[5, "rock=shale"] == pytest.approx(np.average(labels[own] > 4, 0, weights[own]))
    assert list(model.summarize(X, values["rock"])) == ["sand", "shale"]


@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_a_codebook_comes_back_with_its_grid_names_and_winners(tmp_path, topology):
    X = pd.DataFrame(clusters(300, 3)[0] + 3e6, columns=["a", "b", "глубина"])
    model = som((4, 7), topology=topology, scale=None).fit(X)
    write_codebook(model, tmp_path / "map.cod")
    assert (tmp_path / "map.cod").read_text("utf-8").startswith(f"3 {topology[:4]} 7 4 gaussian")
    read = read_codebook(tmp_path / "map.cod")
    np.testing.assert_array_equal(read.predict(X.iloc[:, ::-1]), model.predict(X))
    np.testing.assert_allclose(read.u_matrix(), model.u_matrix(), rtol=1e-4)


def test_a_codebooks_labels_are_kept_and_a_short_one_is_refused(tmp_path):
    path = tmp_path / "map.cod"
    path.write_text("2 rect 3 1 bubble\n# a comment\n0 1 hen duck\n2 3\n4 5 owl\n")
    assert read_codebook(path).neuron_labels_ == ["hen duck", "", "owl"]
    path.write_text("2 rect 3 1 bubble\n0 1\n")
    with pytest.raises(ValueError, match="should hold 3 neurons"):
        read_codebook(path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shape": (2000, 2000)}, "up to 1,000,000 neurons"),
        ({"shape": 5}, "shape must be"),
        ({"shape": (5, 4), "toroidal": True}, "even number of rows"),
        ({"sigma_start": 1, "sigma_end": 2}, "must not exceed"),
        ({"feature_weights": [1, 2]}, "one for each of 3 columns"),
        ({"metric": "taxi"}, "metric must be 'euclidean' or"),
    ],
)
def test_bad_settings_are_named_and_leave_the_fitted_map_whole(settings, message):
    X = clusters(50, 3)[0]
    model = som().fit(X)
    before = model.predict(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**settings).fit(X + 100)
    np.testing.assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("weight", [0, 1e-12])
def test_the_only_gap_may_lie_in_a_row_that_hardly_counts(weight):
    X, weights = clusters(20_000, 3)[0], np.ones(20_000)
    X[7, 1], weights[7] = np.nan, weight
    without = som((4, 5)).fit(np.delete(X, 7, axis=0)).quantization_error(X)
    model = som((4, 5)).fit(X, sample_weight=weights)
    assert np.isfinite(model.prototypes_).all()
    assert model.quantization_error(X) == pytest.approx(without, rel=0.03)


def test_a_constant_columns_units_do_not_matter_to_the_cosine():
    X = np.exp(clusters(300, 9)[0] / 9)
    small, large = (np.column_stack([X, np.full(300, value)]) for value in (1, 2**20))
    model = som((4, 5), metric="cosine")
    np.testing.assert_array_equal(model.fit_predict(large), model.fit_predict(small))


@pytest.mark.parametrize(
    ("settings", "unit", "weight", "message"),
    [
        ({"scale": None}, 1e20, 1, "cannot stay unscaled"),
        ({"scale": None}, 1e-30, 1, "cannot stay unscaled"),
        ({"feature_weights": [1e-44] * 3}, 1, 1, "must lie between"),
        ({}, 1, 1e37, "Row weights must be"),
    ],
)
def test_magnitudes_that_float32_would_garble_are_refused(settings, unit, weight, message):
    with pytest.raises(ValueError, match=message):
        som(**settings).fit(clusters(50, 3)[0] * unit, sample_weight=np.full(50, weight))


DAYS = [date(2020, 1, 1), date(2021, 6, 5)]


@pytest.mark.parametrize(
    "pair",
    [
        pd.Series([3, 10], dtype="Int64"),
        pd.Series([0.5, 1.5], dtype="float32"),
        pd.Series([False, True], dtype="boolean"),
        pd.Series([False, True], dtype="bool[pyarrow]"),
        pd.Series([False, True], dtype=object),
        pd.Series([0, 7], dtype="category"),
        pd.Series(["a", "b"], dtype="string[pyarrow]"),
        pd.Series(DAYS),
        pd.Series(DAYS, dtype="date32[pyarrow]"),
        pd.Series(DAYS, dtype="datetime64[s]").dt.tz_localize("Asia/Tokyo"),
        pd.Series([60, 90], dtype="timedelta64[s]"),
    ],
    ids=lambda pair: str(pair.dtype),
)
def test_impute_keeps_each_kind_of_column(pair):
    sides = np.arange(44) % 2
    whole = pd.DataFrame({"side": sides, "value": pair.take(sides).array}, index=[5] * 44)
    gapped = whole.assign(value=whole["value"].mask(np.arange(44) < 2))
    filled = som((1, 2), sigma_end=0).fit(gapped).impute(gapped)
    if pair.dtype.kind == "M":  # float32 holds a time to about seven digits of its span
        filled["value"] = filled["value"].dt.round("min")
    pd.testing.assert_frame_equal(filled, whole)


def test_impute_keeps_a_polars_frames_types_and_digits():
    kinds = pl.Series(["a", "b"] * 4, dtype=pl.Enum(["b", "a"]))
    whole = pl.DataFrame({"n": [1, 9] * 4, "wet": [True, False] * 4, "day": DAYS * 4, "k": kinds})
    gapped = whole.with_columns(
        pl.when(pl.int_range(8) != row).then(name) for row, name in enumerate(whole.columns)
    )
    serials = pl.Series("serial", [None] + [2**60 + 1] * 7)
    filled = som((1, 2), sigma_end=0).fit(gapped).impute(gapped.with_columns(serials))
    assert filled.schema == whole.with_columns(serials).schema
    assert filled.equals(whole.with_columns(serials))


def test_shares_of_unique_text_are_refused_before_they_fill_memory():
    X = clusters(40_000, 2)[0]
    with pytest.raises(ValueError, match="too many categories"):
        som((40, 40), max_epochs=1).fit(X).summarize(X, np.arange(40_000).astype(str))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n_blobs", "size", "width"), [(4, 50, 20), (25, 100, 8)])
def test_stray_rows_are_no_regions(n_blobs, size, width, seed):
    X = make_blobs([size] * n_blobs, width, center_box=(-20, 20), random_state=seed)[0]
    assert SelfOrganizingMap(random_state=seed).fit(X).regions().max() + 1 == n_blobs


@pytest.mark.parametrize("algorithm", ["batch", "wtm"])
def test_chunks_of_one_row_spread_the_map_too(algorithm):
    X = clusters(300, 4)[0]
    model = som((4, 5), algorithm=algorithm, scale=None)
    for row in X:
        model.partial_fit(row[None])
    whole = som((4, 5), algorithm=algorithm, scale=None).fit(X)
    assert model.quantization_error(X) < 1.15 * whole.quantization_error(X)


def test_a_wide_maps_last_epoch_is_nearly_that_of_an_exact_search(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 6)) @ rng.normal(size=(6, 300)) + rng.normal(size=(3000, 300))
    settings = {"shape": (15, 15), "max_epochs": 6, "random_state": 0}
    projected = SelfOrganizingMap(**settings).fit(X)
    monkeypatch.setattr("kohonet.training.maps.kohonen.LAST_PROJECTED", X.shape[1])
    exact = SelfOrganizingMap(**settings).fit(X)
    assert not np.array_equal(projected.prototypes_, exact.prototypes_)
    assert projected.quantization_error(X) == pytest.approx(exact.quantization_error(X), rel=0.002)
    np.testing.assert_allclose(projected.errors_, exact.errors_, rtol=0.005)
