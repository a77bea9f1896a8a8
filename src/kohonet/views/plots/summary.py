"""A report's main pictures in one figure, under its headline. They tell no more than its page."""

from collections.abc import Callable, Iterator
from functools import partial
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from kohonet.analysis.reporting.effects import Effect, effect_range
from kohonet.analysis.reporting.findings import Findings, MapFindings, ModelFindings
from kohonet.analysis.reporting.map_content import MapContent, Plane
from kohonet.analysis.reporting.mistakes import ClassMistakes, NumberMistakes
from kohonet.views import colours
from kohonet.views.headlines import headline, trust
from kohonet.views.plots import cells, heat_maps
from kohonet.views.plots.drawing import add_legend, literal, unframe
from kohonet.views.plots.results import draw_importances
from kohonet.views.wording import class_name, classes_title, heading, measured, region_names

Picture = Callable[[Axes], object]
SMALL_PICTURES = 4


def plot_findings(found: Findings) -> Figure:
    """The map and one more large picture, above a row of small ones. Its shape is a slide's."""
    if isinstance(found, ModelFindings):
        large, *small = _of_model(found)
    else:
        assert isinstance(found, MapFindings)
        large, *small = _of_map(found)
    has_names = found.map.names is not None
    figure = Figure(figsize=(16, 13 if has_names else 9), layout="constrained")
    title = f"{found.rows.title}: " * bool(found.rows.title) + "".join(headline(found))
    figure.suptitle(fill(literal(title, 250), 110), size=17)
    rows = figure.add_gridspec(3, height_ratios=[0.1, 3.2 if has_names else 1.9, 1], hspace=0.04)
    figure.add_subfigure(rows[0]).text(
        0.5, 0.5, fill(literal(" ".join(trust(found)), 500), 170), ha="center", va="center", size=12
    )
    upper = rows[1].subgridspec(1, 2, width_ratios=[2 if has_names else 1.1, 1], wspace=0.06)
    main = figure.add_subplot(upper[0])
    _draw_map(main, found)
    large(figure.add_subplot(upper[1]))
    lower = rows[2].subgridspec(1, SMALL_PICTURES, wspace=0.06)
    for place, picture in enumerate(small[:SMALL_PICTURES]):
        picture(figure.add_subplot(lower[place]))
    if found.map.names is not None:
        cells.draw_row_names(main, found.map.grid, found.map.names)
    return figure


def _of_model(found: ModelFindings) -> Iterator[Picture]:
    if isinstance(found.mistakes, NumberMistakes):
        target = found.rows.target or "value"
        yield partial(heat_maps.draw_predictions, mistakes=found.mistakes, target=target)
    elif isinstance(found.mistakes, ClassMistakes):
        yield partial(_draw_confusions, matrix=found.mistakes.matrix, content=found.map)
    yield partial(draw_importances, importances=found.importances, most=8)
    for effect in found.effects:
        yield partial(_draw_effect, effect=effect, found=found)


def _of_map(found: MapFindings) -> Iterator[Picture]:
    content = found.map
    if found.regions.n_all > 1 and found.regions.profiles:
        yield partial(heat_maps.draw_profiles, regions=found.regions)
        if found.class_table is not None:
            yield partial(_draw_matches, found=found)
    yield partial(_draw_heights, content=content)
    yield partial(draw_importances, importances=found.importances, most=8)
    for plane in content.planes:
        yield partial(_draw_plane, content=content, plane=plane)


