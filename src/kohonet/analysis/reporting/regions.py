"""A map's regions: what sets each apart, and how they match what the user already knows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from kohonet.analysis.reporting.classes import commonest, tally
from kohonet.analysis.reporting.measures import FEWEST_ROWS, Measure, by_group

MOST_REGIONS = 30
NOTABLE = 0.5  # deviations from the other rows, for a region's trait
MOST_TRAITS = 3
HOME = 0.7  # the share of a class's rows that makes a region its home


@dataclass
class Profile:
    """A column's median, or a category's share, in each region and in all rows."""

    measure: Measure
    values: np.ndarray
    overall: float
    spread: float  # of the column
    is_flag: bool  # whether it is a number column of 0 and 1, given as the share of 1

    @classmethod
    def of(cls, measure: Measure, regions: np.ndarray, n_regions: int) -> Self:
        filled = measure.values[~np.isnan(measure.values)]
        if is_flag := bool(measure.category is None and np.isin(filled, (0, 1)).all()):
            measure = replace(measure, category="1")  # a median would tell little
        is_number = measure.category is None
        values = by_group(regions, n_regions, measure.values, "median" if is_number else "mean")
        overall = np.median(filled) if is_number else filled.mean()
        # The deviation of a normal column, but one wild row cannot inflate it.
        spread = np.ptp(np.quantile(filled, [0.1, 0.9])) / 2.56 * is_number or filled.std()
        return cls(measure.for_medians(), values, float(overall), spread, is_flag)

    @property
    def shades(self) -> np.ndarray:
        """From -1 to 1. A column in which the regions differ little stays pale."""
        deviations = (self.values - self.overall) / self.spread
        return deviations / np.fmax.reduce(np.abs(deviations), initial=1.5)

    def trait(self, place: int, is_outside: np.ndarray) -> "Trait":
        """How one region differs from the rows outside it."""
        measure, value = self.measure, self.values[place]
        rest = measure.values[is_outside & ~np.isnan(measure.values)]
        usual = np.median if measure.category is None else np.mean
        others = float(usual(rest)) if len(rest) >= FEWEST_ROWS else np.nan
        if self.is_flag and value < others:
            measure, value, others = replace(measure, category="0"), 1 - value, 1 - others
        # A category's absence says less than another's presence.
        excess = abs(value - others) if measure.category is None else value - others
        return Trait(measure, value, others, excess / self.spread)


class Trait(NamedTuple):
    measure: Measure
    value: float  # a median or a share, in the region
    others: float  # the same, outside it
    strength: float


class Match(NamedTuple):
    """Classes that lie mostly in one region; without a home, one class and where it spreads."""

    classes: list[int]
    regions: list[int]
    share: float  # of these classes' rows, in these regions
    is_home: bool


@dataclass
class Regions:
    """The largest regions, in the order of their numbers."""

    n_all: int
    numbers: np.ndarray
    codes: np.ndarray  # each row's place in `numbers`, or -1
    separations: np.ndarray
    profiles: list[Profile]

    @classmethod
    def of(cls, of_rows: np.ndarray, separations: np.ndarray, measures: list[Measure]) -> Self:
        sizes = np.bincount(of_rows + 1, minlength=len(separations) + 1)[1:]
        numbers = np.sort(np.argsort(-sizes, kind="stable")[:MOST_REGIONS])
        places = np.full(len(sizes) + 1, -1)
        places[numbers] = np.arange(len(numbers))
        profiles = [Profile.of(measure, places[of_rows], len(numbers)) for measure in measures]
        return cls(len(sizes), numbers, places[of_rows], separations[numbers], profiles)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.numbers) + 1)[1:]

    @cached_property
    def traits(self) -> list[list[Trait]]:
        """What sets each apart most. The largest would differ little from all rows, most of which
        are its own, so each is set against the rest."""
        found = []
        for place in range(len(self.numbers)):
            own = (profile.trait(place, self.codes != place) for profile in self.profiles)
            notable = [trait for trait in own if trait.strength >= NOTABLE]
            found.append(sorted(notable, key=lambda trait: -trait.strength)[:MOST_TRAITS])
        return found

    def against(self, codes: np.ndarray, n_codes: int) -> np.ndarray:
        """(codes, regions) counts of rows. Of a region with one row, nothing is told."""
        return tally(codes, n_codes, self.codes, len(self.numbers)) * (self.sizes > 1)


def matches(counts: np.ndarray) -> list[Match]:
    """From (classes, regions) counts, where each class lies; the largest come first."""
    sizes = counts.sum(axis=1)
    homes = np.where(counts.max(axis=1) >= HOME * sizes, commonest(counts), -1)
    found = []
    for home in np.unique(homes[homes >= 0]).tolist():
        own = np.flatnonzero(homes == home)
        found.append(Match(own.tolist(), [home], counts[own, home].sum() / sizes[own].sum(), True))
    for code in np.flatnonzero((homes < 0) & (sizes > 0)):
        fullest = np.argsort(-counts[code], kind="stable")
        shares = counts[code, fullest].cumsum() / sizes[code]
        last = shares.searchsorted(0.9)
        found.append(Match([int(code)], sorted(fullest[: last + 1]), shares[last], False))
    return sorted(found, key=lambda match: -sizes[match.classes].sum())


def agreement(counts: np.ndarray) -> tuple[float, float] | None:
    """From (cells, classes) counts, how often two rows have one class: in a cell, and anywhere.

    Pairs, unlike a cell's majority, do not flatter a map whose cells hold a row or two.
    """

    def pairs(sizes: np.ndarray) -> float:
        return float(np.sum(sizes * (sizes - 1.0)))

    if not (in_cells := pairs(counts.sum(axis=1))):
        return None
    return pairs(counts) / in_cells, pairs(counts.sum(axis=0)) / pairs(counts.sum())


def variance_explained(groups: np.ndarray, values: np.ndarray) -> float | None:
    """The groups' adjusted R squared, which many small groups do not flatter."""
    known = ~np.isnan(values) & (groups >= 0)
    _, groups, sizes = np.unique(groups[known], return_inverse=True, return_counts=True)
    values = values[known]
    if len(values) <= len(sizes) or not values.var():
        return None
    within = values - (np.bincount(groups, values) / sizes)[groups]
    return max(0, 1 - within @ within / (len(values) - len(sizes)) / values.var(ddof=1))
