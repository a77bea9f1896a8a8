"""Beyond memory and beyond one process: `python benchmarks/scale.py`. Needs 4 GB of disk."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import cloudpickle
import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster, wait
from timing import print_table, timed

import kohonet
from kohonet.rows.sources import Streamed
from kohonet.tables.stream import TableStream

N_CLASSES, N_COLUMNS, N_LATENT = 40, 30, 10
_layout = np.random.default_rng(0)
CENTRES = 1.6 * _layout.standard_normal((N_CLASSES, 6, N_LATENT), np.float32)
MIXING = _layout.standard_normal((N_LATENT, N_COLUMNS), np.float32)


def rows_of(labels, rng):
    """Each class is six Gaussians, which overlap those of the other classes."""
    latent = CENTRES[labels, rng.integers(6, size=len(labels))]
    latent += rng.standard_normal(latent.shape, np.float32)
    rows = latent @ MIXING + 0.3 * rng.standard_normal((len(labels), N_COLUMNS), np.float32)
    return pd.DataFrame(rows).add_prefix("band").assign(kind=labels)


def shuffled_rows(n_rows, seed):
    rng = np.random.default_rng(seed)
    return rows_of(rng.integers(N_CLASSES, size=n_rows), rng)


def write_sorted(path, n_rows):
    rng = np.random.default_rng(1)
    with pq.ParquetWriter(path, pa.Schema.from_pandas(shuffled_rows(1, 0))) as writer:
        for label in range(N_CLASSES):
            writer.write_table(pa.table(rows_of(np.full(n_rows // N_CLASSES, label), rng)))


def command(*arguments):
    """Seconds and peak resident megabytes of a kohonet command."""
    # A child starts with its parent's peak, so a small process in between does the measuring.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    line = [sys.executable, "-c", measure, sys.executable, "-m", "kohonet", *map(str, arguments)]
    start = time.perf_counter()
    run = subprocess.run(line, check=True, capture_output=True, text=True)
    peak = int(run.stdout.split()[-1]) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, peak


def streamed(folder, n_rows, test):
    data, model, cells = folder / "rows.parquet", folder / "model", folder / "map"
    write_sorted(data, n_rows)
    record = {"Rows": f"{n_rows:,}"}
    commands = {
        "fit": ("fit", data, "-o", model),
        "fit a number": ("fit", data, "--target", "band0", "-o", folder / "regressor"),
        "map": ("map", data, "--ignore", "kind", "-o", cells, "--cells", folder / "cells.parquet"),
        "predict": ("predict", model, data, "--keep", "kind", "-o", folder / "out.parquet"),
    }
    for name, arguments in commands.items():
        record[f"{name}, s"], record[f"{name}, MB"] = command(*arguments)
    kept = pq.read_table(folder / "out.parquet", columns=["kind"])["kind"].cast(pa.int64())
    assert np.array_equal(kept, np.arange(N_CLASSES).repeat(n_rows // N_CLASSES)), "out of order"
    record["Error"] = f"{1 - kohonet.load(model).score(test, test['kind']):.2%}"
    return record


def on_cluster(test):
    table, test_X = shuffled_rows(2_000_000, 3), test.drop(columns="kind").to_numpy()
    X, y = table.drop(columns="kind").to_numpy(), table["kind"].to_numpy()
    models = {
        "SelfOrganizingMap": kohonet.SelfOrganizingMap(random_state=0),
        "KohonenClassifier": kohonet.KohonenClassifier(random_state=0),
    }

    def quality(model):
        if hasattr(model, "score"):
            return f"{1 - model.score(test_X, test['kind']):.2%} wrong"
        return f"QE {model.quantization_error(test_X):.4f}"

    records = {name: {"Model": name, "Local": quality(m.fit(X, y))} for name, m in models.items()}
    for n_workers in (1, 2):
        options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        with (
            LocalCluster(n_workers=n_workers, threads_per_worker=1, **options) as cluster,
            Client(cluster) as client,
        ):
            spread = [scattered(client, array) for array in (X, y)]
            for name, model in models.items():
                seconds = timed(lambda m=model, s=spread: m.fit(*s), repeats=2, budget=30)[0]
                records[name] |= {"On Dask": quality(model), f"{n_workers} worker(s), s": seconds}
    for record in records.values():
        yield record | {"Gain": record["1 worker(s), s"] / record["2 worker(s), s"]}


def traffic():
    """What each pass would send to a worker, and what one partition would send back."""
    table, passes = shuffled_rows(250_000, 3), []
    reduce = Streamed.reduce

    def metered(source, work, combine, step):
        result = reduce(source, work, combine, step)
        passes.append((step, *(len(cloudpickle.dumps(sent)) / 1e3 for sent in (work, result))))
        return result

    X, y = TableStream(lambda: [table.drop(columns="kind")]), table["kind"]
    for model in (
        kohonet.SelfOrganizingMap(),
        kohonet.FuzzyCMeans(40),
        kohonet.KohonenClassifier(),
    ):
        passes.clear()
        with mock.patch.object(Streamed, "reduce", metered):
            model.set_params(random_state=0).fit(X, y)
        for step, own in pd.DataFrame(passes).groupby(0, sort=False):
            sizes = {"Out, kB": own[1].max(), "Back, kB": own[2].max()}
            yield {"Model": type(model).__name__, "Pass": step, "Times": len(own)} | sizes


def scattered(client, array, n_parts=16):
    parts, workers = np.split(array, n_parts), list(client.nthreads())
    futures = [client.scatter(p, [workers[n % len(workers)]]) for n, p in enumerate(parts)]
    wait(futures)
    return da.concatenate([da.from_delayed(f, parts[0].shape, array.dtype) for f in futures])


if __name__ == "__main__":
    test = shuffled_rows(200_000, 2)
    with tempfile.TemporaryDirectory() as folder:
        sizes = (2_000_000, 20_000_000)
        records = (streamed(Path(folder), n_rows, test) for n_rows in sizes)
        print_table("Commands on a Parquet file sorted by class", records)
    print_table("Two million rows on Dask", on_cluster(test))
    print_table("Bytes that a pass moves", traffic())
