"""A float32 vector type for Numba, one processor register wide.

Numba's auto-vectoriser does not keep a tile of sums in registers; with this type a kernel says so
itself. LLVM lowers the operations for whatever processor it finds. Vectors take `+ - * /`.
Memory is addressed as (contiguous float32 array, flat position), and nothing checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from kohonet.kernels.processor import LANES as LANES
from kohonet.kernels.processor import MASKS_LOADS


def aligned_zeros(*shape: int) -> np.ndarray:
    """Floats that start on a cache line: a vector that straddles two costs two loads."""
    size = math.prod(shape)
    floats = np.zeros(size + 16, np.float32)
    skipped = -floats.ctypes.data % 64 // 4
    return floats[skipped : skipped + size].reshape(shape)


_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"{element}x{LANES}")


vector = Vector(types.float32)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(
            manager, numba_type, ir.VectorType(manager[numba_type.element].get_value_type(), LANES)
        )


def _operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *LLVM values)` into a function that kernels can call.

    A parameter given as `types.Array` reaches `emit` as a pointer to the array's first float.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = zip(
                parameters, signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True
            )
            arguments = [
                context.make_array(actual)(context, builder, value).data
                if wanted is types.Array
                else context.cast(builder, value, actual, actual if wanted is vector else wanted)
                for wanted, actual, value in given
            ]
            emitted = emit(builder, *arguments)
            return context.get_dummy_value() if result is types.void else emitted

        def typed(typing_context: Any, *actual: Any) -> Any:
            arrays = [kind for kind in actual if isinstance(kind, types.Array)]
            if len(actual) != len(parameters) or any(
                array.dtype != types.float32 or array.layout != "C" for array in arrays
            ):
                return None
            own = next((kind for kind in actual if isinstance(kind, Vector)), vector)
            return (own if result is vector else result)(
                types.StarArgTuple.from_types(actual)
            ), generate

        typed.__name__ = typed.__qualname__ = emit.__name__
        return intrinsic(typed)

    return decorate


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _math(builder: Any, name: str, *values: Any) -> Any:
    return _call(builder, f"llvm.{name}.v{LANES}f32", _FLOATS, *values)


def _floats(value: float) -> Any:
    return ir.Constant(_FLOATS, [value] * LANES)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(_INTS, lanes))


def broadcast(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, _INT(0)), empty, [0] * LANES)


def _address(builder: Any, array: Any, position: Any) -> Any:
    return builder.bitcast(builder.gep(array, [position]), _FLOATS.as_pointer())


def masked(builder: Any, action: str, address: Any, count: Any, value: Any) -> Any:
    """Store the first `count` lanes of `value`, or load them into it.

    ARM has no masked moves and AVX2's masked stores are slow, so whole vectors go around them.
    """
    address = builder.bitcast(address, value.type.as_pointer())

    def some_lanes() -> Any:
        lanes = ir.Constant(_INTS, list(range(LANES)))
        place = address, _INT(4), builder.icmp_signed("<", lanes, broadcast(builder, count))
        name = f"llvm.masked.{action}.v{LANES}{value.type.element.intrinsic_name}.p0"
        if action == "load":
            return _call(builder, name, value.type, *place, value)
        return _call(builder, name, ir.VoidType(), value, *place)

    if action == "load" and MASKS_LOADS:
        return some_lanes()
    found = cgutils.alloca_once(builder, value.type)
    with builder.if_else(builder.icmp_signed(">=", count, _INT(LANES))) as (whole, tail):
        with whole:
            if action == "load":
                builder.store(builder.load(address, align=4), found)
            else:
                builder.store(value, address, align=4)
        with tail:
            moved = some_lanes()
            if action == "load":
                builder.store(moved, found)
    return builder.load(found)


def _where_less(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


def _load_first(builder: Any, array: Any, position: Any, count: Any) -> Any:
    return masked(builder, "load", builder.gep(array, [position]), count, _floats(0))


splat = _operation(vector, types.float32)(broadcast)
# where_less(left, right, then, otherwise): a NaN on either side gives `otherwise`.
where_less = _operation(vector, vector, vector, vector, vector)(_where_less)
# load_first(array, position, count): lanes from `count` on are zero, and their memory is not read.
load_first = _operation(vector, types.Array, types.intp, types.int32)(_load_first)


@_operation(vector, types.Array, types.intp)
def load(builder: Any, array: Any, position: Any) -> Any:
    return builder.load(_address(builder, array, position), align=4)


@_operation(types.void, types.Array, types.intp, vector)
def store(builder: Any, array: Any, position: Any, value: Any) -> None:
    builder.store(value, _address(builder, array, position), align=4)


@_operation(types.void, types.Array, types.intp, types.int32, vector)
def store_first(builder: Any, array: Any, position: Any, count: Any, value: Any) -> None:
    masked(builder, "store", builder.gep(array, [position]), count, value)


@_operation(vector, vector, vector, vector)
def fma(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    return _math(builder, "fmuladd", left, right, addend)


@_operation(vector, vector, vector)
def minimum(builder: Any, left: Any, right: Any) -> Any:
    """A NaN on either side gives `right`, as in `maximum`."""
    return _where_less(builder, left, right, left, right)


@_operation(vector, vector, vector)
def maximum(builder: Any, left: Any, right: Any) -> Any:
    return _where_less(builder, right, left, left, right)


@_operation(vector, vector)
def absolute(builder: Any, value: Any) -> Any:
    return _math(builder, "fabs", value)


@_operation(vector, vector)
def sqrt(builder: Any, value: Any) -> Any:
    return _math(builder, "sqrt", value)


@_operation(vector, vector)
def exp(builder: Any, value: Any) -> Any:
    """To a relative 1e-5, for arguments up to 88. Those under -60 count as -60: no denormals."""
    value = _where_less(builder, value, _floats(-60), _floats(-60), value)
    # Adding 1.5 * 2^23 rounds to a whole number, which is read from the low bits: fastmath would
    # cancel a subtraction of the same constant.
    log2e, twenty_three = _floats(1.4426950408889634), ir.Constant(_INTS, [23] * LANES)
    rounded = _math(builder, "fmuladd", value, log2e, _floats(1.5 * 2**23))
    exponent = builder.shl(builder.bitcast(rounded, _INTS), twenty_three)
    whole = builder.sitofp(builder.ashr(exponent, twenty_three), _FLOATS)
    fraction = _math(builder, "fmuladd", value, log2e, builder.fneg(whole))
    power = _floats(0.0013333558)
    for coefficient in (0.0096181291, 0.0555041087, 0.2402265070, 0.6931471806, 1.0):
        power = _math(builder, "fmuladd", power, fraction, _floats(coefficient))
    return builder.bitcast(builder.add(builder.bitcast(power, _INTS), exponent), _FLOATS)


@_operation(types.float32, vector)
def total(builder: Any, value: Any) -> Any:
    """The sum of the lanes."""
    for level in range(LANES.bit_length() - 1):
        partners = [lane ^ (1 << level) for lane in range(LANES)]
        value = builder.fadd(value, _shuffle(builder, value, value, partners))
    return builder.extract_element(value, _INT(0))


@_operation(types.void, types.Array, *[types.intp] * 3, types.int32, types.Array, *[types.intp] * 2)
def transpose(
    builder: Any,
    source: Any,
    start: Any,
    stride: Any,
    height: Any,
    width: Any,
    target: Any,
    target_start: Any,
    target_stride: Any,
) -> None:
    """Write a whole LANES x LANES square from the source's `height` rows of `width` floats.

    Missing rows repeat the last one, and missing columns are zero.
    """
    index, half = start.type, LANES // 2
    last = builder.sub(height, index(1))
    lines = []
    for row in map(index, range(LANES)):
        present = builder.select(builder.icmp_signed("<", row, last), row, last)
        position = builder.add(start, builder.mul(present, stride))
        lines.append(_load_first(builder, source, position, width))
    zips = [[low + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for low in (0, half)]
    for _ in range(LANES.bit_length() - 1):
        lines = [_shuffle(builder, lines[i], lines[i + half], z) for i in range(half) for z in zips]
    for number, line in enumerate(lines):
        position = builder.add(target_start, builder.mul(index(number), target_stride))
        builder.store(line, _address(builder, target, position), align=4)


@_operation(vector, vector)
def logarithm(builder: Any, value: Any) -> Any:
    """The natural one, to about 1e-7, for positive arguments."""
    # Split into 2^whole * mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
    bits, width = builder.bitcast(value, _INTS), ir.Constant(_INTS, [23] * LANES)
    whole = builder.ashr(builder.sub(bits, ir.Constant(_INTS, [0x3F3504F3] * LANES)), width)
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(whole, width)), _FLOATS)
    ratio = builder.fdiv(builder.fsub(mantissa, _floats(1)), builder.fadd(mantissa, _floats(1)))
    square, series = builder.fmul(ratio, ratio), _floats(2 / 7)
    for coefficient in (2 / 5, 2 / 3, 2):  # of 2 atanh(ratio)
        series = _math(builder, "fmuladd", series, square, _floats(coefficient))
    scaled = builder.fmul(builder.sitofp(whole, _FLOATS), _floats(math.log(2)))
    return _math(builder, "fmuladd", series, ratio, scaled)


@_operation(vector, vector, vector, vector, vector)
def four_totals(builder: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """The sum of each one's lanes, in lanes 0 to 3."""

    def folded(left: Any, right: Any, evens: list[int], gap: int) -> Any:
        lanes = [four + lane for four in range(0, LANES, 4) for lane in evens]
        odds = _shuffle(builder, left, right, [lane + gap for lane in lanes])
        return builder.fadd(_shuffle(builder, left, right, lanes), odds)

    zipped = [0, LANES, 1, LANES + 1]
    halves = folded(first, second, zipped, 2), folded(third, fourth, zipped, 2)
    value = folded(*halves, [0, 1, LANES, LANES + 1], 2)
    for level in range(2, LANES.bit_length() - 1):
        partners = [lane ^ (1 << level) for lane in range(LANES)]
        value = builder.fadd(value, _shuffle(builder, value, value, partners))
    return value


def ask_for(builder: Any, address: Any) -> None:
    address = builder.bitcast(address, ir.IntType(8).as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))


@_operation(types.void, types.Array, types.intp)
def prefetch(builder: Any, array: Any, position: Any) -> None:
    """Ask for a cache line that will soon be read."""
    ask_for(builder, builder.gep(array, [position]))


def _define_operator(python_operator: Any, instruction: str) -> None:
    @type_callable(python_operator)
    def typed(context: Any) -> Any:
        return lambda left, right: left if left == right and isinstance(left, Vector) else None

    @lower_builtin(python_operator, Vector, Vector)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)
