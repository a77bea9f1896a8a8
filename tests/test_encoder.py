"""Tables as users hand them to an estimator."""

import datetime
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import rankdata

import kohonet
from kohonet.layers.scaling import BrokenLines
from kohonet.rows import counting
from kohonet.rows.mapping import UnseenCategories, map_rows
from kohonet.rows.rows import Rows
from kohonet.rows.sources import open_source
from kohonet.tables.stream import TableStream

FRAME = pd.DataFrame(
    {
        "depth": [1000.0, 1002.0, np.nan, 1004.0],
        "rock": ["shale", None, "sand", "shale"],
        "wet": [True, False, False, True],
    }
)


def survey(X, y=None, weights=None, scale="standard"):
    return Rows.survey(open_source(X, y, weights), scale, np.random.default_rng(0))


def encode(encoder, X):
    return encoder.encode(encoder.read(X))


@pytest.mark.parametrize("X", [FRAME, pl.from_pandas(FRAME), FRAME.convert_dtypes()])
def test_numbers_are_standardised_and_text_is_one_feature_a_category(X):
    rows, step = survey(X), 1.5**0.5
    assert rows.encoder.feature_names == ["depth", "rock=sand", "rock=shale", "wet"]
    expected = [[-step, 0, 1, 1], [0, np.nan, np.nan, -1], [np.nan, 1, 0, -1], [step, 0, 1, 1]]
    np.testing.assert_allclose(rows.all().features, expected, atol=1e-6)
    filled = rows.encoder.fill().forward(rows.all().features)
    np.testing.assert_allclose(
        filled[1:3], [[0, 1 / 3, 2 / 3, -1, 0, 1], [0, 1, 0, -1, 1, 0]], 1e-6
    )


@pytest.mark.parametrize("scale", ["standard", "minmax", "quantile", None])
def test_decoding_gives_back_the_users_units(scale):
    X = np.random.default_rng(0).lognormal(size=(200, 3)) + np.array([0, 1000, 3e6])
    rows = survey(X, scale=scale)
    decoded, ends = rows.encoder.decode(rows.all().features), np.sort(X, axis=0)[[2, -3]]
    if scale == "quantile":  # its outermost knots are means of three rows, and it is level beyond
        decoded, X = decoded.clip(*ends), X.clip(*ends)
    np.testing.assert_allclose(decoded, X, rtol=0, atol=1e-4)


def test_columns_are_matched_by_name():
    encoder = survey(FRAME).encoder
    shuffled = FRAME.assign(extra="x").iloc[:, ::-1]
    np.testing.assert_array_equal(encode(encoder, shuffled), encode(encoder, FRAME))
    with pytest.raises(ValueError, match=r"lacks columns .*'rock'"):
        encoder.read(FRAME.rename(columns={"rock": "stone"}))


def test_new_rows_are_read_as_the_model_knows_them():
    encoder = survey(pd.DataFrame({"code": ["7", "x", "x"], "size": [1, 2, 3]})).encoder
    rows = pd.DataFrame({"code": [7.0, 8.0, np.nan], "size": ["2", None, "2"]})
    expected = [[1, 0, 0], [0, 0, np.nan], [np.nan, np.nan, 0]]
    np.testing.assert_array_equal(encode(encoder, rows), expected)


@pytest.mark.parametrize(
    "X",
    [
        FRAME,
        FRAME.convert_dtypes(),
        FRAME[["rock"]],
        FRAME[["depth", "wet"]],
        FRAME[["depth"]].assign(day=pd.date_range("2020-01-01", periods=4)),
        FRAME[["depth"]].assign(site=pd.Categorical(2**60 + np.array([0, 1, 1, 0]))),
    ],
)
def test_a_row_alone_is_encoded_as_it_is_among_many(X):
    encoder = survey(X).encoder
    among_many = encode(encoder, pd.concat([X] * 10))[: len(X)]
    alone = [encode(encoder, X[row : row + 1])[0] for row in range(len(X))]
    np.testing.assert_array_equal(alone, among_many)


