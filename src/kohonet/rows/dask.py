"""Rows on a Dask cluster. They stay on the workers: only functions and their results travel."""

from collections.abc import Callable
from copy import copy
from functools import partial, reduce
from itertools import pairwise
from typing import Any, TypeVar

import cloudpickle
import dask
import dask.array
import numpy as np

from kohonet.progress import remark
from kohonet.rows.parts import Part, PartReader, Reader, as_column, names_or_lacks
from kohonet.rows.threads import using_threads
from kohonet.tables.table import is_dask

Result = TypeVar("Result")

FAN_IN = 8  # results that one task combines


class OnCluster:
    """A Dask array or frame. Labels and weights are column names, or Dask collections like it.

    Each task depends on its partition alone and results combine in a fixed tree, so Dask can redo
    a lost worker's share and reach the same result.
    """

    def __init__(self, X: Any, y: Any, weights: Any, read: PartReader) -> None:
        X = _by_rows(X)
        self.read = read
        # Dask fuses a frame's partitions by how many columns it reads, so no two frames alike.
        self._partitions = _partitions(X, fused=names_or_lacks(y) and names_or_lacks(weights))
        self._labels, self._weights = (self._beside(X, role) for role in (y, weights))

    def _beside(self, X: Any, role: Any) -> list[Any]:
        if names_or_lacks(role):
            return [role] * len(self._partitions)
        if _has_length(X) and (_has_length(role) or not is_dask(role)):
            if len(role) != len(X):
                raise ValueError(f"There are {len(X)} rows, but {len(role)} labels or weights.")
            if not is_dask(role):
                column = role if getattr(role, "ndim", 1) > 1 else as_column(role)
                bounds = pairwise(np.cumsum([0, *X.chunks[0]]))
                return [dask.delayed(column[low:high], traverse=False) for low, high in bounds]
            role = role.rechunk((X.chunks[0], *[-1] * (role.ndim - 1)))
        partitions = _partitions(role, fused=False) if is_dask(role) else []
        if len(partitions) != len(self._partitions):
            raise ValueError("Give labels and weights as column names, or partitioned as X is.")
        return partitions

    def read_by(self, reader: Reader) -> "OnCluster":
        same = copy(self)
        same.read = partial(self.read, reader=reader)
        return same

    def reduce(
        self, work: Callable[[Part], Result], combine: Callable[[Result, Result], Result], step: str
    ) -> Result:
        remark(f"{step}, on the cluster.")
        shared = _sent_once(work), _sent_once(self.read)
        inputs = zip(self._partitions, self._labels, self._weights, strict=True)
        level = [dask.delayed(_run)(*shared, number, *own) for number, own in enumerate(inputs)]
        while len(level) > 1:
            groups = [level[start : start + FAN_IN] for start in range(0, len(level), FAN_IN)]
            level = [dask.delayed(_fold)(combine, *group) for group in groups]
        if (result := level[0].compute()) is None:
            raise ValueError("The table has no rows.")
        return result


def _sent_once(function: Callable[..., Any]) -> Any:
    """One node of the graph for all partitions, since a function may carry a whole model."""
    return dask.delayed(cloudpickle.loads)(cloudpickle.dumps(function))


def _run(
    work: Callable[[Part], Any], read: PartReader, number: int, X: Any, y: Any, weights: Any
) -> Any:
    if not X.shape[0]:
        return None
    with using_threads(1):  # a worker's threads are Dask's to share out
        return work(read(number, X, y, weights))


def _fold(combine: Callable[[Any, Any], Any], *results: Any) -> Any:
    present = [result for result in results if result is not None]
    return reduce(combine, present) if present else None


def map_partitions(X: Any, work: Callable[[Any], np.ndarray], like: np.ndarray) -> Any:
    """A lazy Dask array of `work`'s results, whose type and width are those of `like`."""
    X = _by_rows(X)
    task = _sent_once(work)
    results = [dask.delayed(_apply)(task, part, like) for part in _partitions(X, fused=False)]
    lengths = X.chunks[0] if isinstance(X, dask.array.Array) else [np.nan] * len(results)
    return dask.array.concatenate(
        [
            dask.array.from_delayed(result, (length, *like.shape[1:]), meta=like)
            for result, length in zip(results, lengths, strict=True)
        ]
    )


def _apply(work: Callable[[Any], np.ndarray], X: Any, like: np.ndarray) -> np.ndarray:
    with using_threads(1):
        return work(X) if X.shape[0] else like


def _by_rows(X: Any) -> Any:
    if X.ndim != 2:
        raise ValueError(f"A table has rows and columns, but this one has {X.ndim} dimensions.")
    return X.rechunk({1: -1}) if isinstance(X, dask.array.Array) else X


def _has_length(collection: Any) -> bool:
    return isinstance(collection, dask.array.Array) and not np.isnan(collection.shape[0])


def _partitions(collection: Any, fused: bool) -> list[Any]:
    optimized = fused or isinstance(collection, dask.array.Array)
    return list(np.ravel(collection.to_delayed(optimize_graph=optimized)))
