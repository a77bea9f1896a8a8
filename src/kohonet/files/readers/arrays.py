"""Arrays as programs save them: NumPy's npy, Arrow's Feather, and AnnData's h5ad."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.limits import MAX_DENSE_CELLS, check_shape
from kohonet.files.opened import Loaded
from kohonet.files.options import ReadOptions
from kohonet.files.readers.parquet import in_frame_order
from kohonet.tables import names


def open_npy(path: Path, options: ReadOptions) -> Loaded:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError):
        raise ValueError("The npy file is cut short, or holds Python objects.") from None
    fields = array.dtype.names
    if array.ndim != (1 if fields else 2) or array.dtype.kind == "c":
        raise ValueError(f"The npy file holds no table, but {array.dtype} of shape {array.shape}.")
    check_shape(0, len(fields) if fields else array.shape[1])
    columns = [array[field] for field in fields] if fields else list(array.T)
    native = [np.array(column, column.dtype.newbyteorder("=")) for column in columns]
    header = names.from_header(fields) if fields else names.numbered(len(columns))
    return Loaded(pa.table(native, names=header), has_header=bool(fields))


def open_feather(path: Path, options: ReadOptions) -> Loaded:
    try:
        table = pa.ipc.open_file(str(path)).read_all()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"The Feather file cannot be read: {error}") from None
    stored = in_frame_order(table.schema)
    return Loaded(pa.table([table[name] for name in stored], names=names.from_header(stored)))


def open_anndata(path: Path, options: ReadOptions) -> Loaded:
    """The observations' names, the matrix `X`, and the annotations in `obs`."""
    import anndata
    import h5py
    from scipy.sparse import issparse

    try:
        with h5py.File(path) as file, warnings.catch_warnings(action="ignore"):
            if not {"X", "obs", "var"} <= file.keys():
                raise ValueError(
                    "The file is HDF5 but not AnnData with a matrix X; save the table as Parquet."
                )
            obs, var = (pd.DataFrame(anndata.io.read_elem(file[key])) for key in ("obs", "var"))
            check_shape(len(obs), len(var), MAX_DENSE_CELLS)
            matrix = anndata.io.read_elem(file["X"])
    except (OSError, KeyError) as error:
        raise ValueError(f"The HDF5 file is damaged or cut short ({error}).") from None
    dense = matrix.toarray(order="F") if issparse(matrix) else np.asfortranarray(matrix)
    annotations = [pa.array(column, from_pandas=True) for _, column in obs.items()]
    # A variable keeps its name if an annotation has the same.
    *named, index = names.from_header(map(str, [*var.index, *obs, obs.index.name or "obs_names"]))
    source = Loaded(pa.table([pa.array(obs.index), *dense.T, *annotations], names=[index, *named]))
    source.left_out = {index: "an identifier"} | dict.fromkeys(named[len(var) :], "an annotation")
    return source
