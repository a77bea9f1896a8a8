"""One HTML page on a model, to send on: it loads nothing, and holds no row's values unless asked.

The three functions share these keywords.

title : the page's heading.
sample_weight : weighs the error. The map counts rows, and leaves out those of weight 0.
n_rows, row_numbers : where X is a sample: the whole table's length, and each row's number in it.
reveal : names of X's columns, or a frame with a row for each of X's, to show for typical rows.
"""

import html
import os
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from sklearn.base import clone

from kohonet.analysis import placement
from kohonet.analysis.atlas import FEWEST_ROWS, Atlas, Classes, Measure, measures
from kohonet.analysis.explanation import explain
from kohonet.analysis.held_out import held_out
from kohonet.tables.atomic import replacing
from kohonet.tables.roles import holds_classes
from kohonet.tables.table import as_tabular, listing
from kohonet.training.sources import is_in_memory, read_weights
from kohonet.views import explorer, findings, layout

MOST_MEASURES = 40
EXPLAINED_ROWS = 500


@dataclass(frozen=True)
class Report:
    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as draft:
            draft.write_text(self.html, encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and ids apart from the notebook's.
        return (
            f'<iframe sandbox="allow-scripts" title="Report" srcdoc="{html.escape(self.html)}" '
            'style="width: 100%; height: 900px; border: 0"></iframe>'
        )


def classifier_report(
    model: Any, X: Any, y: Any, *, predicted: Any = None, groups: Any = None, **options: Any
) -> Report:
    """How good a fitted classifier is, what it confuses, what it relies on, and its map.

    X and y are the training rows. Copies of the model are cross-validated on them, unless
    `predicted` holds answers from a model that had not seen those rows: one for each row, or a
    Series indexed by position in X.
    """
    subject = _Subject(model, X, y, **options)
    return _render("classifier.html", subject, _classifier_facts(subject, predicted, groups))


def comparison_report(
    comparison: Any, X: Any, y: Any, *, groups: Any = None, **options: Any
) -> Report:
    """The result of `compare` on X and y, then the report on the network that erred least."""
    model = clone(comparison.best)
    model.fit(X, y, sample_weight=options.get("sample_weight"), groups=groups)
    subject = _Subject(model, X, y, **options)
    study = {"comparison": comparison, "chart": findings.size_chart(comparison.curves)}
    return _render("comparison.html", subject, _classifier_facts(subject, None, groups) | study)


def map_report(
    som: Any, X: Any, y: Any = None, *, n_regions: int | None = None, **options: Any
) -> Report:
    """A fitted map's regions and cells. `y` holds classes or numbers that it did not train on."""
    subject = _Subject(som, X, y, **options)
    placed = placement.place_on_map(som, subject.X)
    importances = placement.shaping_columns(placed)
    classes, extra = None, []
    if y is not None and subject.y.notna().any() and holds_classes(subject.y):
        classes = Classes.of(subject.y)
    elif y is not None:
        extra = list(measures(subject.y.to_frame(subject.target or "value")))
    shown = _measures(subject, importances, extra)
    facts = _map_facts(subject, placed, classes, shown)

    atlas, regions = facts["atlas"], som.regions(n_regions)
    busiest_last = np.argsort(np.bincount(placed.winners, minlength=len(regions)), kind="stable")
    of_cells = (
        pd.Series(regions).iloc[busiest_last].groupby(atlas.neuron_cells[busiest_last]).last()
    )
    names = [str(region) for region in range(regions.max() + 1)]
    facts["data"]["regions"] = explorer.label_view(atlas, of_cells.to_numpy(), names, named=True)
    facts |= {
        "importances": importances,
        "n_regions": len(names),
        "regions": findings.regions(regions[placed.winners], shown, classes, subject.y),
        "quantization_error": placed.distances.mean(dtype=float),
        "topographic_error": som.topographic_error(subject.X),
    }
    return _render("map.html", subject, facts)


class _Subject:
    """A model and the rows that count, checked and aligned by position."""

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any,
        title: str | None = None,
        sample_weight: Any = None,
        n_rows: int | None = None,
        row_numbers: Any = None,
        reveal: Any = None,
    ) -> None:
        if not is_in_memory(X):
            raise ValueError("A report needs its rows in memory; pass a sample of them.")
        X, encoder = as_tabular(X), model._encoder()
        self.model, self.title, self.n_rows = model, title, n_rows or len(X)
        self.is_sample = self.n_rows > len(X)
        weights = read_weights(sample_weight, len(X))
        self._counted, self.is_weighted = weights > 0, sample_weight is not None
        self.weights = weights[self._counted]
        selected = pd.DataFrame(encoder.select(X, type(model).__name__), copy=False)
        self.X = self.aligned(selected.set_axis(encoder.columns, axis=1), "rows")
        self.y = self.aligned(y, "labels")
        self.target = None if y is None or self.y.name is None else str(self.y.name)
        numbers = np.arange(1, len(X) + 1) if row_numbers is None else row_numbers
        self.row_numbers = self.aligned(numbers, "row numbers").to_numpy(int)
        if isinstance(reveal, str | list | tuple):
            names = [reveal] if isinstance(reveal, str) else list(reveal)
            whole = X if isinstance(X, pd.DataFrame) else selected.set_axis(encoder.columns, axis=1)
            if absent := [name for name in names if name not in whole]:
                raise ValueError(f"reveal names no such column: {listing(absent)}.")
            reveal = whole[names]
        reveal = self.aligned(reveal, "rows to reveal")
        self.reveal = None if reveal is None else pd.DataFrame(reveal).iloc[:, :MOST_MEASURES]

    def aligned(self, values: Any, what: str) -> Any:
        """A Series or a frame of the rows that count, indexed by position."""
        if values is None:
            return None
        values = values.to_pandas() if hasattr(values, "to_pandas") else values
        values = values if isinstance(values, pd.DataFrame) else pd.Series(values)
        if len(values) != len(self._counted):
            raise ValueError(f"There are {len(self._counted)} rows, but {len(values)} {what}.")
        return (values if self._counted.all() else values[self._counted]).reset_index(drop=True)

    def by_position(self, predicted: Any) -> pd.Series:
        """The predictions of labelled rows that count."""
        if isinstance(predicted, pd.Series) and len(predicted) < len(self._counted):
            if not predicted.index.isin(range(len(self._counted))).all():
                raise ValueError("Predictions for some of the rows must be indexed by position.")
            predicted = predicted.astype(object).reindex(range(len(self._counted)))
        return self.aligned(predicted, "predictions")[self.y.notna()].dropna()


