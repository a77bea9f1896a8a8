"""The report's maps in SVG, so that they need no script.

A grid step is 14 units across and a row of hexagons 12 down, within 1% of regular: every corner
then lies on a whole number, which keeps the page small.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kohonet.analysis.reporting.map_content import MapContent, Plane
from kohonet.views import colours, layout
from kohonet.views.wording import measured

STEP = 14
# On all the small maps together. Beyond, a cell is a dash, which takes a quarter of the bytes.
MOST_POLYGONS = 12_000


class Shading(NamedTuple):
    fills: np.ndarray  # each cell's colour
    low: str  # the ends of the key
    high: str


class MapShapes:
    def __init__(self, content: MapContent, n_dashes: int) -> None:
        self.content, self.grid = content, content.grid
        is_hexagonal = self.grid.hexagonal
        self._units = np.array([STEP, 12 / 0.75**0.5 if is_hexagonal else STEP])
        self.centres = self._whole(layout.centres(self.grid))
        self.outline = "m0-8l7 4v8l-7 4-7-4v-8z" if is_hexagonal else "m-7-7h14v14h-14z"
        self.row_height = 12 if is_hexagonal else STEP
        self.width, self.height = self.centres.max(axis=0) + 18
        self.box = f"-9 -9 {self.width} {self.height}"
        self.caption_size = round(STEP * layout.caption_height(self.grid), 1)
        self.planes = content.planes[: n_dashes // len(self.grid)]
        self.is_dashed = len(self.planes) * len(self.grid) > MOST_POLYGONS

    def borders(self, labels: np.ndarray) -> str:
        sides = self._whole(layout.borders(self.grid, labels)).tolist()
        return "".join(f"M{a} {b}l{c - a} {d - b}" for (a, b), (c, d) in sides)

    def captions(
        self, labels: np.ndarray, names: list[str], each_cell: bool = False
    ) -> list[tuple]:
        found = layout.captions(self.grid, labels, names, each_cell)
        return [(*self._whole(np.array(place)), text) for *place, text in found]

    def row_names(self) -> Iterator[tuple[float, float, float, str]]:
        """Each name's place, size and text."""
        for across, down, size, text in layout.row_names(self.grid, self.content.names or []):
            x, y = (self._units * (across, down)).round(1)
            yield x, y, round(STEP * size, 1), text

    @cached_property
    def dots(self) -> list[tuple[int, int, float, int]]:
        """For each mixed cell, a circle's place and radius, and the class that it stands for."""
        cells, radii, classes = layout.second_classes(self.grid, self.content.class_counts)
        return list(zip(*self.centres[cells].T, (STEP * radii).round(1), classes, strict=True))

    def shading(self, plane: Plane) -> Shading:
        low, high = colours.colour_limits(plane.means)
        shares = np.clip((plane.means - low) / (high - low or 1), 0, 1)
        levels = np.nan_to_num((shares * (len(colours.RAMP) - 1)).round(), nan=-1).astype(int)
        if (levels < 0).all():
            low = high = np.nan
        return Shading(
            np.array([*colours.RAMP, colours.NO_ROWS])[levels],
            "≤ " * bool((plane.means < low).any()) + measured(low, plane.measure),
            "≥ " * bool((plane.means > high).any()) + measured(high, plane.measure),
        )

    def patches(self, fills: np.ndarray) -> Iterator[tuple[str, str]]:
        """Each colour, with one path for all its cells."""
        for colour in np.unique(fills):
            own = self.centres[fills == colour]
            if self.is_dashed:
                moves = np.diff(own, axis=0, prepend=[(-STEP // 2, 0)]) - (STEP, 0)
                yield colour, "".join(f"m{x} {y}h{STEP}" for x, y in moves.tolist())
            else:
                yield colour, "".join(f"M{x} {y}{self.outline}" for x, y in own.tolist())

    def _whole(self, points: np.ndarray) -> np.ndarray:
        return (points * self._units).round().astype(int)
