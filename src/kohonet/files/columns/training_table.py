"""From an opened file to what a model learns from: features, labels, groups and weights."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.columns import roles
from kohonet.files.columns.assignment import Assignment
from kohonet.files.columns.choices import Choices
from kohonet.files.columns.spelling import respelled, usual_spellings
from kohonet.files.columns.targets import NumberLabels, check_target, check_task, holds_number
from kohonet.files.columns.ties import Ties, can_group
from kohonet.files.guessing.cell_types import Kind, as_text, is_word
from kohonet.files.opened import OpenedTable
from kohonet.files.reading import stated_kinds
from kohonet.progress import remark, without_remarks
from kohonet.tables.days import from_days
from kohonet.tables.names import find_column, listed

_ENOUGH_LABELS = 1000  # a sample with fewer is drawn again, in favour of labelled rows
RowNumbers = Sequence[int] | np.ndarray


class TrainingTable:
    """A table with a role for each column. Remarks tell the user what was decided.

    `frame` holds every row or, if the table is `streamed`, a random sample of them; a row with no
    value is left out. The target is the last column unless one is chosen; with
    `needs_target=False` it is only one that the format marks as labels. With `prefers_classes`,
    whole numbers that could be counts or codes are codes. `revealed` holds the columns named in
    `reveal`, as text, and `ties` the groups and the order, for the same rows.
    """

    def __init__(
        self,
        source: OpenedTable,
        choices: Choices,
        *,
        needs_target: bool = True,
        prefers_classes: bool = False,
        streamed: bool = False,
        reveal: Sequence[str] = (),
        row_names: str | None = None,
    ) -> None:
        self.source, self.streamed, self.choices = source, streamed, choices
        rows, cells = source.sample() if streamed else (None, source.cells())
        if not len(cells):
            raise ValueError("The table has no rows.")
        self.n_rows = (source.n_rows if streamed else None) or len(cells)
        self.columns = source.used_columns(cells)
        kept = [*choices.keep, *([row_names] if row_names else [])]
        assigned = Assignment.of(source, self.columns, replace(choices, keep=kept), needs_target)
        self.target, self.weight = assigned.target, assigned.weight
        self.labelled_share = len(cells) / self.n_rows  # of the labelled rows, those in `frame`
        if streamed and self.target:
            n_labels = len(as_text(cells[self.target]).drop_null())
            if n_labels < min(_ENOUGH_LABELS, len(cells) / 4) and source.n_blocks > 1:
                self.labelled_share = min(1, self.labelled_share * len(cells) / 2 / (n_labels + 1))
                rows, cells = source.sample(self.target, self.labelled_share)
        rows = np.arange(len(cells)) if rows is None else rows

        special = [name for name in (self.target, self.weight) if name]
        stated = stated_kinds(self.columns, choices.text, choices.numbers)
        self.stated_text = {name for name, kind in stated.items() if kind == "text"}
        stated |= {self.weight: "number"} if self.weight else {}
        if self.target and check_task(choices.task) == "number":
            stated[self.target] = "number"
        wanted = {*assigned.candidates, *special}
        frame = source.frame(cells, {n: k for n, k in stated.items() if n in wanted}, rows)
        self.kinds: dict[str, Kind] = {
            name: "number" if dtype.kind in "iuf" else "text"
            for name, dtype in frame.dtypes.items()
        }
        self.is_number, self.number_labels = False, None
        if needs_target and self.target:
            is_stated = choices.task is not None or stated[self.target] is not None
            check_target(self.target, frame, choices.target is not None, is_stated)
        self.features = self._choose_features(frame.drop(columns=special), assigned)
        if needs_target and self.target and self.kinds[self.target] == "number":
            evidence = None if prefers_classes else frame[self.features]
            self.is_number = choices.task == "number" or (
                choices.task is None and holds_number(frame[self.target], evidence)
            )
            if not self.is_number:
                texts = as_text(cells[self.target]).to_pandas()
                self.number_labels = NumberLabels.of(frame[self.target], texts)
        self.kinds = {name: self.kinds[name] for name in self.features + special}

        texts = [name for name, kind in self.kinds.items() if kind == "text"]
        self.spellings = {} if choices.exact_case else {n: usual_spellings(frame[n]) for n in texts}
        is_reread = "date" in self.kinds.values()
        typed = source.frame(cells, self.kinds, rows) if is_reread else frame
        self.frame = self._finished(typed, cells, rows)
        if len(self.frame) < len(cells):
            filled = self.frame.index.to_numpy()
            self.n_rows -= round((len(cells) - len(filled)) * self.n_rows / len(cells))
            cells, rows, frame = cells.take(filled), rows[filled], frame.iloc[filled]
            self.frame, frame = self.frame.reset_index(drop=True), frame.reset_index(drop=True)
        self.row_numbers = 1 + rows
        self.revealed = self._as_text(reveal, cells, rows)
        self.row_names = self._as_text([row_names], cells, rows).iloc[:, 0] if row_names else None
        self.ties = self._find_ties(frame, cells, rows, assigned, needs_target)

    @property
    def X(self) -> pd.DataFrame:
        return self.frame[self.features]

    @property
    def y(self) -> pd.Series | None:
        return self.frame[self.target] if self.target else None

    @property
    def groups(self) -> pd.Series | None:
        return self.ties.groups

    @property
    def order(self) -> pd.Series | None:
        return self.ties.order

    @property
    def weights(self) -> np.ndarray | None:
        return self.frame[self.weight].to_numpy(float) if self.weight else None

    def all_rows(self, columns: list[str]) -> Any:
        """These columns of every row: a frame or, if the table is streamed, a stream of them."""
        if not self.streamed:
            return self.frame[columns]
        reader = copy.copy(self)
        # It may travel to workers.
        del reader.frame, reader.revealed, reader.row_numbers, reader.row_names, reader.ties
        return self.source.frames(partial(reader._read, columns), self.frame[columns][:0].copy())

    def _read(self, columns: list[str], cells: pa.Table, rows: range) -> pd.DataFrame:
        return self._finished(self.source.frame(cells, self.kinds, rows), cells, rows)[columns]

    def record(self) -> dict[str, Any]:
        """What a saved model needs in order to read new files as this one was read."""
        return {
            "columns": self.columns,
            "has_header": self.source.has_header,
            "target": self.target,
            "dates": [name for name, kind in self.kinds.items() if kind == "date"],
        }

    def _as_text(self, names: Sequence[str], cells: pa.Table, rows: RowNumbers) -> pd.DataFrame:
        found = [find_column(name, self.columns) for name in names]
        return self.source.frame(cells, dict.fromkeys(found, "text"), rows)

    def _choose_features(self, candidates: pd.DataFrame, assigned: Assignment) -> list[str]:
        reasons = {name: roles.reason_to_leave_out(name, candidates[name]) for name in candidates}
        dates = [name for name in assigned.insisted if reasons[name] == roles.DATE]
        self.kinds |= {name: "date" for name in dates if name not in self.stated_text}
        left_out = {n: why for n, why in reasons.items() if why and n not in assigned.insisted}
        left_out |= assigned.left_out
        for why in dict.fromkeys(left_out.values()):
            named = listed(name for name in left_out if left_out[name] == why)
            remark(f"Left out as {why}: {named}." + " --use keeps a column." * (why != "empty"))
        if not (features := [name for name in reasons if name not in left_out]):
            found = "; if the columns were not told apart, give the --separator"
            raise ValueError(f"No column is left to learn from{found * (len(self.columns) == 1)}.")
        return features

    def _finished(self, frame: pd.DataFrame, cells: pa.Table, rows: RowNumbers) -> pd.DataFrame:
        changed = {name: respelled(frame[name], usual) for name, usual in self.spellings.items()}
        if self.number_labels and self.target:
            texts = as_text(cells[self.target]).to_pandas()
            changed[self.target] = self.number_labels.read(frame[self.target], texts)
        for name in self.features:  # an estimator goes by the dtype, or else by how cells look
            if name in self.stated_text:
                changed[name] = changed.get(name, frame[name]).astype("category")
            elif self.kinds[name] == "date":
                changed[name] = pd.Series(from_days(frame[name], "date"))
        frame = frame[list(self.kinds)]
        for name, column in changed.items():
            frame[name] = column
        if frame[self.features[0]].hasnans:
            frame = frame.dropna(how="all", subset=[n for n in self.kinds if n != self.weight])
        if self.weight and len(bad := frame.index[~frame[self.weight].between(0, np.inf, "left")]):
            weight = frame[self.weight][bad[0]]
            raise ValueError(
                f"{self.source.place(int(rows[bad[0]]))}, column {self.weight!r}: the weight is "
                f"{'empty' if pd.isna(weight) else weight}; give a number from 0, where 0 leaves "
                "the row out."
            )
        return frame

    def _find_ties(
        self,
        read: pd.DataFrame,
        cells: pa.Table,
        rows: RowNumbers,
        assigned: Assignment,
        is_predicting: bool,
    ) -> Ties:
        """`read` holds the columns that are read already."""
        labels = self.y if is_predicting and not self.is_number else None
        groups: Any = False if "group" in assigned.refused or not is_predicting else None
        order: Any = False if "order" in assigned.refused or not is_predicting else None
        if name := assigned.group:
            column = self._as_text([name], cells, rows)[name]
            if not self.choices.exact_case:
                column = respelled(column, usual_spellings(column))
            if self.choices.group or not is_predicting or can_group(column, labels):
                groups = column.fillna("")
        if name := assigned.order:
            order = self.source.frame(cells, {name: None}, rows)[name]
        columns = {name: read[name] for name in assigned.candidates}
        taken = {*columns, self.target, self.weight, assigned.group, assigned.order}
        for name in self.columns if is_predicting else ():  # ignoring a column unties no rows
            if name not in taken:
                with suppress(ValueError, pa.ArrowException), without_remarks():
                    if roles.is_named_as_key(name) or _starts_with_a_word(cells[name]):
                        columns[name] = self.source.frame(cells, {name: None}, rows)[name]
        found = Ties.find(
            pd.DataFrame(columns, copy=False), labels, groups, order, assigned.insisted
        )
        return replace(found, guides_training=not self.streamed)


def _starts_with_a_word(cells: pa.ChunkedArray) -> bool:
    return any(map(is_word, as_text(cells[:100]).drop_null()[:1].to_pylist()))
