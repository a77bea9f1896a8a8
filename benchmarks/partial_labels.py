"""What unlabelled rows add to five labels a class: `python benchmarks/partial_labels.py DATA`."""

import sys
from pathlib import Path

import numpy as np
from panel import panel_table
from timing import print_table

from kohonet import KohonenClassifier

TABLES = (
    "pendigits",
    "optdigits",
    "dry_bean",
    "satimage",
    "segment",
    "vowel",
    "splice",
    "spambase",
)
LABELS_A_CLASS = 5


def errors(X, y, train, test, seed):
    """With the few labelled rows alone, and with the other training rows unlabelled beside them."""
    shuffled = np.random.default_rng(seed).permutation(train)
    known = np.concatenate([shuffled[y[shuffled] == kind][:LABELS_A_CLASS] for kind in set(y)])
    partial = np.full(len(y), np.nan)
    partial[known] = y[known]
    models = [KohonenClassifier(random_state=0).fit(X.iloc[r], partial[r]) for r in (known, train)]
    return [1 - model.score(X.iloc[test], y[test]) for model in models]


def measure(path):
    X, y, folds, _ = panel_table(path)
    alone, helped = np.mean([errors(X, y, *folds[0], seed) for seed in range(5)], axis=0)
    return {
        "Table": path.stem,
        "Labelled rows alone": f"{alone:.1%}",
        "With the unlabelled": f"{helped:.1%}",
    }


if __name__ == "__main__":
    records = (measure(Path(sys.argv[1]) / "panel" / f"{name}.csv") for name in TABLES)
    print_table("Error with five labels a class, the mean of five draws", records)
