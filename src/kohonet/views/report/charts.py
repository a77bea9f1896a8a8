"""The axes of the report's small charts, from values to SVG units."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from kohonet.analysis.reporting.measures import Measure
from kohonet.analysis.reporting.mistakes import round_steps
from kohonet.views.wording import measured, rounded

LETTER = 8.5  # room for a digit or a % in the charts' font


@dataclass
class Axis:
    low: float
    high: float
    length: float  # negative for one that runs up the page
    ticks: list[tuple[float, str]]
    warp: Callable[[Any], Any] = np.asarray

    def __call__(self, values: Any) -> Any:
        low, high = self.warp(self.low), self.warp(self.high)
        return np.round(self.length * (self.warp(values) - low) / (high - low), 1)

    @property
    def room(self) -> float:
        """The width of the longest tick's text."""
        return LETTER * max(len(text) for _, text in self.ticks)


def axis(
    values: Iterable[float], length: float, unit: str | Measure = "", exact: bool = False
) -> Axis:
    """One that covers the values: to the next round numbers or, if `exact`, no further.

    `unit` is "%" for shares, or the measure that the values are of.
    """
    known = np.array(list(values), float)
    low, high = np.nanmin(known), np.nanmax(known)
    for about in (4, 3, 2, 1):
        steps = round_steps(low, high, about)
        power = int(np.floor(np.log10(steps[1] - steps[0]) + 1e-6))
        slack = 1e-6 * 10.0**power
        inside = steps[(steps >= low - slack) & (steps <= high + slack)] if exact else steps
        ticks = [(step, _tick(step, power, unit)) for step in (inside if len(inside) else steps)]
        start, end = (low, high) if exact and low < high else steps[[0, -1]]
        found = Axis(start, end, length, ticks)
        if length < 0 or found.room * len(ticks) < length:
            break
    return found


def doubling_axis(values: Iterable[float], length: float) -> Axis:
    powers = np.log2(list(values))
    low, high = np.floor(powers.min()), np.floor(powers.max()) + 1
    marks = 2 ** np.arange(low, high + 1, 1 + (high - low) // 8)
    return Axis(2**low, 2**high, length, [(mark, f"{mark:,.0f}") for mark in marks], np.log2)


def logarithmic_axis(low: float, high: float, length: float) -> Axis:
    powers = np.arange(np.floor(np.log10(low)), np.log10(high)).astype(int)
    factors = (1, 3) if len(powers) < 4 else (1,)
    marks = [(f * 10.0**p, int(p)) for p in powers[:: 1 + len(powers) // 6] for f in factors]
    ticks = [(mark, rounded(mark, power)) for mark, power in marks if low <= mark <= high]
    return Axis(low, high, length, ticks, np.log)


def line(x: Axis, across: Any, y: Axis, up: Any) -> str:
    """A polyline's points, without those that are unknown."""
    points = zip(x(np.array(across, float)), y(np.array(up, float)), strict=True)
    return " ".join(f"{a:g},{b:g}" for a, b in points if not np.isnan(a + b))


def runs(labels: np.ndarray) -> list[tuple[int, int, int]]:
    """The start, the end and the label of each run of equal labels."""
    starts = np.flatnonzero(np.diff(labels, prepend=-2))
    return list(zip(starts, [*starts[1:], len(labels)], labels[starts], strict=True))


def _tick(value: float, power: int, unit: str | Measure) -> str:
    if isinstance(unit, Measure) and unit.kind in ("date", "time"):
        return measured(value, unit)
    return rounded(100 * value, power + 2) + "%" if unit == "%" else rounded(value, power)
