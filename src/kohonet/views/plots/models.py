"""Plots of training and of answers. Each draws on `ax`, or on a new figure, and returns it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from kohonet.analysis.reporting.classes import Classes, tally
from kohonet.analysis.reporting.mistakes import NumberMistakes
from kohonet.tables.names import listed
from kohonet.views.colours import DISTINCT, INK, PALETTE
from kohonet.views.plots.drawing import add_legend, axes, literal, unframe
from kohonet.views.plots.heat_maps import draw_counts, draw_predictions

CURVES = {"errors_": "Quantization error", "mistakes_": "Mistakes", "loss_curve_": "Loss"}
MARKERS = "os^DvP"  # with the colours, 120 classes look different
RESOLUTION = 250
MOST_POINTS = 5000
MOST_KEYS = 30  # in a legend


def plot_training(model: Any, ax: Axes | None = None) -> Axes:
    """By epoch: a map's quantization error, a perceptron's mistakes, or a network's loss.

    Parameters
    ----------
    model : estimator
        One that trained by epochs.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import Perceptron, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = Perceptron(random_state=0).fit(X, y)
    >>> ax = views.plot_training(model)
    """
    model.fitted_encoder()
    if not (kept := [name for name in CURVES if len(getattr(model, name, ()))]):
        raise ValueError(f"This {type(model).__name__} has no curve: it did not train by epochs.")
    return _plot_curve(getattr(model, kept[0]), CURVES[kept[0]], ax)


def plot_mistakes(model: Any, ax: Axes | None = None) -> Axes:
    """A perceptron's mistakes in each epoch.

    Parameters
    ----------
    model : Perceptron
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import Perceptron, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = Perceptron(random_state=0).fit(X, y)
    >>> ax = views.plot_mistakes(model)
    """
    model.fitted_encoder()
    if not hasattr(model, "mistakes_"):
        raise ValueError("Only a Perceptron counts its mistakes; plot_training takes the others.")
    ax = _plot_curve(model.mistakes_, "Mistakes", ax)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def _plot_curve(values: Any, what: str, ax: Axes | None) -> Axes:
    ax, epochs = unframe(axes(ax)), np.arange(1, len(values) + 1)
    ax.plot(epochs, values, color=PALETTE[5], marker="o" if len(values) <= 50 else "")
    ax.set(xlabel="Epoch", ylabel=what)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def plot_decision_regions(
    model: Any, X: Any, y: Any, ax: Axes | None = None, *, columns: Any = None
) -> Axes:
    """The answer over the plane of two number columns, with the rows.

    Other columns are held at their medians or commonest categories, so with more than two a row
    may lie in another class's region and still be answered rightly.

    Parameters
    ----------
    model : classifier
    X : array or frame of shape (rows, columns)
    y : array of shape (rows,)
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.
    columns : pair of str or int, optional
        By default the first two that hold numbers.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import Perceptron, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = Perceptron(random_state=0).fit(X, y)
    >>> ax = views.plot_decision_regions(model, X, y, columns=[2, 3])
    """
    encoder = model.fitted_encoder()
    frame = pd.DataFrame(encoder.select(X)).set_axis(encoder.columns, axis=1)
    y = pd.Series(y)
    if len(y) != len(frame):
        raise ValueError(f"There are {len(frame)} rows, but {len(y)} labels.")
    numbers = list(frame.columns.delete(encoder.text_columns))
    pair = numbers[:2] if columns is None else columns
    pair = [frame.columns[c] if c in range(frame.shape[1]) else c for c in pair]
    if len(set(pair)) != 2 or not set(pair) <= set(numbers):
        raise ValueError(f"Decision regions need two number columns; there are {listed(numbers)}.")

    points = frame[pair].astype(float).to_numpy()
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    margin = np.where(high > low, (high - low) / 12, 1)
    across, up = np.linspace(low - margin, high + margin, RESOLUTION).T
    typical = frame[:1].reset_index(drop=True).astype(object)
    for name, cells in frame.items():
        usual = cells.mode() if name not in numbers else [cells.median()]
        typical[name] = usual[0] if len(usual) else None
    line = typical.loc[[0] * RESOLUTION].assign(**{pair[0]: across})
    answers = [model.predict(line.assign(**{pair[1]: level})) for level in up]

    classes = Classes.of(y, model.classes_)
    colours = np.resize(DISTINCT, len(classes.names))
    answered = classes.codes(pd.Series(np.concatenate(answers))).reshape(RESOLUTION, -1)
    ax, extent = axes(ax), (across[0], across[-1], up[0], up[-1])
    shades = to_rgba_array(colours, 0.3)[answered]
    ax.imshow(shades, extent=extent, origin="lower", aspect="auto", interpolation="nearest")

    shown = np.random.default_rng(0).permutation(len(y))[:MOST_POINTS]
    codes, keys = classes.codes(y)[shown], []
    size = np.clip(6000 / len(shown), 6, 30)
    for code, colour in enumerate(colours):
        marker = MARKERS[(code + code // len(DISTINCT)) % len(MARKERS)]
        own = points[shown[codes == code]]
        ax.scatter(own[:, 0], own[:, 1], size, colour, marker=marker, ec=INK, lw=0.3)
        keys.append(Line2D([], [], color=colour, marker=marker, linestyle=""))
    if len(keys) <= MOST_KEYS:
        add_legend(ax, keys, classes.names)
    ax.set(xlabel=literal(pair[0]), ylabel=literal(pair[1]))
    return ax


def plot_confusion_matrix(y: Any, predicted: Any, ax: Axes | None = None) -> Axes:
    """Rows by true class and answer, each line shaded by its shares.

    Parameters
    ----------
    y, predicted : array of shape (rows,)
        The answers should be for rows that the model did not train on.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import Perceptron, views
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = Perceptron(random_state=0).fit(X[::2], y[::2])
    >>> ax = views.plot_confusion_matrix(y[1::2], model.predict(X[1::2]))
    """
    y, predicted = _paired(y, predicted)
    classes = Classes.of(y, predicted)
    counts = tally(classes.codes(y), len(classes), classes.codes(predicted), len(classes))
    side = np.clip(0.3 * len(classes) + 2, 4.4, 10)
    ax = axes(ax, side, side)
    draw_counts(ax, counts, classes.names, classes.names)
    ax.set(xlabel="Answer", ylabel="True class", aspect="equal")
    return ax


def plot_predictions(y: Any, predicted: Any, ax: Axes | None = None) -> Axes:
    """Predicted numbers against true ones, as counts of rows. On the line they are equal.

    Parameters
    ----------
    y, predicted : array of shape (rows,)
        The answers should be for rows that the model did not train on.
    ax : Axes, optional
        Where to draw; a new pyplot figure otherwise.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import KohonenRegressor, views
    >>> X = load_iris(as_frame=True).data
    >>> y = X.pop("petal width (cm)")
    >>> model = KohonenRegressor(random_state=0).fit(X[::2], y[::2])
    >>> ax = views.plot_predictions(y[1::2], model.predict(X[1::2]))
    """
    y, predicted = _paired(y, predicted)
    pairs = np.array([side.to_numpy(float, na_value=np.nan) for side in (y, predicted)])
    if not (known := np.isfinite(pairs).all(axis=0)).any():
        raise ValueError("No row has both a true and a predicted value.")
    ax = axes(ax, 5.6, 4.8)
    draw_predictions(ax, NumberMistakes.of(*pairs[:, known]), str(y.name or "value"))
    return ax


def _paired(y: Any, predicted: Any) -> tuple[pd.Series, pd.Series]:
    y, predicted = pd.Series(y), pd.Series(predicted)
    if len(y) != len(predicted):
        raise ValueError(f"There are {len(y)} labels, but {len(predicted)} predictions.")
    return y, predicted
