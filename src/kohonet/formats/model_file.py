"""Our own model file: a NumPy `.npz` archive of arrays and one JSON description, never a pickle."""

import hashlib
import json
import pkgutil
import warnings
import zipfile
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import kohonet
from kohonet import layers
from kohonet.files.atomic import replacing
from kohonet.formats.migrations import FORMAT_VERSION, upgraded
from kohonet.stored import BY_KIND, BY_TAG, Declaration

if TYPE_CHECKING:
    from kohonet.estimators.estimator import Estimator

MODELS = {
    "map": "SelfOrganizingMap",
    "cmeans": "FuzzyCMeans",
    "perceptron": "Perceptron",
    "mlp": "MLPClassifier",
    "fuzzy_mlp": "FuzzyMLPClassifier",
    "hybrid": "HybridKohonenClassifier",
    "composite": "CompositeKohonenClassifier",
    "distributed": "DistributedKohonenClassifier",
    "fuzzy_hybrid": "FuzzyKohonenClassifier",
    "classifier": "KohonenClassifier",
    "regressor": "KohonenRegressor",
}
MOST_BYTES = 4 << 30  # unpacked


@dataclass
class Saved:
    """A file's contents, which need no scikit-learn until they become an estimator."""

    kind: str  # a key of MODELS
    settings: dict[str, Any]
    state: dict[str, Any]  # by the file's keys

    def estimator(self) -> Any:
        model = getattr(kohonet, MODELS[self.kind])(**self.settings)
        declared = _declared_state(type(model))
        vars(model).update({declared[key]: value for key, value in self.state.items()})
        return model


class _NewerFormat(Exception):
    pass


def save(model: "Estimator", path: str | PathLike[str]) -> None:
    """Write a fitted model to a file of arrays and JSON.

    Parameters
    ----------
    model : estimator
        Any of kohonet's, fitted.
    path : str or path
        Where to write. An earlier file there stays whole until the new one is.

    Examples
    --------
    >>> import kohonet
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> kohonet.save(kohonet.Perceptron(variant="averaged").fit(X, y), "iris.model")
    >>> kohonet.load("iris.model")
    Perceptron(variant='averaged')
    """
    name = type(model).__name__
    tags = {public_name: tag for tag, public_name in MODELS.items()}
    if name not in tags or not isinstance(model, getattr(kohonet, name)):
        raise ValueError(f"save takes one of kohonet's own models, not a {name}.")
    arrays: dict[str, Any] = {}
    settings = model.get_params()
    settings.pop("device", None)  # it describes this machine, not the model
    description = {
        "version": FORMAT_VERSION,
        "model": tags[name],
        "settings": {key: _pack(value, arrays) for key, value in settings.items()},
        "state": {key: _pack(value, arrays) for key, value in _state_of(model).items()},
    }
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    if sum(array.nbytes for array in arrays.values()) > MOST_BYTES:
        raise ValueError(f"A model file may hold at most {MOST_BYTES >> 30} GB.")
    with replacing(Path(path)) as temporary, temporary.open("wb") as file:
        np.savez(file, checksum=_checksum(arrays), **arrays)


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` or a command wrote. No code from the file is run.

    Parameters
    ----------
    path : str or path
        A model file of this release or an earlier one.

    Returns
    -------
    estimator
        Fitted, and of the class that was saved.

    Raises
    ------
    ValueError
        If the file is damaged, is no model, or comes from a newer release.

    Examples
    --------
    >>> import kohonet
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> kohonet.save(kohonet.Perceptron(random_state=0).fit(X, y), "iris.model")
    >>> kohonet.load("iris.model").predict(X[:2]).tolist()
    [0, 0]
    """
    saved = read_saved(path)
    with _refusing_damage(path):
        return saved.estimator()


def read_saved(path: str | PathLike[str]) -> Saved:
    with Path(path).open("rb") as file, _refusing_damage(path):
        arrays = _read_arrays(file)
        description = json.loads(arrays["description"].tobytes())
        if description["version"] > FORMAT_VERSION:
            raise _NewerFormat(description["version"])
        if not np.array_equal(arrays.pop("checksum"), _checksum(arrays)):
            raise ValueError("The checksum does not match.")
        description = upgraded(description, arrays)
        if description["model"] not in MODELS:
            raise ValueError("There is no such model.")
        settings, state = (
            {key: _unpack(value, arrays) for key, value in description[part].items()}
            for part in ("settings", "state")
        )
        return Saved(description["model"], settings, state)


@contextmanager
def _refusing_damage(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except _NewerFormat as newer:
        raise ValueError(
            f"{path} has format version {newer}, from a newer kohonet; upgrade to open it."
        ) from None
    except ImportError:
        raise
    except Exception as error:  # zip, NumPy's header parser and JSON each fail in many ways
        raise ValueError(f"{path} is damaged, or is not a kohonet model.") from error


def _read_arrays(file: Any) -> dict[str, np.ndarray]:
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > MOST_BYTES + 2**24:
        raise ValueError("The archive unpacks to more than a model may hold.")
    # Read whole, a member has passed its CRC before NumPy parses its header.
    return {
        name.removesuffix(".npy"): np.lib.format.read_array(BytesIO(archive.read(name)))
        for name in archive.namelist()
    }


def _state_of(model: "Estimator") -> dict[str, Any]:
    """By the file's keys. An attribute that its class does not declare would be lost."""
    model.fitted_encoder()
    declared, unsaved = _declared_state(type(model)), getattr(model, "_unsaved", ())
    state: Any = model.__getstate__()
    fitted = {name: value for name, value in state.items() if name not in unsaved}
    if lost := [name for name in fitted if name.endswith("_") and name not in declared.values()]:
        warnings.warn(f"A model file does not keep {', '.join(lost)}.", stacklevel=3)
    return {key: fitted[name] for key, name in declared.items() if name in fitted}


def _checksum(arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def _pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """As JSON, where an object's one key tells its kind. Arrays move into `arrays`."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"objects": _pack(value.tolist(), arrays)}
    if isinstance(value, np.ndarray):
        arrays[name := f"array{len(arrays)}"] = value
        return {"array": name}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # it has no part in prediction
    if isinstance(value, list | tuple):
        items = [_pack(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if declared := BY_KIND.get(type(value)):
        state = {key: _pack(getattr(value, name), arrays) for key, name in declared.fields.items()}
        return {declared.tag: state}
    if hasattr(value, "items"):
        return {"dict": [_pack(list(pair), arrays) for pair in value.items()]}
    if isinstance(value, str | int | float | None):
        return value
    raise ValueError(f"A model file cannot hold a {type(value).__name__}, such as {value!r}.")


def _unpack(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(value, list):
        return [_unpack(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    match kind:
        case "array":
            return arrays[content]
        case "objects":
            return np.array(_unpack(content, arrays), object)
        case "tuple":
            return tuple(_unpack(content, arrays))
        case "dict":
            return dict(_unpack(content, arrays))
    declared = _declarations()[kind]
    state = {declared.fields[key]: _unpack(item, arrays) for key, item in content.items()}
    return declared.kind(**state)


def _declared_state(kind: type) -> dict[str, str]:
    return dict(ChainMap(*(vars(base).get("_state", {}) for base in kind.__mro__)))


def stored_kinds() -> list[Any]:
    return [declared.kind for declared in _declarations().values()]


@cache
def _declarations() -> dict[str, Declaration]:
    """The only objects that a file can ask for. Each declares itself when it is imported."""
    for module in pkgutil.iter_modules(layers.__path__, f"{layers.__name__}."):
        import_module(module.name)
    import_module("kohonet.files.columns.record")
    return BY_TAG
