"""Write a fitted model as ONNX, to run where Python does not."""

import json
from importlib.metadata import version
from os import PathLike
from typing import Any

import numpy as np

from kohonet.estimators.base import Classifier, Estimator
from kohonet.estimators.som import SelfOrganizingMap
from kohonet.files.atomic import replacing

IR_VERSION = 8  # ONNX Runtime lags behind the newest that `onnx` writes
OPSETS = {"": 17, "ai.onnx.ml": 3}


def to_onnx(model: Estimator, path: str | PathLike[str]) -> None:
    """Write a classifier, a map or C-means, with its scaling, categories and empty cells.

    A model fitted on an array takes one float matrix, `X`. One fitted on a frame takes each column
    by name, as (rows, 1) doubles or strings. The outputs are `label` and `probabilities`, or for
    a map `label` and `distances`.
    """
    try:
        import onnx  # noqa: F401
    except ImportError:
        raise ImportError(
            'Exporting needs the onnx package; in kohonet\'s folder, run: pip install ".[onnx]"'
        ) from None
    if not isinstance(model, Estimator):
        raise ValueError(
            f"to_onnx takes one of kohonet's own models, not a {type(model).__name__}."
        )
    content = _describe(model).SerializeToString()
    with replacing(path) as draft:
        draft.write_bytes(content)


def _describe(model: Any) -> Any:
    from onnx import helper

    from kohonet.formats.onnx.encoder import OUTPUTS, encode, inputs_of
    from kohonet.formats.onnx.graph import Graph, tensor_type
    from kohonet.formats.onnx.layers import forward

    def declare(name: str, dtype: Any, *width: int) -> Any:
        return helper.make_tensor_value_info(name, tensor_type(dtype), ["rows", *width])

    inputs = inputs_of(model.fitted_encoder())
    graph = Graph([*OUTPUTS, *(each.name for each in inputs)])
    layer = model.network_ if isinstance(model, Classifier) else model.layer_
    values = forward(layer, encode(model.encoder_, graph, inputs))
    is_map = isinstance(model, SelfOrganizingMap)
    labels = (
        _labels(model.classes_) if isinstance(model, Classifier) else np.arange(layer.n_neurons)
    )
    best = values.op("ArgMin" if is_map else "ArgMax", axis=1, keepdims=0)
    graph.op("Gather", labels, best, output="label")
    last = values.op(
        "Softmax" if isinstance(model, Classifier) else "Identity",
        output="distances" if is_map else "probabilities",
    )

    outputs = [declare("label", labels.dtype), declare(last.name, np.float32, len(labels))]
    ports = [declare(*each) for each in inputs]
    domains = {node.domain for node in graph.nodes}
    proto = helper.make_model(
        helper.make_graph(graph.nodes, type(model).__name__, ports, outputs, graph.constants),
        ir_version=IR_VERSION,
        opset_imports=[
            helper.make_opsetid(*opset) for opset in OPSETS.items() if opset[0] in domains
        ],
        producer_name="kohonet",
        producer_version=version("kohonet"),
    )
    if isinstance(model, Classifier):
        helper.set_model_props(proto, {"classes": json.dumps(labels.tolist())})
    return proto


def _labels(classes: np.ndarray) -> np.ndarray:
    """In a type that every runtime has: bool, int64, double or string."""
    if classes.dtype.kind in "iu":
        return classes.astype(np.int64)
    if classes.dtype.kind in "bf":
        return classes.astype(bool if classes.dtype.kind == "b" else np.float64)
    return np.array([str(label) for label in classes], object)
