"""What each parameter may be. A parameter means the same in every estimator."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

MOST_NEURONS = 1_000_000


@dataclass(frozen=True)
class Rule:
    """A test and its wording. Rules join with `|`."""

    allows: Callable[[Any], bool]
    wording: str

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            lambda value: self.allows(value) or other.allows(value),
            f"{self.wording} or {other.wording}",
        )


def one_of(*choices: Any) -> Rule:
    return Rule(
        lambda value: isinstance(value, str | bool | np.bool_ | None) and value in choices,
        " or ".join(map(repr, choices)),
    )


def whole(least: int = 1, most: float = inf) -> Rule:
    return Rule(
        lambda value: isinstance(value, Integral) and least <= int(value) <= most,
        f"a whole number from {least}" + (f" to {most:,}" if most < inf else ""),
    )


def between(low: float, high: float = inf) -> Rule:
    """Both ends are excluded."""
    return Rule(
        lambda value: isinstance(value, Real) and low < float(value) < high,
        f"a number above {low}" + (f" and below {high}" if high < inf else ""),
    )


def instance(kind: Any, wording: str) -> Rule:
    return Rule(lambda value: isinstance(value, kind), wording)


FLAG = one_of(True, False)
AUTO = one_of("auto")
NONE = one_of(None)
POSITIVE = between(0)
NOT_NEGATIVE = Rule(lambda value: isinstance(value, Real) and 0 <= value < inf, "a number from 0")  # type: ignore[operator]
NEURONS = whole(1, MOST_NEURONS)

SHARED_RULES = {
    "algorithm": one_of("batch", "wtm", "wta"),
    "class_weight": one_of(None, "balanced") | instance(Mapping, "a dict of labels' weights"),
    "max_epochs": whole(),
    "n_jobs": NONE | Rule(lambda value: isinstance(value, Integral) and value != 0, "a count"),
    "random_state": NONE
    | whole(0)
    | instance(np.random.RandomState | np.random.Generator, "a NumPy generator"),
    "scale": one_of("standard", "robust", "minmax", "quantile", None),
    "verbose": FLAG | whole(0),
}


def check_settings(settings: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    for name, rule in {**SHARED_RULES, **rules}.items():
        if name in settings and not rule.allows(settings[name]):
            raise ValueError(f"{name} must be {rule.wording}, not {settings[name]!r}.")
