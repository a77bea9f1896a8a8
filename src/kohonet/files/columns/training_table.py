"""From an opened file to what a model learns from: features, labels, groups and weights."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.columns import roles
from kohonet.files.columns.choices import Choices
from kohonet.files.columns.spelling import respelled, usual_spellings
from kohonet.files.guessing.cell_types import Kind, as_text
from kohonet.files.opened import OpenedTable
from kohonet.files.reading import stated_kinds
from kohonet.progress import remark
from kohonet.tables.names import find_column, listed

_ENOUGH_LABELS = 1000  # a sample with fewer is drawn again, in favour of labelled rows


class TrainingTable:
    """A table with a role for each column. Remarks tell the user what was decided.

    `frame` holds every row or, if the table is `streamed`, a random sample of them. The target is
    the last column unless one is chosen; with `needs_target=False` it is only
    one that the format marks as labels.
    `revealed` holds the columns named in `reveal`, as text, for the same rows.
    """

    def __init__(
        self,
        source: OpenedTable,
        choices: Choices,
        *,
        needs_target: bool = True,
        streamed: bool = False,
        reveal: Sequence[str] = (),
    ) -> None:
        self.source, self.streamed = source, streamed
        rows, cells = source.sample() if streamed else (None, source.cells())
        if not len(cells):
            raise ValueError("The table has no rows.")
        self.n_rows = (source.n_rows if streamed else None) or len(cells)
        self.columns = source.used_columns(cells)
        self.target, self.group, self.weight = (
            None if name is None else find_column(name, self.columns)
            for name in (choices.target, choices.group, choices.weight)
        )
        revealed = [find_column(name, self.columns) for name in reveal]
        ignored = [find_column(name, self.columns) for name in choices.ignore]
        used = [find_column(name, self.columns) for name in choices.use]
        if self.target is None:
            taken = [*ignored, *used, self.group, self.weight]
            free = [name for name in self.columns if name not in taken]
            self.target = next((n for n in free[::-1] if needs_target or n == source.label), None)
        special = [name for name in (self.target, self.group, self.weight) if name]
        if len({*special, *ignored}) < len(special) + len(set(ignored)):
            raise ValueError(
                "A column can be only one of --target, --group, --weight and --ignore."
            )

        self.labelled_share = len(cells) / self.n_rows  # of the labelled rows, those in `frame`
        if streamed and self.target:
            n_labels = len(as_text(cells[self.target]).drop_null())
            if n_labels < min(_ENOUGH_LABELS, len(cells) / 4) and source.n_blocks > 1:
                self.labelled_share = min(1, self.labelled_share * len(cells) / 2 / (n_labels + 1))
                rows, cells = source.sample(self.target, self.labelled_share)
        self.row_numbers = 1 + (np.arange(len(cells)) if rows is None else rows)

        kinds = stated_kinds(self.columns, choices.text, choices.numbers)
        kinds |= {self.group: "text"} if self.group else {}
        kinds |= {self.weight: "number"} if self.weight else {}
        frame = source.frame(cells, {n: k for n, k in kinds.items() if n not in ignored}, rows)
        self.kinds: dict[str, Kind] = {
            name: "number" if dtype.kind in "iuf" else "text"
            for name, dtype in frame.dtypes.items()
        }
        self.revealed = source.frame(cells, dict.fromkeys(revealed, "text"), rows)
        self.numbers_as_written: dict[float, str] | None = None
        self.is_classifying = needs_target
        if needs_target and self.target:
            self._read_target(self.target, frame, cells, is_stated=kinds[self.target] == "text")
        self.features = self._choose_features(frame.drop(columns=special), used)
        self.kinds = {name: self.kinds[name] for name in self.features + special}

        texts = [name for name, kind in self.kinds.items() if kind == "text"]
        self.spellings = {} if choices.exact_case else {n: usual_spellings(frame[n]) for n in texts}
        is_reread = "date" in self.kinds.values()
        self.frame = self._finished(source.frame(cells, self.kinds, rows) if is_reread else frame)

    @property
    def X(self) -> pd.DataFrame:
        return self.frame[self.features]

    @property
    def y(self) -> pd.Series | None:
        return self.frame[self.target] if self.target else None

    @property
    def groups(self) -> pd.Series | None:
        return self.frame[self.group].fillna("") if self.group else None

    @property
    def weights(self) -> np.ndarray | None:
        return self.frame[self.weight].to_numpy(float) if self.weight else None

    def all_rows(self, columns: list[str]) -> Any:
        """These columns of every row: a frame or, if the table is streamed, a stream of them."""
        if not self.streamed:
            return self.frame[columns]
        reader = copy.copy(self)
        del reader.frame, reader.revealed, reader.row_numbers  # it may travel to workers
        return self.source.frames(partial(reader._read, columns), self.frame[columns][:0].copy())

    def _read(self, columns: list[str], cells: pa.Table, rows: range) -> pd.DataFrame:
        return self._finished(self.source.frame(cells, self.kinds, rows))[columns]

    def record(self) -> dict[str, Any]:
        """What a saved model needs in order to read new files as this one was read."""
        return {
            "columns": self.columns,
            "has_header": self.source.has_header,
            "target": self.target,
            "dates": [name for name, kind in self.kinds.items() if kind == "date"],
        }

    def _read_target(
        self, target: str, frame: pd.DataFrame, cells: pa.Table, is_stated: bool
    ) -> None:
        labels = frame[target]
        if labels.isna().all():
            raise ValueError(f"The target {target!r} is empty; choose another with --target.")
        if self.kinds[target] == "number" and np.isinf(labels).any():
            raise ValueError(f"The target {target!r} holds infinity; leave such a cell empty.")
        if not is_stated and not roles.holds_classes(labels):
            raise roles.refuse_target(target, frame)
        if self.kinds[target] == "number":
            # Labels come back as they were written, so +1 and 2.0 become text.
            written = pd.DataFrame({"value": labels, "text": as_text(cells[target]).to_pandas()})
            commonest_last = written.value_counts(ascending=True).index
            if any(text != f"{value:.0f}" for value, text in commonest_last):
                self.numbers_as_written = dict(list(commonest_last))

    def _choose_features(self, candidates: pd.DataFrame, used: Sequence[str]) -> list[str]:
        reasons = {name: roles.reason_to_leave_out(name, candidates[name]) for name in candidates}
        self.kinds |= {name: "date" for name in used if reasons.get(name) == roles.DATE}
        left_out = {name: why for name, why in reasons.items() if why and name not in used}
        for why in dict.fromkeys(left_out.values()):
            named = listed(name for name in left_out if left_out[name] == why)
            remark(f"Left out as {why}: {named}." + " --use keeps a column." * (why != "empty"))
        if len(left_out) == len(reasons):
            found = "; if the columns were not told apart, give the --separator"
            raise ValueError(f"No column is left to learn from{found * (len(self.columns) == 1)}.")
        return [name for name in reasons if name not in left_out]

    def _finished(self, frame: pd.DataFrame) -> pd.DataFrame:
        changed = {name: respelled(frame[name], usual) for name, usual in self.spellings.items()}
        if self.is_classifying and self.target and self.kinds[self.target] == "number":
            labels = frame[self.target]
            if written := self.numbers_as_written:
                spelled = {v: written.get(v, str(v)) for v in labels.dropna().unique()}
                changed[self.target] = labels.map(spelled).astype("string")
            elif len(strays := labels[labels % 1 > 0]):  # in a block that the sample missed
                raise ValueError(
                    f"The target {self.target!r} holds {strays.iloc[0]} among whole numbers; "
                    f"mend it, or take it for a class with --text {self.target!r}."
                )
            else:
                changed[self.target] = labels.astype("Int64")
        frame = frame[list(self.kinds)]
        for name, column in changed.items():
            frame[name] = column
        return frame
