"""Why a classifier answered as it did: by the user's columns, and by its prototypes."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from kohonet.analysis.attribution import Odds, attribute, sum_by
from kohonet.analysis.votes import cast_votes, find_neighbourhoods
from kohonet.estimators.base import Classifier, PrototypeClassifier
from kohonet.layers.base import Chain
from kohonet.layers.encoder import Encoder
from kohonet.tables.table import as_tabular
from kohonet.training.sources import is_in_memory

PRINTED_ROWS = 3
PRINTED_COLUMNS = 5
LONGEST_TEXT = 40


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """Frames with a row for each of X's, but for `neighbourhoods` and `prototypes`.

    Attributes
    ----------
    rows : X.
    answers : `prediction`, its `probability` and `log_odds`, and the `baseline`: that class's
        log-odds for the typical row, whose numbers are means and whose categories are shares.
    contributions : shaped like X. What a cell added to the log-odds by differing from the typical
        row's. Along a row they sum to `log_odds - baseline`.
    votes : what each neighbourhood of prototypes added to the predicted class's lead over the rest.
    neighbourhoods : the `label` that the network gives each one's prototypes, and `n_prototypes`.
    prototypes : each neighbourhood's mean, in the user's units; text is its commonest category.
    """

    rows: pd.DataFrame
    answers: pd.DataFrame
    contributions: pd.DataFrame
    votes: pd.DataFrame
    neighbourhoods: pd.DataFrame
    prototypes: pd.DataFrame

    @cached_property
    def importances(self) -> pd.Series:
        """Each column's share of all the contributions' magnitudes, largest first."""
        sizes = self.contributions.abs().sum()
        return (sizes / (sizes.sum() or 1)).sort_values(ascending=False, kind="stable")

    def top_columns(self, row: int = 0, n: int = PRINTED_COLUMNS) -> pd.DataFrame:
        """A row's largest contributions, each beside its cell as text. `row` is a position."""
        if not -len(self.rows) <= row < len(self.rows):
            raise ValueError(
                f"There is no row {row}: positions run from 0 to {len(self.rows) - 1}."
            )
        shares = self.contributions.iloc[row]
        places = np.argsort(-shares.abs().to_numpy(), kind="stable")[:n]
        values = [_shown(self.rows.iat[row, place]) for place in places]
        return pd.DataFrame({"value": values, "contribution": shares.iloc[places]})

    def describe(self, row: int = 0) -> str:
        """One row's answer and its reasons, in a few lines. `row` is a position."""
        top = self.top_columns(row)
        label, probability, log_odds, baseline = (
            cells.iat[row] for _, cells in self.answers.items()
        )
        lines = [
            f"Row {_shown(self.rows.index[row])}: {_shown(label)}, probability {probability:.3f} "
            f"(log-odds {log_odds:+.2f})",
            f"  {baseline:+7.2f}  a typical row",
        ]
        lines += [
            f"  {share:+7.2f}  {_shown(name)} = {cell}" for name, cell, share in top.itertuples()
        ]
        if others := self.contributions.shape[1] - len(top):
            rest = log_odds - baseline - top["contribution"].sum()
            lines.append(f"  {rest:+7.2f}  {_counted(others, 'other column')}")
        columns = [name for name in top.index if name in self.prototypes][:3]
        for side, votes in (("for", self.votes.iloc[row]), ("against", -self.votes.iloc[row])):
            shares = votes[votes > 0] / self.votes.iloc[row].abs().sum()
            if len(loudest := shares[shares >= 0.005].nlargest(2)):
                lines.append(f"  Prototypes {side} ({shares.sum():.0%} of the votes):")
            lines += [f"  {v:7.0%}  {self._portrait(at, columns)}" for at, v in loudest.items()]
        return "\n".join(lines)

    def _portrait(self, neighbourhood: Any, columns: list[Any]) -> str:
        label, count = (cells[neighbourhood] for _, cells in self.neighbourhoods.items())
        cells = [
            f"{_shown(c)} = {_shown(self.prototypes.at[neighbourhood, c], 3)}" for c in columns
        ]
        return f"{count} of class {_shown(label)} around {', '.join(cells)}"

    def describe_importances(self) -> str:
        top = self.importances.head(2 * PRINTED_COLUMNS)
        lines = [f"Columns that matter, over {_counted(len(self.rows), 'row')}:"]
        lines += [f"  {share:7.1%}  {_shown(name)}" for name, share in top.items()]
        if len(rest := self.importances.iloc[len(top) :]):
            lines.append(f"  {rest.sum():7.1%}  {_counted(len(rest), 'other column')}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        parts = [self.describe_importances()] * (len(self.rows) > 1)
        parts += map(self.describe, range(min(len(self.rows), PRINTED_ROWS)))
        return "\n\n".join(parts)

    def plot(self, row: int | None = None, ax: Any = None) -> Any:
        """Draw one row's reasons or, without a row, the columns that matter."""
        from kohonet.views import plot_explanation, plot_importances

        return plot_importances(self, ax=ax) if row is None else plot_explanation(self, row, ax=ax)


def explain(model: Classifier, X: Any) -> Explanation:
    """Explain a fitted classifier's answer for each row of X, from the network that gives it."""
    if not isinstance(model, Classifier):
        raise ValueError(
            f"explain takes one of kohonet's classifiers, not a {type(model).__name__}."
        )
    if not is_in_memory(X):
        raise ValueError(
            "explain needs its rows in memory; give it a sample, or a block at a time."
        )
    network, encoder, data = model._network(), model.encoder_, as_tabular(X)
    rows = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, copy=False)
    homes = _homes(rows, encoder)
    if isinstance(data, np.ndarray):
        rows.columns = pd.Index(encoder.columns)
    members, neighbourhoods, prototypes = _neighbourhoods(model)

    work = partial(_explain_block, network, encoder.means, homes[encoder.sources], rows.shape[1])
    cost, width = 10 * network.n_weights, 4 * network.width
    found = model._map_rows(data, partial(work, members), cost, width)
    (chosen, log_odds, baseline), shares = found[:, :3].T, found[:, 3:]
    answers = {
        "prediction": model.classes_[chosen.astype(int)],
        "probability": expit(log_odds),
        "log_odds": log_odds,
        "baseline": baseline,
    }
    return Explanation(
        rows,
        pd.DataFrame(answers, rows.index),
        pd.DataFrame(shares[:, : rows.shape[1]], rows.index, rows.columns, copy=False),
        pd.DataFrame(shares[:, rows.shape[1] :], rows.index, neighbourhoods.index, copy=False),
        neighbourhoods,
        prototypes.set_axis(rows.columns[homes], axis=1),
    )


