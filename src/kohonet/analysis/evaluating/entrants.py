"""The models of a comparison: by name, with each algorithm, and at each size."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone, is_regressor

import kohonet
from kohonet.analysis.evaluating.yardsticks import CellMeans, Forest, Linear, NumberForest
from kohonet.estimators.classifier import Classifier
from kohonet.estimators.predictor import Predictor
from kohonet.estimators.settings import SHARED_RULES, check_settings
from kohonet.short_names import CLASSIFIERS, REGRESSORS

_YARDSTICKS: dict[bool, dict[str, type]] = {
    False: {"forest": Forest},
    True: {"map": CellMeans, "linear": Linear, "forest": NumberForest},
}
_DESCRIPTIONS = {
    "KohonenClassifier": "The default: prototypes under learned metrics vote for the classes.",
    "KohonenRegressor": "The default: prototypes under learned metrics add up to the number.",
    "HybridKohonenClassifier": "A Kohonen layer of prototypes, then a multilayer perceptron.",
    "CompositeKohonenClassifier": "The best of several small maps, joined, then a perceptron.",
    "DistributedKohonenClassifier": "Each class has its prototypes; their means feed a perceptron.",
    "FuzzyKohonenClassifier": "Distances to prototypes, fuzzy clusters of those, a perceptron.",
    "MLPClassifier": "A multilayer perceptron on the columns themselves, with no prototypes.",
    "FuzzyMLPClassifier": "A multilayer perceptron that reads each number as low to high.",
    "Perceptron": "One layer, which parts the classes by flat boundaries.",
    "Forest": "A random forest of 100 trees, as a yardstick.",
    "NumberForest": "A random forest of 100 trees, as a yardstick.",
    "Linear": "A ridge regression: a straight line in each column, as a yardstick.",
    "CellMeans": "A map that never sees the target; a row gets the mean of its cell.",
}


class Entrant(NamedTuple):
    name: str
    size: float  # NaN for the model as it was given
    model: Any


def by_name(models: Any) -> dict[str, Any]:
    """Short names and estimators, each under the name that the results will give it."""
    models = [models] if isinstance(models, str) else models
    if not isinstance(models, Mapping):
        names = [model if isinstance(model, str) else type(model).__name__ for model in models]
        if len(set(names)) < len(names):
            raise ValueError("Two of the models have one name; give them in a dict by name.")
        models = dict(zip(names, models, strict=True))
    if not models:
        raise ValueError("There are no models to compare.")
    return dict(models)


def implied_task(models: Mapping[str, Any]) -> str | None:
    """The task that some model leaves no choice about."""
    for model in models.values():
        if not isinstance(model, str):
            return "number" if is_regressor(model) else "classes"
    return None


def built(models: Mapping[str, Any] | None, is_number: bool, seed: int | None) -> dict[str, Any]:
    """Unfitted estimators with a seed; ours have one thread. None gives every model."""
    networks = REGRESSORS if is_number else CLASSIFIERS
    kinds = {name: getattr(kohonet, kind) for name, kind in networks.items()}
    kinds |= _YARDSTICKS[is_number]
    task, estimators = "a number" if is_number else "classes", {}
    for name, model in (models or dict(zip(kinds, kinds, strict=True))).items():
        if isinstance(model, str) and model not in kinds:
            raise ValueError(f"There is no model {model!r} for {task}; use {', '.join(kinds)}.")
        estimators[name] = model = kinds[model]() if isinstance(model, str) else clone(model)
        if is_regressor(model) != is_number:
            raise ValueError(f"The model {name!r} does not predict {task}.")
        if model.get_params().get("random_state", 0) is None:
            model.set_params(random_state=seed)
        if isinstance(model, Predictor) or type(model) in kinds.values():
            model.set_params(n_jobs=1)
    return estimators


def with_algorithms(
    models: dict[str, Any], algorithms: Sequence[str] | None
) -> Iterator[tuple[str, Any]]:
    algorithms = [algorithms] if isinstance(algorithms, str) else algorithms or []
    for algorithm in algorithms:
        check_settings({"algorithm": algorithm}, SHARED_RULES)
    for name, model in models.items():
        if algorithms and isinstance(model, Classifier) and hasattr(model, "algorithm"):
            for algorithm in algorithms:
                yield f"{name} ({algorithm})", clone(model).set_params(algorithm=algorithm)
        else:
            yield name, model


def at_sizes(models: dict[str, Any], sizes: list[int]) -> Iterator[Entrant]:
    """Each model as it was given, then each that has a size at each of these."""
    yield from (Entrant(name, np.nan, model) for name, model in models.items())
    for name, model in models.items():
        known = model.get_params()
        for size in sizes:
            if "n_prototypes" in known:  # a shape or a reduction would set the size too
                cleared = dict.fromkeys(known.keys() & {"shape", "reduction"})
                yield Entrant(name, size, clone(model).set_params(n_prototypes=size, **cleared))
            elif "hidden_layer_sizes" in known:
                yield Entrant(name, size, clone(model).set_params(hidden_layer_sizes=(size,)))


def is_network(model: Any) -> bool:
    return isinstance(model, Predictor) and not isinstance(model, Forest)


def description(model: Any) -> str:
    kind = type(model)
    is_ours = kind.__module__.startswith("kohonet.") and kind.__name__ in _DESCRIPTIONS
    return _DESCRIPTIONS[kind.__name__] if is_ours else f"The {kind.__name__} that was given."
