"""A file that a Dask cluster's workers read themselves, so that its rows do not travel."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from kohonet.files.opened import OpenedTable, Result
from kohonet.progress import track

_ROWS_APART = 1 << 40  # stand-in row numbers only seed a sample; each piece needs its own


@contextmanager
def on_cluster(source: OpenedTable, scheduler: str | None) -> Iterator[OpenedTable]:
    """The source as the cluster at this address reads it; without an address, as it is."""
    if scheduler is None:
        yield source
        return
    try:
        from dask.distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'kohonet[dask]'") from None
    remote = Remote(source)
    try:
        client = Client(scheduler, timeout=10)
    except OSError:
        raise ValueError(f"No Dask scheduler answers at {scheduler}.") from None
    with client:
        if not client.nthreads():
            raise ValueError(f"The Dask scheduler at {scheduler} has no workers.")
        yield remote


class Remote(OpenedTable):
    is_large = True

    def __init__(self, source: OpenedTable) -> None:
        self.readers = source.pieces()
        for fact in OpenedTable.__annotations__.keys() - {"is_large"}:
            setattr(self, fact, getattr(source, fact))

    def place(self, row: int) -> str:
        return "In one row"  # a worker does not know how many come before its own

    def map_blocks(
        self, work: Callable[[pa.Table, range], Result], progress: str | None = None
    ) -> Iterator[Result]:
        from dask.distributed import get_client

        client = get_client()
        job = client.submit(partial, self._work_on, work, pure=False)  # sent once
        ahead, running = 2 * sum(client.nthreads().values()), deque[Any]()
        for number in track(range(len(self.readers)), progress or "Reading"):
            running.append(client.submit(_call, job, number))
            if len(running) > ahead:
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()

    def frames(self, read: Callable[[pa.Table, range], pd.DataFrame], like: pd.DataFrame) -> Any:
        import dask.dataframe

        def frame(number: int) -> pd.DataFrame:
            return next(iter(self._work_on(read, number)), like)

        numbers = range(len(self.readers))
        return dask.dataframe.from_map(frame, numbers, meta=like, enforce_metadata=False)

    def _work_on(self, work: Callable[[pa.Table, range], Result], number: int) -> list[Result]:
        cells, start = self.readers[number](), number * _ROWS_APART
        return [work(cells, range(start, start + len(cells)))] if len(cells) else []


def _call(job: Callable[[int], Result], number: int) -> Result:
    return job(number)
