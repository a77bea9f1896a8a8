"""How long the commands keep a person waiting: `python benchmarks/waiting.py`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.datasets import load_iris, load_wine
from timing import print_table, timed


def seconds(*arguments, repeats=5):
    line = [sys.executable, *map(str, arguments)]
    return timed(lambda: subprocess.run(line, check=True, capture_output=True), repeats, 15)[0]


def waits(folder):
    iris, wine, model = folder / "iris.csv", folder / "wine.csv", folder / "model"
    load_iris(as_frame=True).frame.to_csv(iris, index=False)
    load_wine(as_frame=True).frame.to_csv(wine, index=False)
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")  # as empty as after installing
    imports = seconds("-c", "import sklearn.ensemble, pandas")
    commands = {
        "`kohonet --help`": (["--help"], 5),
        "The first `fit` after installing": (["fit", iris, "-o", model], 1),
        "`kohonet fit` on iris": (["fit", iris, "-o", model], 5),
        "`kohonet predict` on iris": (["predict", model, iris], 5),
        "The first `compare`, on wine": (["compare", wine], 1),
        "`kohonet compare` on wine": (["compare", wine], 1),
    }
    for name, (arguments, repeats) in commands.items():
        wait = seconds("-m", "kohonet", *arguments, repeats=repeats)
        yield {
            "Command": name,
            "Seconds": wait,
            "Times `import sklearn.ensemble, pandas`": wait / imports,
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table("Waiting at the command line", waits(Path(folder)))
