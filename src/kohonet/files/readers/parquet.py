"""A Parquet file, or a folder of them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset as ds

from kohonet.files.limits import check_shape
from kohonet.files.opened import OpenedTable
from kohonet.tables import names
from kohonet.tables.stream import FRAME_CELLS, dataset_blocks

LARGE_CELLS = 20_000_000
_DAMAGE = (pa.ArrowException, OSError)


class Parquet(OpenedTable):
    def __init__(self, path: Path) -> None:
        path = path.resolve()
        try:
            files = sorted(ds.dataset(path, format="parquet").files, key=_counting_order)
            settings = {"partitioning": "hive", "partition_base_dir": path.as_posix()}
            self.dataset = ds.dataset(files, format="parquet", **settings)
            schemas = [file.physical_schema for file in self.dataset.get_fragments()]
            if any(schema != schemas[0] for schema in schemas):  # pyarrow trusts the first
                schemas = [*sorted(schemas, key=len, reverse=True), self.dataset.schema]
                common = pa.unify_schemas(schemas, promote_options="permissive")
                self.dataset = ds.dataset(files, common, format="parquet", **settings)
            self.n_rows = self.dataset.count_rows()
        except _DAMAGE as error:
            raise _damaged(error) from None
        if not self.n_rows:
            raise ValueError("The table has no rows.")
        schema = self.dataset.schema
        check_shape(0, len(schema))
        # pandas stores its index last, where it would pass for the target.
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        self.stored = sorted(schema.names, key=lambda name: name not in index)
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


def _counting_order(name: str) -> str:
    """A key that puts part.2 before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _damaged(error: Exception) -> ValueError:
    return ValueError(f"The Parquet data cannot be read: {str(error).splitlines()[0]}")
