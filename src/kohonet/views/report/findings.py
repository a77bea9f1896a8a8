"""The figures behind the report's sentences and tables."""

from typing import Any

import numpy as np
import pandas as pd

from kohonet.analysis.evaluating.held_out import error_rates
from kohonet.analysis.reporting.cell_statistics import Classes, Measure, group_means, tally
from kohonet.views.layout import PALETTE
from kohonet.views.report.interactive_map import rounding_power

MOST_LINES = 12  # of any list
WIDEST_MATRIX = 30
NOTABLE = 0.4  # deviations from the mean of all rows, for a region's trait


def accuracy(y: pd.Series, predicted: pd.Series, weights: Any, classes: Classes) -> dict[str, Any]:
    """How the held-out predictions fared: in all, by class, and by pair of classes."""
    truth, n_classes = y.iloc[predicted.index], len(classes.names)
    error, guessing = error_rates(y, predicted, weights)
    wrong = truth.to_numpy() != predicted.to_numpy()
    true_codes, given_codes = classes.codes(truth), classes.codes(predicted)
    matrix = tally(true_codes, n_classes, given_codes, n_classes)
    sizes, missed = matrix.sum(axis=1), np.bincount(true_codes[wrong], minlength=n_classes)
    mistakes = matrix * ~np.eye(n_classes, dtype=bool)
    worst = np.argsort(-mistakes, axis=None, kind="stable")[:MOST_LINES]
    names, right = classes.names, 1 - missed / np.maximum(sizes, 1)
    return {
        "error": error,
        "guessing": guessing,
        # Within two standard errors, chance could explain a lead over guessing.
        "beats_guessing": error < guessing - 2 * np.sqrt(guessing * (1 - guessing) / len(truth)),
        "n_rows": len(truth),
        "wrong": wrong,
        "confusions": [
            (names[true], names[given], mistakes[true, given], sizes[true])
            for true, given in zip(*np.divmod(worst, n_classes), strict=True)
            if mistakes[true, given]
        ],
        "mostly_missed": [
            names[code] for code in np.argsort(right, kind="stable") if right[code] < 0.5
        ],
        "matrix": [*zip(names, matrix, sizes, right, strict=True)] * (n_classes <= WIDEST_MATRIX),
    }


def regions(
    of_rows: np.ndarray, measures: list[Measure], classes: Classes | None, y: Any
) -> list[dict[str, Any]]:
    """The largest regions: their rows, their commonest class, and what sets them apart."""
    sizes = np.bincount(of_rows)
    traits: list[list[tuple[float, dict[str, Any]]]] = [[] for _ in sizes]
    for measure in measures:
        means = group_means(of_rows, measure.values, len(sizes))
        overall, deviation = np.nanmean(measure.values), np.nanstd(measure.values)
        power = rounding_power(np.array([overall - deviation, overall + deviation]))
        # A category's absence says less than another's presence.
        gaps = (means - overall if measure.category else np.abs(means - overall)) / deviation
        for region in np.flatnonzero(gaps >= NOTABLE):
            trait = {"of": measure, "mean": means[region], "overall": overall, "power": power}
            traits[region].append((gaps[region], trait))

    found = []
    largest = np.argsort(-sizes, kind="stable")[: min(MOST_LINES, np.count_nonzero(sizes))]
    for region in np.sort(largest):
        strongest = sorted(traits[region], key=lambda pair: -pair[0])[:3]
        found.append({"number": region, "size": sizes[region], "traits": [t for _, t in strongest]})
    if classes:
        counts = tally(of_rows, len(sizes), classes.codes(y), len(classes.names))
        for line in found:
            if (own := counts[line["number"]]).any():
                line |= {"label": classes.names[own.argmax()], "share": own.max() / own.sum()}
    return found


def agreement(counts: np.ndarray) -> tuple[float, float] | None:
    """How often two rows have one class: where they share a cell, and anywhere.

    Pairs, unlike a cell's majority, do not flatter a map whose cells hold a row or two.
    """

    def pairs(sizes: np.ndarray) -> float:
        return float(np.sum(sizes * (sizes - 1.0)))

    if not (in_cells := pairs(counts.sum(axis=1))):
        return None
    return pairs(counts) / in_cells, pairs(counts.sum(axis=0)) / pairs(counts.sum())


def size_chart(curves: pd.DataFrame, width: int = 400, height: int = 220) -> dict[str, Any] | None:
    """Error against neurons in SVG units, on a logarithmic axis."""
    if curves.empty:
        return None
    powers = np.log2(curves["neurons"])
    low, high = np.floor(powers.min()), np.floor(powers.max()) + 1
    worst = max(curves["error"].max(), 0.01)
    step = next(step for step in (0.005, 0.01, 0.02, 0.05, 0.1, 0.2) if worst <= 5 * step)
    levels = step * np.arange(np.ceil(worst / step) + 1)
    points = curves.assign(
        x=width * (powers - low) / (high - low), y=height * (1 - curves["error"] / levels[-1])
    )
    return {
        "width": width,
        "height": height,
        "across": [(width * (p - low) / (high - low), 2**p) for p in np.arange(low, high + 1)],
        "up": [(height * (1 - level / levels[-1]), level) for level in levels],
        "lines": [
            (model, PALETTE[number % len(PALETTE)], number // len(PALETTE), own.sort_values("x"))
            for number, (model, own) in enumerate(points.groupby("model", sort=False))
        ],
    }
