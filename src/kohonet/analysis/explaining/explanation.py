"""Why a model answered as it did: by the user's columns, and by its prototypes."""

from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from kohonet.analysis.explaining.effects import mean_by_level
from kohonet.analysis.explaining.questions import HowMuch, question_of
from kohonet.analysis.explaining.votes import Neighbourhoods, with_prototypes
from kohonet.analysis.explaining.wording import as_cells, counted, shown
from kohonet.estimators.predictor import Predictor
from kohonet.rows.sources import is_in_memory
from kohonet.tables.names import find_column
from kohonet.tables.sparse import is_sparse
from kohonet.tables.table import as_tabular

PRINTED_ROWS = 3
PRINTED_COLUMNS = 5
TELLING_SHARE = 0.25  # of a neighbourhood; a rarer category does not portray it
EFFECT_CELLS = 10_000_000  # rows x columns x classes that are held for effects on many classes


def explain(model: Predictor, X: Any, target: str | int | None = None) -> "Explanation":
    """Explain a model's answer for each row, from the network that gives it.

    Parameters
    ----------
    model : a fitted classifier or regressor
    X : array, sparse matrix or frame of shape (rows, columns)
        In memory. A wide sparse table is explained by the few columns that the model makes of it.
    target : str or int, optional
        For a regressor of several targets, the name or position of one. The default is the first.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from kohonet import KohonenRegressor, explain
    >>> X = pd.DataFrame(np.random.default_rng(0).random((200, 2)), columns=["area", "noise"])
    >>> why = explain(KohonenRegressor(random_state=0).fit(X, 100 * X["area"]), X)
    >>> why.importances.index[0]
    'area'
    >>> total = why.answers["baseline"] + why.contributions.sum(axis=1)
    >>> np.allclose(total, why.answers["prediction"])
    True
    """
    if not isinstance(model, Predictor):
        name = type(model).__name__
        raise ValueError(f"Only kohonet's classifiers and regressor are explained, not a {name}.")
    if not is_in_memory(X):
        raise ValueError("explain needs its rows in memory; give it a sample, or one block.")
    model, encoder = copy(model), model.fitted_encoder()  # a later fit must change no vote
    if encoder.projection is not None:
        X, model.encoder_ = encoder.project(X), replace(encoder, projection=None)
    # The contributions are dense in any case.
    return Explanation(model, as_tabular(X.toarray() if is_sparse(X) else X), target)


