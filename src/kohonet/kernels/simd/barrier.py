"""Threads that run one kernel together, in phases too short for the block runner's hand-over.

Every thread runs the same code, and each phase has as many parts as there are threads:

    while take_part(barrier, thread):
        low, high = portion(barrier, thread, count, grain)

A thread takes its own part, then any that nobody has taken. It waits only for parts under way,
so a thread that starts late, or never, holds nobody up.
"""

import ctypes
import sys
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kohonet.kernels.compiling import kernel, subroutine

# A thread's counters, spaced so that no two share a cache line.
TAKEN, FINISHED, PHASE, HOLDING = 0, 16, 32, 33
SPINS = 20_000  # some microseconds, before a waiting thread offers its core to others

if sys.platform == "win32":
    _yield = ctypes.windll.kernel32.SwitchToThread
else:
    _yield = ctypes.CDLL(None).sched_yield
binding.add_symbol("kohonet_yield", ctypes.cast(_yield, ctypes.c_void_p).value)

_intrinsic: Any = intrinsic  # its stub counts the typing context among the arguments


def new_barrier(n_parts: int) -> np.ndarray:
    return np.zeros((n_parts, 48), np.int64)


def _counter(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    line = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(line.data, [values[1]])


@_intrinsic
def _advance(typing_context: Any, line: Any, at: Any, expected: Any) -> Any:
    """Add 1 to a counter if it is as expected, atomically. Return whether it was."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter, raised = _counter(context, builder, signature, values), values[2].type(1)
        outcome = builder.cmpxchg(counter, values[2], builder.add(values[2], raised), "seq_cst")
        return builder.extract_value(outcome, 1)

    return types.boolean(line, types.intp, types.int64), generate


@_intrinsic
def _read(typing_context: Any, line: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, values), "acquire", 8)

    return types.int64(line, types.intp), generate


@_intrinsic
def _offer_core(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "kohonet_yield"), [])
        return context.get_dummy_value()

    return types.void(), generate


@subroutine
def held_part(barrier: np.ndarray, thread: int) -> int:
    return barrier[thread, HOLDING] - 1


@kernel
def take_part(barrier: np.ndarray, thread: int) -> bool:
    """Report the last part done, and take another. False once the whole phase is done."""
    phase, held = barrier[thread, PHASE], held_part(barrier, thread)
    if held >= 0:
        _advance(barrier[held], FINISHED, phase)
    for offset in range(len(barrier)):
        part = (thread + offset) % len(barrier)
        if _advance(barrier[part], TAKEN, phase):
            barrier[thread, HOLDING] = part + 1
            return True
    for part in range(len(barrier)):
        spins = 0
        while _read(barrier[part], FINISHED) <= phase:
            spins += 1
            if spins > SPINS:
                _offer_core()
    barrier[thread, PHASE], barrier[thread, HOLDING] = phase + 1, 0
    return False


@subroutine
def portion(barrier: np.ndarray, thread: int, count: int, grain: int) -> tuple[int, int]:
    """Where the thread's part of `count` things starts and ends, in whole grains."""
    part, grains = held_part(barrier, thread), -(-count // grain)
    start, end = grains * part // len(barrier), grains * (part + 1) // len(barrier)
    return min(start * grain, count), min(end * grain, count)
