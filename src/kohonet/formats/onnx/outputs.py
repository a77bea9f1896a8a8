"""A graph's outputs: from encoded rows to a label, or to a number and its interval."""

from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from kohonet.estimators.map_cells import NO_CELL
from kohonet.estimators.predictor import Predictor
from kohonet.estimators.som import SelfOrganizingMap
from kohonet.formats.onnx.graph import Tensor
from kohonet.formats.onnx.layers import forward
from kohonet.layers.outputs import Quantity, Values


class Output(NamedTuple):
    value: Tensor
    dtype: Any
    shape: tuple[int, ...] = ()  # of a row's


def output_names(model: Any) -> tuple[str, ...]:
    """All that a model of this kind may have; no input takes one of them."""
    if isinstance(getattr(model, "output_", None), Values):
        return "prediction", "lower", "upper"
    return "label", "probabilities", "distances"


def outputs_of(model: Any, features: Tensor, levels: np.ndarray) -> dict[str, Output]:
    """`levels` are the quantiles that bound a regressor's interval."""
    scores = forward(model.network_ if isinstance(model, Predictor) else model.layer_, features)
    if not isinstance(model, Predictor):
        cells = np.arange(model.layer_.n_neurons)
        if isinstance(model, SelfOrganizingMap):
            outputs = _choice(cells, scores.op("Neg"), distances=scores)
            empty = features.take(model.encoder_.telling(model.layer_.stretch)).op("IsNaN")
            no_value = empty.to(np.float32).op("ReduceMin", axes=[1], keepdims=0).to(bool)
            label = no_value.op("Where", np.int64(NO_CELL), outputs["label"].value)
            return outputs | {"label": Output(label, np.int64)}
        return _choice(cells, scores, probabilities=scores)
    if isinstance(model.output_, Values):
        each = _numbers(model.output_, features, scores, levels)
        return dict(zip(output_names(model), each, strict=True))
    return _choice(labels_of(model.output_.classes), scores, probabilities=scores.op("Softmax"))


def labels_of(classes: np.ndarray) -> np.ndarray:
    """In a type that every runtime has: bool, int64, double or string."""
    if classes.dtype.kind in "iu" and classes.max() <= np.iinfo(np.int64).max:
        return classes.astype(np.int64)
    if classes.dtype.kind in "bf":
        return classes.astype(bool if classes.dtype.kind == "b" else np.float64)
    return np.array([str(label) for label in classes], object)


def _choice(labels: np.ndarray, merits: Tensor, **matrices: Tensor) -> dict[str, Output]:
    best = merits.graph.op("Gather", labels, merits.op("ArgMax", axis=1, keepdims=0))
    others = {name: Output(each, np.float32, (len(labels),)) for name, each in matrices.items()}
    return {"label": Output(best, labels.dtype), **others}


def _numbers(output: Values, features: Tensor, scores: Tensor, levels: np.ndarray) -> list[Output]:
    """The prediction and the two quantiles, in float64: a target may lie far from zero."""
    graph, n_targets = scores.graph, len(output.quantities)
    parts = [
        _answers(quantity, features, scores.take([target]).to(np.float64), levels)
        for target, quantity in enumerate(output.quantities)
    ]
    joined = graph.op("Concat", *parts, axis=1)
    if output.names is None:
        return [Output(joined.take(place), np.float64) for place in range(3)]
    places = np.arange(3 * n_targets).reshape(n_targets, 3).T
    return [Output(joined.take(own), np.float64, (n_targets,)) for own in places]


def _answers(quantity: Quantity, features: Tensor, score: Tensor, levels: np.ndarray) -> Tensor:
    """As `Quantity.values`, and beside it `Quantity.quantiles`."""
    knots, misses = quantity.knots.astype(float), quantity.misses_at(levels).astype(float)
    ramps = [
        (score.op("Clip", low, high) - low) * (rise / (high - low))
        for low, high, rise in zip(knots[:-1], knots[1:], np.diff(misses, axis=0), strict=True)
        if high > low
    ]
    usual = reduce(add, ramps, score * np.zeros(len(levels)) + misses[0])
    spreads = forward(quantity.spread, features).op("Exp").to(np.float64)
    sides = usual.op("Less", np.float64(0)).op("Where", spreads.take([0]), spreads.take([1]))
    scores = score.op("Concat", score + usual * sides, axis=1)
    values = scores * np.float64(quantity.scale) + np.float64(quantity.offset)
    return values.op("Clip", np.float64(quantity.low), np.float64(quantity.high))
