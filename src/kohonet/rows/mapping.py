"""Running a fitted model's function over new rows. Nothing here imports scikit-learn."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from kohonet.layers.encoder import Encoder
from kohonet.rows.rows import ENCODING_COST
from kohonet.rows.sources import map_parts
from kohonet.rows.threads import blocks, in_parallel, using_threads
from kohonet.tables.names import listed
from kohonet.tables.table import Table

MANY_UNSEEN = 0.2  # of the cells that the training rows would lead one to expect listed
FEWEST_UNSEEN = 5  # cells; and beyond chance, by three deviations


class UnseenCategories(UserWarning):
    """Many cells of new rows hold categories that the model did not learn."""


def map_rows(
    encoder: Encoder,
    X: Any,
    function: Callable[[np.ndarray], np.ndarray],
    cost: float,
    width: int = 0,
    *,
    name: str = "the model",
    n_jobs: int | None = None,
) -> Any:
    """Join a function's results for blocks of X's encoded rows. See `Rows.sum` on costs."""
    n_features = len(encoder.means)

    def work(data: Any) -> np.ndarray:
        table = encoder.read(data, name, in_parallel)
        _warn_of_unseen(encoder, table)
        runs = blocks(len(table), cost + ENCODING_COST * n_features, width + n_features)
        results = in_parallel(lambda rows: function(encoder.encode(table, rows)), runs)
        first = next(results)
        if len(runs) == 1:
            return first
        joined = np.empty((len(table), *first.shape[1:]), first.dtype)
        joined[runs[0]] = first
        for rows, result in zip(runs[1:], results, strict=True):
            joined[rows] = result
        return joined

    with using_threads(n_jobs):
        return map_parts(X, work, lambda: function(encoder.means[None]))


def _warn_of_unseen(encoder: Encoder, table: Table) -> None:
    strange = []
    for column in encoder.text_columns if len(table) >= FEWEST_UNSEEN else ():
        (unseen, filled), usual = (
            encoder.count_unlisted(table, column),
            encoder.listed_share(column),
        )
        chance = 3 * np.sqrt(max(0, filled * usual * (1 - usual)))
        excess = unseen - filled * (1 - usual)
        if round(excess) >= max(FEWEST_UNSEEN, MANY_UNSEEN * filled * usual, chance):
            strange.append(encoder.columns[column])
    if strange:
        warnings.warn(
            f"Many cells in {listed(strange)} hold a category that the model did not learn. "
            "They count as none of the known ones.",
            UnseenCategories,
            stacklevel=2,
        )
