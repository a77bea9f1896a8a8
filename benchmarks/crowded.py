"""Every core against one thread, beside six busy processes: `python benchmarks/crowded.py`."""

import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
from sklearn.base import clone
from timing import clusters, print_table

import kohonet

BUSY_PROCESSES, TURNS = 6, 3
MODELS = {  # with as many rows as keep a quiet core busy for a fraction of a second
    "`SelfOrganizingMap`": (kohonet.SelfOrganizingMap((30, 30)), 100_000),
    "`MLPClassifier`": (kohonet.MLPClassifier((256, 128), max_epochs=4), 10_000),
    "`FuzzyCMeans`": (kohonet.FuzzyCMeans(12, fuzziness=1.5, max_epochs=20), 100_000),
    "`HybridKohonenClassifier`": (kohonet.HybridKohonenClassifier(100, max_epochs=1), 60_000),
    "`KohonenClassifier`": (kohonet.KohonenClassifier(), 1000),
}


def seconds(model, n_jobs, X, y):
    start = time.perf_counter()
    clone(model).set_params(n_jobs=n_jobs, random_state=0).fit(X, y)
    return time.perf_counter() - start


def crowded(names):
    for name in names:
        model, n_rows = MODELS[name]
        X, y = clusters(n_rows, 30)
        seconds(model, None, X, y)  # compiling
        with ExitStack() as stack:
            for _ in range(BUSY_PROCESSES):
                busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while 1: 0"]))
                stack.callback(busy.kill)
            turns = [[seconds(model, n_jobs, X, y) for n_jobs in (1, None)] for _ in range(TURNS)]
        one, every = np.median(turns, axis=0)
        yield {"Model": name, "One thread, s": one, "Every core, s": every, "Ratio": every / one}


if __name__ == "__main__":
    print_table("Fitting beside six busy processes", crowded(MODELS))
