"""How an object declares the names under which a model file holds it."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple, TypeVar

Kind = TypeVar("Kind", bound=type)


class Declaration(NamedTuple):
    kind: Any
    tag: str
    fields: dict[str, str]  # by their keys in the file


BY_TAG: dict[str, Declaration] = {}
BY_KIND: dict[type, Declaration] = {}


def stored_as(tag: str, *keys: str) -> Callable[[Kind], Kind]:
    """Let a model file hold a dataclass, under a tag and a key for each field, in their order.

    Classes and fields may then be renamed freely; a released tag or key changes only through a
    migration. A new field with a default needs none. Pickles, too, hold the fields alone, since
    what an object caches may be padded for one processor's registers.
    """

    def declare(kind: Any) -> Any:
        if tag in BY_TAG and BY_TAG[tag].kind.__qualname__ != kind.__qualname__:  # not a reload
            raise ValueError(f"The tag {tag!r} is taken.")
        names = [field.name for field in fields(kind)]
        BY_TAG[tag] = BY_KIND[kind] = Declaration(kind, tag, dict(zip(keys, names, strict=True)))
        kind.__getstate__ = _fields_alone
        return kind

    return declare


def _fields_alone(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value)}
