"""The user's own values, gathered by a map's cells or regions. Group -1 is left out."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from kohonet.layers.kohonen import Kohonen
from kohonet.rows.parts import read_weights
from kohonet.rows.threads import blocks
from kohonet.tables.days import from_days
from kohonet.tables.names import from_header
from kohonet.tables.table import Table, column_names
from kohonet.training.blending import FEWEST_ROWS

MOST_SHARES = 50_000_000  # categories times groups


def summarize(
    groups: np.ndarray, count: int, values: Any, weights: Any, stat: str | float
) -> pd.DataFrame:
    if stat not in ("mean", "median") and not (isinstance(stat, Real) and 0 <= float(stat) <= 1):
        raise ValueError(f"stat must be 'mean', 'median' or a quantile from 0 to 1, not {stat!r}.")
    table, weights = _read(values, len(groups)), read_weights(weights, len(groups))
    summary = {}
    for position, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        column = _Grouped(groups, count, cells, weights)
        if (texts := table.texts.get(position)) is None:
            level = 0.5 if stat == "median" else stat
            summary[name] = column.means() if level == "mean" else column.quantiles(float(level))
        else:
            shares = dict(zip(texts, column.totals(texts, name).T / column.masses, strict=True))
            prefix = "" if np.ndim(values) == 1 else f"{name}="
            summary |= {prefix + text: shares[text] for text in sorted(texts)}
    return pd.DataFrame(summary, pd.RangeIndex(count))


def profiles(
    regions: np.ndarray, separation: np.ndarray, table: Table, weights: np.ndarray
) -> pd.DataFrame:
    count, typical = len(separation), {}
    for position, (name, cells) in enumerate(zip(table.names, table.columns, strict=True)):
        if (texts := table.texts.get(position)) is not None:
            column = _Grouped(regions, count, np.where(cells < 0, np.nan, cells), weights)
            commonest = pd.Series(
                np.array(texts, object)[column.totals(texts, name).argmax(axis=1)]
            )
            typical[name] = commonest.where(column.masses > 0)
        else:
            medians, kind = (
                _Grouped(regions, count, cells, weights).quantiles(0.5),
                table.kinds[position],
            )
            typical[name] = from_days(medians, kind) if kind in ("date", "duration") else medians
    masses = np.bincount(regions + 1, weights, count + 1)[1:]
    rows = np.bincount(regions + 1, minlength=count + 1)[1:]
    own = {"rows": rows, "share": masses / (masses.sum() or 1), "separation": separation}
    return beside(own, pd.DataFrame(typical), "region")


def beside(own: Mapping[str, np.ndarray], users: pd.DataFrame, index: str) -> pd.DataFrame:
    """Our columns and then the user's, renamed where a name is taken."""
    names = from_header([index, *own, *users.columns])[1:]
    return pd.concat([pd.DataFrame(own), users], axis=1).set_axis(names, axis=1).rename_axis(index)


def typical_by_cell(cells: np.ndarray, layer: Kohonen, values: Any, weights: Any) -> np.ndarray:
    """Each cell's commonest label or mean, from at least three rows."""
    table = _read(values, len(cells))
    if len(table.names) > 1:
        raise ValueError("A map's cells take their labels from one column.")
    column = _Grouped(cells, layer.n_neurons, table.columns[0], read_weights(weights, len(cells)))
    counts = np.bincount(column.groups, minlength=layer.n_neurons)
    if counts.sum() < FEWEST_ROWS:
        raise ValueError(f"Labelling a map's cells takes at least {FEWEST_ROWS} labelled rows.")
    if texts := table.texts.get(0):
        totals = column.totals(texts, table.names[0])
    else:
        totals = np.nan_to_num(np.column_stack([column.means() * column.masses, column.masses]))
    used, pooled = np.flatnonzero(counts), []
    labelled = replace(layer, prototypes=layer.prototypes[used])
    for run in blocks(layer.n_neurons, 0, len(used)):
        distances = labelled.forward(layer.prototypes[run])
        nearest = used[distances.argsort(axis=1, kind="stable")[:, :FEWEST_ROWS]]
        is_needed = counts[nearest].cumsum(axis=1) - counts[nearest] < FEWEST_ROWS
        pooled.append((totals[nearest] * is_needed[..., None]).sum(axis=1))
    totals = np.concatenate(pooled)
    return np.array(texts, object)[totals.argmax(axis=1)] if texts else np.divide(*totals.T)


def _read(values: Any, n_rows: int) -> Table:
    if isinstance(values, str):
        raise ValueError(f"Give the values themselves, such as X[{values!r}].")
    values = values.to_pandas() if hasattr(values, "to_pandas") else values
    frame = pd.DataFrame(values)
    if len(frame) != n_rows:
        raise ValueError(f"There are {n_rows} rows, but {len(frame)} values.")
    is_nameless = np.ndim(values) == 1 and not getattr(values, "name", None)
    return Table.read(frame, ["value"] if is_nameless else column_names(frame))


class _Grouped:
    """One column's filled cells. A group without any has NaN."""

    def __init__(
        self, groups: np.ndarray, count: int, cells: np.ndarray, weights: np.ndarray
    ) -> None:
        counted = ~np.isnan(cells) & (groups >= 0) & (weights > 0)
        self.groups, self.weights = groups[counted], weights[counted].astype(float)
        self.cells = cells[counted].astype(float)
        masses = np.bincount(self.groups, self.weights, count)
        self.masses = np.where(masses > 0, masses, np.nan)

    def means(self) -> np.ndarray:
        return np.bincount(self.groups, self.weights * self.cells, len(self.masses)) / self.masses

    def quantiles(self, level: float) -> np.ndarray:
        """Interpolated where rows weigh alike, as in pandas; otherwise one of the values."""
        if not len(self.weights) or not np.ptp(self.weights):
            found = pd.Series(self.cells).groupby(self.groups).quantile(level)
        else:
            rows = pd.DataFrame({"value": self.cells, "weight": self.weights, "group": self.groups})
            rows = rows.sort_values("value")
            reached = rows.groupby("group")["weight"].cumsum() / self.masses[rows["group"]]
            found = rows[reached >= level - 1e-9].groupby("group")["value"].first()
        return found.reindex(range(len(self.masses))).to_numpy(float)

    def totals(self, texts: list[str], name: str) -> np.ndarray:
        """(groups, categories): the weight of each."""
        size = len(self.masses) * len(texts)
        if size > MOST_SHARES:
            raise ValueError(
                f"Column {name!r} has too many categories ({len(texts):,}) for shares."
            )
        places = self.groups * len(texts) + self.cells.astype(int)
        return np.bincount(places, self.weights, size).reshape(len(self.masses), len(texts))
