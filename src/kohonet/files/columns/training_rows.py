"""How any block of a table's cells becomes rows to learn from, once the roles are settled."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.columns.spelling import respelled
from kohonet.files.columns.targets import NumberLabels
from kohonet.files.columns.ties import as_order, filled, stretches
from kohonet.files.guessing.cell_types import Kind, as_text
from kohonet.files.opened import OpenedTable
from kohonet.tables.days import from_days

RowNumbers = Sequence[int] | np.ndarray


class TieColumn(NamedTuple):
    """A column of groups for training, made of the table's group or order."""

    name: str
    origin: str
    edges: pd.Index | None  # of the order's stretches


@dataclass(frozen=True)
class TrainingRows:
    """It travels to a cluster's workers, so it holds no rows."""

    source: OpenedTable
    kinds: dict[str, Kind]  # of the features, then of the target and the weight
    target: str | None
    weight: str | None
    categorical: Collection[str]  # or an estimator would guess anew in each block and fold
    spellings: dict[str, dict[str, list[str]]]
    labels: NumberLabels | None

    def read(
        self, columns: list[str], tie: TieColumn | None, cells: pa.Table, rows: RowNumbers
    ) -> pd.DataFrame:
        frame = self.finished(self.source.frame(cells, self.kinds, rows), cells, rows)[columns]
        if tie is None:
            return frame
        is_number = tie.edges is not None and tie.edges.dtype.kind in "iuf"
        kind: Kind = "number" if is_number else "text"
        ties = self.source.frame(cells, {tie.origin: kind}, rows)[tie.origin]
        if tie.edges is None:
            groups = pd.util.hash_pandas_object(filled(ties, rows), index=False).to_numpy(np.int64)
        else:
            groups = stretches(as_order(ties), tie.edges)
        return frame.assign(**{tie.name: groups[frame.index]})

    def finished(self, frame: pd.DataFrame, cells: pa.Table, rows: RowNumbers) -> pd.DataFrame:
        """From the cells read by `kinds`. Rows with no value go; the others keep their index."""
        changed = {name: respelled(frame[name], usual) for name, usual in self.spellings.items()}
        if self.labels and self.target:
            texts = as_text(cells[self.target]).to_pandas()
            changed[self.target] = self.labels.read(frame[self.target], texts)
        for name, kind in self.kinds.items():
            if name in self.categorical:
                changed[name] = changed.get(name, frame[name]).astype("category")
            elif kind == "date":
                changed[name] = pd.Series(from_days(frame[name], "date"))
        frame = frame[list(self.kinds)]
        for name, column in changed.items():
            frame[name] = column
        if self.source.matrix is None and frame.iloc[:, 0].hasnans:
            frame = frame.dropna(how="all", subset=[n for n in self.kinds if n != self.weight])
        if self.weight:
            self._check_weights(frame[self.weight], rows)
        return frame

    def _check_weights(self, weights: pd.Series, rows: RowNumbers) -> None:
        if len(bad := weights[~weights.between(0, np.inf, "left")]):
            raise ValueError(
                f"{self.source.place(int(rows[bad.index[0]]))}, column {self.weight!r}: the weight "
                f"is {'empty' if pd.isna(bad.iloc[0]) else bad.iloc[0]}; give a number from 0, "
                "where 0 leaves the row out."
            )
