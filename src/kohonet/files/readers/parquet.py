"""A Parquet file, or a folder of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds

from kohonet.files.limits import LARGE_CELLS, check_shape
from kohonet.files.opened import OpenedTable
from kohonet.files.options import ReadOptions
from kohonet.tables import names
from kohonet.tables.stream import FRAME_CELLS, dataset_blocks

PARQUET = b"PAR1\x15"
_DAMAGE = (pa.ArrowException, OSError)


def open_parquet(path: Path, options: ReadOptions) -> OpenedTable:
    return Parquet([path], path.parent)


class Parquet(OpenedTable):
    """The rows of `files`. Each `name=value` folder between `folder` and a file gives a column."""

    def __init__(self, files: Sequence[Path], folder: Path) -> None:
        try:
            self.dataset = _dataset([file.relative_to(folder) for file in files], folder.resolve())
            self.n_rows = self.dataset.count_rows()
        except _DAMAGE as error:
            raise _damaged(error) from None
        schema = self.dataset.schema
        check_shape(0, len(schema))
        self.stored = in_frame_order(schema)
        self.columns = names.from_header(self.stored)
        self.is_large = self.n_rows * len(schema) > LARGE_CELLS
        self.n_blocks = self.n_rows * len(schema) // FRAME_CELLS + 1

    def blocks(self) -> Iterator[pa.Table]:
        try:
            yield from map(self._named, dataset_blocks(self.dataset))
        except _DAMAGE as error:
            raise _damaged(error) from None

    def pieces(self) -> list[Callable[[], pa.Table]]:
        groups = (g for file in self.dataset.get_fragments() for g in file.split_by_row_group())
        return [partial(self._read_piece, group) for group in groups]

    def _read_piece(self, group: ds.Fragment) -> pa.Table:
        return self._named(group.to_table(schema=self.dataset.schema))

    def _named(self, table: pa.Table) -> pa.Table:
        return table.select(self.stored).rename_columns(self.columns).replace_schema_metadata()


def in_frame_order(schema: pa.Schema) -> list[str]:
    """A pandas index, and a folder's keys, come last, where they would pass for the target."""
    about = schema.pandas_metadata or {}
    index = [name for name in about.get("index_columns", []) if isinstance(name, str)]
    saved = [column.get("field_name") for column in about.get("columns", [])]
    stored = dict.fromkeys(schema.names)
    return [name for name in dict.fromkeys([*index, *saved, *stored]) if name in stored]


def _dataset(files: Sequence[Path], folder: Path) -> ds.Dataset:
    paths = [(folder / file).as_posix() for file in files]
    schemas = [part.physical_schema for part in ds.dataset(paths, format="parquet").get_fragments()]
    schema = schemas[0]
    if any(other != schema for other in schemas):  # pyarrow would trust the first
        schemas.sort(key=len, reverse=True)
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    folders = (name for file in files for name in file.parent.parts if "=" in name)
    keys = dict.fromkeys(unquote(name.partition("=")[0]) for name in folders)
    # Polars stores the keys in the files too. Others stay as written, so that 007 is not 7.
    fields = [pa.field(key, pa.string()) for key in keys if key not in schema.names]
    return ds.dataset(
        paths,
        pa.schema([*schema, *fields], schema.metadata),
        format="parquet",
        partitioning=ds.partitioning(pa.schema(fields), flavor="hive") if fields else None,
        partition_base_dir=folder.as_posix(),
    )


def _damaged(error: Exception) -> ValueError:
    return ValueError(f"The Parquet data cannot be read: {str(error).splitlines()[0]}")
