"""Plots of a fitted `SelfOrganizingMap`. Each draws on `ax`, or on a new figure, and returns it."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from kohonet.analysis.reporting.cell_statistics import Classes, tally
from kohonet.layers.grid import Grid
from kohonet.tables.names import listed
from kohonet.views import layout
from kohonet.views.plots.drawing import add_legend, axes, literal

MOST_PLANES = 24  # in one figure, where the user names none


def plot_cells(
    som: Any, values: Any, ax: Axes | None = None, *, title: object = "", **style: Any
) -> Axes:
    """Colour each cell by a number; NaN is grey. `style` may hold `cmap`, `vmin` and `vmax`."""
    grid, values = _grid(som), np.asarray(values, float).ravel()
    if len(values) != len(grid):
        raise ValueError(f"The map has {len(grid)} cells, but there are {len(values)} values.")
    ax = axes(ax)
    shades = plt.get_cmap(style.pop("cmap", "viridis")).with_extremes(bad=layout.NO_ROWS)
    limits = style.pop("vmin", None), style.pop("vmax", None)
    cells = _draw_cells(ax, grid, array=values, cmap=shades, clim=limits, **style)
    is_strip = grid.n_columns > 3 * grid.n_rows
    place = (0, -0.6, 1, 0.3) if is_strip else (1.03, 0, 0.04, 1)
    ax.figure.colorbar(
        cells, ax.inset_axes(place), orientation="horizontal" if is_strip else "vertical"
    )
    ax.set_title(literal(title, 60))
    return ax


def plot_u_matrix(som: Any, ax: Axes | None = None) -> Axes:
    """Each cell's distance from its neighbours: bright ridges part clusters."""
    return plot_cells(som, som.u_matrix(), ax, title="Distance to neighbouring cells")


def plot_hits(som: Any, X: Any, ax: Axes | None = None, *, sample_weight: Any = None) -> Axes:
    """How many of these rows, or how much of their weight, each cell wins."""
    hits = som.hits(X, sample_weight)
    title = "Rows in each cell" if sample_weight is None else "Weight in each cell"
    return plot_cells(som, np.where(hits > 0, hits, np.nan), ax, title=title, vmin=0)


def plot_component(som: Any, column: str | int, ax: Axes | None = None) -> Axes:
    """One column of the prototypes, in the user's units. A category is named "column=text"."""
    return plot_components(som, [column], axes(ax))[0]


