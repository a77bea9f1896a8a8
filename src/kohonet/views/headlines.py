"""A report's finding in one sentence, for the page and for its pictures."""

from typing import Any

from kohonet.analysis.reporting.findings import Findings, MapFindings, ModelFindings
from kohonet.tables.cells import spelling
from kohonet.views.wording import class_name, percent, shorten, significant

Headline = tuple[str, str, str]  # the middle part is stressed


def headline(found: Findings) -> Headline:
    if isinstance(found, MapFindings):
        return _of_map(found)
    assert isinstance(found, ModelFindings)
    if found.comparison is not None:
        return _of_comparison(found.comparison)
    held, target = found.held, found.rows.target
    if not len(held):
        return "There are too few labelled rows or groups to measure how good it is.", "", ""
    if held.is_number:
        miss = f"The model misses {shorten(target or 'the true value')} by about "
        return miss, significant(held.error), " on unseen rows."
    if rare := held.rare:
        name = class_name(spelling(rare.label), target)
        finds = f", and finds {percent(rare.recall, 0)} of a rare class, {name}."
        return "The model gets ", percent(1 - held.error), f" of unseen rows right{finds}"
    return "The model gets ", percent(1 - held.error), " of unseen rows right."


def _of_map(found: MapFindings) -> Headline:
    n_regions = found.regions.n_all
    if found.is_asked:
        return "As asked, the map is cut into ", f"{n_regions:,} region{'s' * (n_regions > 1)}", "."
    if n_regions == 1:
        return "The map finds ", "no separate groups", " among the rows."
    return "The rows fall into ", f"{n_regions:,} regions", " of similar rows."


def _of_comparison(comparison: Any) -> Headline:
    error = comparison.summary.set_index("model").at[comparison.best_name, "error"]
    fares = f"gets {percent(1 - error)} of unseen rows right"
    if comparison.is_number:
        fares = f"misses by about {significant(error)} on unseen rows"
    return "The best network here is ", shorten(comparison.best_name), f": it {fares}."
