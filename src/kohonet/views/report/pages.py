"""One HTML page on a model, to send on: it loads nothing, and holds no row's values unless asked.

The three functions share the keywords of `Subject`.
"""

import html
import os
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from kohonet.analysis.evaluating.held_out import held_out
from kohonet.analysis.explaining.explanation import explain
from kohonet.analysis.reporting import placement
from kohonet.analysis.reporting.cell_statistics import Atlas, Classes, Measure, measures
from kohonet.analysis.reporting.inputs import Subject
from kohonet.estimators.base import Classifier
from kohonet.estimators.som import SelfOrganizingMap
from kohonet.files.atomic import replacing
from kohonet.files.columns.roles import holds_classes
from kohonet.views import layout
from kohonet.views.report import findings, interactive_map
from kohonet.views.report.rendering import render

MOST_MEASURES = 40
EXPLAINED_ROWS = 500


@dataclass(frozen=True)
class Report:
    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as draft:
            draft.write_text(self.html, encoding="utf-8", errors="replace")

    def plot(self) -> Any:
        raise NotImplementedError("The report's pictures cannot be drawn with Matplotlib yet.")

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
    if not isinstance(model, Classifier):
        raise ValueError("classifier_report takes a classifier; map_report takes a map.")
    subject = Subject(model, X, y, **options)
    return _page("classifier.html", subject, _classifier_facts(subject, predicted, groups))


def comparison_report(
    comparison: Any, X: Any, y: Any, *, groups: Any = None, **options: Any
) -> Report:
    """The result of `compare` on X and y, then the report on the network that erred least."""
    if comparison.best is None:
        raise ValueError("A report needs at least one network among the models compared.")
    model = clone(comparison.best)
    model.fit(X, y, sample_weight=options.get("sample_weight"), groups=groups)
    subject = Subject(model, X, y, **options)
    study = {"comparison": comparison, "chart": findings.size_chart(comparison.curves)}
    return _page("comparison.html", subject, _classifier_facts(subject, None, groups) | study)


def map_report(
    som: Any, X: Any, y: Any = None, *, n_regions: int | None = None, **options: Any
) -> Report:
    """A fitted map's regions and cells. `y` holds classes or numbers that it did not train on."""
    if not isinstance(som, SelfOrganizingMap):
        raise ValueError("map_report takes a SelfOrganizingMap.")
    subject = Subject(som, X, y, **options)
    placed = placement.place_on_map(som, subject.X)
    importances = placement.shaping_columns(placed)
    classes, extra = None, []
    if y is not None and subject.y.notna().any() and holds_classes(subject.y):
        classes = Classes.of(subject.y)
    elif y is not None:
        extra = list(measures(subject.y.to_frame(subject.target or "value")))
    shown = _measures(subject, importances, extra)
    facts = _map_facts(subject, placed, classes, shown)

    regions = som.regions(n_regions)
    facts["data"]["regions"] = interactive_map.region_view(facts["atlas"], regions, placed.winners)
    facts |= {
        "importances": importances,
        "n_regions": regions.max() + 1,
        "regions": findings.regions(regions[placed.winners], shown, classes, subject.y),
        "quantization_error": placed.distances.mean(dtype=float),
        "topographic_error": som.topographic_error(subject.X),
    }
    return _page("map.html", subject, facts)


def _classifier_facts(subject: Subject, predicted: Any, groups: Any) -> dict[str, Any]:
    model, X, y = subject.model, subject.X, subject.y
    groups, classes = subject.column(groups, "groups"), Classes.of(y, model.classes_)
    if predicted is None:
        predicted = held_out(model, X, y, subject.weights, groups).predicted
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
        facts["data"]["mistakes"] = interactive_map.share_view(facts["atlas"].average(wrong))
    return facts


def _measures(subject: Subject, importances: pd.Series, first: list[Measure]) -> list[Measure]:
    encoder = subject.model.encoder_
    texts = [encoder.columns[column] for column in encoder.text_columns]
    ranked = subject.X[[str(name) for name in importances.index[: 4 * MOST_MEASURES]]]
    return list(islice(chain(first, measures(ranked, texts)), MOST_MEASURES))


def _map_facts(
    subject: Subject, placed: placement.Placement, classes: Classes | None, shown: list[Measure]
) -> dict[str, Any]:
    atlas = Atlas.of(placed)
    # Relative, since an unscaled distance could give a lone row's value away.
    heights = pd.Series(placed.som.u_matrix().ravel()).groupby(atlas.neuron_cells).mean()
    data = {
        "shape": atlas.grid.shape,
        "numbered": len(atlas.grid) == len(atlas.neuron_cells) and placed.som is subject.model,
        "target": subject.target and layout.shorten(subject.target),
        "hits": atlas.hits.tolist(),
        "heights": interactive_map.share_view(heights.to_numpy() / (heights.max() or 1)),
        "measures": [interactive_map.measure_view(atlas, measure) for measure in shown],
        "typical": interactive_map.typical_rows(atlas, subject.row_numbers, subject.reveal),
    }
    facts = {
        "som": placed.som,
        "atlas": atlas,
        "data": data,
        "shapes": interactive_map.shapes(atlas),
        "classes": classes,
        "n_shown": len({measure.column for measure in shown} & set(subject.X)),
    }
    if classes:
        counts = atlas.tally(classes.codes(subject.y), len(classes.names))
        data["classes"] = interactive_map.class_view(atlas, counts, classes.names)
        facts["agreement"] = findings.agreement(counts)
    return facts


def _page(template: str, subject: Subject, facts: dict[str, Any]) -> Report:
    return Report(render(template, facts | {"subject": subject}))
