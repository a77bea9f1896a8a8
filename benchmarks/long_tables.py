"""Fitting a million rows x 26 beside LightGBM: `python benchmarks/long_tables.py`."""

import lightgbm
import numpy as np
from panel import compile_kernels
from timing import clusters, print_table, timed

from kohonet import KohonenClassifier, KohonenRegressor

N_ROWS, N_NEW, N_COLUMNS = 1_000_000, 100_000, 26


def race(title, X, y, ours, theirs, error):
    record = {"Target": title}
    for name, model in (("LightGBM", theirs), ("Ours", ours)):
        record[f"{name}, s"] = timed(lambda m=model: m.fit(X[:N_ROWS], y[:N_ROWS]), repeats=1)[0]
        record[f"{name}, error"] = f"{error(model.predict(X[N_ROWS:]), y[N_ROWS:]):.4f}"
    return record | {"Lead": record["LightGBM, s"] / record["Ours, s"]}


def races():
    for n_classes in (12, 2):
        X, labels = clusters(N_ROWS + N_NEW, N_COLUMNS)
        models = KohonenClassifier(random_state=0), lightgbm.LGBMClassifier(verbose=-1)
        yield race(
            f"{n_classes} classes", X, labels % n_classes, *models, lambda a, b: np.mean(a != b)
        )
    noise = np.random.default_rng(0).normal(size=len(X))
    values = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + (X[:, 3] > 0.5) + labels / 4 + noise
    models = KohonenRegressor(random_state=0), lightgbm.LGBMRegressor(verbose=-1)
    yield race("A number", X, values, *models, lambda a, b: np.sqrt(np.mean((a - b) ** 2)))


if __name__ == "__main__":
    compile_kernels("KohonenClassifier")
    print_table("A million rows; the error is the share wrong, or RMSE", races())
