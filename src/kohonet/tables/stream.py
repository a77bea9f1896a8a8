"""A table too large for memory, read a frame at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.dataset as ds

FRAME_CELLS = 2_000_000  # 16 MB of numbers; reading holds several times that


@dataclass(frozen=True)
class TableStream:
    """Frames of bounded size, in row order, all with the same columns of the same kinds.

    `frames` starts a pass over the table, so a stream can be iterated any number of times.
    `n_rows` is None where only a pass would tell.
    """

    frames: Callable[[], Iterator[pd.DataFrame]]
    n_rows: int | None = None

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return iter(self.frames())

    @classmethod
    def from_dataset(cls, dataset: ds.Dataset) -> TableStream:
        """Stream a pyarrow dataset, file by file. As in a frame, pandas' index is no column."""
        index = (dataset.schema.pandas_metadata or {}).get("index_columns", [])
        columns = [name for name in dataset.schema.names if name not in index]

        def frames() -> Iterator[pd.DataFrame]:
            for block in dataset_blocks(dataset):
                yield block.select(columns).to_pandas(ignore_metadata=True)

        return cls(frames, dataset.count_rows())


def dataset_blocks(dataset: ds.Dataset) -> Iterator[pa.Table]:
    import pyarrow as pa

    n_rows = max(1, FRAME_CELLS // max(1, len(dataset.schema)))
    if files := _parquet_files(dataset):
        return (block for file in files for block in _pages(file, dataset.schema, n_rows))
    batches = dataset.to_batches(batch_size=n_rows, batch_readahead=0, fragment_readahead=0)
    return (pa.Table.from_batches([batch]) for batch in batches if batch.num_rows)


def _parquet_files(dataset: ds.Dataset) -> list[ds.ParquetFileFragment]:
    """Empty for any other dataset, and for a filtered one, which gives out no fragments."""
    import pyarrow.dataset as ds

    if isinstance(getattr(dataset, "format", None), ds.ParquetFileFormat):
        with suppress(ValueError):
            return list(dataset.get_fragments())
    return []


def _pages(file: ds.ParquetFileFragment, schema: pa.Schema, n_rows: int) -> Iterator[pa.Table]:
    """The scanner reads far ahead, whatever it is told. This holds a page of each column."""
    import pyarrow as pa
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    from_folders = ds.get_partition_keys(file.partition_expression)
    with file.open() as stream:
        reader = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        for batch in reader.iter_batches(n_rows, [group.id for group in file.row_groups]):
            stored = dict(zip(batch.schema.names, batch.columns, strict=True))
            columns = [
                stored[name] if name in stored else pa.repeat(from_folders.get(name), len(batch))
                for name in schema.names
            ]
            yield pa.table(columns, names=schema.names).cast(schema)
