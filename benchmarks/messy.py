"""The default networks on messy tables and on numbers: `python benchmarks/messy.py DATA`.

DATA holds messy/*.csv.gz and regression/*.csv.gz, each with its target last, and peers.tsv with the
peers' losses under this protocol, since CatBoost takes half an hour. Rows are split into five
shuffled folds, stratified for classes: all five are run below 1,500 rows, two below 8,000, and
otherwise one. A figure is a loss (log loss or RMSE) over CatBoost's, or its geometric mean.
"""

import argparse
import time
import warnings
from pathlib import Path
from unittest import mock

import lightgbm
import numpy as np
import pandas as pd
from panel import compile_kernels, peers_encoder
from scipy.stats import gmean
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
from timing import in_turns, print_table

from kohonet import KohonenClassifier, KohonenRegressor
from kohonet.training.radial import branches, grids

MANY_ROWS = 100_000


def read(path, is_number):
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    y = y.to_numpy(float) if is_number else pd.factorize(y, sort=True)[0]
    splitter = (KFold if is_number else StratifiedKFold)(5, shuffle=True, random_state=0)
    return X, y, list(splitter.split(X, y))[: 5 if len(y) < 1500 else 2 if len(y) < 8000 else 1]


def with_categories(X):
    X = X.set_axis([f"c{n}" for n in range(X.shape[1])], axis=1)
    return X.astype({name: "category" for name in X if X[name].dtype.kind not in "biuf"})


def loss(model, X, y):
    if not hasattr(model, "predict_proba"):
        return np.sqrt(np.mean((model.predict(X) - y) ** 2))
    of_truth = (model.predict_proba(X) * (model.classes_ == y[:, None])).sum(axis=1)
    return -np.log(np.maximum(of_truth, 1e-6)).mean()


def seconds_to_fit(model, X, y):
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start


def interval_score(lower, upper, y):
    return np.mean(upper - lower + 20 * np.maximum(0, np.maximum(lower - y, y - upper)))


def lightgbm_interval(X, y, new):
    """Its two quantile models, conformalised on a fifth of the rows."""
    X, calibrating, y, truth = train_test_split(X, y, test_size=0.2, random_state=0)
    low, high = (
        lightgbm.LGBMRegressor(objective="quantile", alpha=level, verbose=-1).fit(X, y)
        for level in (0.05, 0.95)
    )
    misses = np.maximum(low.predict(calibrating) - truth, truth - high.predict(calibrating))
    margin = np.quantile(misses, 0.9 * (1 + 1 / len(truth)), method="higher")
    return low.predict(new) - margin, high.predict(new) + margin


def prediction_lead(ours, X, y, train, test):
    """Over LightGBM with its own categories, on many rows."""
    many, coded = np.resize(test, MANY_ROWS), with_categories(X)
    kind = lightgbm.LGBMClassifier if hasattr(ours, "classes_") else lightgbm.LGBMRegressor
    theirs = kind(verbose=-1).fit(coded.iloc[train], y[train])
    rows, their_rows = coded.set_axis(X.columns, axis=1).iloc[many], coded.iloc[many]
    times = in_turns(lambda: theirs.predict(their_rows), lambda: ours.predict(rows), repeats=1)
    return times[0][0] / times[1][0]


