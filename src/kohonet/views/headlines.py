"""A report's finding and how far to trust it, in words, for the page and for its pictures."""

from typing import Any

from kohonet.analysis.reporting.findings import Findings, MapFindings, ModelFindings
from kohonet.layers.regions import in_words
from kohonet.tables.cells import spelling
from kohonet.views.wording import class_name, joined, percent, shorten, significant

Headline = tuple[str, str, str]  # the middle part is stressed
Trust = tuple[str, str]  # the grounds, and a warning or nothing

GAPS = {
    "clear": "A clear gap surrounds",
    "partial": "A partial gap, which some rows cross, surrounds",
    "slight": "Little or no gap surrounds",
}
PEERS = {"forest": "A random forest", "linear": "A linear model", "map": "A map of cell means"}
MOST_LISTED = 6  # regions or networks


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
        name = class_name(spelling(rare.label), target).replace(" = ", "\xa0=\xa0")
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


def trust(found: Findings) -> Trust:
    if isinstance(found, MapFindings):
        return _trust_in_regions(found)
    assert isinstance(found, ModelFindings)
    held, is_number = found.held, found.held.is_number
    warnings = [
        f"On {shorten(what, 80)} it {_fares(stricter.error, is_number)}."
        for what, stricter in held.also.items()
    ]
    if found.comparison is not None:
        return _trust_in_ranking(found.comparison), " ".join(warnings)
    if not len(held):
        return "", ""
    if not found.beats_guessing:
        warnings.insert(0, "These rows do not show that it beats that guess.")
    rows = f"{len(held):,} row{'s' * (len(held) > 1)} held out from training {held.method}"
    weighed = ", by their weights" * found.rows.is_weighted
    grounds = (
        f"That was measured on {shorten(rows, 160)}{weighed}. {_guess(held.baseline, is_number)}"
    )
    return grounds, " ".join(warnings)


def _trust_in_regions(found: MapFindings) -> Trust:
    regions = found.regions
    if regions.n_all == 1:
        one_cloud = (
            "The rows shade into one another, with no gap between them. "
            "The map still shows how they vary, and which columns vary together."
        )
        return "" if found.is_asked else one_cloud, ""
    words, sentences = [in_words(gap) for gap in regions.separations], []
    for word, says in GAPS.items():
        own = [str(n) for n, its in zip(regions.numbers, words, strict=True) if its == word]
        if len(own) == regions.n_all:
            sentences.append(f"{says} each region.")
        elif len(own) > MOST_LISTED:
            sentences.append(f"{says} {len(own)} regions.")
        elif own:
            sentences.append(f"{says} region{'s' * (len(own) > 1)} {joined(own)}.")
    warning = "So they are parts of one cloud of rows, more than separate groups."
    return " ".join(sentences), warning * (set(words) == {"slight"})


def _trust_in_ranking(comparison: Any) -> str:
    ranked = comparison.summary.sort_values("error", kind="stable").set_index("model")
    is_number, best = comparison.is_number, ranked.loc[comparison.best_name]
    others = ranked[ranked["neurons"].notna()].drop(comparison.best_name)
    close = others.index[others["error"] <= best["error"] + best["error_std"]]
    sentences = [
        f"{PEERS.get(name, shorten(name))} {_fares(error, is_number)}."
        for name, error in ranked.loc[ranked["neurons"].isna(), "error"][:3].items()
    ]
    sentences.append(_guess(comparison.baseline, is_number))
    sentences.append(f"That was measured by {shorten(comparison.method, 160)}.")
    if len(close):
        rivals = joined(map(shorten, close)) if len(close) <= MOST_LISTED else f"{len(close)} more"
        sentences.append(f"Its lead over {rivals} is small enough to be chance.")
    return " ".join(sentences)


def _guess(error: float, is_number: bool) -> str:
    if is_number:
        return f"Always guessing the mean {_fares(error, True)}; these are root mean squares."
    return f"Always guessing the largest class {_fares(error, False)}."


def _fares(error: float, is_number: bool) -> str:
    return f"misses by {significant(error)}" if is_number else f"gets {percent(1 - error)} right"
