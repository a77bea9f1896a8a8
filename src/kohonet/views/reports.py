"""One page on a model, to send on: it loads nothing, and holds no row's values unless asked."""

import html
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sklearn.base import is_regressor

from kohonet.analysis.reporting.findings import (
    Findings,
    comparison_findings,
    map_findings,
    model_findings,
)
from kohonet.estimators.classifier import Classifier
from kohonet.estimators.predictor import Predictor
from kohonet.estimators.som import SelfOrganizingMap
from kohonet.files.atomic import replacing
from kohonet.views.report.rendering import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Report:
    """What the report functions return. A notebook displays it as a cell's last value.

    Parameters
    ----------
    findings : Findings
        All that the page shows, as data.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> report = views.map_report(SelfOrganizingMap(random_state=0).fit(X), X, y)
    >>> report.html[:15]
    '<!doctype html>'
    """

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    @cached_property
    def html(self) -> str:
        """The whole page, as text."""
        return render(self._findings)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page.

        Parameters
        ----------
        path : str or path
        """
        with replacing(path) as draft:
            draft.write_text(self.html, encoding="utf-8", errors="replace")

    def plot(self) -> "Figure":
        """Draw the main pictures under the headline, as `--plot` does.

        Returns
        -------
        matplotlib.figure.Figure
            It belongs to no window; its `savefig` writes PNG, SVG or PDF.
        """
        from kohonet.views.plots.summary import plot_findings

        return plot_findings(self._findings)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and ids apart from the notebook's.
        return (
            '<iframe sandbox="allow-scripts allow-downloads" title="Report" '
            f'srcdoc="{html.escape(self.html)}" style="width: 100%; height: 900px; border: 0">'
            "</iframe>"
        )


def classifier_report(
    model: Any, X: Any, y: Any, *, predicted: Any = None, **options: Any
) -> Report:
    """How good a classifier is, what it confuses, which way its columns act, and its map.

    Parameters
    ----------
    model : classifier
        Fitted on X and y.
    X : array or frame of shape (rows, columns)
        In memory; of a larger table, a random sample.
    y : array of shape (rows,), or the name of a column of X
    predicted : array of shape (rows,) or Series indexed by position, optional
        Answers from a model that had not seen those rows. Without them, copies of the model are
        cross-validated on the folds that `kohonet fit` uses.
    **options : dict
        `title`, the heading. `sample_weight`, which weighs the error. `groups`, held out whole,
        each with its error. `order`, a depth or a time, for tracks. `reveal`, columns to show for
        each cell's typical rows. `row_names`, to write in the cells of a small table. `n_rows`
        and `row_numbers`: for a sample, the table's length and each row's number in it.

    Returns
    -------
    Report

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import Perceptron, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> views.classifier_report(Perceptron().fit(X, y), X, y, title="Iris").save("iris.html")
    """
    if not isinstance(model, Classifier):
        raise ValueError(f"classifier_report takes a classifier; {_advice(model)}.")
    return Report(model_findings(model, X, y, predicted, **options))


def regressor_report(
    model: Any, X: Any, y: Any, *, predicted: Any = None, **options: Any
) -> Report:
    """How far off a regressor is, where, which way its columns act, and its map.

    Parameters
    ----------
    model : KohonenRegressor
        Fitted on X and one target.
    X : array or frame of shape (rows, columns)
    y : array of shape (rows,), or the name of a column of X
    predicted : array of shape (rows,) or Series indexed by position, optional
        As in `classifier_report`.
    **options : dict
        As in `classifier_report`.

    Returns
    -------
    Report

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import KohonenRegressor, views
    >>> X = load_iris(as_frame=True).data
    >>> y = X.pop("petal width (cm)")
    >>> views.regressor_report(KohonenRegressor().fit(X, y), X, y).save("widths.html")
    """
    if not (isinstance(model, Predictor) and is_regressor(model)):
        raise ValueError(f"regressor_report takes a KohonenRegressor; {_advice(model)}.")
    return Report(model_findings(model, X, y, predicted, **options))


def comparison_report(comparison: Any, X: Any, y: Any, **options: Any) -> Report:
    """Every model's figures, then the report on the network that erred least.

    Parameters
    ----------
    comparison : Comparison
        The result of `kohonet.compare` on X and y.
    X : array or frame of shape (rows, columns)
    y : array of shape (rows,), or the name of a column of X
    **options : dict
        As in `classifier_report`. Give the `sample_weight` that `compare` had; its folds are kept.

    Returns
    -------
    Report

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import compare, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> found = compare(X, y, models=["perceptron"], repeats=1, n_jobs=1)
    >>> views.comparison_report(found, X, y).save("networks.html")
    """
    return Report(comparison_findings(comparison, X, y, **options))


def map_report(
    som: Any, X: Any, y: Any = None, *, n_regions: int | None = None, **options: Any
) -> Report:
    """A map's regions, what sets each apart, and its cells.

    Parameters
    ----------
    som : SelfOrganizingMap
        Fitted.
    X : array or frame of shape (rows, columns)
    y : array of shape (rows,) or the name of a column of X, optional
        Classes or numbers that the map did not train on, to set beside its regions.
    n_regions : int, optional
        As in `SelfOrganizingMap.regions`.
    **options : dict
        As in `classifier_report`. Here `groups` gives each group's share in each region.

    Returns
    -------
    Report

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> views.map_report(SelfOrganizingMap(random_state=0).fit(X), X, y).save("iris-map.html")
    """
    if not isinstance(som, SelfOrganizingMap):
        raise ValueError(f"map_report takes a SelfOrganizingMap; {_advice(som)}.")
    return Report(map_findings(som, X, y, n_regions, **options))


def _advice(model: Any) -> str:
    if isinstance(model, SelfOrganizingMap):
        return "map_report takes a map"
    if isinstance(model, Predictor):
        return f"{'regressor' if is_regressor(model) else 'classifier'}_report takes this one"
    return f"a {type(model).__name__} has no report"
