"""`device="cuda"` beside our processor path and the peers' GPU paths: `python benchmarks/gpu.py`.

It needs kohonet[cuda], fastersom and xgboost. Every call starts from a NumPy array and ends with
one, so the way to the card and back is timed. A lead is the other's time over ours on the card.
"""

import math
from functools import partial

import cupy
import fastersom
import numpy as np
import xgboost
from joblib import cpu_count
from sklearn.base import clone
from timing import clusters, in_turns, print_table

from kohonet import KohonenClassifier, KohonenRegressor, SelfOrganizingMap

# Rows, features and the map's side.
MAPS = [(5000, 20, 15), (1_000_000, 32, 30), (1_000_000, 32, 100), (100_000, 784, 50)]
TABLES = [(20_000, 26), (1_000_000, 26)]
NEW_ROWS = 1_000_000


def race(*calls):
    """Ours on the card, ours on the processor, and the peer's. The first call of each compiles."""
    for call in calls:
        call()
    (card, _), (processor, _), (peer, _) = in_turns(*calls, repeats=3)
    return {"card, ms": 1000 * card, "over ours": processor / card, "over peer": peer / card}


def on_both(model):
    return [clone(model).set_params(device=device) for device in ("cuda", "cpu")]


def named(stage, record):
    return {f"{stage}: {name}": value for name, value in record.items()}


def map_errors(X, prototypes, side):
    """Quantization and topographic errors, measured in one way for every map."""
    som = SelfOrganizingMap.from_prototypes(prototypes, (side, side), "rectangular")
    return f"{som.quantization_error(X):.3f}, {som.topographic_error(X):.2f}"


def batch_map(n_rows, n_features, side):
    X = clusters(n_rows, n_features, seed=side)[0]
    peer = fastersom.SOM(side, side, n_epochs=10, random_state=0, device="cuda")
    settings = {"max_epochs": 10, "sigma_end": math.ceil(side / 2) / 2 * 0.1**0.9}  # the peer's
    card, processor = on_both(
        SelfOrganizingMap((side, side), topology="rectangular", scale=None, random_state=0)
    )
    models = card.set_params(**settings), processor.set_params(**settings), peer
    record = {"Size": f"{n_rows:,} x {n_features}, {side}x{side}"}
    record |= named("Fit", race(*(partial(model.fit, X) for model in models)))
    record |= named("Predict", race(*(partial(model.predict, X) for model in models)))
    some, found = X[:100_000], (card.prototypes_, processor.prototypes_, peer.weights_)
    for name, prototypes in zip(("card", "processor", "peer"), found, strict=True):
        record[f"QE, TE: {name}"] = map_errors(some, prototypes, side)
    same = card.predict(some) == card.set_params(device="cpu").predict(some)
    return record | {"Same winners": f"{same.mean():.3%}"}


def network(n_rows, n_features, is_number):
    X, y = clusters(n_rows + NEW_ROWS, n_features, seed=n_features)
    if is_number:
        noise = np.random.default_rng(0).normal(0, 0.3, len(X))
        y = np.sin(X[:, 0] + X[:, 1]) + X[:, 2] * X[:, 3] + (X[:, 4] > 0) + noise
    (new, X), (truth, y) = np.split(X, [NEW_ROWS]), np.split(y, [NEW_ROWS])
    card, processor = on_both(
        (KohonenRegressor if is_number else KohonenClassifier)(random_state=0)
    )
    peer = (xgboost.XGBRegressor if is_number else xgboost.XGBClassifier)(device="cuda")
    record = {"Target": "number" if is_number else "12 classes", "Rows": f"{n_rows:,}"}
    record |= named("Fit", race(*(partial(model.fit, X, y) for model in (card, processor, peer))))
    # XGBoost is slower on an array that is not on the card, so it is given one that is.
    calls = partial(card.predict, new), partial(processor.predict, new)
    calls += (lambda: cupy.asnumpy(peer.predict(cupy.asarray(new))),)
    record |= named("Predict", race(*calls))
    for name, call in zip(("card", "processor", "peer"), calls, strict=True):
        error = np.sqrt(np.mean((call() - truth) ** 2)) if is_number else np.mean(call() != truth)
        record[f"Error: {name}"] = f"{error:.4f}"
    return record


if __name__ == "__main__":
    name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(f"{name}, {cpu_count()} cores")
    print_table("The batch map, and fastersom", (batch_map(*size) for size in MAPS))
    records = (network(*size, is_number) for is_number in (False, True) for size in TABLES)
    print_table(f"The default networks, and XGBoost {xgboost.__version__}", records)
