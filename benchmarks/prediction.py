"""`KohonenClassifier.predict` beside a random forest: `python benchmarks/prediction.py [DATA]`."""

import sys
from pathlib import Path

import numpy as np
from panel import panel_table, peers_encoder
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from timing import clusters, in_turns, peak_megabytes, print_table

from kohonet import KohonenClassifier

MANY_ROWS, CALLS = 100_000, 50


def tables(folder):
    for n_rows, n_features in ((1000, 10), (20_000, 30), (10_000, 100)):
        yield f"Clusters, {n_rows:,} x {n_features}", *clusters(n_rows, n_features)
    for name in ("letter", "adult", "spambase", "shuttle", "splice") if folder else ():
        yield name, *panel_table(Path(folder) / "panel" / f"{name}.csv")[:2]


def measure(name, X, y):
    """Both get the same rows, so the forest encodes text too. For one row it gets one thread."""
    rng = np.random.default_rng(0)
    unseen, known = np.split(rng.permutation(len(y)), [len(y) // 5])
    many = rng.choice(unseen, MANY_ROWS)
    forest = RandomForestClassifier(random_state=0, n_jobs=-1)
    has_text = np.asarray(X).dtype == object
    theirs = make_pipeline(peers_encoder(), forest) if has_text else forest
    ours = KohonenClassifier(random_state=0)
    for model in (theirs, ours):
        model.fit(X.take(known, axis=0), y[known])

    rows, row = X.take(many, axis=0), X[:1]
    (their_time, their_answers), (our_time, our_answers) = in_turns(
        lambda: theirs.predict(rows), lambda: ours.predict(rows)
    )
    forest.set_params(n_jobs=1)
    (their_call, _), (our_call, _) = in_turns(
        lambda: theirs.predict(row), lambda: ours.predict(row), repeats=CALLS
    )
    return {
        "Table": name,
        "100,000 rows: forest, s": their_time,
        "Ours, s": our_time,
        "Lead": their_time / our_time,
        "Ours, MB": peak_megabytes(lambda: ours.predict(rows)),
        "One row: forest, ms": 1000 * their_call,
        "Ours, ms": 1000 * our_call,
        "Lead, one row": their_call / our_call,
        "Forest's error": f"{np.mean(their_answers != y[many]):.2%}",
        "Our error": f"{np.mean(our_answers != y[many]):.2%}",
    }


if __name__ == "__main__":
    folder = sys.argv[1] if len(sys.argv) > 1 else None
    print_table("KohonenClassifier.predict", (measure(*table) for table in tables(folder)))
