"""What all Matplotlib plots share."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from kohonet.tables.cells import spelling
from kohonet.views.colours import INK, WHITE
from kohonet.views.wording import shorten


def axes(ax: Axes | None, width: float = 6.4, height: float = 4.4) -> Axes:
    return plt.subplots(figsize=(width, height), layout="constrained")[1] if ax is None else ax


def literal(text: object, most: int = 40) -> str:
    """Users' text as Matplotlib must get it, or "$5 to $10" would be set as a formula."""
    text = shorten(spelling(text), most)
    return text.replace("$", r"\$") if plt.rcParams["text.parse_math"] else text


def add_legend(
    ax: Axes, keys: Sequence[Artist | str], names: Sequence[object], **style: Any
) -> None:
    """Beside the plot, with a line or a colour for each name."""
    handles = [Patch(color=key) if isinstance(key, str) else key for key in keys]
    # The names go in afterwards, since Matplotlib drops one that begins with an underscore.
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    legend = ax.legend(handles, [""] * len(handles), **beside | style)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(literal(name, 24))


def heat_map(
    ax: Axes, shades: Any, texts: Any, lines: list[str], columns: list[str], **style: Any
) -> Any:
    """A shaded table. `texts` are written in its cells, unless they are None."""
    image = ax.imshow(shades, interpolation="nearest", **style)
    size = 10 if max(len(lines), len(columns)) < 12 else 7
    down, across = (range(0, len(names), -(-len(names) // 50)) for names in (lines, columns))
    slant: Any = {"rotation": 45, "ha": "right"} if max(map(len, columns)) > 3 else {}
    ax.set_xticks(
        across,
        [literal(columns[n], 20) for n in across],
        size=size,
        rotation_mode="anchor",
        **slant,
    )
    ax.set_yticks(down, [literal(lines[n], 24) for n in down], size=size)
    for (line, column), text in np.ndenumerate(np.array([] if texts is None else texts, str)):
        if text:
            is_dark = np.mean(image.to_rgba(shades[line, column])[:3]) < 0.5
            ax.text(
                column, line, text, ha="center", va="center", c=WHITE if is_dark else INK, size=size
            )
    return image


def unframe(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    return ax
