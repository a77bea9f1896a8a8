"""Fast self-organizing maps, and classifiers built on them that show why they answered."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `kohonet --help` waits for neither scikit-learn nor Numba.
_HOMES = {
    "SelfOrganizingMap": "estimators.som",
    "FuzzyCMeans": "estimators.cmeans",
    "Perceptron": "estimators.perceptron",
    "MLPClassifier": "estimators.mlp",
    "FuzzyMLPClassifier": "estimators.fuzzy_mlp",
    "HybridKohonenClassifier": "estimators.paper.hybrid",
    "CompositeKohonenClassifier": "estimators.paper.composite",
    "DistributedKohonenClassifier": "estimators.paper.distributed",
    "FuzzyKohonenClassifier": "estimators.paper.fuzzy_hybrid",
    "KohonenClassifier": "estimators.kohonen",
    "KohonenRegressor": "estimators.regressor",
    "read_table": "files.reading",
    "save": "formats.model_file",
    "load": "formats.model_file",
    "to_onnx": "formats.onnx.export",
    "read_codebook": "formats.codebook",
    "write_codebook": "formats.codebook",
    "compare": "analysis.evaluating.comparison",
    "explain": "analysis.explaining.explanation",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kohonet' has no attribute {name!r}")
    return getattr(import_module(f"kohonet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
