"""How long the commands keep a person waiting: `python benchmarks/waiting.py`."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.datasets import load_iris, load_wine
from timing import in_turns, print_table, timed


def python(*arguments, **environment):
    line = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(
        line, check=True, capture_output=True, env=os.environ | environment
    )


def waits(folder, older):
    iris, wine, model = folder / "iris.csv", folder / "wine.csv", folder / "model"
    load_iris(as_frame=True).frame.to_csv(iris, index=False)
    load_wine(as_frame=True).frame.to_csv(wine, index=False)
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")  # as empty as after installing
    imports = python("-c", "import sklearn.ensemble, pandas")

    def kohonet(*arguments, **environment):
        return python("-m", "kohonet", *arguments, **environment)

    first_fit = kohonet("fit", iris, "-o", model, "--report", folder / "report.html")
    commands = {
        "`kohonet --help`": (kohonet("--help"), False),
        "The first `fit --report` after installing": (first_fit, True),
        "`kohonet fit` on iris": (kohonet("fit", iris, "-o", model), False),
        "`kohonet predict` on iris": (kohonet("predict", model, iris), False),
        "The first `compare`, on wine": (kohonet("compare", wine), True),
        "`kohonet compare` on wine": (kohonet("compare", wine), True),
    }
    if older:
        compare = kohonet("compare", wine, PYTHONPATH=older, NUMBA_CACHE_DIR=str(folder / "older"))
        commands["The older version's first `compare`"] = compare, True
        commands["The older version's `compare`"] = compare, True
    for name, (command, just_once) in commands.items():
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--older", help="another version's src folder, whose compare is timed too")
    older = parser.parse_known_args()[0].older
    with tempfile.TemporaryDirectory() as folder:
        print_table("Waiting at the command line", waits(Path(folder), older))
