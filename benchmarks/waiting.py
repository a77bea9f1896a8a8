"""How long the commands keep a person waiting: `python benchmarks/waiting.py`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.datasets import load_iris, load_wine
from timing import in_turns, print_table, timed


def python(*arguments):
    line = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def waits(folder):
    iris, wine, model = folder / "iris.csv", folder / "wine.csv", folder / "model"
    load_iris(as_frame=True).frame.to_csv(iris, index=False)
    load_wine(as_frame=True).frame.to_csv(wine, index=False)
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")  # as empty as after installing
    imports = python("-c", "import sklearn.ensemble, pandas")
    commands = {
        "`kohonet --help`": (["--help"], False),
        "The first `fit` after installing": (["fit", iris, "-o", model], True),
        "`kohonet fit` on iris": (["fit", iris, "-o", model], False),
        "`kohonet predict` on iris": (["predict", model, iris], False),
        "The first `compare`, on wine": (["compare", wine], True),
        "`kohonet compare` on wine": (["compare", wine], True),
    }
    for name, (arguments, just_once) in commands.items():
        command = python("-m", "kohonet", *arguments)
        if just_once:
            (wait, _), (baseline, _) = timed(command, 1), timed(imports)
        else:
            (wait, _), (baseline, _) = in_turns(command, imports)
        yield {
            "Command": name,
            "Seconds": wait,
            "Times `import sklearn.ensemble, pandas`": wait / baseline,
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_table("Waiting at the command line", waits(Path(folder)))
