"""Each kind of layer's forward pass, in ONNX's operators. Tensors are float32, a row a row."""

from functools import reduce, singledispatch
from operator import add
from typing import Any

import numpy as np

from kohonet.formats.onnx.graph import Tensor
from kohonet.kernels.cmeans import NEAREST
from kohonet.layers.activation import Activation, GroupMean
from kohonet.layers.base import Beside, Chain, Layer, Sum
from kohonet.layers.dense import Dense, Relu
from kohonet.layers.effects import CategoryEffects
from kohonet.layers.fuzzy import FuzzySets, Membership
from kohonet.layers.grids import Grids
from kohonet.layers.kohonen import TINY, Kohonen
from kohonet.layers.linear import Linear
from kohonet.layers.radial import Radial
from kohonet.layers.scaling import BrokenLines, Fill


@singledispatch
def forward(layer: Layer, inputs: Tensor) -> Tensor:
    raise ValueError(f"A {type(layer).__name__} layer cannot be written as ONNX.")


@forward.register
def _chain(layer: Chain, inputs: Tensor) -> Tensor:
    for step in layer.layers:
        inputs = forward(step, inputs)
    return inputs


@forward.register
def _sum(layer: Sum, inputs: Tensor) -> Tensor:
    return reduce(add, [forward(branch, inputs) for branch in layer.layers])


@forward.register
def _beside(layer: Beside, inputs: Tensor) -> Tensor:
    return inputs.graph.op("Concat", *[forward(each, inputs) for each in layer.layers], axis=1)


@forward.register
def _linear(layer: Linear, inputs: Tensor) -> Tensor:
    return inputs @ _single(layer.weights)


@forward.register
def _dense(layer: Dense, inputs: Tensor) -> Tensor:
    return inputs @ _single(layer.weights) + _single(layer.bias)


@forward.register
def _relu(layer: Relu, inputs: Tensor) -> Tensor:
    return inputs.op("Relu")


@forward.register
def _fill(layer: Fill, inputs: Tensor) -> Tensor:
    empty = inputs.op("IsNaN")
    filled = empty.op("Where", _single(layer.values), inputs)
    if not len(layer.flagged):
        return filled
    return filled.op("Concat", empty.take(layer.flagged).to(np.float32), axis=1)


@forward.register
def _ranks(layer: BrokenLines, inputs: Tensor) -> Tensor:
    pieces = zip(layer.knots[:-1], layer.knots[1:], layer.slopes, strict=True)
    ramps = [(inputs.op("Min", high) - low).op("Relu") * rise for low, high, rise in pieces]
    return inputs.op("IsNaN").op("Where", inputs, reduce(add, ramps) + layer.base)


@forward.register
def _kohonen(layer: Kohonen, inputs: Tensor) -> Tensor:
    rows = inputs if layer.stretch is None else inputs * _single(layer.stretch)
    empty, prototypes = rows.op("IsNaN"), layer.place(layer.prototypes)
    rows, filled = empty.op("Where", 0, rows), empty.op("Not").to(np.float32)
    if layer.metric == "manhattan":
        return _manhattan(prototypes, rows, filled)
    if layer.metric == "euclidean":
        return _squared_distances(prototypes, rows, filled).op("Sqrt")
    rows = rows / ((rows * rows).total() + TINY).op("Sqrt")
    cosines = rows @ prototypes.T / (filled @ prototypes.T**2 + TINY).op("Sqrt")
    return (cosines.op("Neg") + 1).op("Relu")


@forward.register
def _radial(layer: Radial, inputs: Tensor) -> Tensor:
    metric, prototypes = _single(layer.metric), layer.place(layer.prototypes)
    rows = inputs * metric if metric.ndim == 1 else inputs @ metric
    if layer.manhattan:
        activations = _manhattan(prototypes, rows).op("Neg").op("Exp")
    else:
        activations = (_squared_distances(prototypes, rows) + 1).op("Reciprocal")
    return activations @ _single(layer.weights.T)


@forward.register
def _category_effects(layer: CategoryEffects, inputs: Tensor) -> Tensor:
    (n_inputs, n_summed), n_found = layer.weights.shape, layer.table.shape[1]
    parts, places = [inputs], np.arange(n_inputs)
    if len(layer.coded):
        lines = inputs.take(layer.coded).to(np.int64) + layer.offsets.astype(np.int64)
        parts.append(inputs.graph.op("Gather", layer.table, lines).op("Flatten"))
        found = n_inputs + np.arange(len(layer.coded) * n_found).reshape(-1, n_found)
        places[layer.coded] = found[:, 0]
        places = np.append(places, found[:, 1:])
    outputs = inputs.graph.op("Concat", *parts, axis=1).take(places)
    return outputs.op("Concat", inputs @ layer.weights, axis=1) if n_summed else outputs


@forward.register
def _grids(layer: Grids, inputs: Tensor) -> Tensor:
    n_grids, n_outputs, n_cells = layer.values.shape
    bits = _single(1 << np.arange(layer.cuts.shape[1]))
    values = layer.values.transpose(0, 2, 1).reshape(-1, n_outputs)

    def summed(row: Tensor) -> Tensor:
        exceeds = row.op("Gather", layer.features).op("Greater", layer.cuts).to(np.float32)
        cells = (exceeds @ bits).to(np.int64) + np.arange(n_grids, dtype=np.int64) * n_cells
        found = row.graph.op("Gather", values, cells)
        return found.op("ReduceSum", np.array([0], np.int64), keepdims=0)

    return inputs.graph.row_by_row(summed, inputs)


@forward.register
def _activation(layer: Activation, inputs: Tensor) -> Tensor:
    return _bell((inputs - inputs.least()) * np.exp(-_single(layer.log_widths)))


@forward.register
def _group_mean(layer: GroupMean, inputs: Tensor) -> Tensor:
    return inputs @ np.repeat(np.diag(_single(1 / layer.sizes)), layer.sizes, axis=0)


@forward.register
def _membership(layer: Membership, inputs: Tensor) -> Tensor:
    distances = forward(Kohonen(layer.centres), inputs).op("Max", _single(NEAREST))
    shares = (distances.least() / distances).op("Pow", _single(2 / (layer.fuzziness - 1)))
    return shares / shares.total()


@forward.register
def _fuzzy_sets(layer: FuzzySets, inputs: Tensor) -> Tensor:
    return _bell((inputs.take(layer.sources) - _single(layer.centres)) * _single(layer.sharpness))


def _bell(values: Tensor) -> Tensor:
    return (values * values).op("Neg").op("Exp")


def _squared_distances(
    prototypes: np.ndarray, rows: Tensor, filled: Tensor | None = None
) -> Tensor:
    """As products, which are fast; in float64, since their terms cancel."""
    columns, rows = prototypes.T.astype(np.float64), rows.to(np.float64)
    own = (columns**2).sum(axis=0) if filled is None else filled.to(np.float64) @ columns**2
    return (rows @ (-2 * columns) + (rows * rows).total() + own).to(np.float32).op("Relu")


def _manhattan(prototypes: np.ndarray, rows: Tensor, filled: Tensor | None = None) -> Tensor:
    """Row by row, so that no rows x prototypes x features tensor exists."""

    def distances(row: Tensor, counted: Tensor | None = None) -> Tensor:
        gaps = row - prototypes if counted is None else (row - prototypes) * counted
        return gaps.op("Abs").op("ReduceSum", np.array([1], np.int64), keepdims=0)

    return rows.graph.row_by_row(distances, *([rows] if filled is None else [rows, filled]))


def _single(values: Any) -> np.ndarray:
    return np.asarray(values, np.float32)