def _draw_map(ax: Axes, found: Findings) -> None:
    content, grid, regions = found.map, found.map.grid, found.map.regions
    is_bare, is_cut = content.names is not None, regions is not None and regions.max() > 0
    if content.classes:
        counts, names = content.class_counts, content.classes.names
        cells.draw_classes(ax, grid, counts, content.labels, names, is_bare)
        ax.set_title(literal(classes_title(found.rows.target), 80))
        is_bare |= len(names) > len(colours.PALETTE)
    elif regions is not None and is_cut and not content.target:
        cells.draw_regions(ax, grid, regions)
        ax.set_title("The regions")
        if is_bare and (count := regions.max() + 1) <= len(colours.DISTINCT):
            add_legend(ax, colours.tints(grid, regions, count), region_names(range(count)))
    else:
        _draw_plane(ax, content, content.target or content.sizes)
    if regions is not None and is_cut:
        cells.draw_borders(ax, grid, regions)
        if not is_bare:
            cells.draw_captions(ax, grid, regions, region_names(range(regions.max() + 1)))


def _draw_plane(ax: Axes, content: MapContent, plane: Plane) -> None:
    bar = cells.draw_numbers(ax, content.grid, plane.means, colours.colour_limits(plane.means))
    bar.ax.yaxis.set_major_formatter(lambda value, _: measured(value, plane.measure))
    if content.regions is not None:
        cells.draw_borders(ax, content.grid, content.regions, 0.7)
    ax.set_title(literal(heading(plane.measure)))


def _draw_heights(ax: Axes, content: MapContent) -> None:
    cells.draw_numbers(ax, content.grid, content.heights, colours.ridge_limits(content.heights))
    ax.set_title("Gaps between cells (1 is usual)")


def _draw_confusions(ax: Axes, matrix: np.ndarray, content: MapContent) -> None:
    assert content.classes
    heat_maps.draw_counts(ax, matrix, content.classes.names, content.classes.names)
    ax.set(title="The answers that held-out rows got", xlabel="Answer", ylabel="True class")
    ax.set_box_aspect(1)


def _draw_matches(ax: Axes, found: MapFindings) -> None:
    assert found.map.classes
    assert found.class_table is not None
    regions = list(map(str, found.regions.numbers))
    heat_maps.draw_counts(ax, found.class_table, found.map.classes.names, regions)
    ax.set(title="Rows of each class in each region", xlabel="Region")


def _draw_effect(ax: Axes, effect: Effect, found: ModelFindings) -> None:
    classes, target, curves = found.map.classes, found.rows.target, effect.curves
    levels, inks = effect.levels[effect.recorded], [colours.BLUE]
    if classes and len(classes) > 2:
        palette = colours.label_colours(found.map.grid, found.map.labels, len(classes))
        inks = [palette[classes.names.index(str(curve.label))] for curve in curves]
    for number, (curve, ink) in enumerate(zip(curves, inks, strict=True)):
        answers, height = curve.answers[effect.recorded], 0.8 / len(curves)
        if effect.is_line:
            ax.plot(levels, answers, color=ink, linewidth=2.5)
        else:
            ax.barh(
                np.arange(len(levels)) + height * (number + 0.5) - 0.4, answers, height, color=ink
            )
    if effect.is_line:
        ax.xaxis.set_major_locator(MaxNLocator(3))
        ax.xaxis.set_major_formatter(lambda value, _: measured(value, effect.measure))
    else:
        ax.set_yticks(range(len(levels)), [literal(level, 16) for level in levels])
        ax.invert_yaxis()
    low, high = effect_range(found.effects)
    ax.update_datalim([(low, low), (high, high)], not effect.is_line, effect.is_line)
    ax.autoscale_view()
    answer_axis = ax.yaxis if effect.is_line else ax.xaxis
    names = [class_name(str(curve.label), target) for curve in curves]
    if classes:
        answer_axis.set_major_formatter(PercentFormatter(1, decimals=0))
        answer_axis.set_label_text("Chance" + f" of {literal(names[0], 24)}" * (len(names) == 1))
    else:
        answer_axis.set_label_text(fill(f"Predicted {literal(target or 'value', 24)}", 24))
    if len(names) > 1:
        add_legend(ax, inks, names, loc="best", bbox_to_anchor=None, frameon=True, fontsize=8)
    unframe(ax).set_title(f"Effect of {literal(effect.measure.column, 28)}")
