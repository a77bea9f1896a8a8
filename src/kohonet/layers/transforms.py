"""Exact functions that a user names for some columns. They come before any scaling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf, nan
from typing import Any

import numpy as np

from kohonet.stored import stored_as
from kohonet.tables.cells import Kind
from kohonet.tables.names import columns_like, listed


@stored_as("transform", "function", "columns", "constants")
@dataclass
class Transform:
    """One function, for all the columns that have it.

    `arcsinh` divides by a cofactor first. `sqrt` keeps a negative value's sign. `log10` gives a
    value of zero or less the column's floor, below the logarithms of all the training rows.
    """

    function: str
    columns: np.ndarray
    constants: np.ndarray  # for each column its cofactor, or its floor: NaN until it is known

    def forward(self, values: np.ndarray) -> np.ndarray:
        if self.function == "arcsinh":
            return np.arcsinh(values / self.constants)
        if self.function == "sqrt":
            return np.copysign(np.sqrt(np.abs(values)), values)
        with np.errstate(all="ignore"):
            logarithms = np.where(values <= 0, self.constants, np.log10(values))
        return np.where(np.isinf(values), values, logarithms)  # which the encoder refuses

    def inverse(self, values: np.ndarray) -> np.ndarray:
        if self.function == "arcsinh":
            return np.sinh(values) * self.constants
        return values * np.abs(values) if self.function == "sqrt" else 10.0**values


def transformed(cells: np.ndarray, transforms: Sequence[Transform]) -> np.ndarray:
    """A read-only copy of a block, or the block itself where nothing changes."""
    if transforms:
        cells = np.array(cells, np.float64)
        for each in transforms:
            cells[:, each.columns] = each.forward(cells[:, each.columns])
        cells.flags.writeable = False
    return cells


def plan_transforms(wishes: Any, names: list[str], kinds: Sequence[Kind]) -> list[Transform]:
    """From an estimator's `transforms`. A name overrules a pattern, and a pattern later ones."""
    if wishes is None:
        return []
    wishes = {"*": wishes} if isinstance(wishes, str) else wishes
    if not isinstance(wishes, Mapping):
        raise ValueError(f"transforms must be a dict such as {{'CD*': 'log10'}}, not {wishes!r}.")
    places = {name: place for place, name in enumerate(names)}
    chosen: dict[int, tuple[str, float]] = {}
    for key, wish in wishes.items():
        is_position = isinstance(key, int | np.integer) and str(key) not in places
        found = names[key : key + 1] if is_position else columns_like(str(key), names)
        numbers = [places[name] for name in found if kinds[places[name]] in ("number", "duration")]
        if not numbers:
            fact = "holds no numbers" if found else f"fits no column of {listed(names)}"
            raise ValueError(f"The transform for {key!r} cannot be made: that {fact}.")
        is_pattern = key not in places and bool({"*", "?"} & set(str(key)))
        own = dict.fromkeys(numbers, _parsed(wish))
        chosen = own | chosen if is_pattern else chosen | own
    transforms = []
    for function in ("arcsinh", "log10", "sqrt"):
        if columns := sorted(n for n, (name, _) in chosen.items() if name == function):
            constants = np.array([chosen[column][1] for column in columns])
            transforms.append(Transform(function, np.array(columns), constants))
    return transforms


def _parsed(wish: Any) -> tuple[str, float]:
    function, _, cofactor = str(wish).lower().replace(" ", "").partition(":")
    if function in ("log10", "sqrt", "none") and not cofactor:
        return function, nan
    try:
        if function == "arcsinh" and 0 < float(cofactor or 1) < inf:
            return function, float(cofactor or 1)
    except ValueError:
        pass
    raise ValueError(
        f"A transform is 'log10', 'sqrt' or 'arcsinh' with a cofactor above 0, as in 'arcsinh:5'; "
        f"not {wish!r}."
    )
