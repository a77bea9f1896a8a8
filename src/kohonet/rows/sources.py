"""Where rows live: in memory, in a stream of frames, or on a Dask cluster.

A source runs a function on each of its parts and combines the results in a fixed order. Nothing
else in the package knows which kind it has.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, Protocol, TypeVar

import numpy as np

from kohonet.progress import track
from kohonet.rows.first_reading import read_as_it_looks
from kohonet.rows.parts import (
    ColumnNames,
    Part,
    PartReader,
    Reader,
    is_list_of_names,
    names_or_lacks,
    read_part,
)
from kohonet.tables.stream import TableStream
from kohonet.tables.table import is_dask

Result = TypeVar("Result")


class Source(Protocol):
    def reduce(
        self, work: Callable[[Part], Result], combine: Callable[[Result, Result], Result], step: str
    ) -> Result:
        """Combine every part's result. `step` names the work for a progress bar."""

    def read_by(self, reader: Reader) -> "Source":
        """The same rows, read in another way."""


@dataclass
class InMemory:
    part: Part

    def reduce(
        self, work: Callable[[Part], Result], combine: Callable[[Result, Result], Result], step: str
    ) -> Result:
        return work(self.part)

    def read_by(self, reader: Reader) -> Source:
        return InMemory(replace(self.part, table=reader(self.part.data)))


@dataclass
class Streamed:
    stream: TableStream
    y: Any
    weights: Any
    read: PartReader
    n_parts: int | None = None  # known after the first pass

    def reduce(
        self, work: Callable[[Part], Result], combine: Callable[[Result, Result], Result], step: str
    ) -> Result:
        return reduce(combine, map(work, track(self._parts(), step, self.n_parts)))

    def read_by(self, reader: Reader) -> Source:
        return replace(self, read=partial(self.read, reader=reader))

    def _parts(self) -> Iterator[Part]:
        count = start = 0
        beside = [len(v) for v in (self.y, self.weights) if not names_or_lacks(v)]
        for frame in filter(len, self.stream):
            rows = slice(start, start + len(frame))
            if any(length < rows.stop for length in beside):
                raise ValueError(f"The table has more rows than {min(beside)} labels or weights.")
            y, weights = (v if names_or_lacks(v) else v[rows] for v in (self.y, self.weights))
            yield self.read(count, frame, y, weights)
            count, start = count + 1, rows.stop
        if not count:
            raise ValueError("The table has no rows.")
        if any(length != start for length in beside):
            raise ValueError(f"The labels and weights must be as many as the {start} rows.")
        self.n_parts = count


def as_stream(X: Any) -> TableStream | None:
    datasets = sys.modules.get("pyarrow.dataset")  # whoever holds a dataset has imported it
    if datasets and isinstance(X, datasets.Dataset):
        return TableStream.from_dataset(X)
    return X if isinstance(X, TableStream) else None


def is_in_memory(X: Any) -> bool:
    return not is_dask(X) and as_stream(X) is None


def open_source(
    X: Any,
    y: Any = None,
    weights: Any = None,
    groups: Any = None,
    reader: Reader = read_as_it_looks,
    numeric: bool = False,
) -> Source:
    """`numeric` tells that `y` holds numbers, and not labels."""
    read = partial(read_part, reader=reader, numeric=numeric)
    y = ColumnNames(y) if numeric and is_list_of_names(y) else y
    if is_in_memory(X):
        return InMemory(read(0, X, y, weights, groups))
    if not isinstance(groups, str | None):
        raise ValueError("For a table that is not in memory, give the groups as a column's name.")
    read = partial(read, groups=groups, in_parts=True)
    if (stream := as_stream(X)) is not None:
        return Streamed(stream, y, weights, read)
    from kohonet.rows.dask import OnCluster

    return OnCluster(X, y, weights, read)


def map_parts(X: Any, work: Callable[[Any], np.ndarray], example: Callable[[], np.ndarray]) -> Any:
    """Join `work`'s arrays for each part of X, in order.

    For Dask the result is lazy. The example gives its type and width without any rows.
    """
    if is_dask(X):
        from kohonet.rows.dask import map_partitions

        return map_partitions(X, work, example()[:0])
    if (stream := as_stream(X)) is not None:
        results = [work(frame) for frame in track(filter(len, stream), "Predicting")]
        return np.concatenate(results) if results else example()[:0]
    return work(X)