def measure(X, y, folds, is_number, with_peers):
    records = []
    for train, test in folds:
        known, unseen = X.iloc[train], X.iloc[test]
        ours = (KohonenRegressor if is_number else KohonenClassifier)(random_state=0)
        record = {"Fit, s": seconds_to_fit(ours, known, y[train]) * len(folds)}
        record["Ours"] = loss(ours, unseen, y[test])
        if with_peers:
            kind = RandomForestRegressor if is_number else RandomForestClassifier
            forest, encoded = kind(random_state=0, n_jobs=-1), peers_encoder().fit_transform(known)
            record["Forest's fit, s"] = seconds_to_fit(forest, encoded, y[train]) * len(folds)
        if with_peers and is_number:
            lower, upper = ours.predict_interval(unseen).T
            coded = with_categories(X)
            theirs = lightgbm_interval(coded.iloc[train], y[train], coded.iloc[test])
            record["Covered, %"] = 100 * np.mean((lower <= y[test]) & (y[test] <= upper))
            record["Interval score"] = interval_score(lower, upper, y[test])
            record["its"] = interval_score(*theirs, y[test])
        records.append(record)
    record = pd.DataFrame(records).mean()
    if "its" in record:
        record["Interval score"] /= record.pop("its")
    if with_peers:
        record["Predicting, lead"] = prediction_lead(ours, X, y, train, test)
    return record


def ebm_loss(X, y, folds, is_number):
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingRegressor if is_number else ExplainableBoostingClassifier
    X = X.astype({name: object for name in X if X[name].dtype.kind not in "biuf"})
    models = (kind(random_state=0, n_jobs=-1).fit(X.iloc[train], y[train]) for train, _ in folds)
    return np.mean([loss(m, X.iloc[t], y[t]) for m, (_, t) in zip(models, folds, strict=True)])


def panel(arguments, name):
    peers = pd.read_csv(arguments.folder / "peers.tsv", sep="\t")
    peers, is_number = peers.pivot(index="table", columns="peer", values="loss"), name != "messy"
    records = {}
    for path in sorted((arguments.folder / name).glob("*.csv.gz")):
        table = path.name.removesuffix(".csv.gz")
        if arguments.tables and table not in arguments.tables:
            continue
        problem, losses = (*read(path, is_number), is_number), peers.loc[table]
        record = measure(*problem, with_peers=not (arguments.without or arguments.ebm))
        record["LightGBM"], record["Forest"] = losses["lightgbm"], losses["forest"]
        if arguments.ebm:
            record["EBM"] = ebm_loss(*problem)
        record[record.index.isin(["Ours", "LightGBM", "Forest", "EBM"])] /= losses["catboost"]
        records[table] = record
        yield {"Table": table} | {key: f"{value:.3f}" for key, value in record.items()}
    found = pd.DataFrame(records).T
    # Every third table took no part in the design.
    for title, part in (("All", found), ("Every third", found[2::3])) if len(found) > 2 else ():
        ways = {n: np.sum if ", s" in n else np.mean if "%" in n else gmean for n in part}
        yield {"Table": title} | {key: f"{way(part[key]):.3f}" for key, way in ways.items()}


def galaxies(folder):
    known, new = (pd.read_csv(folder / f"field/galaxies_{n}.csv.gz") for n in ("train", "test"))
    model = KohonenRegressor(random_state=0).fit(known, "zs")
    lower, upper = model.predict_interval(new, 0.68).T
    scatter = 1.48 * np.median(abs(model.predict(new) - new["zs"]) / (1 + new["zs"]))
    yield {
        "Scatter": f"{scatter:.4f}",
        "68% cover": f"{new['zs'].between(lower, upper).mean():.1%}",
    }


WITHOUT = {
    "grids": mock.patch.object(grids, "MOST_CLASSES", 0),
    "euclidean": mock.patch.object(branches, "DISTANCES", branches.DISTANCES[:1]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--panels", nargs="+", default=["messy", "regression"])
    parser.add_argument("--tables", nargs="+", help="only these")
    parser.add_argument("--without", choices=WITHOUT, help="leave this branch out")
    parser.add_argument("--ebm", action="store_true", help="add EBM, which takes minutes a table")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    compile_kernels("KohonenClassifier")
    if arguments.without:
        WITHOUT[arguments.without].start()
    for name in arguments.panels:
        print_table(f"{name}: loss over CatBoost's", panel(arguments, name))
    if "regression" in arguments.panels:
        print_table("Redshifts of 5,000 new galaxies", galaxies(arguments.folder))