class Explanation:
    """The reasons for a table's answers. A `row` argument is a position, from 0.

    Attributes
    ----------
    rows : frame of shape (rows, columns)
        X.
    answers : frame of shape (rows, 4) or (rows, 2)
        Each row's `prediction`, a class's `probability` and `log_odds`, and the `baseline`: the
        log-odds or the number for the typical row, whose cells are the training rows' means.
    contributions : frame of shape (rows, columns)
        What a cell added by differing from the typical row's. Along a row they sum to
        `log_odds - baseline`, or for a number to `prediction - baseline`.
    is_number : bool
        Whether the model is a regressor.
    """

    def __init__(
        self, model: Predictor, data: pd.DataFrame | np.ndarray, target: str | int | None = None
    ) -> None:
        self._model, self._question = model, question_of(model, target)
        self.is_number = isinstance(self._question, HowMuch)
        self.rows = rows = pd.DataFrame(data, copy=False)
        # Where the model's columns are in X, which may hold others, or another order.
        positions = pd.DataFrame([range(rows.shape[1])], columns=rows.columns)
        self._homes = np.asarray(model.encoder_.select(positions))[0]
        if isinstance(data, np.ndarray):
            rows.columns = pd.Index(model.encoder_.columns)
        found = self._account(data)
        self.answers = pd.DataFrame(self._question.answers(*found[:, :3].T), rows.index)
        self.contributions = pd.DataFrame(found[:, 3:], rows.index, rows.columns, copy=False)

    @cached_property
    def importances(self) -> pd.Series:
        """Each column's share of all the contributions' magnitudes, largest first."""
        sizes = self.contributions.abs().sum()
        return (sizes / (sizes.sum() or 1)).sort_values(ascending=False, kind="stable")

    def effect(self, column: str | int) -> pd.DataFrame:
        """Which way a column pushes, and where: its mean contribution at each of its values.

        Parameters
        ----------
        column : str or int
            Its name, or its position in X.

        Returns
        -------
        frame of shape (levels, classes) or (levels, 1)
            Indexed by the column's categories or rising values, and last by NaN for empty cells.
            More than 20 values are cut into 20 runs, named by their medians. A class's column is
            in that class's log-odds; a number's is in the target's units.

        Examples
        --------
        >>> import pandas as pd
        >>> from kohonet import KohonenClassifier, explain
        >>> X, y = pd.DataFrame({"soil": ["clay", "sand"] * 20}), ["wet", "dry"] * 20
        >>> explain(KohonenClassifier().fit(X, y), X).effect("soil").idxmax().to_dict()
        {'dry': 'sand', 'wet': 'clay'}
        """
        encoder, names = self._model.encoder_, list(map(str, self.rows.columns))
        is_position = column not in self.rows and column in range(len(names))
        home = int(column) if is_position else names.index(find_column(str(column), names))
        if home not in self._homes:
            raise ValueError(f"The model does not take column {names[home]!r}.")
        rows, toward = self._toward_each
        shares = pd.DataFrame({label: each[:, home] for label, each in toward.items()})
        return mean_by_level(encoder.read(rows), self._homes.tolist().index(home), shares)

    @cached_property
    def neighbourhoods(self) -> pd.DataFrame:
        """A row a neighbourhood: the `label` or `value` that it speaks for, and `n_prototypes`."""
        if self._voters is None:
            return pd.DataFrame(columns=["value" if self.is_number else "label", "n_prototypes"])
        return self._voters.table()

    @cached_property
    def prototypes(self) -> pd.DataFrame:
        """A row a neighbourhood: its mean in the user's units, or its commonest category.

        For a regressor, a last column `prediction` holds the neighbourhood's value.
        """
        columns = [*self.rows.columns[self._homes], *["prediction"] * self.is_number]
        if (voters := self._voters) is None:
            return pd.DataFrame(columns=columns)
        cells = [
            voters.commonest(n)[0] if kind == "text" else as_cells(voters.means(n)[0], kind)
            for n, kind in enumerate(self._model.encoder_.kinds)
        ]
        cells += [self.neighbourhoods["value"]] if self.is_number else []
        return pd.DataFrame(dict(enumerate(cells)), voters.index).set_axis(columns, axis=1)

    @cached_property
    def votes(self) -> pd.DataFrame:
        """What each neighbourhood added to each row's log-odds or number."""
        return self._votes(self.rows)

    def top_columns(self, row: int = 0, n: int = PRINTED_COLUMNS) -> pd.DataFrame:
        """A row's largest contributions.

        Parameters
        ----------
        row : int, default=0
        n : int, default=5
            The most columns.

        Returns
        -------
        frame of shape (n, 2)
            For each column, the cell's `value` as text, and its `contribution`.
        """
        shares = self.contributions.iloc[self._position(row)]
        places = np.argsort(-shares.abs().to_numpy(), kind="stable")[:n]
        values = [shown(self.rows.iat[row, place]) for place in places]
        return pd.DataFrame({"value": values, "contribution": shares.iloc[places]})

    def top_neighbourhoods(self, row: int = 0, n: int = 2) -> pd.DataFrame:
        """The neighbourhoods that spoke loudest for a row's answer, or raised it; then the others.

        Parameters
        ----------
        row : int, default=0
        n : int, default=2
            The most on each side.

        Returns
        -------
        frame of shape (up to 2 n, 2)
            Each one's `vote`, and its `portrait` in the row's leading columns.
        """
        votes = self._votes(self.rows.iloc[[self._position(row)]]).iloc[0].astype(float)
        votes = votes[votes.round(self.decimals) != 0]
        votes = pd.concat([votes[votes > 0].nlargest(n), votes[votes < 0].nsmallest(n)])
        shares = self.contributions.iloc[row, self._homes].abs().to_numpy()
        columns = np.argsort(-shares, kind="stable")[:3].tolist()
        portraits = [self._portrait(neighbourhood, columns) for neighbourhood in votes.index]
        return pd.DataFrame({"vote": votes, "portrait": portraits})

    def headline(self, row: int = 0) -> str:
        """One row's answer in a few words.

        Parameters
        ----------
        row : int, default=0

        Returns
        -------
        str
        """
        answer = self.answers["prediction"].iat[self._position(row)]
        if isinstance(self._question, HowMuch):
            return f"{shown(self._question.name or 'prediction')} = {self._figure(answer, '')}"
        return f"{shown(answer)}, probability {self.answers['probability'].iat[row]:.3f}"

    def describe(self, row: int = 0) -> str:
        """One row's answer and its reasons.

        Parameters
        ----------
        row : int, default=0

        Returns
        -------
        str
            A few lines.
        """
        top = self.top_columns(row)
        terms = [(self.answers["baseline"].iat[row], "a typical row")]
        terms += [(share, f"{shown(name)} = {cell}") for name, cell, share in top.itertuples()]
        if others := self.rows.shape[1] - len(top):
            rest = self.contributions.iloc[row].sum() - top["contribution"].sum()
            terms.append((rest, counted(others, "other column")))
        voices = [(vote, text) for _, vote, text in self.top_neighbourhoods(row).itertuples()]
        if self.is_number:
            whole, sides = "That is", "raised it most (+) and lowered it most (-)"
        else:
            whole = f"Its log-odds, {self._figure(self.answers['log_odds'].iat[row])}, are"
            sides = "spoke most for it (+) and against (-)"
        width = 2 + max(7, *(2 + len(self._figure(term)) for term, _ in terms + voices))

        def table(entries: list[tuple[float, str]]) -> list[str]:
            return [f"{self._figure(term):>{width}}  {text}" for term, text in entries]

        lines = [f"Row {shown(self.rows.index[row])}: {self.headline(row)}"]
        lines += [f"  {whole} the sum of", *table(terms)]
        lines += [f"  Prototypes that {sides}", *table(voices)] if voices else []
        return "\n".join(lines)

    def plot(self, row: int | None = None, ax: Any = None, *, column: Any = None) -> Any:
        """Draw the columns that matter, one row's reasons, or one column's effect.

        Parameters
        ----------
        row : int, optional
        ax : matplotlib Axes, optional
        column : str or int, optional

        Returns
        -------
        matplotlib Axes
        """
        from kohonet import views

        if row is not None and column is not None:
            raise ValueError("A picture shows one row or one column, not both.")
        if column is not None:
            return views.plot_effect(self, column, ax=ax)
        if row is None:
            return views.plot_importances(self, ax=ax)
        return views.plot_explanation(self, row, ax=ax)

    def __repr__(self) -> str:
        top = self.importances.head(2 * PRINTED_COLUMNS)
        lines = [f"Columns that matter, over {counted(len(self.rows), 'row')}"]
        lines += [f"  {share:7.1%}  {shown(name)}" for name, share in top.items()]
        if len(rest := self.importances.iloc[len(top) :]):
            lines.append(f"  {rest.sum():7.1%}  {counted(len(rest), 'other column')}")
        stories = [self.describe(row) for row in range(min(len(self.rows), PRINTED_ROWS))]
        return "\n\n".join(["\n".join(lines), *stories] if len(self.rows) > 1 else stories)

    def _account(self, data: Any, output: int | None = None) -> np.ndarray:
        homes, network = self._homes[self._model.encoder_.sources], self._question.network
        work = partial(self._question.account, homes, self.rows.shape[1], output)
        return self._model.map_rows(data, work, 10 * network.n_weights, 4 * network.width)

    @cached_property
    def _toward_each(self) -> tuple[pd.DataFrame, dict[Any, np.ndarray]]:
        """Rows, and their contributions to each class's log-odds or to the number."""
        shares, rows = self.contributions.to_numpy(), self.rows
        if isinstance(self._question, HowMuch):
            return rows, {self._question.name or "prediction": shares}
        labels = self._question.classes.tolist()
        if len(labels) == 2:  # what is for one is against the other
            second = np.where(self.answers[["prediction"]] == labels[1], shares, -shares)
            return rows, {labels[0]: -second, labels[1]: second}
        if len(rows) > (most := max(200, EFFECT_CELLS // (len(labels) * rows.shape[1]))):
            rows = rows.sample(most, random_state=0)
        return rows, {label: self._account(rows, n)[:, 3:] for n, label in enumerate(labels)}

    @cached_property
    def _voters(self) -> Neighbourhoods | None:
        if not with_prototypes([self._question.network]):
            return None
        return Neighbourhoods(self._model, self._question)

    def _votes(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self._voters is None:
            return pd.DataFrame(index=rows.index)
        return pd.DataFrame(self._voters.votes(rows), rows.index, self._voters.index)

    @property
    def decimals(self) -> int:
        """Of a printed figure: for a number, enough for three digits of the target's spread."""
        if not isinstance(self._question, HowMuch):
            return 2
        return max(0, 2 - int(np.floor(np.log10(self._question.quantity.scale))))

    def _figure(self, value: float, sign: str = "+") -> str:
        return f"{value:{sign}z,.{self.decimals}f}"

    def _portrait(self, neighbourhood: int, columns: list[int]) -> str:
        said, count = (cells[neighbourhood] for _, cells in self.neighbourhoods.items())
        said = f"value {self._figure(said, '')}" if self.is_number else f"class {shown(said)}"
        place = ", ".join(self._feature(neighbourhood, column) for column in columns)
        return f"{count} of {said} {'around' if count > 1 else 'at'} {place}"

    def _feature(self, neighbourhood: int, column: int) -> str:
        """A category with its share, or a number with the digits that set neighbourhoods apart."""
        assert self._voters is not None
        name, cell = self.prototypes.columns[column], self.prototypes.iat[neighbourhood, column]
        if self._model.encoder_.kinds[column] == "text":
            share = self._voters.commonest(column)[1][neighbourhood]
            if pd.isna(cell) or share < TELLING_SHARE:
                return f"{shown(name)} = various"
            return f"{shown(name)} = {shown(cell)}" + f" ({share:.0%})" * bool(share < 0.95)
        means = self._voters.means(column)
        excess = np.abs(means).max() / np.ptp(means) if np.ptp(means) > 0 else 1
        return f"{shown(name)} = {shown(cell, min(2 + len(str(int(excess))), 12))}"

    def _position(self, row: int) -> int:
        if not -len(self.rows) <= row < len(self.rows):
            raise ValueError(f"There is no row {row}; positions go from 0 to {len(self.rows) - 1}.")
        return row
