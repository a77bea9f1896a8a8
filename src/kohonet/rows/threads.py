"""The block runner's threads.

Blocks depend on the work alone and their results come in order, so that a sum of them does not
depend on the number of threads.
"""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context, ContextVar
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from kohonet.cuda.card import card_in_use, on_same_device

Task = TypeVar("Task")
Result = TypeVar("Result")

BLOCK_WORK = 60_000_000  # multiply-adds: about 0.5 ms, which hides the hand-over to a thread
BLOCK_CELLS = 1 << 19  # a block's rows stay in the cache
FEWEST_ROWS = 128

# One inside the pool's own threads, so that nested work runs where it is.
_n_threads: ContextVar[int] = ContextVar("n_threads", default=1)


_blas_owner = threading.Lock()
_SPENT: Future[Any] = Future()  # stands in for a result that need no longer be held
_SPENT.set_result(None)
_usable_cores = cache(cpu_count)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(n_threads: int, process: int) -> ThreadPoolExecutor:
    """A forked child inherits no threads, so each process has its own pool."""
    return ThreadPoolExecutor(n_threads, "kohonet")


@contextmanager
def _serial_blas() -> Iterator[None]:
    """BLAS's thread count belongs to the process, and only the thread that set it can reset it."""
    if not _blas_owner.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _blas_owner.release()


@contextmanager
def using_threads(n_jobs: int | None) -> Iterator[None]:
    """Give the work inside `n_jobs` threads (None or -1: every core; -2: all but one)."""
    if n_jobs is None or n_jobs < 0:
        n_jobs = max(1, _usable_cores() + 1 + (n_jobs or -1))
    token = _n_threads.set(n_jobs)
    try:
        with _serial_blas():
            yield
    finally:
        _n_threads.reset(token)


def n_threads() -> int:
    return _n_threads.get()


def in_parallel(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """Each task's result, in order."""
    if len(tasks) < 2 or _n_threads.get() < 2:
        return map(work, tasks)
    return with_helpers(_pool(_n_threads.get() - 1, os.getpid()), on_same_device(work), tasks)


def with_helpers(
    pool: Executor, work: Callable[[Task], Result], tasks: Sequence[Task]
) -> Iterator[Result]:
    """The caller works too, on any task not yet begun: a sleeping thread takes long to wake."""
    futures: list[Future[Result]] = [Future(), *(pool.submit(work, task) for task in tasks[1:])]
    unclaimed = (number for number in range(len(tasks)) if futures[number].cancel())
    try:
        for turn in range(len(tasks)):
            while not futures[turn].done() and (number := next(unclaimed, None)) is not None:
                futures[number] = Future()
                futures[number].set_result(Context().run(work, tasks[number]))
            yield futures[turn].result()
            futures[turn] = _SPENT
    finally:
        for future in futures:
            future.cancel()


def blocks(n_rows: int, cost: float, width: int = 1) -> list[slice]:
    """Even runs of rows, where a row costs `cost` multiply-adds and holds `width` floats."""
    work, cells = n_rows * cost / BLOCK_WORK, n_rows * width / BLOCK_CELLS
    if card_in_use():  # only a row's way to the card takes time, and each hand-over much more
        work, cells = cells, 0
    # Past 16 blocks they grow, up to eightfold, since each has a result to add up.
    count = math.ceil(max(min(work, 16), work / 8, cells))
    count = max(1, min(count, n_rows // FEWEST_ROWS))
    count += count > 1 and count % 2  # an odd block would leave a core idle
    size = max(1, -(-n_rows // (32 * count))) * 32
    return [slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size)]
