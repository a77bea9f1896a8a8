"""How every kernel is compiled.

Kernels are serial and release the GIL; the block runner spreads them over threads. Numba's own
`parallel=True` would kill a forked child or abort on concurrent calls.
"""

import gc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.types import unliteral

from kohonet.kernels.cache import KernelCache
from kohonet.kernels.pipelines import KernelCompiler, SubroutineCompiler

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Full fastmath would make `isnan` false, and NaN marks an empty cell.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, and keep the result on disk."""
    dispatcher: Any = numba.njit(pipeline_class=KernelCompiler, **_OPTIONS)(function)
    # A constant in another kernel's call would otherwise make a signature of its own.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda given, named: resolve([*map(unliteral, given)], named)
    with suppress(RuntimeError):  # no cache folder is writable
        dispatcher._cache = KernelCache(function)
        dispatcher.compile = partial(_compile_once, dispatcher, dispatcher.compile)
    return dispatcher


def _compile_once(dispatcher: Any, compile: Callable[[Any], Any], signature: Any) -> Any:
    # Numba's lock comes first, or two threads could each hold the one that the other awaits.
    with global_compiler_lock, dispatcher._cache.claim(signature, dispatcher.targetctx):
        collects = gc.isenabled()
        gc.disable()  # searching the compiler's many objects for garbage adds a twentieth
        try:
            return compile(signature)
        finally:
            if collects:
                gc.enable()


def awaits_compiling(dispatcher: Any) -> bool:
    """Whether a kernel has yet to be compiled, and could then be kept."""
    return isinstance(dispatcher._cache, KernelCache) and dispatcher._cache.is_empty()


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a piece that only kernels call. It may neither make nor return an array.

    Without a Python wrapper it compiles sooner. Without Numba's runtime it counts no references,
    which LLVM sometimes leaves in an inner loop, at ten times the cost.
    """
    options: dict[str, Any] = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    return numba.njit(pipeline_class=SubroutineCompiler, **options, **_OPTIONS)(function)
