"""The report's map: its shapes, and the data with which the page's script colours and opens it."""

import json
from typing import Any

import numpy as np
import pandas as pd

from kohonet.analysis.reporting.cell_statistics import Atlas, Measure
from kohonet.tables.table import spelling
from kohonet.views import layout

UNIT = 20  # SVG units in a grid step, so that whole numbers are fine enough
CLASSES_OF_A_CELL = 8
REVEALED_BYTES = 400_000


def shapes(atlas: Atlas) -> dict[str, Any]:
    corners, centres = UNIT * layout.outline(atlas.grid), UNIT * layout.centres(atlas.grid)
    low, high = centres.min(0) + corners.min(0) - 2, centres.max(0) + corners.max(0) + 2
    return {
        "outline": " ".join(f"{x:.2f},{y:.2f}" for x, y in corners),
        "centres": centres.round(1).tolist(),
        "box": " ".join(f"{side:.0f}" for side in (*low, *(high - low))),
        "radius": round(UNIT * np.sqrt((0.75**0.5 if atlas.grid.hexagonal else 1) / np.pi), 1),
        "caption_size": round(UNIT * layout.caption_height(atlas.grid), 1),
    }


def patch_view(
    atlas: Atlas, labels: np.ndarray, names: list[str], each_cell: bool = False
) -> dict[str, Any]:
    """Cells tinted by a label each, with the patches' borders and names."""
    sides = (UNIT * layout.borders(atlas.grid, labels)).round().astype(int)
    captions = layout.captions(atlas.grid, labels, names, each_cell)
    return {
        "labels": labels.tolist(),
        "colours": layout.tints(atlas.grid, labels, len(names)),
        "borders": "".join(f"M{a} {b}l{c - a} {d - b}" for (a, b), (c, d) in sides.tolist()),
        "captions": [[round(UNIT * x), round(UNIT * y), text] for x, y, text in captions],
    }


def region_view(atlas: Atlas, regions: np.ndarray, winners: np.ndarray) -> dict[str, Any]:
    """A block of neurons takes the region of its busiest."""
    busiest_last = np.argsort(np.bincount(winners, minlength=len(regions)), kind="stable")
    of_cells = pd.Series(regions[busiest_last]).groupby(atlas.neuron_cells[busiest_last]).last()
    word = "Region " if regions.max() < 6 else "R"  # a bare number could pass for a class
    return patch_view(atlas, of_cells.to_numpy(), [f"{word}{n}" for n in range(regions.max() + 1)])


def number_view(values: np.ndarray) -> dict[str, Any]:
    """Cells' values as `(base + step count) * 10 ** power`, which is short, and coarse."""
    power = rounding_power(values)
    steps = np.round(values / 10.0**power)
    base = np.fmin.reduce(steps, initial=np.inf)
    return {
        "steps": [None if np.isnan(step) else int(step) for step in steps - base],
        "base": base if np.isfinite(base) else 0,
        "power": power,
    }


def rounding_power(values: np.ndarray) -> int:
    """The power of ten that divides most of these values into tens of steps."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 0
    low, high = np.quantile(known, [0.1, 0.9])
    step = max((high - low) / 20, np.ptp(known) / 1000, np.abs(known).max() / 1e12)
    return int(np.floor(np.log10(step))) if step > 1e-300 else 0


def measure_view(atlas: Atlas, measure: Measure) -> dict[str, Any]:
    means = atlas.average(measure.values)
    view = number_view(means) if measure.category is None else share_view(means)
    category = None if measure.category is None else layout.shorten(measure.category)
    return view | {"column": layout.shorten(measure.column), "category": category}


def share_view(shares: np.ndarray) -> dict[str, Any]:
    steps = [None if np.isnan(share) else round(100 * share) for share in shares.tolist()]
    return {"steps": steps, "base": 0, "power": 0, "percent": True}


def class_view(atlas: Atlas, counts: np.ndarray, names: list[str]) -> dict[str, Any]:
    """With each cell's commonest classes, as [class, rows, class, rows, ...]."""
    ranked = np.argsort(-counts, axis=1, kind="stable")[:, :CLASSES_OF_A_CELL]
    pairs = np.stack([ranked, np.take_along_axis(counts, ranked, axis=1)], axis=2)
    labels = np.where(counts.any(axis=1), ranked[:, 0], -1)
    view: dict[str, Any] = {"labels": labels.tolist(), "colours": layout.PALETTE}
    if len(names) > len(layout.PALETTE):
        view = patch_view(atlas, labels, names, each_cell=True)
    return view | {
        "names": [layout.shorten(name) for name in names],
        "cells": [own[own[:, 1] > 0].ravel().tolist() for own in pairs],
        "labelled": counts.sum(axis=1).tolist(),
    }


def typical_rows(
    atlas: Atlas, row_numbers: np.ndarray, reveal: pd.DataFrame | None
) -> dict[str, Any]:
    """Their numbers and, while there is room, the cells that the user asked to reveal."""
    typical = atlas.typical_rows()
    found = {"numbers": [row_numbers[rows[rows >= 0]].tolist() for rows in typical]}
    if reveal is None:
        return found
    rows = typical.T[typical.T >= 0]  # every cell's first row comes before any second one
    revealed, room = {}, REVEALED_BYTES
    for row, cells in zip(rows, reveal.iloc[rows].itertuples(index=False), strict=True):
        texts = ["" if pd.isna(cell) else layout.shorten(spelling(cell), 80) for cell in cells]
        written = json.dumps(texts, ensure_ascii=False)
        room -= 16 + len(written.encode(errors="replace")) + 5 * sum(map(written.count, "<>&'"))
        if room < 0:
            break
        revealed[str(row_numbers[row])] = texts
    return found | {"columns": [layout.shorten(name) for name in reveal], "revealed": revealed}
