"""What ties rows together, so that an error measured on rows held out at random would flatter."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from kohonet.files.columns import roles
from kohonet.files.columns.subjects import find_subjects
from kohonet.files.guessing.frames import guess_notation, read_series
from kohonet.files.guessing.notation import Notation
from kohonet.tables.days import from_days

_INNER_STRETCHES = 10
_REPEATED_SHARE = 0.01  # of an identifier's cells; fewer repeats move no error
_SHORTEST_RUN = 5  # rows, on average
_BREAKS_ALLOWED = 1.25  # runs for each value, since one well may have been logged twice


@dataclass(frozen=True)
class Ties:
    """Named columns, indexed by position. Groups are held out whole; without them, the order is
    held out in stretches."""

    groups: pd.Series | None = None
    order: pd.Series | None = None
    runs: pd.Series | None = None  # in runs, or of alike rows: a group, or an ordinary category

    @classmethod
    def find(
        cls,
        columns: pd.DataFrame,
        labels: pd.Series | None,
        groups: pd.Series | bool | None = None,
        order: pd.Series | bool | None = None,
        features: Collection[str] = (),
    ) -> Self:
        """Search the columns for what is None; False says that there is none.

        `labels` are the classes, where classes are predicted. An identifier gives only a second
        figure where the user has named an order, or has insisted on it among the `features`.
        """
        candidates = [column for _, column in columns.items()]
        suspect = None
        if groups is not False:
            if isinstance(groups, pd.Series):  # what lies within groups is held out with them
                candidates = [c for c in candidates if _may_span(c, groups)]
            keys = [
                c
                for c in candidates
                if c.name not in features or roles.is_named_as_key(str(c.name))
            ]
            suspect = _repeating_identifier(keys, labels)
            alike = None
            if suspect is None and (found := find_subjects(columns)):
                alike = next((c for c in candidates if c.name == found.name), None)
                alike = alike if alike is not None and can_group(alike, labels) else None
                if alike is not None and found.is_sure:
                    suspect = filled(alike, range(len(alike)))
            is_free = groups is None and not isinstance(order, pd.Series)
            if suspect is not None and is_free and suspect.name not in features:
                groups, suspect = suspect, None
            elif suspect is None:
                in_runs = _in_runs(candidates, labels)
                suspect = alike if in_runs is None else in_runs
        if isinstance(order, pd.Series) and order.isna().all():
            raise ValueError("The column that gives the order is empty; name another `order=`.")
        if order is None:
            order = _clock([column for _, column in columns.items()])
        return cls(
            groups if isinstance(groups, pd.Series) else None,
            as_order(order) if isinstance(order, pd.Series) else None,
            suspect,
        )

    @cached_property
    def training_groups(self) -> np.ndarray | None:
        """What a model's inner splits keep whole, so that it is no surer than its error allows."""
        if self.groups is not None:
            return pd.factorize(self.groups, use_na_sentinel=False)[0]
        if self.order is not None:
            return stretches(self.order, self.edges)
        return None

    @property
    def edges(self) -> pd.Index:
        """The times that part the order into even stretches for training."""
        assert self.order is not None
        times = pd.Index(self.order.dropna().to_numpy()).sort_values()
        return times[len(times) * np.arange(1, _INNER_STRETCHES) // _INNER_STRETCHES]

    def places(self, counted: np.ndarray) -> np.ndarray:
        """For each row, the share of the `counted` rows that come before it in the order."""
        assert self.order is not None
        # A row without a time goes with the row above it.
        times = self.order.rank(method="dense").ffill().bfill().fillna(0).to_numpy()
        known = np.sort(times[counted])
        return (known.searchsorted(times) + known.searchsorted(times, "right")) / (2 * len(known))

    @property
    def units(self) -> str:
        """What is held out."""
        if self.groups is None and self.order is None:
            return "rows"
        return "different times" if self.groups is None else "groups"

    @property
    def stricter(self) -> dict[str, "Ties"]:
        """Other ways to hold rows out, by what their errors hold for."""
        found = {}
        if self.groups is not None and self.order is not None and self.order.dtype.kind == "M":
            found[f"unseen stretches of {self.order.name!r}"] = Ties(order=self.order)
        if self.runs is not None:
            found[f"unseen values of {self.runs.name!r}"] = Ties(groups=self.runs)
        return found


def stretches(order: pd.Series, edges: pd.Index) -> np.ndarray:
    return edges.searchsorted(order.ffill().fillna(edges[0]).to_numpy(), "right")


def filled(identifier: pd.Series, rows: Sequence[int] | np.ndarray) -> pd.Series:
    """Rows that lack an identifier have nothing in common, so each gets its own."""
    if not identifier.hasnans:
        return identifier
    alone = pd.Series([f"row {row + 1}" for row in rows], identifier.index)
    return identifier.astype(object).where(identifier.notna(), alone)


def can_group(column: pd.Series, labels: pd.Series | None) -> bool:
    """Whether a model could learn from some of its values about the others.

    It could not where each class has a value to itself, as with a file for each class.
    """
    if column.nunique() < 2:
        return False
    if labels is None:
        return True
    homes = pd.Series(pd.factorize(column)[0]).groupby(labels.to_numpy()).agg(["nunique", "size"])
    return bool(np.average(homes["nunique"] > 1, weights=homes["size"]) > 0.5)


def as_order(column: pd.Series) -> pd.Series:
    """Dates as times; any other column as it is."""
    if column.dtype.kind in "iufmM" or not roles.stands_for_dates(column):
        return column
    try:
        days = read_series(column, guess_notation(column) or Notation("date"))
    except ValueError:  # a stray cell need not stop an order, as it would a feature
        is_day_first = not str(column.dropna().iloc[0])[:4].isdecimal()
        times = pd.to_datetime(column, "coerce", is_day_first, utc=True, format="mixed")
        return times.dt.tz_localize(None)
    return pd.Series(from_days(days, "date"), column.index, name=column.name)


def _wandering(times: pd.Series) -> float:
    """1 for a sorted column, and more the further it is from sorted."""
    ranks = times.dropna().rank(method="dense").to_numpy()
    return float(np.abs(np.diff(ranks)).sum() / max(1, ranks.max(initial=0) - 1))


def _clock(columns: list[pd.Series]) -> pd.Series | None:
    """Of the columns of dates, the one that the rows follow most closely."""
    dates = [as_order(column) for column in columns if roles.holds_times(column)]
    usable = [times for times in dates if times.nunique() > 2 and times.notna().mean() > 0.5]
    return min(usable, key=_wandering, default=None)


def _may_span(column: pd.Series, groups: pd.Series) -> bool:
    if not roles.may_name_groups(column):
        return False
    homes = pd.Series(pd.factorize(groups)[0]).groupby(column.to_numpy()).nunique()
    return bool((homes > 1).any())


def _repeating_identifier(columns: list[pd.Series], labels: pd.Series | None) -> pd.Series | None:
    """The one that repeats most: a patient's, rather than a visit's."""
    repeats = [(c.count() - c.nunique(), c) for c in columns if roles.names_things(c)]
    for n_repeats, column in sorted(repeats, key=lambda pair: -pair[0]):
        if n_repeats > _REPEATED_SHARE * len(column) and can_group(column, labels):
            return filled(column, range(len(column)))
    return None


def _in_runs(columns: list[pd.Series], labels: pd.Series | None) -> pd.Series | None:
    """Of the categories whose values each lie in one unbroken run, the one with most values."""
    found = []
    for column in filter(roles.may_name_groups, columns):
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        n_values, n_runs = codes.max() + 1, np.count_nonzero(np.diff(codes)) + 1
        is_unbroken = n_runs <= min(_BREAKS_ALLOWED * n_values, len(codes) / _SHORTEST_RUN)
        if is_unbroken and can_group(column, labels):
            found.append(column)
    return max(found, key=pd.Series.nunique, default=None)
