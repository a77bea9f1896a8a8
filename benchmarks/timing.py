"""What the speed benchmarks share: a clock, peak memory, data, and a printed table."""

import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd


def timed(call, repeats=5, budget=3.0):
    """The best time of a few calls, and the last result. Warm up first where there is compiling."""
    time.sleep(0.2)  # the last library's idle threads spin for a while
    best, spent = np.inf, 0.0
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        best, spent = min(best, seconds), spent + seconds
        if spent > budget:
            break
    return best, result


def in_turns(*calls, repeats=2):
    """`timed` for each call. They take three turns, since a shared machine's speed drifts."""
    turns = [[timed(call, repeats, budget=0.5) for call in calls] for _ in range(3)]
    return [min(own, key=lambda turn: turn[0]) for own in zip(*turns, strict=True)]


def peak_megabytes(call):
    """The most that one call allocates through Python and NumPy, its result included."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def clusters(n_rows, n_features, n_clusters=12, seed=0):
    """Overlapping clusters in 8 dimensions, turned into more, with a little noise. Standardised."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(n_clusters, size=n_rows)
    latent = 1.5 * rng.standard_normal((n_clusters, 8))[labels] + rng.standard_normal((n_rows, 8))
    rows = latent.astype(np.float32) @ rng.standard_normal((8, n_features), np.float32)
    rows += 0.3 * rng.standard_normal(rows.shape, np.float32)
    return standardised(rows), labels


def real_table(folder, name):
    """A table of the panel, all numbers, standardised, and its labels."""
    table = pd.read_csv(Path(folder) / "panel" / f"{name}.csv")
    return standardised(table.iloc[:, :-1].to_numpy(float)), table.iloc[:, -1].to_numpy()


def standardised(rows):
    spread = rows.std(axis=0, dtype=float)
    scaled = (rows - rows.mean(axis=0, dtype=float)) / np.where(spread > 0, spread, 1)
    return np.ascontiguousarray(scaled, np.float32)


def print_table(title, records):
    """Print dicts as a Markdown table, each as soon as it is measured."""
    print(f"\n### {title}\n")
    for number, record in enumerate(records):
        if not number:
            print("| " + " | ".join(record) + " |\n" + "|---" * len(record) + "|")
        print("| " + " | ".join(map(_shown, record.values())) + " |", flush=True)


def _shown(value):
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