def _classifier_facts(subject: _Subject, predicted: Any, groups: Any) -> dict[str, Any]:
    model, X, y = subject.model, subject.X, subject.y
    groups, classes = subject.aligned(groups, "groups"), Classes.of(y)
    if predicted is None:
        predicted = held_out(model, X, y, subject.weights, groups)
    else:
        predicted = subject.by_position(predicted)
    importances = explain(model, X.sample(min(len(X), EXPLAINED_ROWS), random_state=0)).importances
    placed = placement.place_in_learned_metric(model, X)
    facts = _map_facts(subject, placed, classes, _measures(subject, importances, []))
    facts |= {"importances": importances, "groups": groups, "accuracy": None}
    if len(predicted):
        facts["accuracy"] = findings.accuracy(y, predicted, subject.weights, classes)
        wrong = np.full(len(X), np.nan)
        wrong[predicted.index] = facts["accuracy"]["wrong"]
        facts["data"]["mistakes"] = explorer.share_view(facts["atlas"].average(wrong))
    return facts


def _measures(subject: _Subject, importances: pd.Series, first: list[Measure]) -> list[Measure]:
    encoder = subject.model.encoder_
    texts = [encoder.columns[column] for column in encoder.text_columns]
    ranked = subject.X[[str(name) for name in importances.index[: 4 * MOST_MEASURES]]]
    return list(islice(chain(first, measures(ranked, texts)), MOST_MEASURES))


def _map_facts(
    subject: _Subject, placed: placement.Placement, classes: Classes | None, shown: list[Measure]
) -> dict[str, Any]:
    atlas = Atlas.of(placed)
    heights = pd.Series(placed.som.u_matrix().ravel()).groupby(atlas.neuron_cells).mean()
    data = {
        "shape": atlas.grid.shape,
        "numbered": len(atlas.grid) == len(atlas.neuron_cells) and placed.som is subject.model,
        "hits": atlas.hits.tolist(),
        "heights": explorer.number_view(heights.to_numpy()),
        "measures": [explorer.measure_view(atlas, measure) for measure in shown],
        "typical": explorer.typical_rows(atlas, subject.row_numbers, subject.reveal),
    }
    facts = {
        "som": placed.som,
        "atlas": atlas,
        "data": data,
        "shapes": explorer.shapes(atlas),
        "classes": classes,
        "n_shown": len({measure.column for measure in shown} & set(subject.X)),
    }
    if classes:
        counts = atlas.tally(classes.codes(subject.y), len(classes.names))
        data["classes"] = explorer.class_view(atlas, counts, classes.names)
        facts["agreement"] = findings.agreement(counts)
    return facts


def _render(template: str, subject: _Subject, facts: dict[str, Any]) -> Report:
    return Report(_templates().get_template(template).render(facts, subject=subject))


def _rounded(value: float, power: int) -> str:
    commas = "," if abs(value) >= 10_000 else ""  # a year takes none
    return f"{round(value, -power):z{commas}.{max(0, -power)}f}"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("kohonet.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters |= {
        "short": layout.shorten,
        "count": "{:,.0f}".format,
        "percent": lambda share, digits=1: f"{share:.{digits}%}",
        "rounded": _rounded,
    }
    templates.globals |= {"layout": layout, "FEWEST_ROWS": FEWEST_ROWS, "isna": pd.isna}
    return templates
