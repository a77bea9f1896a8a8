"""A table too large for memory, read a frame at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    import pyarrow.dataset as ds

FRAME_CELLS = 4_000_000  # about 30 MB of numbers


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

    def map(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> TableStream:
        """The stream of `change(frame)`, which must keep every row."""
        return TableStream(lambda: map(change, self), self.n_rows)

    @classmethod
    def from_dataset(cls, dataset: ds.Dataset) -> TableStream:
        """Stream a pyarrow dataset, file by file."""

        def frames() -> Iterator[pd.DataFrame]:
            return (batch.to_pandas(ignore_metadata=True) for batch in dataset_batches(dataset))

        return cls(frames, dataset.count_rows())


def dataset_batches(dataset: ds.Dataset) -> Iterator[pa.RecordBatch]:
    import pyarrow.dataset as ds

    # By default pyarrow reads files and batches ahead, and holds whole row groups, which may be
    # the whole file. With a buffered stream it holds a page of each column.
    is_parquet = isinstance(getattr(dataset, "format", None), ds.ParquetFileFormat)
    paged = ds.ParquetFragmentScanOptions(
        use_buffered_stream=True, buffer_size=1 << 16, pre_buffer=False
    )
    batches = dataset.to_batches(
        batch_size=max(1, FRAME_CELLS // max(1, len(dataset.schema))),
        batch_readahead=0,
        fragment_readahead=0,
        use_threads=False,
        fragment_scan_options=paged if is_parquet else None,
    )
    return (batch for batch in batches if batch.num_rows)
