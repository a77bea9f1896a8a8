"""From an opened file to what a model learns from: features, labels, groups and weights."""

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
from kohonet.files.columns.choices import Choices, stated_kinds
from kohonet.files.columns.record import TableRecord
from kohonet.files.columns.spelling import respelled, usual_spellings
from kohonet.files.columns.subjects import find_subjects
from kohonet.files.columns.targets import NumberLabels, check_target, check_task, holds_number
from kohonet.files.columns.ties import Ties, can_group
from kohonet.files.columns.training_rows import RowNumbers, TieColumn, TrainingRows
from kohonet.files.guessing.cell_types import Kind, as_text, is_word
from kohonet.files.guessing.kinds import is_truth
from kohonet.files.opened import Kinds, OpenedTable
from kohonet.progress import remark, without_remarks
from kohonet.tables.names import find_column, listed

_ENOUGH_LABELS = 1000  # a sample with fewer is drawn again, in favour of labelled rows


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
        notes = dict.fromkeys(source.side_notes(cells), "notes beside the table")
        source.left_out = {**source.left_out, **notes}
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

        stated = self._stated_kinds(assigned)
        seen = source.frame(cells, stated, rows)
        if needs_target and self.target:
            is_stated = choices.task is not None or stated[self.target] is not None
            check_target(self.target, seen, choices.target is not None, is_stated)
        self.features = self._choose_features(seen, assigned, needs_target)
        self.is_number = needs_target and self._holds_number(seen, prefers_classes)
        self._rows = self._settle(seen, cells, stated, needs_target and not self.is_number)
        typed = source.frame(cells, self.kinds, rows) if "date" in self.kinds.values() else seen
        self.frame = self._rows.finished(typed, cells, rows)
        if len(filled := self.frame.index.to_numpy()) < len(cells):
            self.n_rows = round(self.n_rows * len(filled) / len(cells))
            cells, rows = cells.take(filled), rows[filled]
            seen = seen.iloc[filled].reset_index(drop=True)
            self.frame = self.frame.reset_index(drop=True)
        self.row_numbers = 1 + rows
        self.revealed = self._as_text(reveal, cells, rows)
        self.row_names = self._as_text([row_names], cells, rows).iloc[:, 0] if row_names else None
        self.ties = self._find_ties(seen, cells, rows, assigned, needs_target)

    @property
    def kinds(self) -> dict[str, Kind]:
        return self._rows.kinds

    @property
    def X(self) -> Any:
        """A frame of the features or, for a wide sparse file, its matrix."""
        return self.frame[self.features] if self.source.matrix is None else self.source.matrix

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

    def all_rows(self, columns: list[str], groups: str | None = None) -> Any:
        """These columns of every row: a frame or, if the table is streamed, a stream of them.

        With a name for `groups`, a column of that name holds those for training.
        """
        frame = self.frame[columns]
        if groups:
            frame = frame.assign(**{groups: self.ties.training_groups})
        if not self.streamed:
            return frame
        tie = None
        if groups and self.groups is not None:
            tie = TieColumn(groups, str(self.groups.name), None)
        elif groups and self.order is not None:
            tie = TieColumn(groups, str(self.order.name), self.ties.edges)
        return self.source.frames(partial(self._rows.read, columns, tie), frame[:0].copy())

    def record(self) -> TableRecord:
        """What a saved model needs in order to read new files as this one was read."""
        return TableRecord.of(self.source, self.columns, self.target, self.choices.exact_case)

    def _as_text(self, names: Sequence[str], cells: pa.Table, rows: RowNumbers) -> pd.DataFrame:
        found = [find_column(name, self.columns) for name in names]
        return self.source.frame(cells, dict.fromkeys(found, "text"), rows)

    def _stated_kinds(self, assigned: Assignment) -> dict[str, Kind | None]:
        """Of the columns that may be learned from, the target and the weight."""
        stated = stated_kinds(self.columns, self.choices.text, self.choices.numbers)
        stated |= {self.weight: "number"} if self.weight else {}
        if self.target and check_task(self.choices.task) == "number":
            stated[self.target] = "number"
        wanted = {*assigned.candidates, self.target, self.weight}
        return {name: kind for name, kind in stated.items() if name in wanted}

    def _choose_features(
        self, seen: pd.DataFrame, assigned: Assignment, is_predicting: bool
    ) -> list[str]:
        if self.source.matrix is not None:
            return []
        judged = [name for name in assigned.candidates if name not in assigned.insisted]
        left_out = {n: why for n in judged if (why := roles.reason_to_leave_out(n, seen[n]))}
        rest = [name for name in assigned.candidates if name not in left_out]
        found = find_subjects(seen[rest]) if is_predicting else None
        # Whole numbers stay: a height that each person has to themselves looks just like a code.
        if found and found.is_sure and found.name in judged and seen[found.name].dtype.kind == "O":
            left_out[found.name] = roles.IDENTIFIER
        left_out |= assigned.left_out
        for why in dict.fromkeys(left_out.values()):
            named = listed(name for name in left_out if left_out[name] == why)
            remark(f"Left out as {why}: {named}." + " --use keeps a column." * (why != "empty"))
        if not (features := [name for name in assigned.candidates if name not in left_out]):
            hint = "; if the columns were not told apart, give the --separator"
            raise ValueError(f"No column is left to learn from{hint * (len(self.columns) == 1)}.")
        return features

    def _holds_number(self, seen: pd.DataFrame, prefers_classes: bool) -> bool:
        if self.choices.task:
            return self.choices.task == "number"
        return holds_number(seen[self.target], None if prefers_classes else seen[self.features])

    def _settle(
        self, seen: pd.DataFrame, cells: pa.Table, stated: Kinds, has_classes: bool
    ) -> TrainingRows:
        kinds: dict[str, Kind] = {
            name: "number" if seen[name].dtype.kind in "iuf" else "text"
            for name in filter(None, (*self.features, self.target, self.weight))
        }
        kinds |= {n: "date" for n in self.features if not stated[n] and roles.holds_dates(seen[n])}
        texts = [name for name, kind in kinds.items() if kind == "text"]
        categorical = [
            name
            for name in self.features
            if kinds[name] == "text" and (stated[name] or not is_truth(as_text(cells[name])))
        ]
        spellings = {} if self.choices.exact_case else {n: usual_spellings(seen[n]) for n in texts}
        labels = None
        if has_classes and self.target and kinds[self.target] == "number":
            labels = NumberLabels.of(seen[self.target], as_text(cells[self.target]).to_pandas())
        return TrainingRows(
            self.source, kinds, self.target, self.weight, categorical, spellings, labels
        )

    def _find_ties(
        self,
        seen: pd.DataFrame,
        cells: pa.Table,
        rows: RowNumbers,
        assigned: Assignment,
        is_predicting: bool,
    ) -> Ties:
        """`seen` holds the columns that are read already."""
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
        columns = {name: seen[name] for name in assigned.candidates}
        taken = {*columns, self.target, self.weight, assigned.group, assigned.order}
        for name in self.columns if is_predicting else ():  # ignoring a column unties no rows
            if name not in taken:
                with suppress(ValueError, pa.ArrowException), without_remarks():
                    if roles.is_named_as_key(name) or _starts_with_a_word(cells[name]):
                        columns[name] = self.source.frame(cells, {name: None}, rows)[name]
        table = pd.DataFrame(columns, copy=False)
        return Ties.find(table, labels, groups, order, assigned.insisted)


def _starts_with_a_word(cells: pa.ChunkedArray) -> bool:
    return any(map(is_word, as_text(cells[:100]).drop_null()[:1].to_pylist()))
