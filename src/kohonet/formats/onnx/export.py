"""Write a fitted model as ONNX, to run where Python does not."""

import json
from importlib.metadata import version
from os import PathLike
from typing import Any

from kohonet.estimators.estimator import Estimator
from kohonet.files.atomic import replacing
from kohonet.layers.outputs import Softmax, Values, interval_levels

IR_VERSION = 8  # ONNX Runtime lags behind the newest that `onnx` writes
OPSETS = {"": 17, "ai.onnx.ml": 3}


def to_onnx(model: Estimator, path: str | PathLike[str], coverage: float = 0.9) -> None:
    """Write a model as ONNX, with its transforms, scaling, categories and empty cells.

    A model fitted on an array takes one float matrix, `X`. One fitted on a frame takes each column
    by name, as (rows, 1) doubles or strings. The outputs are `label` and `probabilities`; for a
    map `label` and `distances`; for a regressor `prediction`, `lower` and `upper`.

    Parameters
    ----------
    model : a fitted classifier, regressor, map or FuzzyCMeans
    path : str or path
        An earlier file there stays whole until the new one is.
    coverage : float, default=0.9
        For a regressor, the share of true values that should lie from `lower` to `upper`.

    Examples
    --------
    >>> import numpy as np
    >>> import onnxruntime
    >>> from kohonet import KohonenClassifier, to_onnx
    >>> X = np.arange(20, dtype=np.float32).reshape(20, 1)
    >>> to_onnx(KohonenClassifier().fit(X, ["low"] * 10 + ["high"] * 10), "model.onnx")
    >>> label, probabilities = onnxruntime.InferenceSession("model.onnx").run(None, {"X": X[:2]})
    >>> label.tolist(), probabilities.shape
    (['low', 'low'], (2, 2))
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
    if model.fitted_encoder().projection is not None:
        raise ValueError(
            "ONNX has no sparse input, so a model of a wide sparse table can't be exported."
        )
    content = _describe(model, coverage).SerializeToString()
    with replacing(path) as draft:
        draft.write_bytes(content)


def _describe(model: Any, coverage: float) -> Any:
    from onnx import helper

    from kohonet.formats.onnx.encoder import encode, inputs_of
    from kohonet.formats.onnx.graph import Graph, tensor_type
    from kohonet.formats.onnx.outputs import labels_of, output_names, outputs_of

    def declare(name: str, dtype: Any, *width: int) -> Any:
        return helper.make_tensor_value_info(name, tensor_type(dtype), ["rows", *width])

    inputs = inputs_of(model.fitted_encoder(), output_names(model))
    graph = Graph([*output_names(model), *(each.name for each in inputs)])
    features, outputs = encode(model.encoder_, graph, inputs), []
    for name, each in outputs_of(model, features, interval_levels(coverage)).items():
        each.value.op("Identity", output=name)
        outputs.append(declare(name, each.dtype, *each.shape))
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
    facts: dict[str, Any] = {}
    match getattr(model, "output_", None):
        case Softmax(classes):
            facts = {"classes": labels_of(classes).tolist()}
        case Values(names=names):
            facts = {"coverage": float(coverage), "targets": names}
    helper.set_model_props(proto, {key: json.dumps(fact) for key, fact in facts.items()})
    return proto
