"""Vectors of float64, for the user's own cells before they are centred and rounded.

They take the operators of `vectors.py`, and its `where_less`, `minimum` and `maximum`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kohonet.kernels.simd.vectors import LANES, Vector, ask_for, broadcast, masked

_operation: Any = intrinsic  # its stubs count the typing context among the arguments
float64_vector = Vector(types.float64)
_FLOAT64S = ir.VectorType(ir.DoubleType(), LANES)


@_operation
def splat_double(typing_context: Any, value: Any) -> Any:
    return float64_vector(types.float64), lambda context, builder, _, values: broadcast(
        builder, values[0]
    )


def _cells(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any]:
    """A function from a lane to its cell's address, and how many cells the row has left."""
    kind, (_, row, column) = signature.args[0], values[:3]
    matrix = context.make_array(kind)(context, builder, values[0])
    left = builder.sub(builder.extract_value(matrix.shape, 1), column)

    def address(lane: int) -> Any:
        inside = builder.icmp_signed("<", column.type(lane), left)
        place = builder.add(column, builder.select(inside, column.type(lane), column.type(0)))
        return cgutils.get_item_pointer(context, builder, kind, matrix, [row, place])

    return address, builder.trunc(left, ir.IntType(32))


@_operation
def load_row(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Cells from `column` on, of either float type, in any layout. Spare lanes mean nothing."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, left = _cells(context, builder, signature, values)
        cells = ir.Constant(ir.VectorType(context.get_value_type(matrix.dtype), LANES), None)
        if matrix.layout == "C":
            cells = masked(builder, "load", address(0), left, cells)
        else:
            for lane in range(LANES):
                cells = builder.insert_element(cells, builder.load(address(lane)), left.type(lane))
        return builder.fpext(cells, _FLOAT64S)

    return float64_vector(matrix, types.intp, types.intp), generate


@_operation
def prefetch_row(typing_context: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Ask for cells that `load_row` will soon read. They need not exist."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, _ = _cells(context, builder, signature, values)
        if matrix.layout == "C":  # down a column, the processor looks ahead by itself
            for lane in range(0, LANES, 512 // matrix.dtype.bitwidth):
                ask_for(builder, address(lane))
        return context.get_dummy_value()

    return types.void(matrix, types.intp, types.intp), generate


@_operation
def store_row(typing_context: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    """As many lanes as the row has room for, rounded to the contiguous matrix's type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, left = _cells(context, builder, signature, values)
        kind = ir.VectorType(context.get_value_type(matrix.dtype), LANES)
        masked(builder, "store", address(0), left, builder.fptrunc(values[3], kind))
        return context.get_dummy_value()

    if matrix.layout != "C":
        return None
    return types.void(matrix, types.intp, types.intp, float64_vector), generate
