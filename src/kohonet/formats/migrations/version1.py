"""Version 1 named models and layers by their classes, and state by its attributes."""

from typing import Any

import numpy as np

from kohonet.formats.migrations.map_regions import move_region_count
from kohonet.formats.migrations.table_record import declare_table_record

_MODELS = {
    "SelfOrganizingMap": "map",
    "FuzzyCMeans": "cmeans",
    "Perceptron": "perceptron",
    "MLPClassifier": "mlp",
    "FuzzyMLPClassifier": "fuzzy_mlp",
    "HybridKohonenClassifier": "hybrid",
    "CompositeKohonenClassifier": "composite",
    "DistributedKohonenClassifier": "distributed",
    "FuzzyKohonenClassifier": "fuzzy_hybrid",
    "KohonenClassifier": "classifier",
}
_RENAMED = {"GroupMean": "group_mean", "FuzzySets": "fuzzy_sets", "Ranks": "broken_lines"}


def upgrade(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    fitted = description["fitted"]
    state = {name.removesuffix("_"): _tagged(value) for name, value in fitted.items()}
    settings = description["settings"]
    move_region_count(settings, state)
    declare_table_record(state)
    return {"model": _MODELS[description["model"]], "settings": settings, "state": state}


def _tagged(value: Any) -> Any:
    if isinstance(value, list):
        return [_tagged(item) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    if kind.islower():  # an array, a tuple or a dict
        return {kind: _tagged(content)}
    return {_RENAMED.get(kind, kind.lower()): {key: _tagged(item) for key, item in content.items()}}