def test_weights_scale_as_repeats_do():
    X, repeats = np.random.default_rng(0).normal(size=(50, 3)), np.arange(50) % 4
    weighted, repeated = survey(X, weights=repeats).encoder, survey(X.repeat(repeats, 0)).encoder
    np.testing.assert_allclose([weighted.offset, weighted.gain], [repeated.offset, repeated.gain])


def test_one_wild_value_does_not_cost_the_other_rows_their_digits():
    X = np.random.default_rng(0).normal(size=(500, 1))
    X[3] = 1e15
    assert len(np.unique(survey(X).all().features)) == 500


def test_unique_text_and_thousands_of_categories_stay_narrow():
    numbers = np.arange(6000)
    with (
        pytest.warns(UserWarning, match="never recurs: 'name'"),
        pytest.warns(UserWarning, match="2,000 categories in 'town'.* 200 commonest.* 90%"),
    ):
        rows = survey(pd.DataFrame({"name": numbers, "town": numbers // 3}).astype("category"))
    assert rows.n_features == 201
    assert not rows.all().features[:, 0].any()


def test_ranks_follow_true_ranks_with_ties_in_the_middle():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.lognormal(size=999), rng.integers(3, size=999)]).astype(np.float32)
    ranks = BrokenLines.of_ranks(X, unchanged=np.zeros(2, bool))
    np.testing.assert_allclose(
        ranks.forward(X) / 12**0.5 + 0.5, rankdata(X, axis=0) / 999, atol=0.03
    )
    points = np.array([[0.73, 0.5], [3.1, 1.5], [1e6, np.nan]], np.float32)
    steps = (ranks.forward(points + 1e-3) - ranks.forward(points - 1e-3)) / 2e-3
    slopes = ranks.backward(points, ranks.forward(points), np.ones_like(points))
    np.testing.assert_allclose(slopes, np.nan_to_num(steps), atol=1e-2)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (FRAME.assign(depth=[1, np.inf, 2, 3]), "'depth' holds infinity"),
        (FRAME.iloc[:0], "no rows"),
        (FRAME.set_axis(["a", "b", "a"], axis=1), "More than one column is named 'a'"),
        (pd.DataFrame({"depth": [*np.arange(20) / 2, "deep"]}), "'depth' should hold numbers"),
        (np.full((3, 2), np.nan), "Every cell"),
    ],
)
def test_bad_tables_get_a_sentence(X, message):
    with pytest.raises(ValueError, match=message):
        survey(X)


def test_infinity_in_new_rows_is_refused():
    with pytest.raises(ValueError, match="'depth' holds infinity"):
        encode(survey(FRAME).encoder, FRAME.assign(depth=-np.inf))


def test_a_sample_keeps_rare_classes_and_their_true_weight():
    labels = np.repeat(["rare", "common"], [10, 19_990])
    rows = survey(np.zeros((20_000, 1)), labels)
    rows = rows.with_classes(rows.summary.classes(), None)
    sample = rows.sample(1000, np.random.default_rng(0))
    assert (sample.labels == 1).sum() == 10
    assert np.average(sample.labels, weights=sample.weights) == pytest.approx(5e-4, rel=0.15)


def test_a_column_far_from_zero_that_starts_empty_gets_its_true_deviation():
    X = np.random.default_rng(0).normal(size=(2000, 1)) + 1e9
    X[:20] = np.nan
    assert survey(X).encoder.gain == pytest.approx(1 / np.nanstd(X))


def test_values_whose_squares_vanish_are_still_scaled():
    assert np.ptp(survey(np.array([[1e-200], [3e-200]])).all().features) == pytest.approx(1)


def test_arrow_decimals_may_have_empty_cells():
    prices = pa.array([1.5, None, 3.5]).cast(pa.decimal128(5, 2))
    X = pa.table({"price": prices}).to_pandas(types_mapper=pd.ArrowDtype)
    np.testing.assert_array_equal(survey(X).all().features.ravel(), [-1, np.nan, 1])


