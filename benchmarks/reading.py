"""Reading a clean CSV beside pyarrow.

python benchmarks/reading.py [--megabytes 500]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from timing import in_turns, print_table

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
        (peer, theirs), (seconds, ours) = in_turns(
            lambda: pyarrow.csv.read_csv(path).to_pandas(), lambda: kohonet.read_table(path)
        )
        yield {
            "Columns": kind,
            "pyarrow, s": peer,
            "read_table, s": seconds,
            "Ratio": seconds / peer,
            "Same frame": ours.equals(theirs),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="not needed: the files are generated")
    parser.add_argument("--megabytes", type=int, default=500)
    megabytes = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as scratch:
        print_table(f"A clean CSV of {megabytes} MB", reading(Path(scratch), megabytes))
