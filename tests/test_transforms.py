"""A model with `transforms` is the model of the transformed table, in the user's units."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from kohonet.rows.rows import Rows
from kohonet.rows.sources import open_source
from kohonet.tables.stream import TableStream

WISHES = {"CD*": "arcsinh:5", "CD8": None, "rdep": "log10", "count": "sqrt"}


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(20, 100, (90, 3)), columns=["CD3", "CD8", "CD19"])
    X.insert(1, "CD tube", rng.choice(["a", "b"], 90))
    X = X.assign(RDEP=rng.lognormal(0, 3, 90), count=rng.poisson(4, 90))
    X.loc[::9, ["CD3", "RDEP"]] = np.nan
    return X


def by_hand(X):
    markers = {name: np.arcsinh(X[name] / 5) for name in ("CD3", "CD19")}
    return X.assign(**markers, RDEP=np.log10(X["RDEP"]), count=np.sqrt(X["count"]))


def survey(X, transforms=None, scale="standard"):
    return Rows.survey(open_source(X), scale, np.random.default_rng(0), transforms=transforms)


@pytest.mark.parametrize("scale", ["standard", "minmax", None])
@pytest.mark.parametrize(
    "held",
    [pd.DataFrame, lambda X: TableStream(lambda: [X[:1], X[1:]]), lambda X: dd.from_pandas(X, 3)],
)
def test_transforms_come_before_scaling_on_every_path(held, scale):
    X = table()
    rows, wanted = survey(held(X), WISHES, scale), survey(by_hand(X), None, scale).all().features
    encoder = rows.encoder
    np.testing.assert_allclose(rows.all().features, wanted, atol=1e-5)
    np.testing.assert_allclose(encoder.encode(encoder.read(X[:2])), wanted[:2], atol=1e-5)
    points = encoder.decode(wanted)
    np.testing.assert_allclose(points[:, [0, 3, 4, 5, 6]], X.drop(columns="CD tube"), 1e-4, 1e-4)
    np.testing.assert_allclose(encoder.scaled(points), wanted, atol=1e-5)


def test_values_outside_a_domain_keep_their_order():
    X = np.array([[100, 9], [0, 0], [-3, -4], [0.2, 1], [np.nan, np.nan]])
    with pytest.warns(UserWarning, match="in 'x0' they count as half of the least"):
        encoder = survey(X, {0: "log10", "x1": "sqrt"}, None).encoder
    wanted = [[2, 3], [-1, 0], [-1, -2], [np.log10(0.2), 1], [np.nan, np.nan]]
    np.testing.assert_allclose(encoder.encode(encoder.read(X)) + encoder.offset, wanted, atol=1e-6)
    with pytest.raises(ValueError, match="'x0' holds infinity"):
        encoder.encode(encoder.read([[-np.inf, 1]]))


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"IgM*": "log10"}, "fits no column of 'CD3'"),
        ({"CD tube": "log10"}, "holds no numbers"),
        ({"CD3": "arcsinh:0"}, "cofactor above 0"),
        ({"CD3": np.log}, "A transform is"),
        (["log10"], "must be a dict"),
    ],
)
def test_a_wrong_transform_gets_a_sentence(wishes, message):
    with pytest.raises(ValueError, match=message):
        survey(table(), wishes)