def test_numbers_in_an_array_of_text_are_numbers():
    rows = survey(np.array([[1.5, "a"], [np.nan, "b"], [3.5, "b"]]))
    np.testing.assert_array_equal(rows.all().features, [[-1, 1, 0], [np.nan, 0, 1], [1, 0, 1]])


def test_numbered_columns_that_have_moved_are_not_read_by_position():
    X = pd.DataFrame(np.eye(3), columns=[410, 420, 430])
    with pytest.raises(ValueError, match=r"lacks columns .*'410'"):
        survey(X).encoder.read(X.set_axis([420, 430, 440], axis=1))


@pytest.mark.parametrize(
    "y",
    [
        pd.array([7, None, -1, 7], "Int64"),
        pl.Series([7, None, -1, 7]),
        pa.array([7, None, -1, 7]),
        np.ma.array([7, 0, -1, 7], mask=[0, 1, 0, 0]),
        pd.Categorical([7, None, -1, 7]),
        [7, None, -1, 7],
    ],
)
def test_a_missing_label_leaves_the_others_whole_numbers(y):
    rows = survey(FRAME, y)
    classes = rows.summary.classes()
    assert (classes.tolist(), classes.dtype.kind) == ([-1, 7], "i")
    assert rows.with_classes(classes, None).all().labels.tolist() == [1, -1, 0, 1]


def test_groups_may_name_a_column():
    rows = Rows.survey(open_source(FRAME, groups="wet"), None, np.random.default_rng(0))
    assert rows.encoder.columns == ["depth", "rock"]
    assert rows.all().groups.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "laid_out",
    [np.array, np.asfortranarray, pd.DataFrame, lambda X: np.repeat(X[::-1], 2, 1)[::-1, ::2]],
)
def test_any_layout_is_scaled_as_numpy_scales_it(laid_out, dtype):
    X = (np.random.default_rng(0).normal(size=(101, 19)) + 1000).astype(dtype)
    X[:40, 17] = X[::3, 2] = np.nan
    expected = (X - np.nanmean(X, axis=0, dtype=float)) / np.nanstd(X.astype(float), axis=0)
    np.testing.assert_allclose(survey(laid_out(X)).all().features, expected, atol=1e-6)


def streamed(X, size):
    return TableStream(lambda: (X[at : at + size] for at in range(0, len(X), size)))


def test_each_columns_kind_is_recorded_and_any_unit_of_time_gives_the_same():
    days = pd.Series([1, 2, 4]) * pd.Timedelta(hours=12)
    X = pd.DataFrame({"wait": days, "day": pd.Timestamp("2024-02-28") + days, "wet": [1, 0, 1]})
    X = X.assign(wet=X["wet"] > 0, at=X["day"].dt.time)
    encoder = survey(X, scale=None).encoder
    assert encoder.kinds == ["duration", "date", "truth", "time"]
    wanted = [[0.5, 19_781.5, 1, 720], [1, 19_782, 0, 0], [2, 19_783, 1, 0]]
    coarse = X.astype({"wait": "m8[s]", "day": "M8[ms]"})
    for same in (X, coarse, X.astype(object), X.astype(str), pl.from_pandas(X)):
        np.testing.assert_allclose(encode(encoder, same) + encoder.offset, wanted, atol=1e-4)
    never = X[:1].assign(day=[datetime.date(9999, 12, 31)])
    assert np.isnan(encode(encoder, never)[0, 1])


def test_text_that_spells_numbers_truth_or_dates_is_taken_for_them():
    X = pd.DataFrame({"zinc": [32.1, np.nan, 7.5], "wet": [True, False, True], "zip": ["01"] * 3})
    X["day"] = pd.date_range("2024-01-30", periods=3)
    text = X.astype(str).assign(zinc=["32.1", " ", "7.5"], wet=["TRUE", "false", "True"])
    wanted = survey(X).all().features
    for rows in (survey(text), survey(streamed(text, 2))):
        assert rows.encoder.kinds == ["number", "truth", "text", "date"]
        np.testing.assert_allclose(rows.all().features, wanted, atol=1e-6)
        np.testing.assert_allclose(encode(rows.encoder, X.assign(zip=1)), wanted, atol=1e-6)
    assert survey(text.astype("category")).encoder.kinds == ["text"] * 4


