"""The user's groups of rows, such as wells or samples: their errors, tracks and abundances."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from kohonet.analysis.reporting.classes import commonest, tally
from kohonet.analysis.reporting.measures import (
    FEWEST_ROWS,
    IDENTIFYING,
    Measure,
    by_group,
    number_measure,
)
from kohonet.tables.cells import spelling

MOST_GROUPS = 40
MOST_TRACKS = 16
MOST_STRETCHES = 200  # of a track
SMALLEST_GROUP = 20  # rows; a smaller one's figures are mostly chance, and nearly a row's own
THINGS = re.compile(r"(?i)well|bore|hole|file|site|station|batch|plate|sample|скважин")
PEOPLE = re.compile(r"(?i)patient|person|subject|donor|customer|client|user|student|employee")


@dataclass
class Groups:
    """The largest groups. They go by numbers where their names may be people's."""

    heading: str
    names: list[str]
    codes: np.ndarray  # each row's place in `names`, or -1
    n_all: int
    is_named: bool

    @classmethod
    def of(cls, groups: pd.Series | None, counted: np.ndarray, reveal: Any) -> Self | None:
        """None unless two groups have enough of the counted rows."""
        if groups is None:
            return None
        codes, labels = pd.factorize(groups)
        codes = np.where(counted, codes, -1)
        sizes = np.bincount(codes + 1)[1:]
        largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
        if len(kept := np.sort(largest[sizes[largest] >= SMALLEST_GROUP])) < 2:
            return None
        heading = "group" if groups.name is None else str(groups.name)
        is_personal = PEOPLE.search(heading) or (
            IDENTIFYING.search(heading) and not THINGS.search(heading)
        )
        is_named = not is_personal or (reveal is not None and heading in reveal)
        names = [spelling(labels[code]) if is_named else f"Group {code + 1}" for code in kept]
        return cls(heading, names, pd.Index(kept).get_indexer(codes), len(labels), is_named)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes + 1)[1:]


@dataclass
class Track:
    """A group's held-out rows in order, by stretches: their commonest classes, or their means."""

    group: int
    start: float  # in the order
    end: float
    true: np.ndarray
    predicted: np.ndarray


@dataclass
class Tracks:
    order: Measure
    tracks: list[Track]

    @classmethod
    def of(
        cls,
        places: pd.Series,
        groups: Groups | None,
        true: np.ndarray,
        predicted: np.ndarray,
        n_classes: int,
    ) -> Self | None:
        """`true` and `predicted` are class codes or, with no classes, numbers; NaN is unknown."""
        order = _as_numbers(places)
        codes = np.zeros(len(true), int) if groups is None else groups.codes
        known = ~np.isnan(predicted + order.values)
        tracks = []
        for group in range(min(codes.max() + 1, MOST_TRACKS)):
            own = np.flatnonzero(known & (codes == group))
            if len(own) >= SMALLEST_GROUP:
                own = own[np.argsort(order.values[own], kind="stable")]
                n_stretches = min(len(own) // FEWEST_ROWS, MOST_STRETCHES)
                stretches = np.arange(len(own)) * n_stretches // len(own)
                start, end = order.values[own[[0, -1]]]
                upper, lower = (_usual(stretches, of[own], n_classes) for of in (true, predicted))
                tracks.append(Track(group, start, end, upper, lower))
        return cls(order, tracks) if tracks else None


def _as_numbers(order: pd.Series) -> Measure:
    order = order.rename("order" if order.name is None else order.name)
    try:
        return number_measure(order)
    except ValueError:  # text, which only ranks the rows
        return number_measure(order.rank(method="dense").rename(f"rank by {order.name}"))


def _usual(stretches: np.ndarray, values: np.ndarray, n_classes: int) -> np.ndarray:
    if n_classes:
        return commonest(tally(stretches, stretches[-1] + 1, values.astype(int), n_classes))
    return by_group(stretches, stretches[-1] + 1, values, "mean")
