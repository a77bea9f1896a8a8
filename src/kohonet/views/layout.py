"""A map on paper, for plots and the report alike. Points are (across, down), in grid steps."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from kohonet.layers.grid import Grid
from kohonet.views.wording import shorten

NAMES_OF_A_CELL = 5


def centres(grid: Grid) -> np.ndarray:
    return grid.positions[:, ::-1]


def outline(grid: Grid) -> np.ndarray:
    """A cell's corners about its centre: a regular hexagon or a square, one step across."""
    half_turn = np.pi / (6 if grid.hexagonal else 4)
    angles = half_turn * np.arange(1, 12 if grid.hexagonal else 8, 2)
    return np.column_stack([np.cos(angles), np.sin(angles)]) / (2 * np.cos(half_turn))


def borders(grid: Grid, labels: np.ndarray) -> np.ndarray:
    """(sides, 2 ends, 2) the sides that cells with different labels share. -1 is no label."""
    first, second = _side_by_side(grid)
    differ = (labels[first] != labels[second]) & (labels[first] >= 0) & (labels[second] >= 0)
    start, end = centres(grid)[first[differ]], centres(grid)[second[differ]]
    half_side = (end - start)[:, ::-1] * [1, -1] * (12**-0.5 if grid.hexagonal else 0.5)
    return (start + end)[:, None] / 2 + half_side[:, None] * [[-1], [1]]


def captions(
    grid: Grid, labels: np.ndarray, names: list[str], each_cell: bool
) -> list[tuple[float, float, str]]:
    """Where to write names: in `each_cell` if they fit, or else on patches with room for them.

    Larger patches come first, and no names overlap.
    """
    height, points = caption_height(grid), centres(grid)
    if each_cell and height * max(1.2, 0.7 * max(map(len, names))) < 1:
        places = zip(points.tolist(), labels, strict=True)
        return [(across, down, names[label]) for (across, down), label in places if label >= 0]
    first, second = _side_by_side(grid)
    same = labels[first] == labels[second]
    links = coo_array((np.ones(same.sum()), (first[same], second[same])), (len(grid),) * 2)
    patches = connected_components(links, directed=False)[1]
    placed: list[tuple[float, float, str]] = []
    for patch in np.argsort(-np.bincount(patches, labels >= 0), kind="stable")[:300]:
        cells = np.flatnonzero(patches == patch)
        if labels[cells[0]] < 0:
            break
        text = shorten(names[labels[cells[0]]], 14)
        is_small = len(cells) < max(2, height * len(text))
        is_repeat = is_small and any(text == other for _, _, other in placed)
        if is_repeat or len(cells) < 0.45 * height * len(text):
            continue
        across, down = _roomiest(points, patches == patch, 0.3 * len(text))
        margin = max(0, 0.3 * height * len(text) - 0.5)
        across = np.clip(across, margin, points[:, 0].max() - margin)
        if not any(
            abs(down - y) < height and abs(across - x) < 0.33 * height * (len(text + other) + 1)
            for x, y, other in placed
        ):
            placed.append((float(across), float(down), text))
    return placed


def row_names(grid: Grid, names: list[list[str]]) -> Iterator[tuple[float, float, float, str]]:
    """The place, the height and the text of each cell's first names, one under another."""
    for (across, down), own in zip(centres(grid).tolist(), names, strict=False):
        lines = [shorten(name, 14) for name in own[:NAMES_OF_A_CELL]]
        if len(own) > NAMES_OF_A_CELL:
            lines[-1] = f"+{len(own) - NAMES_OF_A_CELL + 1} more"
        if lines:
            height = min(0.2, 0.7 / len(lines), 1.5 / max(1, *map(len, lines)))
            for line, text in enumerate(lines):
                yield across, down + 1.1 * height * (line - (len(lines) - 1) / 2), height, text


def second_classes(grid: Grid, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mixed cells, a dot's radius for each, and its next commonest class, which the dot shows.

    A dot takes as much of the cell's area as its class takes of the rows.
    """
    cells = np.flatnonzero(np.count_nonzero(counts, axis=1) > 1)
    seconds = np.argsort(-counts[cells], axis=1, kind="stable")[:, 1:2].ravel()
    shares = counts[cells, seconds] / counts[cells].sum(axis=1)
    return cells, np.sqrt(shares * (0.75**0.5 if grid.hexagonal else 1) / np.pi), seconds


def caption_height(grid: Grid) -> float:
    """From a 32nd of a small map's width down to a 42nd, as long as that keeps it in a cell."""
    side = max(grid.shape)
    return float(np.clip(0.6, side / 42, side / 32))


def _roomiest(points: np.ndarray, is_own: np.ndarray, stretch: float) -> np.ndarray:
    """The patch's cell with most room for a name that is `stretch` times as wide as it is high.

    Beyond the room that a name needs, the middle wins. The middle alone may lie in another patch.
    """
    own, squeeze = points[is_own], [max(1, stretch), 1]
    room = KDTree(points[~is_own] / squeeze).query(own / squeeze)[0].clip(max=1.5)
    return own[np.lexsort((np.linalg.norm(own - own.mean(axis=0), axis=1), -room.round(2)))[0]]


def _side_by_side(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of cells that share a side on paper, once."""
    first, second = grid.edges()
    beside = (first < second) & (((centres(grid)[first] - centres(grid)[second]) ** 2).sum(1) < 1.1)
    return first[beside], second[beside]
