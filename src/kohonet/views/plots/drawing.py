"""What all Matplotlib plots share."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from kohonet.tables.table import spelling
from kohonet.views.layout import shorten


def axes(ax: Axes | None, width: float = 6.4, height: float = 4.4) -> Axes:
    return plt.subplots(figsize=(width, height), layout="constrained")[1] if ax is None else ax


def literal(text: object, most: int = 40) -> str:
    """Users' text as Matplotlib must get it, or "$5 to $10" would be set as a formula."""
    text = shorten(spelling(text), most)
    return text.replace("$", r"\$") if plt.rcParams["text.parse_math"] else text


def add_legend(ax: Axes, keys: Sequence[Artist | str], names: Sequence[object]) -> None:
    """Beside the plot, with a line or a colour for each name."""
    handles = [Patch(color=key) if isinstance(key, str) else key for key in keys]
    # The names go in afterwards, since Matplotlib drops one that begins with an underscore.
    legend = ax.legend(
        handles, [""] * len(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(literal(name, 24))


def unframe(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    return ax
