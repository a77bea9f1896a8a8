"""Rows that are copies of one another, as against rows that are alike by chance."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

_FEWEST_DISTINCT = 30  # with fewer kinds of row, new rows will be of the same kinds
_BY_CHANCE = 0.1  # a row is a copy if chance would give fewer rows like it than this
_MANY_VALUES = 20


def find_copies(X: Any) -> np.ndarray:
    """A number for each row, which it shares with its copies alone.

    Where a table has a few columns of a few values, equal rows are different cases, and new rows
    will equal them too. So a row counts as a copy only if independent columns would hardly give it.
    """
    alone = np.arange(X.shape[0])
    if issparse(X):  # equal rows have equal projections
        kinds = pd.factorize(X @ np.random.default_rng(0).random(X.shape[1]))[0]
        return kinds if kinds.max() >= _FEWEST_DISTINCT else alone
    frame = pd.DataFrame(X, copy=False)
    kinds, log_chances, columns = np.zeros(len(frame), np.int64), np.zeros(len(frame)), []
    for _, column in frame.items():
        codes = pd.factorize(column, use_na_sentinel=False)[0].astype(np.int32)
        columns.append((codes, column.dtype.kind in "iuf"))
        if codes.max() == len(frame) - 1:
            return alone
    for codes, is_number in sorted(columns, key=lambda pair: -pair[0].max()):
        finer = pd.factorize(kinds * (codes.max() + 1) + codes)[0]
        if finer.max() == len(frame) - 1:
            return alone
        # A category that others settle, as a town does its region, is no further coincidence.
        if finer.max() > kinds.max() or (is_number and codes.max() >= _MANY_VALUES):
            log_chances += np.log(np.bincount(codes) / len(frame))[codes]
        kinds = finer
    is_unlikely = len(frame) * np.exp(log_chances) < _BY_CHANCE
    if kinds.max() < _FEWEST_DISTINCT:
        return alone
    return pd.factorize(np.where(is_unlikely, kinds, -1 - alone))[0]
