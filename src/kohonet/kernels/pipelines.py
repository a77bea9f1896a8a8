"""Numba's compiler, without the work that it does more than once.

Left alone it optimises each function, then the function's module, and makes machine code of that;
then it does it all again in every caller. Here only a whole kernel is optimised.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _SubroutineLibrary(_KernelLibrary):
    """Code that waits to be linked into kernels."""

    codegen = SimpleNamespace(set_env=lambda *_: None)  # there is no machine code to hold one

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(Compiler):
    library_class: type = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        self.state.library = library
        return super().compile_extra(function)


class SubroutineCompiler(KernelCompiler):
    library_class = _SubroutineLibrary
