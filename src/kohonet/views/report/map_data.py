"""The data with which the page's script colours the map and opens its cells."""

import json
from typing import Any

import numpy as np
import pandas as pd

from kohonet.analysis.reporting.findings import Findings, MapFindings, ModelFindings
from kohonet.analysis.reporting.map_content import MapContent, Plane
from kohonet.analysis.reporting.mistakes import ClassMistakes
from kohonet.tables.cells import spelling
from kohonet.views import colours
from kohonet.views.wording import class_name, heading, shorten

UNITS = {"date": "date", "time": "time", "duration": " days"}
CLASSES_OF_A_CELL = 8
REVEALED_BYTES = 250_000


def map_data(found: Findings) -> dict[str, Any]:
    content, rows, hits = found.map, found.rows, found.map.placed.hits
    data: dict[str, Any] = {
        "shape": content.grid.shape,
        "numbered": isinstance(found, MapFindings) and content.grid == content.neurons,
        "hits": hits.tolist(),
        "withheld": np.flatnonzero(content.is_withheld).tolist(),
        "counts": _plane(content.sizes),
        "heights": _scale(content.heights, -1, colours.ridge_limits(content.heights))
        | {"unit": "×"},
        "measures": [_plane(plane) for plane in content.planes],
    }
    for name, plane in (("target", content.target), ("errors", content.errors)):
        if plane is not None:
            data[name] = _plane(plane)
    if content.classes:
        data["classes"] = _classes(
            content, [class_name(n, rows.target) for n in content.classes.names]
        )
    if content.regions is not None:
        tints = colours.tints(content.grid, content.regions, content.regions.max() + 1)
        data["regions"] = {"labels": content.regions.tolist(), "colours": tints}
    if isinstance(found, ModelFindings) and isinstance(found.mistakes, ClassMistakes):
        data |= _mistakes(found.mistakes)
    if content.names is not None:
        data["names"] = [[shorten(name) for name in names] for names in content.names]
    if content.typical is not None:
        data["typical"] = _typical_rows(content.typical, rows.row_numbers, rows.reveal)
    return data


def _scale(
    values: np.ndarray, power: int, limits: tuple[float, float] | None = None
) -> dict[str, Any]:
    """Cells' values as `(base + step) * 10 ** power`, which is short, and coarse."""
    steps = np.round(values / 10.0**power)
    base = np.nan_to_num(np.fmin.reduce(steps))
    ends = np.round(np.divide(limits or colours.colour_limits(values), 10.0**power))
    return {
        "steps": [None if np.isnan(step) else int(step) for step in (steps - base).tolist()],
        "base": float(base),
        "power": power,
        "limits": (ends - base).astype(int).tolist(),
    }


def _plane(plane: Plane) -> dict[str, Any]:
    measure = plane.measure
    if measure.category is None:
        view = _scale(plane.means, measure.power) | {"unit": UNITS.get(measure.kind, "")}
    else:
        view = _scale(100 * plane.means, 0) | {"unit": "%", "category": shorten(measure.category)}
    if plane.unrecorded.any():
        view["unrecorded"] = plane.unrecorded.tolist()
    return view | {"column": shorten(measure.column), "name": heading(measure)}


def _classes(content: MapContent, names: list[str]) -> dict[str, Any]:
    """With each cell's commonest classes, as [class, rows, class, rows, ...]."""
    counts = content.class_counts
    ranked = np.argsort(-counts, axis=1, kind="stable")[:, :CLASSES_OF_A_CELL]
    pairs = np.stack([ranked, np.take_along_axis(counts, ranked, axis=1)], axis=2)
    return {
        "labels": content.labels.tolist(),
        "colours": colours.label_colours(content.grid, content.labels, len(names)),
        "names": names,
        "cells": [own[own[:, 1] > 0].ravel().tolist() for own in pairs],
        "labelled": counts.sum(axis=1).tolist(),
    }


def _mistakes(mistakes: ClassMistakes) -> dict[str, Any]:
    """A confusion is [true class, answer, {cell: rows}]."""
    confusions = [
        [int(true), int(given), {int(cell): int(rows[cell]) for cell in np.flatnonzero(rows)}]
        for true, given, _, rows in mistakes.confusions
    ]
    tested, wrong = mistakes.tested.tolist(), mistakes.wrong.tolist()
    return {"tested": tested, "wrong": wrong, "confusions": confusions}


def _typical_rows(typical: list[np.ndarray], numbers: np.ndarray, reveal: Any) -> dict[str, Any]:
    """Their numbers and, while there is room, the cells that the user asked to reveal."""
    ranks = np.concatenate([np.arange(len(own)) for own in typical])
    rows = np.concatenate(typical)[np.argsort(ranks, kind="stable")]  # every cell's first row first
    revealed, room = {}, REVEALED_BYTES
    for row, cells in zip(rows, reveal.iloc[rows].to_numpy(object), strict=True):
        texts = ["" if pd.isna(cell) else shorten(spelling(cell), 80) for cell in cells]
        written = json.dumps(texts, ensure_ascii=False)
        room -= 16 + len(written.encode(errors="replace")) + 5 * sum(map(written.count, "<>&'"))
        if room < 0:
            break
        revealed[str(numbers[row])] = texts
    return {
        "numbers": [numbers[own].tolist() for own in typical],
        "columns": [shorten(name) for name in reveal],
        "revealed": revealed,
    }
