"""From a survey's summary to the encoder: each column's scaling or categories."""

import warnings

import numpy as np

from kohonet.layers.encoder import Encoder, infinity_error
from kohonet.layers.transforms import Transform
from kohonet.rows.counting import FEWEST_ROWS, choose_categories
from kohonet.rows.summary import Summary
from kohonet.tables.categories import NO_CATEGORY, UNLISTED
from kohonet.tables.names import listed


def fit_encoder(
    summary: Summary, transforms: list[Transform], scale: str | None, centred: bool, coding: bool
) -> Encoder:
    """Ranks are added later, from a sample.

    With `coding`, a text column of many categories becomes one feature, its category's code.
    """
    moments, names = summary.moments, summary.names
    _check_columns(summary)
    offset, gain = _scaling(summary, scale, centred)
    categories: list[list[str] | None] = [None] * len(names)
    means = [[mean] for mean in (moments.mean - offset) * gain]
    coded = {}
    for column, counts in summary.texts.items():
        if counts:
            choice = choose_categories(names[column], counts, summary.n_rows, coding)
            categories[column], offset[column], gain[column] = choice.names, 0, 1
            means[column] = [UNLISTED] if choice.is_coded else choice.shares.tolist()
            if choice.is_coded:
                coded[column] = float(choice.shares.sum())
    if unique := [names[n] for n, known in enumerate(categories) if known == NO_CATEGORY]:
        warnings.warn(
            f"Left out, as text that never recurs: {listed(unique)}. "
            f"A category needs {FEWEST_ROWS} rows.",
            stacklevel=2,
        )
    return Encoder(
        names,
        summary.named,
        categories,
        offset,
        gain,
        gaps=(moments.weight > 0) & moments.gaps,
        means=np.array([mean for column in means for mean in column], np.float32),
        coded=sorted(coded),
        coded_shares=[coded[column] for column in sorted(coded)],
        kinds=[
            "number" if kind == "text" and known is None else kind
            for kind, known in zip(summary.kinds, categories, strict=True)
        ],
        transforms=transforms,
        notations={name: own for name, own in summary.notations.items() if own.kind != "text"},
    )


def _check_columns(summary: Summary) -> None:
    moments, names = summary.moments, summary.names
    if not summary.n_rows:
        raise ValueError("All the sample weights are zero, so there is nothing to learn from.")
    if (infinite := (moments.low == -np.inf) | (moments.high == np.inf)).any():
        raise infinity_error(names, infinite)
    empty = moments.weight == 0
    if empty.all():
        raise ValueError("Every cell of the table is empty.")
    if (vast := ~np.isfinite(moments.squares)).any():
        raise ValueError(f"Column {names[vast.argmax()]!r} holds values beyond 1e150.")
    if lacking := [names[column] for column in np.flatnonzero(empty)]:
        warnings.warn(f"Left out, because wholly empty: {listed(lacking)}.", stacklevel=2)


def _scaling(summary: Summary, scale: str | None, centred: bool) -> tuple[np.ndarray, np.ndarray]:
    moments, empty = summary.moments, summary.moments.weight == 0
    # One wild value can drag the mean so far that float32 loses the other rows' digits.
    lower, median, upper = summary.quartiles
    dragged = np.abs(moments.mean - median) > 1000 * np.where(upper > lower, upper - lower, 1)
    offset, spread = np.where(dragged, median, moments.mean) * centred, moments.high - moments.low
    if scale is None:
        if (widest := spread.max()) > 1e15 or 0 < widest < 1e-18:  # distances square in float32
            name = summary.names[spread.argmax()]
            raise ValueError(f"Column {name!r} spans {widest:.0e}, so it cannot stay unscaled.")
        spread = np.ones(len(empty))
    elif scale == "minmax":
        offset = moments.low
    else:
        squares = moments.squares / np.where(empty, 1, moments.weight)
        spread = np.where((spread > 0) & (squares > 0), np.sqrt(np.abs(squares)), spread)
        # A constant that is not centred must not outweigh the other columns by its units.
        spread = np.where(spread > 0, spread, np.abs(moments.mean - offset))
    gain = 1 / np.where(spread > 0, spread, 1)
    return np.where(empty, 0, offset), np.where(empty, 0, gain)
