"""Error, log loss and fit time of classifiers on every table of a folder, beside five peers.

Each CSV file is a table with its target last. Duplicate rows are dropped, and the rest are split
into five stratified folds, of which only two are run from 2,000 rows up. Every model is at its
defaults. The peers get mean-imputed, standardised numbers and one-hot text; ours, the raw frame.
"""

import argparse
import importlib
import json
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import kohonet

PEERS = {
    "LightGBM": ("lightgbm", "LGBMClassifier", {"verbose": -1}),
    "MLP": ("sklearn.neural_network", "MLPClassifier", {}),
    "SVM": ("sklearn.svm", "SVC", {}),
    "Forest": ("sklearn.ensemble", "RandomForestClassifier", {"n_jobs": -1}),
    "CatBoost": ("catboost", "CatBoostClassifier", {"verbose": 0, "allow_writing_files": False}),
}
FACIES = "facies (by well)"


def make_model(name):
    """A peer by its name above, or one of kohonet's classifiers by its class name."""
    if name not in PEERS:
        return getattr(kohonet, name)(random_state=0)
    module, class_name, settings = PEERS[name]
    return getattr(importlib.import_module(module), class_name)(random_state=0, **settings)


def peers_encoder():
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (text, make_column_selector(dtype_exclude="number")),
    )


def panel_table(path):
    """The features, the classes as codes, the folds and the rows' groups (none) of one table."""
    table = pd.read_csv(path).drop_duplicates(ignore_index=True)
    X, y = table.iloc[:, :-1], pd.factorize(table.iloc[:, -1], sort=True)[0]
    with warnings.catch_warnings(action="ignore"):  # some classes have under five rows
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    return X, y, folds[:2] if len(y) >= 2000 else folds, None


def facies_table(path):
    """The same for the SEG 2016 well logs, where each well is held out in turn."""
    table = pd.read_csv(path).drop_duplicates(ignore_index=True)
    X, y = table.drop(columns=["Facies", "Well Name"]), pd.factorize(table["Facies"], sort=True)[0]
    wells = table["Well Name"].to_numpy()
    return X, y, list(LeaveOneGroupOut().split(X, y, wells)), wells


def score_fold(name, model, X, y, train, test, groups=None):
    """The error, the log loss and the seconds that `fit` took."""
    known, unseen = X.iloc[train], X.iloc[test]
    if name in PEERS:
        encoder = peers_encoder()
        known, unseen = encoder.fit_transform(known), encoder.transform(unseen)
    grouping = {} if groups is None or name in PEERS else {"groups": groups[train]}
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):  # the peers' remarks on convergence
        model.fit(known, y[train], **grouping)
    seconds = time.perf_counter() - start
    error = np.mean(np.ravel(model.predict(unseen)) != y[test])
    if not hasattr(model, "predict_proba"):
        return error, np.nan, seconds
    of_truth = (model.predict_proba(unseen) * (model.classes_ == y[test, None])).sum(axis=1)
    return error, -np.log(np.maximum(of_truth, 1e-15)).mean(), seconds


def score(name, X, y, folds, groups, **settings):
    """One model on one table: the folds' mean error and log loss, and their summed fit time."""
    models = [make_model(name).set_params(**settings) for _ in folds]
    errors, losses, seconds = np.transpose(
        [score_fold(name, m, X, y, *fold, groups) for m, fold in zip(models, folds, strict=True)]
    )
    return {"error": errors.mean(), "log loss": losses.mean(), "seconds": seconds.sum()}


def compile_kernels(name):
    """Fit once off the clock, on enough rows to reach every kernel."""
    X = np.random.default_rng(0).normal(size=(8000, 4))
    make_model(name).fit(X, X[:, 0] > 0).predict_proba(X)


def report(results):
    errors = 100 * results.pivot(index="table", columns="model", values="error")
    errors = errors[results["model"].unique()]
    panel = results[results["table"] != FACIES].groupby("model")
    summary = {
        "Mean error, %": 100 * panel["error"].mean(),
        "Mean rank": errors.drop(index=FACIES, errors="ignore").round(6).rank(axis=1).mean(),
        "Mean log loss": panel["log loss"].mean(),
        "Fit seconds, summed": panel["seconds"].sum(),
    }
    print("Error, %", errors.round(2).to_string(), sep="\n", end="\n\n")
    print(pd.DataFrame(summary).T[errors.columns].round(3).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds panel/*.csv and files/facies_vectors.csv")
    parser.add_argument("--models", nargs="+", default=["KohonenClassifier", *PEERS])
    parser.add_argument("--tables", nargs="+", help="only these; 'facies' names the well logs")
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps the peers' results")
    arguments = parser.parse_args()

    paths = {path.stem: path for path in sorted((arguments.folder / "panel").glob("*.csv"))}
    paths[FACIES] = arguments.folder / "files" / "facies_vectors.csv"
    cache = arguments.cache
    kept = json.loads(cache.read_text()) if cache and cache.exists() else {}
    for name in set(arguments.models) - set(PEERS):
        compile_kernels(name)

    results = []
    for table, path in paths.items():
        if arguments.tables and table.split()[0] not in arguments.tables:
            continue
        problem = facies_table(path) if table == FACIES else panel_table(path)
        for name in arguments.models:
            result = kept.get(f"{name}/{table}") or score(name, *problem)
            results.append({"table": table, "model": name, **result})
            if cache and name in PEERS and f"{name}/{table}" not in kept:
                kept[f"{name}/{table}"] = result
                cache.write_text(json.dumps(kept, indent=1))
    report(pd.DataFrame(results))


if __name__ == "__main__":
    main()
