"""Plots of a fitted `SelfOrganizingMap`."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from kohonet.analysis.reporting.classes import Classes, commonest, tally
from kohonet.analysis.reporting.findings import profile_regions
from kohonet.layers.grid import Grid
from kohonet.tables.cells import spelling
from kohonet.tables.names import listed
from kohonet.views import colours, layout
from kohonet.views.plots import cells
from kohonet.views.plots.drawing import add_legend, axes, literal
from kohonet.views.plots.heat_maps import draw_profiles

MOST_PLANES = 24  # in one figure, where the user names none


def plot_cells(
    som: Any, values: Any, ax: Axes | None = None, *, title: object = "", **style: Any
) -> Axes:
    """Colour each cell by a number.

    Parameters
    ----------
    som : SelfOrganizingMap
    values : array of shape (cells,) or the map's shape
        NaN is grey.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.
    title : str, optional
    **style : dict
        `cmap`, `vmin` and `vmax`, as in Matplotlib.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> ax = views.plot_cells(som, som.summarize(X, y), title="Mean class")
    """
    grid, values = _grid(som), np.asarray(values, float).ravel()
    if len(values) != len(grid):
        raise ValueError(f"The map has {len(grid)} cells, but there are {len(values)} values.")
    ax, limits = axes(ax), (style.pop("vmin", None), style.pop("vmax", None))
    cells.draw_numbers(ax, grid, values, limits, **style)
    ax.set_title(literal(title, 60))
    return ax


def plot_u_matrix(som: Any, ax: Axes | None = None) -> Axes:
    """Each cell's distance from its neighbours: bright ridges part clusters.

    Distances far beyond the rest share the last colour, so that outliers do not darken the map.

    Parameters
    ----------
    som : SelfOrganizingMap
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> ax = views.plot_u_matrix(som)
    """
    heights = som.u_matrix()
    low, high = colours.ridge_limits(heights)
    return plot_cells(som, heights, ax, title="Distance to neighbouring cells", vmin=low, vmax=high)


def plot_hits(som: Any, X: Any, ax: Axes | None = None, *, sample_weight: Any = None) -> Axes:
    """How many of these rows, or how much of their weight, each cell wins.

    Parameters
    ----------
    som : SelfOrganizingMap
    X : array or frame of shape (rows, columns)
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.
    sample_weight : array of shape (rows,), optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> ax = views.plot_hits(som, X)
    """
    hits = som.hits(X, sample_weight)
    title = "Rows in each cell" if sample_weight is None else "Weight in each cell"
    return plot_cells(som, np.where(hits > 0, hits, np.nan), ax, title=title, vmin=0)


def plot_component(som: Any, column: str | int, ax: Axes | None = None) -> Axes:
    """One column of the prototypes, in the user's units.

    Parameters
    ----------
    som : SelfOrganizingMap
    column : str or int
        A name or a position. A category is named "column=text", and its plane is a share.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> ax = views.plot_component(som, "petal width (cm)")
    """
    return plot_components(som, [column], axes(ax))[0]


def plot_components(som: Any, columns: Any = None, ax: Any = None) -> list[Axes]:
    """Several columns' planes, side by side. A text column has one for each category.

    Parameters
    ----------
    som : SelfOrganizingMap
    columns : sequence of str or int, optional
        Names or positions; by default the first 24 planes.
    ax : array of Axes, optional
        At least one for each plane; a new pyplot figure otherwise.

    Returns
    -------
    list of Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> panels = views.plot_components(som, [0, 2])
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
    """A pie of the classes in each cell or, with more than eight, the commonest and its name.

    Parameters
    ----------
    som : SelfOrganizingMap
    X : array or frame of shape (rows, columns)
    y : array of shape (rows,)
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.
    label : object, optional
        Shade the cells by this class's share instead.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> ax = views.plot_class_shares(som, X, y)
    """
    grid, y = _grid(som), pd.Series(y)
    if label is not None:
        if not (y == label).any():
            raise ValueError(f"No row has the class {label!r}.")
        shares = som.summarize(X, (y == label).astype(float).where(y.notna()).to_numpy())
        return plot_cells(som, shares, ax, title=f"Share of {label}", vmin=0, vmax=1)
    ax, classes = axes(ax), Classes.of(y)
    if not classes:
        raise ValueError("No row has a label.")
    counts = tally(_winners(som, X, y, "labels"), len(grid), classes.codes(y), len(classes))
    if len(classes) > len(colours.PALETTE):
        cells.draw_classes(ax, grid, counts, commonest(counts), classes.names)
        ax.set_title("Commonest class in each cell")
        return ax
    cells.draw_cells(ax, grid, facecolors=colours.NO_ROWS)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    for colour, share, end in zip(colours.PALETTE, shares.T, shares.cumsum(axis=1).T, strict=False):
        turns = 2 * np.pi * np.linspace(end - share, end, 30, axis=1)
        arcs = 0.47 * np.dstack([np.sin(turns), -np.cos(turns)])
        slices = layout.centres(grid)[:, None] + np.pad(arcs, [(0, 0), (1, 0), (0, 0)])
        ax.add_collection(PolyCollection(list(slices[share > 0]), facecolors=colour, linewidths=0))
    add_legend(ax, colours.PALETTE[: len(classes)], classes.names)
    ax.set_title("Classes in each cell")
    return ax


