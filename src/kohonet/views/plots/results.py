"""Plots of what `compare` and `explain` return. Each draws on `ax`, or on a new figure."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from kohonet.views.layout import INK, PALETTE
from kohonet.views.plots.drawing import add_legend, axes, literal, unframe

TOWARD, AGAINST = PALETTE[5], PALETTE[1]
MOST_BARS = 12


def plot_comparison(comparison: Any, ax: Axes | None = None) -> Axes:
    """Each model's error against its neurons, with standard errors. A level line has no sizes."""
    ax, keys = unframe(axes(ax, width=7.6)), []
    curves = dict(list(comparison.curves.sort_values("neurons").groupby("model")))
    for number, (model, error) in enumerate(comparison.summary[["model", "error"]].to_numpy()):
        colour = INK if model == "forest" else PALETTE[number % len(PALETTE)]
        if (curve := curves.get(model)) is None:
            keys.append(ax.axhline(error, color=colour, linestyle="--", linewidth=1.2))
            continue
        marker = "os^DvP"[(number + number // len(PALETTE)) % 6]
        neurons, errors, spread = curve[["neurons", "error", "standard_error"]].to_numpy(float).T
        keys += ax.plot(neurons, errors, color=colour, marker=marker, markersize=5)
        ax.fill_between(neurons, errors - spread, errors + spread, color=colour, alpha=0.12, lw=0)
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel="Neurons in all", ylabel="Error on held-out rows")
    add_legend(ax, keys, comparison.summary["model"])
    return ax


def plot_explanation(explanation: Any, row: int = 0, ax: Axes | None = None) -> Axes:
    """What one row's cells added to its answer's log-odds and, below, how prototypes voted.

    `row` is a position.
    """
    top = explanation.top_columns(row, MOST_BARS)
    names = [f"{literal(name, 28)} = {literal(cell, 20)}" for name, cell in top["value"].items()]
    ax = axes(ax, width=8.5, height=3.2 + 0.3 * len(top))
    ax = _plot_bars(names, top["contribution"], explanation.contributions.iloc[row], ax)
    if len(loudest := explanation.top_neighbourhoods(row)):
        places = len(ax.patches) + 0.9 + 1.6 * np.arange(len(loudest))
        ax.axhline(places[0] - 0.95, color=PALETTE[-1], linewidth=0.6, linestyle=":")
        ax.barh(places, loudest["vote"], color=_by_sign(loudest["vote"]), alpha=0.5)
        portraits = [fill(literal(f"Prototypes: {text}", 180), 60) for text in loudest["portrait"]]
        ax.set_yticks(places, portraits, minor=True, size=8)
        ax.set_ylim(bottom=places[-1] + 0.8)
    label, probability = (explanation.answers[c].iat[row] for c in ("prediction", "probability"))
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set_title(f"Answer: {literal(label)}, with probability {probability:.3f}")
    ax.set_xlabel("Log-odds against (left) or for (right) the answer")
    return ax


def plot_importances(explanation: Any, ax: Axes | None = None) -> Axes:
    """The columns that move the answers most, over the rows that were explained."""
    top = explanation.importances[:MOST_BARS]
    ax = _plot_bars([literal(name) for name in top.index], top, explanation.importances, ax)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.set(title="Columns that matter", xlabel="Share of all contributions")
    return ax


def _by_sign(values: pd.Series) -> list[str]:
    return [TOWARD if value >= 0 else AGAINST for value in values]


def _plot_bars(names: list[str], top: pd.Series, whole: pd.Series, ax: Axes | None) -> Axes:
    values, colours = top.tolist(), _by_sign(top)
    if n_others := len(whole) - len(top):
        names = [*names, f"{n_others:,} more, together"]
        values.append(whole.sum() - top.sum())
        colours.append(PALETTE[-1])
    ax = unframe(axes(ax, height=1.4 + 0.3 * len(names)))
    ax.barh(range(len(names)), values, color=colours, tick_label=names)
    ax.set_ylim(len(names) - 0.4, -0.6)
    return ax
