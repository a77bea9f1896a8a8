"""Cholesky factors from SciPy's LAPACK, in place.

SciPy's Python wrappers hold the GIL, so two branches could not be solved at once; its Cython
entry points, called through ctypes, release it. LAPACK reads a C-ordered array as its transpose,
so its lower triangle is the upper one here.
"""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address


def factorise(matrix: np.ndarray) -> bool:
    """Put U, where `matrix = U.T @ U`, in the upper triangle. False if not positive definite."""
    return _call("potrf", matrix, b"L")


def invert_upper(matrix: np.ndarray) -> None:
    """Invert the upper triangle. The lower one is neither read nor written."""
    _call("trtri", matrix, b"L", b"N")


def _call(name: str, matrix: np.ndarray, *options: bytes) -> bool:
    assert matrix.flags.c_contiguous and matrix.shape == (len(matrix), len(matrix))
    routine = _routine({"f": "s", "d": "d"}[matrix.dtype.char] + name, len(options) + 4)
    size, failure = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.c_int()
    routine(*options, size, matrix.ctypes.data, size, ctypes.byref(failure))
    return failure.value == 0


@cache
def _routine(name: str, n_arguments: int) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)
