"""Our own model file: a NumPy `.npz` archive of arrays and one JSON description, never a pickle."""

import hashlib
import json
import pkgutil
import zipfile
import zlib
from collections import ChainMap
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

import kohonet
from kohonet import layers
from kohonet.estimators.base import Estimator
from kohonet.files.atomic import replacing
from kohonet.formats.migrations import FORMAT_VERSION, upgraded
from kohonet.stored import BY_KIND, BY_TAG, Declaration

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


class _NewerFormat(Exception):
    pass


def save(model: Estimator, path: str | PathLike[str]) -> None:
    """Write a fitted model. An earlier file at `path` stays whole until the new one is."""
    name = type(model).__name__
    tags = {public_name: tag for tag, public_name in MODELS.items()}
    if not isinstance(model, Estimator) or name not in tags:
        raise ValueError(f"save takes one of kohonet's own models, not a {name}.")
    check_is_fitted(model)
    arrays: dict[str, Any] = {}
    declared, fitted = _declared_state(type(model)), vars(model)
    state = {key: fitted[name] for key, name in declared.items() if name in fitted}
    description = {
        "version": FORMAT_VERSION,
        "model": tags[name],
        "settings": {key: _pack(value, arrays) for key, value in model.get_params().items()},
        "state": {key: _pack(value, arrays) for key, value in state.items()},
    }
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    if sum(array.nbytes for array in arrays.values()) > MOST_BYTES:
        raise ValueError(f"A model file may hold at most {MOST_BYTES >> 30} GB.")
    with replacing(Path(path)) as temporary, temporary.open("wb") as file:
        np.savez(file, checksum=_checksum(arrays), **arrays)


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` wrote. No code from the file is run."""
    with Path(path).open("rb") as file:
        try:
            return _build(_read_arrays(file))
        except _NewerFormat as newer:
            raise ValueError(
                f"{path} has format version {newer}, from a newer kohonet; upgrade to open it."
            ) from None
        except (
            *(ValueError, KeyError, TypeError, AttributeError, EOFError, OSError),
            *(RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error),
        ) as error:
            raise ValueError(f"{path} is damaged, or is not a kohonet model.") from error


def _read_arrays(file: Any) -> dict[str, np.ndarray]:
    if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MOST_BYTES + 2**24:
        raise ValueError("The archive unpacks to more than a model may hold.")
    with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
        return dict(archive)


def _build(arrays: dict[str, np.ndarray]) -> Estimator:
    description = json.loads(arrays["description"].tobytes())
    if description["version"] > FORMAT_VERSION:
        raise _NewerFormat(description["version"])
    if not np.array_equal(arrays.pop("checksum"), _checksum(arrays)):
        raise ValueError("The checksum does not match.")
    description = upgraded(description, arrays)
    kind = getattr(kohonet, MODELS[description["model"]])
    model = kind(**{key: _unpack(value, arrays) for key, value in description["settings"].items()})
    declared = _declared_state(kind)
    for key, value in description["state"].items():
        vars(model)[declared[key]] = _unpack(value, arrays)
    return model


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
    return BY_TAG
