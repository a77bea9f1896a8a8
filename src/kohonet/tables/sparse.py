"""SciPy's sparse matrices, in which a cell that is not stored is 0."""

import sys
from typing import Any

import numpy as np


def is_sparse(data: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")  # whoever holds such a matrix has imported it
    return sparse is not None and sparse.issparse(data)


def as_sparse_rows(data: Any) -> Any:
    """In the compressed-row format, which is no copy if it is so already."""
    from sklearn.utils import check_array

    return check_array(data, accept_sparse="csr", ensure_all_finite=False)


def without_gaps(data: Any) -> Any:
    """As compressed rows of float32, with 0 for an empty cell. The data may be dense."""
    from scipy.sparse import csr_array

    with np.errstate(over="ignore"):
        matrix = csr_array(data).astype(np.float32)
    if (infinite := np.isinf(matrix.data)).any():
        column = matrix.indices[infinite.argmax()]
        raise ValueError(f"Column 'x{column}' holds infinity, or a value beyond 3e38.")
    matrix.data[np.isnan(matrix.data)] = 0
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix
