"""Why a classifier answered as it did: by the user's columns, and by its prototypes."""

from copy import copy
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.special import expit

from kohonet.analysis.explaining.attribution import Odds, attribute, sum_by
from kohonet.analysis.explaining.votes import Neighbourhoods
from kohonet.estimators.base import Classifier, PrototypeClassifier
from kohonet.layers.base import Chain
from kohonet.rows.sources import is_in_memory
from kohonet.tables.table import as_tabular

PRINTED_ROWS = 3
PRINTED_COLUMNS = 5
FAINTEST_VOTE = 0.005  # would print as zero
LONGEST_TEXT = 40


def explain(model: Classifier, X: Any) -> "Explanation":
    """Explain a fitted classifier's answer for each row of X, from the network that gives it."""
    if not isinstance(model, Classifier):
        name = type(model).__name__
        raise ValueError(f"Only kohonet's classifiers can be explained, not a {name}.")
    if not is_in_memory(X):
        raise ValueError("explain needs its rows in memory; give it a sample, or one block.")
    return Explanation(copy(model), as_tabular(X))  # a later fit must not change the votes


class Explanation:
    """The reasons for a table's answers. A `row` argument is a position, from 0.

    Attributes
    ----------
    rows : X, as a frame.
    answers : each row's `prediction`, its `probability` and `log_odds`, and the `baseline`: that
        class's log-odds for the typical row, whose numbers are means and categories are shares.
    contributions : shaped like X. What a cell added to the log-odds by differing from the typical
        row's. Along a row they sum to `log_odds - baseline`.
    """

    def __init__(self, model: Classifier, data: pd.DataFrame | np.ndarray) -> None:
        network, encoder = model.fitted_network(), model.encoder_
        rows = pd.DataFrame(data, copy=False)
        # Where the model's columns are in X, which may hold others, or another order.
        positions = pd.DataFrame([range(rows.shape[1])], columns=rows.columns)
        self._model, self._homes = model, np.asarray(encoder.select(positions))[0]
        if isinstance(data, np.ndarray):
            rows.columns = pd.Index(encoder.columns)

        homes = self._homes[encoder.sources]
        work = partial(_explain_block, network, encoder.means, homes, rows.shape[1])
        found = model.map_rows(data, work, 10 * network.n_weights, 4 * network.width)
        chosen, log_odds, baseline = found[:, :3].T
        answers = {
            "prediction": model.classes_[chosen.astype(int)],
            "probability": expit(log_odds),
            "log_odds": log_odds,
            "baseline": baseline,
        }
        self.rows, self.answers = rows, pd.DataFrame(answers, rows.index)
        self.contributions = pd.DataFrame(found[:, 3:], rows.index, rows.columns, copy=False)

    @cached_property
    def importances(self) -> pd.Series:
        """Each column's share of all the contributions' magnitudes, largest first."""
        sizes = self.contributions.abs().sum()
        return (sizes / (sizes.sum() or 1)).sort_values(ascending=False, kind="stable")

    @cached_property
    def neighbourhoods(self) -> pd.DataFrame:
        """A row a neighbourhood: the `label` that it speaks for, and its `n_prototypes`."""
        if self._voters is None:
            return pd.DataFrame(columns=["label", "n_prototypes"])
        return self._voters.table()

    @cached_property
    def prototypes(self) -> pd.DataFrame:
        """A row a neighbourhood: its mean in the user's units, or its commonest category."""
        columns = self.rows.columns[self._homes]
        if self._voters is None:
            return pd.DataFrame(columns=columns)
        given = (self.rows.iloc[:, home] for home in self._homes)
        parts = self._voters.means, self._model.encoder_.categories, given
        cells = dict(enumerate(map(_typical_cells, *parts)))
        return pd.DataFrame(cells, self._voters.index).set_axis(columns, axis=1)

    @cached_property
    def votes(self) -> pd.DataFrame:
        """What each neighbourhood added to each row's answer, in log-odds; below 0 is against."""
        return self._votes(self.rows)

    def top_columns(self, row: int = 0, n: int = PRINTED_COLUMNS) -> pd.DataFrame:
        """A row's largest contributions, each beside its cell as text."""
        shares = self.contributions.iloc[self._position(row)]
        places = np.argsort(-shares.abs().to_numpy(), kind="stable")[:n]
        values = [_shown(self.rows.iat[row, place]) for place in places]
        return pd.DataFrame({"value": values, "contribution": shares.iloc[places]})

    def top_neighbourhoods(self, row: int = 0, n: int = 2) -> pd.DataFrame:
        """The `n` loudest for a row's answer, then against: a `vote` and a `portrait` each."""
        votes = self._votes(self.rows.iloc[[self._position(row)]]).iloc[0].astype(float)
        votes = votes[votes.abs() >= FAINTEST_VOTE]
        votes = pd.concat([votes[votes > 0].nlargest(n), votes[votes < 0].nsmallest(n)])
        columns = [name for name in self.top_columns(row, 3).index if name in self.prototypes]
        portraits = [self._portrait(neighbourhood, columns) for neighbourhood in votes.index]
        return pd.DataFrame({"vote": votes, "portrait": portraits})

    def describe(self, row: int = 0) -> str:
        """One row's answer and its reasons, in a few lines."""
        top = self.top_columns(row)
        label, probability, log_odds, baseline = (self.answers[n].iat[row] for n in self.answers)
        terms = [(baseline, "a typical row")]
        terms += [(share, f"{_shown(name)} = {cell}") for name, cell, share in top.itertuples()]
        if others := self.rows.shape[1] - len(top):
            rest = log_odds - baseline - top["contribution"].sum()
            terms.append((rest, _counted(others, "other column")))
        lines = [
            f"Row {_shown(self.rows.index[row])}: {_shown(label)}, probability {probability:.3f}",
            f"  Its log-odds, {log_odds:+z.2f}, are the sum of",
            *(f"  {term:+z7.2f}  {text}" for term, text in terms),
        ]
        if len(voices := self.top_neighbourhoods(row)):
            lines.append("  Prototypes that spoke most for it (+) and against (-)")
            lines += [f"  {vote:+7.2f}  {text}" for _, vote, text in voices.itertuples()]
        return "\n".join(lines)

    def plot(self, row: int | None = None, ax: Any = None) -> Any:
        """Draw one row's reasons or, without a row, the columns that matter."""
        from kohonet.views import plot_explanation, plot_importances

        if row is None:
            return plot_importances(self, ax=ax)
        return plot_explanation(self, row, ax=ax)

    def __repr__(self) -> str:
        top = self.importances.head(2 * PRINTED_COLUMNS)
        lines = [f"Columns that matter, over {_counted(len(self.rows), 'row')}"]
        lines += [f"  {share:7.1%}  {_shown(name)}" for name, share in top.items()]
        if len(rest := self.importances.iloc[len(top) :]):
            lines.append(f"  {rest.sum():7.1%}  {_counted(len(rest), 'other column')}")
        stories = [self.describe(row) for row in range(min(len(self.rows), PRINTED_ROWS))]
        return "\n\n".join(["\n".join(lines), *stories] if len(self.rows) > 1 else stories)

    @cached_property
    def _voters(self) -> Neighbourhoods | None:
        return Neighbourhoods(self._model) if isinstance(self._model, PrototypeClassifier) else None

    def _votes(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self._voters is None:
            return pd.DataFrame(index=rows.index)
        return pd.DataFrame(self._voters.votes(rows), rows.index, self._voters.index)

    def _portrait(self, neighbourhood: int, columns: list[Any]) -> str:
        label, count = (cells[neighbourhood] for _, cells in self.neighbourhoods.items())
        place = ", ".join(self._feature(neighbourhood, name) for name in columns)
        return f"{count} of class {_shown(label)} {'around' if count > 1 else 'at'} {place}"

    def _feature(self, neighbourhood: int, name: Any) -> str:
        """A category with its share, or a number with the digits that set neighbourhoods apart."""
        assert self._voters is not None
        cell = self.prototypes.at[neighbourhood, name]
        means = self._voters.means[self.prototypes.columns.get_loc(name)]
        if isinstance(cell, str):
            share = means[:, neighbourhood].max()
            return f"{_shown(name)} = {_shown(cell)}" + f" ({share:.0%})" * bool(share < 0.95)
        excess = np.abs(means).max() / np.ptp(means) if np.ptp(means) > 0 else 1
        return f"{_shown(name)} = {_shown(cell, min(2 + len(str(int(excess))), 12))}"

    def _position(self, row: int) -> int:
        if not -len(self.rows) <= row < len(self.rows):
            raise ValueError(f"There is no row {row}; positions go from 0 to {len(self.rows) - 1}.")
        return row


def _explain_block(
    network: Chain, typical: np.ndarray, homes: np.ndarray, n_columns: int, features: np.ndarray
) -> np.ndarray:
    """For each row: its class, log-odds and baseline, then its contributions."""
    scores, start = network.forward(features), typical[None].astype(np.float32)
    chosen = scores.argmax(axis=1)
    here, there = Odds(scores, chosen), Odds(network.forward(start), chosen)
    shares = attribute(network.layers, start, features, here.slope(there))
    shares = sum_by(homes, shares, n_columns).astype(np.float64)
    # The network works in float32; its rounding is shared out too, so that the sum holds.
    sizes, rounding = np.abs(shares), here.log_odds - there.log_odds - shares.sum(axis=1)
    shares += sizes * (rounding / np.maximum(sizes.sum(axis=1), 1e-30))[:, None]
    return np.column_stack([chosen, here.log_odds, there.log_odds, shares])


def _typical_cells(means: np.ndarray, categories: list[str] | None, given: pd.Series) -> Any:
    if categories is not None:
        return np.take(categories, means.argmax(axis=0))
    kind = "M" if infer_dtype(given) in ("date", "datetime") else given.dtype.kind
    if kind in "mM":  # the encoder counts days
        return (means[0] * 86_400).round().astype(f"{kind}8[s]")
    return means[0]


def _shown(value: Any, digits: int = 6) -> str:
    """On one short line. A number keeps its whole part, however few the digits."""
    if pd.isna(value) is True:
        return "empty"
    if isinstance(value, float | np.floating):
        whole = len(f"{abs(value):.0f}")
        return f"{value:.{whole + 1 if digits <= whole < 15 else digits}g}"
    text = "".join(mark if mark.isprintable() else " " for mark in str(value))
    text = text.removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else text
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 3] + "..."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
