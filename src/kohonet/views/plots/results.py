"""Plots of what `compare` and `explain` return. Each draws on `ax`, or on a new figure."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from kohonet.tables.cells import spelling
from kohonet.views.colours import BLUE, GREY, INK, LINES, ORANGE
from kohonet.views.plots.drawing import add_legend, axes, literal, unframe
from kohonet.views.wording import class_name

MOST_BARS = 12
MOST_CURVES = 8


def plot_comparison(comparison: Any, ax: Axes | None = None) -> Axes:
    """Each network's error against its neurons, with standard errors.

    A large marker is the network as it was given. A model without neurons is a level line.

    Parameters
    ----------
    comparison : Comparison
        The result of `kohonet.compare`.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import compare, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> ax = views.plot_comparison(compare(X, y, models=["perceptron"], repeats=1, n_jobs=1))
    """
    ax, keys = unframe(axes(ax, width=7.6)), []
    curves = comparison.curves.sort_values("neurons")
    for number, given in enumerate(comparison.summary.itertuples()):
        colour = INK if given.model == "forest" else LINES[number % len(LINES)]
        if pd.isna(given.neurons):
            keys.append(ax.axhline(given.error, color=colour, linestyle="--", linewidth=1.2))
            continue
        marker, own = "os^DvP"[number % 6], curves[curves["model"] == given.model]
        neurons, errors, spread = own[["neurons", "error", "standard_error"]].to_numpy(float).T
        keys += ax.plot(neurons, errors, color=colour, marker=marker, markersize=4)
        ax.fill_between(neurons, errors - spread, errors + spread, color=colour, alpha=0.12, lw=0)
        ax.scatter(given.neurons, given.error, 80, colour, marker=marker, ec=INK, lw=0.6, zorder=3)
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    if not comparison.is_number:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Neurons in all", ylabel="Error on held-out rows")
    add_legend(ax, keys, comparison.summary["model"])
    return ax


def plot_explanation(explanation: Any, row: int = 0, ax: Axes | None = None) -> Axes:
    """What one row's cells added to its answer and, below, how prototypes voted.

    Parameters
    ----------
    explanation : Explanation
        The result of `kohonet.explain`.
    row : int, default=0
        A position.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import Perceptron, explain, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> explanation = explain(Perceptron(random_state=0).fit(X, y), X)
    >>> ax = views.plot_explanation(explanation, 100)
    """
    top = explanation.top_columns(row, MOST_BARS)
    names = [f"{literal(name, 28)} = {literal(cell, 20)}" for name, cell in top["value"].items()]
    ax = axes(ax, width=8.5, height=3.2 + 0.3 * len(top))
    ax = _plot_bars(names, top["contribution"], explanation.contributions.iloc[row], ax)
    if len(loudest := explanation.top_neighbourhoods(row)):
        places = len(ax.patches) + 0.9 + 1.6 * np.arange(len(loudest))
        ax.axhline(places[0] - 0.95, color=GREY, linewidth=0.6, linestyle=":")
        ax.barh(places, loudest["vote"], color=_by_sign(loudest["vote"]), alpha=0.5)
        portraits = [fill(literal(f"Prototypes: {text}", 180), 60) for text in loudest["portrait"]]
        ax.set_yticks(places, portraits, minor=True, size=8)
        ax.set_ylim(bottom=places[-1] + 0.8)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_title(f"Answer: {literal(explanation.headline(row), 80)}")
    if explanation.is_number:
        ax.set_xlabel("Taken from (left) or added to (right) a typical row's answer")
    else:
        ax.set_xlabel("Log-odds against (left) or for (right) the answer")
    return ax


def plot_importances(explanation: Any, ax: Axes | None = None) -> Axes:
    """The columns that move the answers most, over the rows that were explained.

    Parameters
    ----------
    explanation : Explanation
        The result of `kohonet.explain`.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import Perceptron, explain, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> explanation = explain(Perceptron(random_state=0).fit(X, y), X)
    >>> ax = views.plot_importances(explanation)
    """
    return draw_importances(ax, explanation.importances, MOST_BARS)


def plot_effect(explanation: Any, column: Any, ax: Axes | None = None) -> Axes:
    """Which way a column pushes the answer, and where: `explanation.effect(column)`, drawn.

    Numbers make a line and categories bars, for each class or for the number. Of many classes or
    categories, those that it moves most are kept.

    Parameters
    ----------
    explanation : Explanation
        The result of `kohonet.explain`.
    column : str
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import Perceptron, explain, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> explanation = explain(Perceptron(random_state=0).fit(X, y), X)
    >>> ax = views.plot_effect(explanation, "petal width (cm)")
    """
    effect, is_number = explanation.effect(column), explanation.is_number
    if effect.shape[1] == 2 and not is_number:  # one is the other's mirror image
        effect = effect.iloc[:, 1:]
    effect = effect.iloc[:, _largest(effect.abs().max(), MOST_CURVES)]
    inks = [BLUE] if effect.shape[1] == 1 else LINES[: effect.shape[1]]
    is_line = effect.index.dtype.kind in "iufM" and effect.index.notna().sum() > 2
    ax = unframe(axes(ax))
    (_draw_lines if is_line else _draw_bars)(ax, effect, inks)
    values, levels = (ax.yaxis, ax.xaxis) if is_line else (ax.xaxis, ax.yaxis)
    name = spelling(effect.columns[0])
    if not is_number:
        name = f"the log-odds of {class_name(name, None) if len(inks) == 1 else 'each class'}"
    values.set_label_text(literal(f"Added to {name}", 70))
    levels.set_label_text(literal(column))
    if len(inks) > 1:
        add_legend(ax, inks, effect.columns)
    return ax


def _draw_lines(ax: Axes, effect: pd.DataFrame, inks: list[str]) -> None:
    known = effect.index.notna()
    for (_, values), ink in zip(effect.items(), inks, strict=True):
        ax.plot(values[known], color=ink, marker="o", markersize=3)
        for value in values[~known]:
            ax.axhline(value, color=ink, linestyle=":")
    ax.axhline(0, color=INK, linewidth=0.8)
    if not known.all():
        ax.set_title("Dotted: the rows where it is not recorded", size=9, loc="right")


def _draw_bars(ax: Axes, effect: pd.DataFrame, inks: list[str]) -> None:
    effect, height = effect.iloc[_largest(effect.abs().max(axis=1), MOST_BARS)], 0.8 / len(inks)
    places = np.arange(len(effect))
    for number, ink in enumerate(inks):
        ax.barh(places + height * (number + 0.5) - 0.4, effect.iloc[:, number], height, color=ink)
    ax.set_yticks(places, ["not recorded" if pd.isna(n) else literal(n, 28) for n in effect.index])
    ax.invert_yaxis()
    ax.axvline(0, color=INK, linewidth=0.8)


def _largest(sizes: pd.Series, most: int) -> np.ndarray:
    return np.sort(np.argsort(-sizes.to_numpy(), kind="stable")[:most])


def draw_importances(ax: Axes | None, importances: pd.Series, most: int) -> Axes:
    top = importances[:most]
    ax = _plot_bars([literal(name, 28) for name in top.index], top, importances, ax)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.set(title="Columns that matter", xlabel="Share")
    return ax


def _by_sign(values: pd.Series) -> list[str]:
    return [BLUE if value >= 0 else ORANGE for value in values]


def _plot_bars(names: list[str], top: pd.Series, whole: pd.Series, ax: Axes | None) -> Axes:
    values, colours = top.tolist(), _by_sign(top)
    if n_others := len(whole) - len(top):
        names = [*names, f"{n_others:,} more, together"]
        values.append(whole.sum() - top.sum())
        colours.append(GREY)
    ax = unframe(axes(ax, height=1.4 + 0.3 * len(names)))
    ax.barh(range(len(names)), values, color=colours, tick_label=names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    return ax
