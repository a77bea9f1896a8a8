"""How fast `explain` is beside the boosted trees' own SHAP values, and whether it is faithful."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from panel import make_model, panel_table
from scipy.special import expit
from timing import clusters, peak_megabytes, print_table, timed

import kohonet

TABLES = ("wdbc", "horse_colic", "vehicle", "german_credit", "spambase", "pendigits", "adult")
NETWORKS = [name for name in kohonet.__all__ if name.endswith(("Classifier", "Perceptron"))]
REPLACED = 3


def speed(n_features, n_classes, n_rows=5000):
    """Each library explains its own default model, trained on the same rows."""
    from catboost import Pool

    X, y = clusters(2 * n_rows, n_features, n_classes)
    ours, lightgbm, catboost = (
        make_model(name).fit(X[:n_rows], y[:n_rows])
        for name in ("KohonenClassifier", "LightGBM", "CatBoost")
    )
    new, many = X[n_rows:], np.tile(X[n_rows:], (20, 1))
    kohonet.explain(ours, new)
    seconds = timed(lambda: kohonet.explain(ours, new))[0]
    peers = {
        "LightGBM": timed(lambda: lightgbm.predict(new, pred_contrib=True))[0],
        "CatBoost": timed(lambda: catboost.get_feature_importance(Pool(new), type="ShapValues"))[0],
    }
    return {
        "table": f"{n_rows:,} x {n_features}, {n_classes} classes",
        **{f"{name}, s": taken for name, taken in peers.items()},
        "explain, s": seconds,
        "ratio to the faster": min(peers.values()) / seconds,
        "20 x the rows, s": timed(lambda: kohonet.explain(ours, many))[0],
        "its peak MB": peak_megabytes(lambda: kohonet.explain(ours, many)),
    }


def falls(path, network):
    """How far the answers' probability falls when a few cells of each row become typical."""
    X, y, [(train, test), *_], _ = panel_table(path)
    known, new = X.iloc[train[:: len(train) // 5000 + 1]], X.iloc[test[:500]]
    model = make_model(network).fit(known, y[known.index])
    typical = {n: c.median() if c.dtype.kind in "if" else c.mode()[0] for n, c in known.items()}
    typical = pd.DataFrame(typical, new.index)
    found = kohonet.explain(model, new)
    is_answer = model.classes_ == found.answers[["prediction"]].to_numpy()

    def fall(merit):
        is_top = merit.argsort(axis=1).argsort(axis=1) >= new.shape[1] - REPLACED
        after = model.predict_proba(typical.where(is_top, new))[is_answer]
        return (found.answers["probability"] - after).mean()

    return fall(found.contributions.to_numpy()), fall(np.random.default_rng(0).random(new.shape))


def product_share(network):
    """Of two columns whose product sets the odds, beside nine columns of noise."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((7000, 11))
    y = rng.random(len(X)) < expit(3 * X[:, 0] * X[:, 1])
    model = make_model(network).fit(X[:6000], y[:6000])
    return kohonet.explain(model, X[6000:]).importances[["x0", "x1"]].sum()


def faithfulness(folder, network):
    top, random = np.mean([falls(folder / "panel" / f"{t}.csv", network) for t in TABLES], axis=0)
    return {
        "network": network,
        "fall, top columns": top,
        "fall, random columns": random,
        "the product's share": product_share(network),
    }


if __name__ == "__main__":
    print_table("Contributions for every row", (speed(*size) for size in [(20, 2), (50, 6)]))
    for folder in map(Path, sys.argv[1:]):
        print_table("Faithfulness", (faithfulness(folder, network) for network in NETWORKS))
