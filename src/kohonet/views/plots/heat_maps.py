"""Shaded tables and counts, for single plots and a report's pictures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.ticker import LogLocator

from kohonet.analysis.reporting.mistakes import NumberMistakes
from kohonet.analysis.reporting.regions import Regions
from kohonet.views import colours
from kohonet.views.plots.drawing import heat_map, literal, unframe
from kohonet.views.wording import heading, measured

MOST_WRITTEN = 30  # lines or columns, for figures in the cells


def draw_counts(ax: Axes, counts: np.ndarray, lines: list[str], columns: list[str]) -> None:
    """Each line is shaded by its own shares."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    texts = np.where(counts, counts.astype(str), "") if max(counts.shape) <= MOST_WRITTEN else None
    heat_map(ax, shares, texts, lines, columns, cmap="Blues", vmin=0, vmax=1, aspect="auto")


def draw_profiles(ax: Axes, regions: Regions) -> None:
    profiles = regions.profiles
    image = heat_map(
        ax,
        np.nan_to_num([profile.shades for profile in profiles]),
        [[measured(value, each.measure) for value in each.values] for each in profiles],
        [heading(profile.measure) for profile in profiles],
        list(map(str, regions.numbers)),
        cmap=LinearSegmentedColormap.from_list("deviations", colours.BELOW_AND_ABOVE),
        vmin=-1,
        vmax=1,
        aspect="auto",
    )
    bar = ax.figure.colorbar(image, ax.inset_axes((1.02, 0, 0.025, 1)))
    bar.set_ticks([-1, 0, 1], labels=["below", "all rows", "above"])
    ax.set(title="Each region's medians and shares", xlabel="Region")


def draw_predictions(ax: Axes, mistakes: NumberMistakes, target: str) -> None:
    edges, counts = mistakes.edges, np.ma.masked_equal(mistakes.counts.T, 0)
    shades = LinearSegmentedColormap.from_list("rows", colours.FEW_TO_MANY)
    mesh = unframe(ax).pcolormesh(
        edges, edges, counts, cmap=shades, norm=LogNorm(1, max(10, counts.max()))
    )
    ax.figure.colorbar(
        mesh,
        ax.inset_axes((1.03, 0, 0.04, 1)),
        label="Rows",
        format="{x:,.0f}",
        ticks=LogLocator(subs=(1, 3)),
    ).minorticks_off()
    if mistakes.is_logarithmic:
        ax.set(xscale="log", yscale="log")
    else:
        ax.locator_params(nbins=5)
    ax.plot(edges[[0, -1]], edges[[0, -1]], color=colours.ORANGE)
    ax.set(xlabel=f"True {literal(target)}", ylabel=f"Predicted {literal(target)}", aspect="equal")
    ax.set_title("Predicted against true")
