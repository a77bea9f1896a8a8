"""libsvm's sparse rows: a label, then `number:value` for each feature that is not zero."""

import io
import re

import pyarrow as pa

from kohonet.files.guessing.text import TextFile
from kohonet.files.limits import MAX_DENSE_CELLS, MAX_SPARSE_COLUMNS, check_shape
from kohonet.files.opened import Loaded
from kohonet.files.options import ReadOptions

MOST_NAMED = 2000  # features that become columns; a wider file stays a sparse matrix
_ROW = re.compile(r"[-+.\de]+(\s+(qid|\d+):[-+.\deE]+)*")


def is_libsvm(lines: list[str]) -> bool:
    rows = [line.partition("#")[0].strip() for line in lines[:20]]
    return ":" in "".join(rows) and all(map(_ROW.fullmatch, rows))


def open_libsvm(file: TextFile, options: ReadOptions) -> Loaded:
    from sklearn.datasets import load_svmlight_file

    rows = [row for line in file.lines() if (row := line.partition("#")[0].strip())]
    try:
        # Features keep the file's own numbers, whichever of them these rows happen to use.
        matrix, _ = load_svmlight_file(io.BytesIO("\n".join(rows).encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"The libsvm file cannot be read: {error}") from None
    labels = {"label": [row.split(None, 1)[0] for row in rows]}
    n_rows, width = matrix.shape
    is_wide = width > MOST_NAMED or n_rows * width > MAX_DENSE_CELLS
    if is_wide if options.sparse is None else options.sparse:
        if width > MAX_SPARSE_COLUMNS:
            raise ValueError(
                f"The table has {width:,} columns; the limit is {MAX_SPARSE_COLUMNS:,}."
            )
        source = Loaded(pa.table(labels))
        source.matrix = matrix
    else:
        check_shape(n_rows, width, MAX_DENSE_CELLS)
        dense, first = matrix.toarray(order="F"), 0 if 0 in matrix.indices else 1
        features = {f"feature {at}": dense[:, at] for at in range(first, width)}
        source = Loaded(pa.table(features | labels))
    source.is_sparse, source.label = True, "label"
    return source
