"""Build an ONNX graph by writing formulas."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partialmethod
from itertools import count
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper


@dataclass
class Tensor:
    """A value in a graph. `tensor.op("Exp")` and arithmetic add a node and give its output."""

    graph: "Graph"
    name: str

    def op(self, operator: str, *more: Any, **attributes: Any) -> "Tensor":
        return self.graph.op(operator, self, *more, **attributes)

    def to(self, dtype: Any) -> "Tensor":
        return self.op("Cast", to=tensor_type(dtype))

    def take(self, columns: Any) -> "Tensor":
        return self.op("Gather", np.asarray(columns, np.int64), axis=1)

    def least(self) -> "Tensor":
        """Each row's minimum, as a column."""
        return self.op("ReduceMin", axes=[1])

    def total(self) -> "Tensor":
        """Each row's sum, as a column."""
        return self.op("ReduceSum", np.array([1], np.int64))

    __add__ = partialmethod(op, "Add")
    __sub__ = partialmethod(op, "Sub")
    __mul__ = partialmethod(op, "Mul")
    __truediv__ = partialmethod(op, "Div")
    __matmul__ = partialmethod(op, "MatMul")


class Graph:
    """An operand that is no tensor is a constant: an array of its own type, or else float32."""

    def __init__(self, names_in_use: Iterable[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        taken = set(names_in_use)
        self._names = (name for number in count() if (name := f"t{number}") not in taken)

    def op(self, operator: str, *operands: Any, output: str = "", **attributes: Any) -> Tensor:
        inputs, output = [self._name_of(operand) for operand in operands], output or self._name()
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return Tensor(self, output)

    def row_by_row(self, formula: Callable[..., Tensor], *matrices: Tensor) -> Tensor:
        """Stack a formula's float32 vectors for each row, holding one row's work at a time."""
        outer, self.nodes = self.nodes, []
        rows = [Tensor(self, self._name()) for _ in matrices]
        *inputs, output = (
            helper.make_tensor_value_info(vector.name, TensorProto.FLOAT, [None])
            for vector in [*rows, formula(*rows)]
        )
        body, self.nodes = helper.make_graph(self.nodes, self._name(), inputs, [output]), outer
        return self.op("Scan", *matrices, body=body, num_scan_inputs=len(matrices))

    def _name(self) -> str:
        return next(self._names)

    def _name_of(self, operand: Any) -> str:
        if isinstance(operand, Tensor):
            return operand.name
        array = np.asarray(operand, getattr(operand, "dtype", np.float32))
        self.constants.append(numpy_helper.from_array(array, self._name()))
        return self.constants[-1].name


def tensor_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
