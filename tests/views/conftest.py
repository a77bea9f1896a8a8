import numpy as np
import pandas as pd
import pytest

import kohonet
from kohonet import views

# Markup, a formula, a name that legends hide, and Cyrillic.
KINDS = ['</script><img src=x onerror="f()">', r"_from $\oops to $9", "Ирис"]


@pytest.fixture(scope="session")
def X():
    """`height` alone tells the kinds apart, though the first two overlap."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "<b>noise</b> $a^$": rng.normal(-50, 30, 240),
            "height": rng.normal(np.repeat([1000, 1003, 1015], 80)),
            "почва": rng.choice(["глина", "{{ sand }}"], 240),
        }
    )
    frame.iloc[::20, 0] = np.nan
    return frame.set_axis(rng.permutation(240) + 7000)


@pytest.fixture(scope="session")
def y(X):
    return pd.Series(np.repeat(KINDS, 80), X.index, name="<i>kind</i>")


@pytest.fixture(scope="session")
def som(X):
    return kohonet.SelfOrganizingMap((5, 8), random_state=0).fit(X)


@pytest.fixture(scope="session")
def model(X, y):
    return kohonet.KohonenClassifier(random_state=0).fit(X, y)


@pytest.fixture(scope="session")
def comparison(X, y):
    models = ["hybrid", "perceptron", "forest"]
    return kohonet.compare(X, y, models=models, sizes=[4, 8], folds=2, repeats=1, n_jobs=1)


@pytest.fixture(scope="session")
def wells():
    """Three wells of 100 rows. `gamma` raises `speed`, and with `rock` it decides `pay`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Well Name": np.repeat(["North", "South", "West"], 100),
            "depth": np.tile(np.arange(1000, 1100), 3),
            "gamma": rng.uniform(0, 100, 300),
            "rock": rng.choice(["sand", "shale"], 300),
            "porosity": rng.normal(20, 2, 300),
        }
    )
    frame.loc[frame["rock"] == "shale", "porosity"] = np.nan
    frame["speed"] = 3000 + 10 * frame["gamma"] + rng.normal(0, 20, 300)
    frame["pay"] = ((frame["rock"] == "sand") & (frame["gamma"] < 40)).astype(int)
    return frame


def _well_report(wells, kind, write, target):
    X = wells[["gamma", "rock", "porosity"]]
    model = kind(random_state=0).fit(X, wells[target])
    return write(model, wells, target, groups="Well Name", order="depth", title="<u>wells</u>.csv")


@pytest.fixture(scope="session")
def pay_report(wells):
    return _well_report(wells, kohonet.KohonenClassifier, views.classifier_report, "pay")


@pytest.fixture(scope="session")
def speed_report(wells):
    return _well_report(wells, kohonet.KohonenRegressor, views.regressor_report, "speed")