def plot_regions(som: Any, n_regions: int | None = None, ax: Axes | None = None) -> Axes:
    """The map's regions, with their numbers.

    Parameters
    ----------
    som : SelfOrganizingMap
    n_regions : int, optional
        As in `SelfOrganizingMap.regions`.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> ax = views.plot_regions(som, 3)
    """
    regions, ax = som.regions(n_regions), axes(ax)
    cells.draw_regions(ax, som.grid_, regions)
    cells.draw_borders(ax, som.grid_, regions)
    cells.draw_captions(ax, som.grid_, regions, [str(n) for n in range(regions.max() + 1)])
    ax.set_title("Regions")
    return ax


def plot_profiles(som: Any, X: Any, n_regions: int | None = None, ax: Axes | None = None) -> Axes:
    """A heat map of each region's medians and shares of categories, beside those of all rows.

    It holds the 40 that matter most, and the 30 largest regions.

    Parameters
    ----------
    som : SelfOrganizingMap
    X : array or frame of shape (rows, columns)
    n_regions : int, optional
        As in `SelfOrganizingMap.regions`.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> ax = views.plot_profiles(som, X, 3)
    """
    regions = profile_regions(som, X, n_regions)
    if not regions.profiles:
        raise ValueError("No column has enough different values for a profile.")
    ax = axes(ax, 3.6 + 0.7 * len(regions.numbers), 1.4 + 0.3 * len(regions.profiles))
    draw_profiles(ax, regions)
    return ax


def plot_row_names(som: Any, X: Any, names: Any, ax: Axes | None = None) -> Axes:
    """Each row's name in its cell, over the regions. It suits a small table.

    Parameters
    ----------
    som : SelfOrganizingMap
    X : array or frame of shape (rows, columns)
    names : array of shape (rows,)
        A cell has room for five; those nearest to its prototype come first.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import SelfOrganizingMap, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> ax = views.plot_row_names(som, X[::5], X.index[::5])
    """
    grid, names, regions = _grid(som), pd.Series(names), som.regions()
    winners, order = _winners(som, X, names, "names"), np.argsort(som.distances(X), kind="stable")
    by_cell = names.iloc[order].map(spelling, na_action="ignore").groupby(winners[order])
    written = by_cell.agg(lambda own: own.dropna().tolist())
    ax = axes(ax, *np.clip([grid.n_columns, 0.9 * grid.n_rows], 5, 16))
    cells.draw_regions(ax, grid, regions)
    cells.draw_borders(ax, grid, regions)
    cells.draw_row_names(ax, grid, [written.get(cell, []) for cell in range(len(grid))])
    return ax


def _grid(som: Any) -> Grid:
    som.fitted_encoder()  # says so if the map is not fitted
    return som.grid_


def _winners(som: Any, X: Any, beside: pd.Series, what: str) -> np.ndarray:
    if len(winners := som.predict(X)) != len(beside):
        raise ValueError(f"There are {len(winners)} rows, but {len(beside)} {what}.")
    return winners


def _features(encoder: Any, column: str | int) -> Sequence[int]:
    if column in encoder.columns:
        column = encoder.columns.index(column)
    elif column in encoder.feature_names:
        return [encoder.feature_names.index(column)]
    if column not in range(len(encoder.columns)):
        raise ValueError(f"The map has no column {column!r}; it has {listed(encoder.columns)}.")
    return np.flatnonzero(encoder.sources == column).tolist()