def test_a_streams_groups_are_the_same_in_every_part():
    X = pd.DataFrame({"well": [7, 8, 7, np.nan, 8, 7], "depth": range(6)})
    stream = TableStream(lambda: [X[:3].astype(int), X[3:]])
    rows = Rows.survey(open_source(stream, groups="well"), None, np.random.default_rng(0))
    assert pd.factorize(rows.all().groups)[0].tolist() == [0, 1, 0, 2, 1, 0]


def test_a_stream_is_text_if_any_part_is():
    X = pd.DataFrame({"doors": ["2", "4"] * 6 + ["2", "many", "many", "many"]})
    np.testing.assert_array_equal(survey(streamed(X, 4)).all().features, survey(X).all().features)


@pytest.mark.parametrize("n_copies", [1, 30])
def test_a_category_is_the_same_however_it_is_spelled(n_copies):
    X = pd.DataFrame({"answer": ["TRUE", "maybe", " maybe", "Aa"]})
    encoder = survey(X).encoder
    assert encoder.categories == [[" maybe", "Aa", "TRUE"]]
    new = pd.DataFrame({"answer": [True, "Maybe", "aa", "?", " "] * n_copies})
    wanted = [[0, 0, 1], [1, 0, 0], [0, 0, 0], [np.nan] * 3, [np.nan] * 3]
    np.testing.assert_array_equal(encode(encoder, new)[:5], wanted)


def test_a_category_of_under_three_rows_is_not_named():
    X = pd.DataFrame({"illness": ["flu"] * 9 + ["gout"] * 3 + ["pox"] * 2 + ["plague"]})
    assert survey(X).encoder.categories == [["flu", "gout"]]


def test_recurring_categories_are_counted_exactly_among_very_many(monkeypatch):
    monkeypatch.setattr(counting, "COUNTED_TEXTS", 50)
    cells = np.array([f"id{n}" for n in range(2000)], object)
    cells[1000::20], cells[1501::10] = "late", "later"  # once or twice in a part
    rows = survey(streamed(pd.DataFrame({"town": cells}), 20))
    assert rows.encoder.categories == [["late", "later"]]
    assert len(rows.summary.texts[0]) <= 101
    np.testing.assert_allclose(rows.encoder.means, [50 / 2000] * 2)


def test_many_unseen_categories_bring_a_warning_and_a_few_do_not():
    X = pd.DataFrame({"rock": ["sand", "shale"] * 50})
    encoder = survey(X).encoder
    with warnings.catch_warnings(action="error"):
        map_rows(encoder, X.assign(rock=["new"] * 6 + ["sand"] * 94), np.asarray, 1)
    with pytest.warns(UnseenCategories, match="'rock'"):
        map_rows(encoder, X.replace("sand", "SST"), np.asarray, 1)


@pytest.mark.parametrize(
    "labels", [[2**63 + 1, 2**63 + 2, -1], [10**22, 10**22 + 1, 5], ["1.1", "1.10", "1"]]
)
@pytest.mark.parametrize("held", [list, lambda labels: pd.Series(labels, dtype=object)])
def test_distinct_labels_stay_distinct(labels, held):
    assert survey(np.eye(3), held(labels)).summary.classes().tolist() == sorted(labels)


@pytest.mark.parametrize("name", ["KohonenClassifier", "Perceptron", "HybridKohonenClassifier"])
def test_a_class_that_weighs_nothing_stays_a_class(name):
    X, y = np.arange(60.0)[:, None], np.repeat(["a", "b", "c"], 20)
    model = getattr(kohonet, name)(random_state=0).fit(X, y, sample_weight=y != "b")
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict_proba(X)[:, 1].max() < 1e-9
    assert model.predict(X[[0, -1]]).tolist() == ["a", "c"]
    assert kohonet.explain(model, X).describe().startswith("Row 0: a")
