"""Run the benchmarks, one after another, each in a process of its own."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
SPEED = (
    "maps",
    "perceptrons",
    "cmeans",
    "prediction",
    "long_tables",
    "explanations",
    "reading",
    "waiting",
    "growth",
    "crowded",
    "sparse_tables",
    "scale",
)
ACCURACY = ("panel", "messy", "regions", "budget", "partial_labels", "paper")  # on public tables

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", help="the folder that of public tables; see docs/accuracy.md")
parser.add_argument("names", nargs="*", help=f"some of: {', '.join(SPEED + ACCURACY)}")
options = parser.parse_args()

# Pinning OpenBLAS to an older processor would slow the peers, and flatter us.
environment = {
    name: value
    for name, value in os.environ.items()
    if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
}
for name in options.names or SPEED + (ACCURACY if options.data else ()):
    print(f"\n## {name}", flush=True)
    command = [sys.executable, HERE / f"{name}.py", *filter(None, [options.data])]
    subprocess.run(command, env=environment, check=True)
