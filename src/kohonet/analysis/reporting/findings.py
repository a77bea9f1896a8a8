"""What a report tells of a model or a map. Every model that a report needs is trained here."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor

from kohonet.analysis.evaluating.results import HeldOut
from kohonet.analysis.explaining.explanation import explain
from kohonet.analysis.reporting.classes import Classes
from kohonet.analysis.reporting.effects import Effect, leading_effects
from kohonet.analysis.reporting.groups import Groups, Tracks
from kohonet.analysis.reporting.inputs import ReportRows
from kohonet.analysis.reporting.map_content import MOST_PLANES, MapContent, Plane
from kohonet.analysis.reporting.measures import Measure, measures, number_measure
from kohonet.analysis.reporting.mistakes import ClassMistakes, NumberMistakes
from kohonet.analysis.reporting.placement import place_in_learned_metric, place_on_map
from kohonet.analysis.reporting.regions import (
    Match,
    Profile,
    Regions,
    agreement,
    matches,
    variance_explained,
)
from kohonet.files.columns.roles import holds_classes
from kohonet.files.columns.ties import Ties

EXPLAINED_ROWS = 500


@dataclass
class Findings:
    rows: ReportRows
    importances: pd.Series  # each column's share, largest first
    map: MapContent

    @property
    def empty_shares(self) -> pd.Series:
        table = self.rows.read
        return pd.Series([np.isnan(cells).mean() for cells in table.columns], table.names)[
            self.importances.index
        ]


@dataclass
class ModelFindings(Findings):
    held: HeldOut
    effects: list[Effect]
    mistakes: ClassMistakes | NumberMistakes | None = None
    groups: Groups | None = None
    group_errors: np.ndarray | None = None  # as `held.error`, for each of `groups`
    groups_method: str = ""  # how rows were held out for those errors
    tracks: Tracks | None = None
    comparison: Any = None

    @property
    def beats_guessing(self) -> bool:
        """Whether its lead is over two standard errors, which chance could explain."""
        held = self.held
        if held.is_number:
            return held.r_squared > 2 / len(held)
        return held.baseline - held.error > 2 * np.sqrt(
            held.baseline * (1 - held.baseline) / len(held)
        )


@dataclass
class MapFindings(Findings):
    regions: Regions
    is_asked: bool  # whether the user gave the number of regions
    topographic_error: float
    quantization_error: float
    groups: Groups | None
    abundances: np.ndarray | None = None  # (groups, regions) shares
    class_table: np.ndarray | None = None  # (classes, regions) counts
    matches: list[Match] | None = None
    agreement: tuple[float, float] | None = None
    target_profile: Profile | None = None
    target_explained: float | None = None  # the share of its variance that lies between cells


def model_findings(
    model: Any, X: Any, y: Any, predicted: Any, ties: Ties | None = None, **options: Any
) -> ModelFindings:
    rows, is_number = ReportRows(model, X, y, **options), is_regressor(model)
    if is_number and len(model.output_.quantities) > 1:
        raise ValueError("A report is about one target; fit a KohonenRegressor to that one alone.")
    if rows.y is None:
        raise ValueError("This report needs y, the target that the model was trained on.")
    target = _number_target(rows) if is_number else Classes.of(rows.y, model.classes_)
    held = rows.held_out(predicted, is_number, ties)
    sample = rows.X.sample(min(len(rows.X), EXPLAINED_ROWS), random_state=0)
    importances = explain(model, sample).importances
    content = MapContent.of(rows, place_in_learned_metric(model, rows.X), importances.index, target)
    effects = leading_effects(rows, importances, target)
    found = ModelFindings(rows, importances, content, held, effects)
    if len(held):
        _add_mistakes(found, target)
        _add_groups(found, target)
    return found


def comparison_findings(comparison: Any, X: Any, y: Any, **options: Any) -> ModelFindings:
    """Of the network that erred least, trained on all rows."""
    if comparison.best is None:
        raise ValueError("A report needs at least one network among the models compared.")
    model, ties = clone(comparison.best), comparison.ties
    model.fit(X, y, sample_weight=options.get("sample_weight"), groups=ties.training_groups)
    return replace(model_findings(model, X, y, None, ties, **options), comparison=comparison)


def map_findings(som: Any, X: Any, y: Any, n_regions: int | None, **options: Any) -> MapFindings:
    rows = ReportRows(som, X, y, **options)
    target: Classes | Measure | None = None
    if rows.y is not None and rows.y.notna().any():
        if holds_classes(rows.y):
            target = Classes.of(rows.y)
        elif rows.y.infer_objects().dtype.kind in "iufmM":  # text of other kinds may be names
            target = _number_target(rows)
    placement, importances = place_on_map(som, rows.X), som.column_importance(n_regions)
    content = MapContent.of(rows, placement, importances.index, target)
    content.regions = content.placed.of_busiest(som.regions(n_regions), placement.winners)
    regions = _regions(som, n_regions, placement.winners, [p.measure for p in content.planes])
    found = MapFindings(
        rows,
        importances,
        content,
        regions,
        is_asked=(n_regions or som.n_regions) is not None,
        topographic_error=som.topographic_error(rows.X),
        quantization_error=float(np.nanmean(placement.distances, dtype=float)),
        groups=Groups.of(rows.groups, placement.winners >= 0, rows.reveal),
    )
    if groups := found.groups:
        found.abundances = regions.against(groups.codes, len(groups.names)) / groups.sizes[:, None]
    if isinstance(target, Classes):
        found.class_table = regions.against(target.codes(rows.y), len(target))
        found.matches, found.agreement = matches(found.class_table), agreement(content.class_counts)
    elif target is not None:
        found.target_profile = Profile.of(target, regions.codes, len(regions.numbers))
        found.target_explained = variance_explained(content.placed.cells, target.values)
    return found


def profile_regions(som: Any, X: Any, n_regions: int | None) -> Regions:
    rows, ranking = ReportRows(som, X, None), som.column_importance(n_regions).index
    shown = list(islice(measures(rows.read, ranking), MOST_PLANES))
    return _regions(som, n_regions, som.predict(rows.X), shown)


def _regions(som: Any, n_regions: int | None, winners: np.ndarray, shown: list[Measure]) -> Regions:
    of_rows = np.append(som.regions(n_regions), -1)[winners]
    return Regions.of(of_rows, som.region_separation(n_regions), shown)


def _number_target(rows: ReportRows) -> Measure:
    return number_measure(rows.y.rename(rows.target or "target"))


def _add_mistakes(found: ModelFindings, target: Classes | Measure) -> None:
    true, given, misses = _outcomes(found.rows, found.held, target)
    content, tested = found.map, ~np.isnan(misses)
    if isinstance(target, Classes):
        true, given = np.nan_to_num([true, given], nan=-1).astype(int)
        found.mistakes = ClassMistakes.of(true, given, misses == 1, content)
        errors = Measure("Answers", "wrong", misses)
    else:
        found.mistakes = NumberMistakes.of(true[tested], given[tested])
        errors = Measure("Error", None, misses)
    content.errors = Plane(errors, content.placed.average(misses), 0 * content.placed.hits)


def _add_groups(found: ModelFindings, target: Classes | Measure) -> None:
    """From the trial that held groups out whole, if any did."""
    rows, trials = found.rows, [found.held, *found.held.also.values()]
    held = next((trial for trial in trials if trial.ties.groups is not None), found.held)
    true, given, misses = _outcomes(rows, held, target)
    column = rows.kept(held.ties.groups) if rows.groups is None else rows.groups
    order = rows.kept(found.held.ties.order) if rows.order is None else rows.order
    found.groups = groups = Groups.of(column, ~np.isnan(misses), rows.reveal)
    n_classes = len(target) if isinstance(target, Classes) else 0
    if groups:
        codes = pd.Series(rows.spread_back(groups.codes))
        errors = replace(held, ties=Ties(groups=codes)).errors_by_group()
        found.groups_method = held.method
        found.group_errors = errors[list(range(len(groups.names)))].to_numpy()
    if order is not None and (groups or column is None):
        found.tracks = Tracks.of(order, groups, true, given, n_classes)


def _outcomes(
    rows: ReportRows, held: HeldOut, target: Classes | Measure
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's truth and answer, as class codes or numbers, and its miss; NaN if not held out."""
    true, given = held.truth.to_numpy(), held.predicted.to_numpy()
    if isinstance(target, Classes):
        parts = target.codes(true), target.codes(given), true != given
    else:
        parts = true, given, np.abs(given.astype(float) - true.astype(float))
    true, given, misses = (rows.spread(part, held.predicted.index) for part in parts)
    return true, given, misses
