"""Save every model in the current format, with its answers: `make saved-models`."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

import kohonet
from kohonet.formats.migrations import FORMAT_VERSION
from kohonet.formats.model_file import MODELS

RELEASED = Path(__file__).with_name("saved_models")
ANSWERED_ROWS = 6


def table():
    """Made without a random generator, whose streams may change between NumPy releases."""
    step = np.arange(60)
    X = pd.DataFrame({"глубина": 1000 + step % 3 + np.sin(step), "width": np.cos(step * 0.7)})
    X["rock"] = np.array(["shale", "sand", None, "sand"])[step % 4]
    X.loc[::11, "width"] = np.nan
    return X, np.array(["a", "b", "NA"], object)[step % 3]


def fitted(name):
    X, y = table()
    model = getattr(kohonet, name)(random_state=0)
    return model.fit(X, np.arange(60) % 3 + X["глубина"] / 2 if is_regressor(model) else y)


def answers(model, X, methods=None):
    methods = methods or ("predict", "predict_proba", "predict_interval", "transform", "is_novel")
    return {name: np.asarray(getattr(model, name)(X)) for name in methods if hasattr(model, name)}


def save_all(folder):
    folder.mkdir()
    found = {}
    for name in MODELS.values():
        kohonet.save(model := fitted(name), folder / f"{name}.kohonet")
        given = answers(model, table()[0][:ANSWERED_ROWS])
        found[name] = {method: values.tolist() for method, values in given.items()}
    lines = [f"{json.dumps(name)}: {json.dumps(given)}" for name, given in found.items()]
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    folder = RELEASED / f"version{FORMAT_VERSION}"
    if folder.exists():
        sys.exit(f"{folder} exists. Delete it first, but only if its format is not yet released.")
    save_all(folder)
    print(f"Saved {len(MODELS)} models in {folder}.")
