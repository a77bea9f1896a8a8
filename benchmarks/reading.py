"""Reading a clean CSV beside pyarrow, and how long the command line keeps its user waiting.

python benchmarks/reading.py [--megabytes 500]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sklearn.datasets import load_iris
from timing import print_table, timed

import kohonet


def block(kind, rng, n_rows=20_000):
    words = np.array(["north", "south", "east", "west", "far north", "centre"])
    makers = {
        "decimals": lambda: rng.normal(size=n_rows).round(5),
        "integers": lambda: rng.integers(0, 256, n_rows),
        "text": lambda: rng.choice(words, n_rows),
    }
    kinds = list(makers) if kind == "mixed" else [kind]
    columns = {f"x{at}": makers[kinds[at % len(kinds)]]() for at in range(30)}
    return pa.table(columns | {"label": makers["text"]()})


def reading(folder, megabytes):
    path, rng = folder / "clean.csv", np.random.default_rng(0)
    for kind in ("decimals", "integers", "mixed"):
        with path.open("wb") as file:
            while file.tell() < megabytes * 1e6:
                options = pyarrow.csv.WriteOptions(
                    include_header=not file.tell(), quoting_style="none"
                )
                pyarrow.csv.write_csv(block(kind, rng), file, options)
        peer, theirs = timed(lambda: pyarrow.csv.read_csv(path).to_pandas(), 3, 6)
        seconds, ours = timed(lambda: kohonet.read_table(path), 3, 6)
        yield {
            "Columns": kind,
            "pyarrow, s": peer,
            "read_table, s": seconds,
            "Ratio": seconds / peer,
            "Same frame": ours.equals(theirs),
        }


def waiting(folder):
    def seconds(*arguments, repeats=5, **variables):
        command, environment = [sys.executable, *arguments], os.environ | variables
        settings = {"cwd": folder, "env": environment, "check": True, "capture_output": True}
        return timed(lambda: subprocess.run(command, **settings), repeats, budget=8)[0]

    load_iris(as_frame=True).frame.to_csv(folder / "iris.csv", index=False)
    fit = "-m kohonet fit iris.csv -o iris.model"
    cache = {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    yardstick = seconds("-c", "import sklearn.ensemble, pandas")
    for what, command, repeats in [
        ("`import sklearn.ensemble, pandas`", None, 0),
        ("The first `fit`, which compiles", fit, 1),
        ("`fit` on iris", fit, 5),
        ("`predict` on iris", "-m kohonet predict iris.model iris.csv", 5),
        ("`--help`", "-m kohonet --help", 5),
    ]:
        taken = seconds(*command.split(), repeats=repeats, **cache) if command else yardstick
        yield {"Command": what, "Seconds": taken, "Times the import": taken / yardstick}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not needed: the files are generated")
    parser.add_argument("--megabytes", type=int, default=500)
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as scratch:
        print_table(f"A clean CSV of {megabytes} MB", reading(Path(scratch), megabytes))
        print_table("Waiting for the command line", waiting(Path(scratch)))