def plot_components(som: Any, columns: Any = None, ax: Any = None) -> list[Axes]:
    """A plane for each of these names or positions (by default the first 24), each on an axes.

    A text column has a plane for each category. `ax` is an array of at least as many axes.
    """
    encoder, prototypes = som.fitted_encoder(), som.prototypes_
    names = encoder.feature_names
    if columns is None:
        features = list(range(len(names)))[:MOST_PLANES]
    else:
        asked = [columns] if np.ndim(columns) == 0 else columns
        features = [feature for column in asked for feature in _features(encoder, column)]
    if ax is None:
        across = int(np.ceil(np.sqrt(len(features))))
        down = -(-len(features) // across)
        size = (6.4, 4.4) if across == 1 else (3.4 * across, 2.4 * down)
        figure = plt.figure(figsize=size, layout="constrained")
        ax = [figure.add_subplot(down, across, place + 1) for place in range(len(features))]
    if len(panels := np.ravel(ax)) < len(features):
        wanted = listed([names[feature] for feature in features])
        raise ValueError(f"Each of {wanted} needs its own axes; name one, or give more axes.")
    return [
        plot_cells(som, prototypes[:, feature], panel, title=names[feature])
        for feature, panel in zip(features, panels, strict=False)
    ]


def plot_class_shares(
    som: Any, X: Any, y: Any, ax: Axes | None = None, *, label: Any = None
) -> Axes:
    """A pie of the classes in each cell or, with more classes than colours, the commonest's name.

    With `label`, cells are shaded by that class's share.
    """
    grid, y = _grid(som), pd.Series(y)
    if label is not None:
        if not (y == label).any():
            raise ValueError(f"No row has the class {label!r}.")
        shares = som.summarize(X, (y == label).astype(float).where(y.notna()).to_numpy())
        return plot_cells(som, shares, ax, title=f"Share of {label}", vmin=0, vmax=1)
    ax, classes = axes(ax), Classes.of(y)
    if not classes.names:
        raise ValueError("No row has a label.")
    if len(winners := som.predict(X)) != len(y):
        raise ValueError(f"There are {len(winners)} rows, but {len(y)} labels.")
    counts = tally(winners, len(grid), classes.codes(y), len(classes.names))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    if len(classes.names) > len(layout.PALETTE):
        commonest = np.where(counts.any(axis=1), counts.argmax(axis=1), -1)
        _draw_patches(ax, grid, commonest, classes.names, each_cell=True)
        ax.set_title("Commonest class in each cell")
        return ax
    _draw_cells(ax, grid, facecolors=layout.NO_ROWS)
    ends = shares.cumsum(axis=1)
    for colour, share, end in zip(layout.PALETTE, shares.T, ends.T, strict=False):
        turns = 2 * np.pi * np.linspace(end - share, end, 30, axis=1)
        arcs = 0.47 * np.dstack([np.sin(turns), -np.cos(turns)])
        slices = layout.centres(grid)[:, None] + np.pad(arcs, [(0, 0), (1, 0), (0, 0)])
        ax.add_collection(PolyCollection(list(slices[share > 0]), facecolors=colour, linewidths=0))
    add_legend(ax, layout.PALETTE[: len(classes.names)], classes.names)
    ax.set_title("Classes in each cell")
    return ax


def plot_regions(som: Any, n_regions: int | None = None, ax: Axes | None = None) -> Axes:
    """The map's regions, with their numbers."""
    regions, ax = som.regions(n_regions), axes(ax)
    _draw_patches(ax, som.grid_, regions, [str(n) for n in range(regions.max() + 1)])
    ax.set_title("Regions")
    return ax


def _grid(som: Any) -> Grid:
    som.fitted_encoder()  # says so if the map is not fitted
    return som.grid_


def _features(encoder: Any, column: str | int) -> Sequence[int]:
    if column in encoder.columns:
        column = encoder.columns.index(column)
    elif column in encoder.feature_names:
        return [encoder.feature_names.index(column)]
    if column not in range(len(encoder.columns)):
        raise ValueError(f"The map has no column {column!r}; it has {listed(encoder.columns)}.")
    return np.flatnonzero(encoder.sources == column).tolist()


def _draw_cells(ax: Axes, grid: Grid, **style: Any) -> PolyCollection:
    centres, outline = layout.centres(grid), layout.outline(grid)
    corners = centres[:, None] + outline
    edges: dict[str, Any] = {"edgecolors": "white", "linewidths": min(0.5, 8 / max(grid.shape))}
    cells = PolyCollection(list(corners), **edges | style)
    ax.add_collection(cells, autolim=False)
    (left, top), (right, bottom) = centres.min(axis=0) - 0.6, centres.max(axis=0) + 0.6
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal", xticks=[], yticks=[])
    ax.set_frame_on(False)
    return cells


def _draw_patches(
    ax: Axes, grid: Grid, labels: np.ndarray, names: list[str], each_cell: bool = False
) -> None:
    colours = np.array([*layout.tints(grid, labels, len(names)), layout.NO_ROWS])
    _draw_cells(ax, grid, facecolors=colours[labels])
    sides = list(layout.borders(grid, labels))
    ax.add_collection(LineCollection(sides, colors="white", linewidths=1.5, capstyle="round"))
    for across, down, text in layout.captions(grid, labels, names, each_cell):
        ax.text(across, down, literal(text), ha="center", va="center_baseline", size=8)
