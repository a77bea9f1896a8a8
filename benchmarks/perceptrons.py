"""Whole fits of the averaged perceptron and of the MLP, beside scikit-learn's, for equal epochs.

Both sides get the same standardised rows and every core. Errors are on a fifth of the rows that
neither trained on.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn import linear_model, neural_network
from sklearn.exceptions import ConvergenceWarning
from timing import clusters, in_turns, peak_megabytes, print_table, real_table, timed

import kohonet

# Rows, features, classes, and for the MLP its hidden layers and epochs.
PERCEPTRON_SIZES = [
    (2_000, 10, 2),
    (20_000, 20, 2),
    (300_000, 30, 2),
    (20_000, 784, 2),
    (20_000, 16, 3),
    (100_000, 50, 10),
]
MLP_SIZES = [
    (2_000, 10, 3, (100,), 50),
    (50_000, 20, 10, (100,), 10),
    (30_000, 50, 2, (64, 32), 10),
    (30_000, 64, 10, (128, 64), 10),
    (10_000, 100, 10, (256, 256), 10),
    (10_000, 784, 10, (100,), 10),
]
PERCEPTRON_EPOCHS = 20


def generated(n_rows, n_features, n_classes):
    """Three clusters a class, so that a straight boundary cannot be perfect."""
    X, cluster = clusters(n_rows * 5 // 4, n_features, 3 * n_classes)
    return X, cluster % n_classes


def real_tables():
    for name in ("spambase", "letter") if len(sys.argv) > 1 else ():
        X, y = real_table(sys.argv[1], name)
        order = np.random.default_rng(0).permutation(len(y))
        yield f"{name}, float64 frame", pd.DataFrame(X[order], dtype=float), y[order]


def race(name, X, y, ours, peer):
    split = len(y) * 4 // 5
    known, unseen = (X[:split], y[:split]), (X[split:], y[split:])
    ours.fit(*known)
    (peer_seconds, _), (our_seconds, _) = in_turns(
        lambda: peer.fit(*known), lambda: ours.fit(*known), repeats=10
    )
    return {
        "Data": name,
        "Rows x features": f"{split:,} x {X.shape[1]}",
        "Classes": len(ours.classes_),
        "Epochs": ours.n_epochs_,
        "scikit-learn, ms": 1000 * peer_seconds,
        "Ours, ms": 1000 * our_seconds,
        "Lead": peer_seconds / our_seconds,
        "Its error": 1 - peer.score(*unseen),
        "Our error": 1 - ours.score(*unseen),
        "Its MB": peak_megabytes(lambda: peer.set_params(max_iter=1).fit(*known)),
        "Our MB": peak_megabytes(lambda: ours.fit(*known)),
    }


def perceptrons():
    tables = [("clusters", *generated(*size)) for size in PERCEPTRON_SIZES]
    for name, X, y in [*tables, *real_tables()]:
        ours = kohonet.Perceptron(variant="averaged", max_epochs=PERCEPTRON_EPOCHS, random_state=0)
        shared = {"max_iter": PERCEPTRON_EPOCHS, "tol": None, "n_jobs": -1, "random_state": 0}
        averaged = linear_model.SGDClassifier(
            "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True, **shared
        )
        record, split = race(name, X, y, ours, averaged), len(y) * 4 // 5
        plain = linear_model.Perceptron(**shared)
        seconds = timed(lambda: plain.fit(X[:split], y[:split]), budget=1)[0]  # noqa: B023
        yield record | {"Lead over its unaveraged one": 1000 * seconds / record["Ours, ms"]}


def mlps():
    cases = [("clusters", *generated(*size[:3]), *size[3:]) for size in MLP_SIZES]
    for name, X, y, hidden, epochs in cases + [(*table, (100,), 20) for table in real_tables()]:
        ours = kohonet.MLPClassifier(hidden, max_epochs=epochs, batch_size=200, random_state=0)
        peer = neural_network.MLPClassifier(
            hidden, max_iter=epochs, batch_size=200, n_iter_no_change=epochs, random_state=0
        )
        yield {"Hidden": " + ".join(map(str, hidden))} | race(name, X, y, ours, peer)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    print_table("Averaged perceptron (clusters are float32 arrays)", perceptrons())
    print_table("MLP: Adam, batches of 200", mlps())
