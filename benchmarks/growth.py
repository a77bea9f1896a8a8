"""What has no peer, at a usual size and at ten times the rows: `python benchmarks/growth.py`."""

import io
import tempfile
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.base import clone
from timing import clusters, peak_megabytes, print_table, timed

import kohonet
from kohonet import views

USUAL_ROWS = 10_000
NETWORKS = ("Hybrid", "Composite", "Distributed", "Fuzzy", "")


def drawn(plot, *arguments):
    plot(*arguments)
    plt.savefig(io.BytesIO())
    plt.close("all")


def jobs(n_rows, path):
    rows, y = clusters(n_rows, 20)
    X = pd.DataFrame(rows).add_prefix("column ")
    gapped = X.mask(np.random.default_rng(0).random(X.shape) < 0.2)
    som = kohonet.SelfOrganizingMap(random_state=0).fit(X)
    model = kohonet.KohonenClassifier(random_state=0).fit(X, y)
    regressor = kohonet.KohonenRegressor(random_state=0).fit(X, "column 0")
    names = [f"{name}KohonenClassifier" for name in NETWORKS]
    fits = {f"`{n}.fit`": partial(getattr(kohonet, n)(random_state=0).fit, X, y) for n in names}
    return fits | {
        "`KohonenRegressor.fit`": lambda: clone(regressor).fit(X, "column 0"),
        "`predict_interval`": lambda: regressor.predict_interval(X),
        "`explain`": lambda: kohonet.explain(model, X),
        "`is_novel`": lambda: model.is_novel(X),
        "`impute`": lambda: som.impute(gapped),
        "`SelfOrganizingMap.fit` and `regions`": lambda: clone(som).fit(X).regions(),
        "`profiles`": lambda: som.profiles(X),
        "`plot_u_matrix`": lambda: drawn(views.plot_u_matrix, som),
        "`map_report`": lambda: views.map_report(som, X, y).html,
        "`classifier_report`": lambda: views.classifier_report(model, X, y).html,
        "`save`": lambda: kohonet.save(model, path),
        "`load`": lambda: kohonet.load(path),
    }


def growth(path):
    usual, larger = jobs(USUAL_ROWS, path), jobs(10 * USUAL_ROWS, path)
    for name in usual:
        peaks = [peak_megabytes(calls[name]) for calls in (usual, larger)]  # and the warm-up
        first, second = (timed(calls[name], 3, 1)[0] for calls in (usual, larger))
        yield {
            "Call": name,
            "10,000 rows, ms": 1000 * first,
            "100,000 rows, ms": 1000 * second,
            "Growth": second / first,
            "Peak, MB": peaks[0],
            "Peak at 100,000, MB": peaks[1],
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table("Ten times the rows, of 20 columns and 12 classes", growth(Path(folder) / "m"))
