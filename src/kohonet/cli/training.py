"""The steps that `fit` and `map` share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from sklearn.base import is_classifier, is_regressor

from kohonet.cli.remote_file import on_cluster
from kohonet.files.columns.choices import Choices
from kohonet.files.columns.training_table import TrainingTable
from kohonet.files.options import ReadOptions
from kohonet.files.reading import open_table
from kohonet.progress import remark
from kohonet.tables.names import from_header, listed


@contextmanager
def open_for_training(
    data: list[Path],
    reading: ReadOptions,
    choices: Choices,
    model: Any,
    stream: bool | None,
    scheduler: str | None,
    reveal: list[str] | None,
    **options: Any,
) -> Iterator[TrainingTable]:
    """The table, streamed if it is large and the model can learn that way.

    The options are those of `TrainingTable`.
    """
    obstacle = None
    if not model.takes_any_size:
        obstacle = "Only the default networks and the batch map learn block by block"
    if obstacle and (stream or scheduler):
        raise ValueError(f"{obstacle}; leave out {'--scheduler' if scheduler else '--stream'}.")
    transforms = model.transforms or ()  # a reader must not transform what the model will
    reading = replace(reading, linear=["*"] if isinstance(transforms, str) else list(transforms))
    if choices.columns or choices.ignore or transforms or not model.takes_sparse:
        reading = replace(reading, sparse=False)
    with on_cluster(open_table(data, reading), scheduler) as source:
        streamed = bool(scheduler) or (source.is_large if stream is None else stream)
        streamed &= source.matrix is None  # which is in memory already
        if streamed and obstacle:
            remark(f"{obstacle}, so the whole table is being read.")
        table = TrainingTable(
            source,
            choices,
            needs_target=_predicts(model),
            streamed=streamed and not obstacle,
            reveal=reveal or (),
            **options,
        )
        pa.default_memory_pool().release_unused()  # or NumPy could not reuse it
        yield table


def _predicts(model: Any) -> bool:
    return is_classifier(model) or is_regressor(model)


def describe_columns(table: TrainingTable) -> str:
    if (matrix := table.source.matrix) is not None:
        return f"Numbers ({matrix.shape[1]:,}), of which {matrix.nnz:,} cells are not zero."
    kinds = {"number": "Numbers", "text": "Categories", "date": "Dates, as days"}
    by_kind = {kind: [n for n in table.features if table.kinds[n] == kind] for kind in kinds}
    return "\n".join(
        f"{kinds[kind]} ({len(names):,}): {listed(names, 20)}."
        for kind, names in by_kind.items()
        if names
    )


def train(model: Any, table: TrainingTable) -> None:
    """Fit the model to every row, and note how the file was read."""
    target = table.target if _predicts(model) else None
    groups: Any = table.ties.training_groups if target else None
    if table.source.matrix is None:  # each role goes by its column's name, as a stream needs
        columns = [name for name in (*table.features, target, table.weight) if name]
        groups = None if groups is None else from_header([*columns, "group"])[-1]
        given: tuple[Any, ...] = table.all_rows(columns, groups), target, table.weight
    else:
        given = table.X, table.y if target else None, table.weights
    X, y, weights = given
    model.fit(X, y, sample_weight=weights, **({"groups": groups} if target else {}))
    model.remember(table.record())


def report_context(table: TrainingTable, data: list[Path]) -> dict[str, Any]:
    """What every report is told about the file. It is sent on, so it never learns the path."""
    first = "Standard input" if str(data[0]) == "-" else data[0].name
    return {
        "title": first if len(data) == 1 else f"{first} and {len(data) - 1:,} more",
        "sample_weight": table.weights,
        "groups": table.groups,
        "order": table.order,
        "row_names": table.row_names,
        "n_rows": table.n_rows,
        "row_numbers": table.row_numbers,
        "reveal": None if table.revealed.empty else table.revealed,
    }
