"""The colours of plots and the report alike."""

from collections.abc import Sequence

import numpy as np

from kohonet.layers.grid import Grid

# Okabe and Ito's colours, which stay distinct under every common kind of colour blindness.
# Grey stands for their black, on which a name could not be read.
PALETTE = ["#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#F0E442", "#0072B2", "#D55E00", "#8C8C8C"]
# Twenty colours cannot all be told apart by everyone, so with these the names go on the map too.
DISTINCT = [
    *PALETTE,
    *("#6A3D9A", "#A6E07A", "#8C1D40", "#FFC9A8", "#1B5E20", "#C5B8F5", "#7A5230", "#9FF0E6"),
    *("#22306B", "#F0368F", "#8F9A1B", "#3D3D3D"),
]
LINES = [
    colour for colour in DISTINCT if colour not in ("#F0E442", "#FFC9A8")
]  # too faint as lines
BLUE, ORANGE, GREY = PALETTE[5], PALETTE[1], PALETTE[7]
NO_ROWS = "#EEEEEE"
INK = "#1D2733"
WHITE = "#FFFFFF"
_VIRIDIS = [
    *("#440154", "#472D7B", "#3B528B", "#2C728E", "#21918C"),
    *("#28AE80", "#5EC962", "#ADDC30", "#FDE725"),
]


def blend(stops: Sequence[str], share: float) -> str:
    """The colour that lies this share of the way along evenly spaced ones."""
    channels = np.array([list(bytes.fromhex(stop[1:])) for stop in stops]).T
    places = np.linspace(0, 1, len(stops))
    return "#" + bytes(round(np.interp(share, places, own)) for own in channels).hex().upper()


RAMP = [blend(_VIRIDIS, share) for share in np.linspace(0, 1, 25)]
FEW_TO_MANY = ["#CFE6F5", BLUE, "#00294A"]
BELOW_AND_ABOVE = ["#5AA7DB", WHITE, "#EE8A4D"]  # pale enough for dark text


def label_colours(grid: Grid, labels: np.ndarray, n_labels: int) -> list[str]:
    """A colour for each label. Where they must repeat, they do so seldom side by side."""
    if n_labels <= len(DISTINCT):
        return DISTINCT[:n_labels]
    first, second = (labels[cells] for cells in grid.edges())
    chosen = np.full(n_labels + 1, len(DISTINCT))  # none yet; the last stands for label -1
    for label in np.argsort(-np.bincount(labels + 1, minlength=n_labels + 1)[1:], kind="stable"):
        beside = np.bincount(chosen[second[first == label]], minlength=len(DISTINCT) + 1)
        chosen[label] = np.lexsort((np.bincount(chosen)[:-1], beside[:-1]))[0]
    return [DISTINCT[number] for number in chosen[:-1]]


def tints(grid: Grid, labels: np.ndarray, n_labels: int) -> list[str]:
    """Paler, as ground for the names that tell patches apart."""
    return [blend([WHITE, colour], 0.5) for colour in label_colours(grid, labels, n_labels)]


def colour_limits(values: np.ndarray, tail: float = 0.05) -> tuple[float, float]:
    """The range to shade. It leaves out values far beyond those between the two `tail` quantiles,
    which would turn every other cell one colour."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 0, 0
    low, high = np.quantile(known, [tail, 1 - tail])
    reach = 1.5 * (high - low) or np.inf
    return max(known.min(), low - reach), min(known.max(), high + reach)


def ridge_limits(heights: np.ndarray) -> tuple[float, float]:
    """For a U-matrix, where one stray row lifts seven cells."""
    return colour_limits(heights, tail=0.25)
