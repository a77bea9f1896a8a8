"""The encoder in ONNX: the graph's inputs, and the way from them to features."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from kohonet.formats.onnx.graph import Graph, Tensor
from kohonet.formats.onnx.layers import forward
from kohonet.layers.encoder import Encoder
from kohonet.layers.transforms import Transform
from kohonet.tables import categories
from kohonet.tables.categories import UNLISTED

# A string tensor has no null. The words are what ONNX Runtime makes of pandas' empty cells.
EMPTY_TEXTS = (*categories.EMPTY_TEXTS, "nan", "None", "<NA>")
COARSEST_STEP = 0.002  # between float32's values, in scaled units; beyond it a matrix is float64
LARGEST = np.float64(1e15)  # as in `rescale`


class Input(NamedTuple):
    name: str
    dtype: Any
    width: int


def inputs_of(encoder: Encoder, outputs: Sequence[str]) -> list[Input]:
    """One matrix, or an input a column where columns have names or hold text."""
    if not (encoder.named or encoder.text_columns):
        steps = np.abs(encoder.offset) * encoder.gain * np.finfo(np.float32).eps
        dtype = np.float64 if steps.max() > COARSEST_STEP else np.float32
        return [Input("X", dtype, len(encoder.columns))]
    inputs, taken = [], {"", *outputs, *encoder.columns}
    for name, known in zip(encoder.columns, encoder.categories, strict=True):
        if name in ("", *outputs):  # a graph's values share one namespace
            while name in taken:
                name += "_"
        inputs.append(Input(name, np.float64 if known is None else object, 1))
    return inputs


def encode(encoder: Encoder, graph: Graph, inputs: list[Input]) -> Tensor:
    """As `Encoder.encode`."""
    parts = []
    if numbers := [Tensor(graph, name) for name, dtype, _ in inputs if dtype is not object]:
        parts.append(_scaled(encoder, graph.op("Concat", *numbers, axis=1)))
    for column in encoder.text_columns:
        parts.append(_spread(encoder, column, Tensor(graph, inputs[column].name)))
    features = graph.op("Concat", *parts, axis=1)
    if encoder.text_columns:  # back into the columns' order
        features = features.take(encoder.is_text.argsort(kind="stable").argsort())
    return features if encoder.ranks is None else forward(encoder.ranks, features)


def _scaled(encoder: Encoder, cells: Tensor) -> Tensor:
    """In float64, so that data far from zero is rounded only once it is centred."""
    offset, gain = (
        np.delete(each, encoder.text_columns) for each in (encoder.offset, encoder.gain)
    )
    cells, numbers = (
        cells.to(np.float64),
        np.delete(np.arange(len(encoder.columns)), encoder.text_columns),
    )
    marks = [getattr(encoder.notations.get(encoder.columns[n]), "missing", ()) for n in numbers]
    for own in zip_longest(*marks, fillvalue=np.nan):
        cells = cells.op("Equal", np.array(own, float)).op("Where", np.float64(np.nan), cells)
    for each in encoder.transforms:
        has_it, constants = np.isin(numbers, each.columns), np.ones(len(numbers))
        constants[has_it] = each.constants
        cells = cells.graph.op("Where", has_it, _transformed(each, cells, constants), cells)
    values = (cells - offset) * gain
    limited = values.op("Clip", -LARGEST, LARGEST).to(np.float32)
    features = values.to(np.float32).op("IsNaN").op("Where", np.nan, limited)
    return features if gain.all() else cells.graph.op("Where", gain == 0, 0, features)


def _transformed(transform: Transform, cells: Tensor, constants: np.ndarray) -> Tensor:
    """As `Transform.forward`. Runtimes have `Asinh` for float32 only."""
    if transform.function == "log10":
        logarithms = cells.op("Log") / np.log(np.float64(10))
        return cells.op("LessOrEqual", np.float64(0)).op("Where", constants, logarithms)
    if transform.function == "sqrt":
        return cells.op("Abs").op("Sqrt") * cells.op("Sign")
    sizes = cells.op("Abs") / constants
    return (sizes + (sizes * sizes + np.float64(1)).op("Sqrt")).op("Log") * cells.op("Sign")


def _spread(encoder: Encoder, column: int, cells: Tensor) -> Tensor:
    """A 0/1 feature a category, or its code. An empty cell is NaN in all."""
    known, empty = encoder.lookups[column], UNLISTED - 1
    codes = dict.fromkeys(EMPTY_TEXTS, empty) | known.spellings
    padded = {text: code for word, code in codes.items() for text in (f" {word}", f"{word} ")}
    codes = padded | codes
    found = cells.op(
        "LabelEncoder",
        domain="ai.onnx.ml",
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=UNLISTED,
    )
    positions = np.arange(len(known.names), dtype=np.int64)
    features = found if column in encoder.coded else found.op("Equal", positions)
    return found.op("Equal", np.int64(empty)).op("Where", np.nan, features.to(np.float32))