def _homes(rows: pd.DataFrame, encoder: Encoder) -> np.ndarray:
    """Where each of the model's columns is in X, which may hold others, or another order."""
    positions = pd.DataFrame([range(rows.shape[1])], columns=rows.columns)
    return np.asarray(encoder.select(positions))[0]


def _explain_block(
    network: Chain,
    typical: np.ndarray,
    homes: np.ndarray,
    n_columns: int,
    members: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    """For each row: its class, log-odds and baseline, then contributions, then votes."""
    scores, start = network.forward(features), typical[None].astype(np.float32)
    chosen = scores.argmax(axis=1)
    here, there = Odds(scores, chosen), Odds(network.forward(start), chosen)
    shares = attribute(network.layers, start, features, here.slope(there))
    shares = sum_by(homes, shares, n_columns).astype(np.float64)
    # The network works in float32; its rounding is shared out too, so that the sum holds.
    sizes, rounding = np.abs(shares), here.log_odds - there.log_odds - shares.sum(axis=1)
    shares += sizes * (rounding / np.maximum(sizes.sum(axis=1), 1e-30))[:, None]
    parts = [chosen, here.log_odds, there.log_odds, shares]
    if len(members):
        votes = cast_votes(network.layers, features, here.slope(here))
        parts.append(sum_by(members, votes, members.max() + 1))
    return np.column_stack(parts)


def _neighbourhoods(model: Classifier) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
    """Each prototype's neighbourhood; each neighbourhood's label and size; and its mean."""
    encoder, network = model.encoder_, model.network_
    positions, labels, members = np.empty((0, len(encoder.means))), *np.empty((2, 0), int)
    if isinstance(model, PrototypeClassifier):
        positions = model.prototypes_
        features = (positions - encoder.offset[encoder.sources]) * encoder.gain[encoder.sources]
        features = np.where(encoder.gain[encoder.sources] == 0, 0, features).astype(np.float32)
        features = features if encoder.ranks is None else encoder.ranks.forward(features)
        labels = network.forward(features).argmax(axis=1)
        members = find_neighbourhoods(network, labels)
    _, firsts, counts = np.unique(members, return_index=True, return_counts=True)
    means = pd.DataFrame(positions).groupby(members).mean().to_numpy()
    columns = [
        means[:, start]
        if known is None
        else np.take(known, np.nan_to_num(means[:, start : start + len(known)]).argmax(axis=1))
        for start, known in zip(encoder.starts, encoder.categories, strict=True)
    ]
    index = pd.RangeIndex(len(counts), name="neighbourhood")
    sizes = pd.DataFrame({"label": model.classes_[labels[firsts]], "n_prototypes": counts}, index)
    return members, sizes, pd.DataFrame(dict(enumerate(columns)), index)


def _shown(value: Any, digits: int = 6) -> str:
    if pd.isna(value) is True:
        return "empty"
    if isinstance(value, float | np.floating):
        whole = len(f"{abs(value):.0f}")
        return f"{value:.{whole + 1 if digits <= whole < 15 else digits}g}"
    text = "".join(mark if mark.isprintable() else " " for mark in str(value))
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 3] + "..."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
