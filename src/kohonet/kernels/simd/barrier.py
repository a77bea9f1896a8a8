"""Threads that run one kernel together, in phases too short for the block runner's hand-over.

Every member runs the same code, and each phase has as many parts as there are members:

    while take_part(team, member):
        low, high = portion(team, member, count, grain)

A member takes its own part, then any that nobody has taken. It waits only for parts under way,
so a member that starts late, or never, holds nobody up.
"""

import os
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kohonet.kernels.compiling import kernel, subroutine

# A member's counters, spaced so that no two share a cache line.
TAKEN, FINISHED, PHASE, HOLDING = 0, 16, 32, 33
SPINS = 20_000  # some microseconds, before a waiting thread offers its core to others


_intrinsic: Any = intrinsic  # its stub counts the typing context among the arguments


def new_team(n_members: int) -> np.ndarray:
    return np.zeros((n_members, 48), np.int64)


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
        if os.name == "posix":
            kind = ir.FunctionType(ir.IntType(32), [])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])
        return context.get_dummy_value()

    return types.void(), generate


@subroutine
def held_part(team: np.ndarray, member: int) -> int:
    return team[member, HOLDING] - 1


@kernel
def take_part(team: np.ndarray, member: int) -> bool:
    """Report the last part done, and take another. False once the whole phase is done."""
    phase, held = team[member, PHASE], held_part(team, member)
    if held >= 0:
        _advance(team[held], FINISHED, phase)
    for offset in range(len(team)):
        part = (member + offset) % len(team)
        if _advance(team[part], TAKEN, phase):
            team[member, HOLDING] = part + 1
            return True
    for part in range(len(team)):
        spins = 0
        while _read(team[part], FINISHED) <= phase:
            spins += 1
            if spins > SPINS:
                _offer_core()
    team[member, PHASE], team[member, HOLDING] = phase + 1, 0
    return False


@subroutine
def portion(team: np.ndarray, member: int, count: int, grain: int) -> tuple[int, int]:
    """Where the member's part of `count` things starts and ends, in whole grains."""
    part, grains = held_part(team, member), -(-count // grain)
    start, end = grains * part // len(team), grains * (part + 1) // len(team)
    return min(start * grain, count), min(end * grain, count)
