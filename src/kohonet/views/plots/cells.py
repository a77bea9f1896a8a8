"""A grid's cells on Matplotlib axes, for the plots of a map and a report's pictures."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colorbar import Colorbar
from matplotlib.patheffects import withStroke

from kohonet.layers.grid import Grid
from kohonet.views import colours, layout
from kohonet.views.plots.drawing import add_legend, literal


def draw_cells(ax: Axes, grid: Grid, **style: Any) -> PolyCollection:
    centres, outline = layout.centres(grid), layout.outline(grid)
    corners = centres[:, None] + outline
    edges: dict[str, Any] = {"edgecolors": "white", "linewidths": min(0.5, 8 / max(grid.shape))}
    cells = PolyCollection(list(corners), **edges | style)
    ax.add_collection(cells, autolim=False)
    (left, top), (right, bottom) = centres.min(axis=0) - 0.6, centres.max(axis=0) + 0.6
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[])
    ax.set_frame_on(False)
    return cells


def draw_numbers(
    ax: Axes, grid: Grid, values: np.ndarray, limits: tuple[Any, Any], **style: Any
) -> Colorbar:
    """With a colour bar, whose end is pointed where values lie beyond it."""
    shades = plt.get_cmap(style.pop("cmap", "viridis")).with_extremes(bad=colours.NO_ROWS)
    cells = draw_cells(ax, grid, array=values, cmap=shades, clim=limits, **style)
    low, high = limits
    is_under, is_over = (
        low is not None and any(values < low),
        high is not None and any(values > high),
    )
    is_strip = grid.n_columns > 3 * grid.n_rows
    return ax.figure.colorbar(
        cells,
        ax.inset_axes((0, -0.6, 1, 0.3) if is_strip else (1.03, 0, 0.04, 1)),
        orientation="horizontal" if is_strip else "vertical",
        extend=["neither", "min", "max", "both"][is_under + 2 * is_over],
    )


def draw_classes(
    ax: Axes,
    grid: Grid,
    counts: np.ndarray,
    labels: np.ndarray,
    names: list[str],
    is_bare: bool = False,
) -> None:
    """Each cell's commonest class. Unless the cells are to stay bare, a dot is the next."""
    inks = colours.label_colours(grid, labels, len(names))
    draw_cells(ax, grid, facecolors=np.array([*inks, colours.NO_ROWS])[labels])
    if len(names) <= len(colours.DISTINCT):
        n_blanks = int((labels < 0).any())
        add_legend(ax, inks + [colours.NO_ROWS] * n_blanks, names + ["no rows"] * n_blanks)
    if is_bare:
        return
    if len(names) > len(colours.PALETTE):
        draw_captions(ax, grid, labels, names, each_cell=True)
        return
    cells, radii, seconds = layout.second_classes(grid, counts)
    turns = np.linspace(0, 2 * np.pi, 24)
    dots = (
        layout.centres(grid)[cells, None]
        + radii[:, None, None] * np.c_[np.sin(turns), np.cos(turns)]
    )
    ax.add_collection(PolyCollection(list(dots), facecolors=np.array(inks)[seconds], linewidths=0))
    if len(cells):
        ax.set_xlabel("A dot is the next commonest, as large as its share.")


def draw_regions(ax: Axes, grid: Grid, regions: np.ndarray) -> None:
    draw_cells(
        ax, grid, facecolors=np.array(colours.tints(grid, regions, regions.max() + 1))[regions]
    )


def draw_borders(ax: Axes, grid: Grid, labels: np.ndarray, width: float = 1.2) -> None:
    sides = list(layout.borders(grid, labels))
    for ink, factor in ((colours.WHITE, 2), (colours.INK, 1)):  # edged, to show on dark cells
        ax.add_collection(
            LineCollection(sides, colors=ink, linewidths=factor * width, capstyle="round")
        )


def draw_captions(
    ax: Axes, grid: Grid, labels: np.ndarray, names: list[str], each_cell: bool = False
) -> None:
    for across, down, text in layout.captions(grid, labels, names, each_cell):
        _write(ax, across, down, text, 8)


def draw_row_names(ax: Axes, grid: Grid, names: list[list[str]]) -> None:
    """Their size follows a cell's, so the figure must be laid out first."""
    figure: Any = ax.figure
    figure.draw_without_rendering()
    step = np.ptp(ax.transData.transform([(0, 0), (1, 0)])[:, 0]) * 72 / figure.dpi
    for across, down, height, text in layout.row_names(grid, names):
        _write(ax, across, down, text, height * step)


def _write(ax: Axes, across: float, down: float, text: str, size: float) -> None:
    halo = [withStroke(linewidth=size / 4, foreground=colours.WHITE, alpha=0.85)]
    ax.text(
        across, down, literal(text), ha="center", va="center_baseline", size=size, path_effects=halo
    )
