"""What `fit` and `compare` say about the target, and about the error."""

import numpy as np

from kohonet.analysis.evaluating.results import COVERAGE, HeldOut, RareClass, in_units
from kohonet.files.columns.roles import giveaways
from kohonet.files.columns.training_table import TrainingTable
from kohonet.progress import remark
from kohonet.tables.names import listed

_MOST_LISTED_GROUPS = 12
_MUCH_WORSE = 1.25


def describe_target(table: TrainingTable) -> str:
    target = table.frame[table.target]
    where = " in a sample of the rows" if table.streamed else ""
    if table.is_number:
        way_out = " (--task classes takes its values for classes)" * (not table.choices.task)
        span = f"from {target.min():,.6g} to {target.max():,.6g}"
        line = f"Target: {table.target!r}, a number {span}{where}{way_out}."
    else:
        classes = sorted(target.dropna().unique().tolist())
        if len(classes) < 2 and not table.streamed:
            raise ValueError(
                f"The target {table.target!r} holds only one class, {str(classes[0])!r}; "
                "choose a --target with two or more."
            )
        number = "1 class" if len(classes) == 1 else f"{len(classes):,} classes"
        line = f"Target: {table.target!r}, with {number}{where}: {listed(classes, 8)}."
        _remark_on_classes(table)
    if target.hasnans:
        n_rows = table.n_rows - round(target.count() / table.labelled_share)
        rows = "1 row" if n_rows == 1 else f"{n_rows:,} rows"
        lacking = "a value" if table.is_number else "a label"
        line += f"\nWithout {lacking}: {rows} ({n_rows / table.n_rows:.1%})."
    return line


def _remark_on_classes(table: TrainingTable) -> None:
    labels = table.frame[table.target]
    counts = labels.value_counts()
    if not table.streamed and len(lone := counts.index[counts == 1]):
        remark(f"Labels with only one row, which may be slips: {listed(lone.tolist(), 5)}.")
    if "NA" in counts.index:
        remark("'NA' counts as a class; to mark a row as unlabelled, leave its label empty.")
    if telling := giveaways(table.frame[table.features], labels):
        remark(
            f"{listed(telling)} alone {'gives' if len(telling) == 1 else 'each give'} away the "
            "target. If that is unknown when you predict, leave it out with --ignore."
        )


def describe_error(table: TrainingTable, held: HeldOut) -> str:
    if not len(held):
        return f"There are too few {held.ties.units} to measure an error on."
    weighted = f", weighted by {table.weight!r}" * bool(table.weight)
    guessing = "the mean errs by" if held.is_number else "the largest class errs on"
    lines = [
        f"Error: {_error(held, held.error)}{' (root mean square)' * held.is_number} on "
        f"{len(held):,} held-out rows{weighted}; always guessing {guessing} "
        f"{_error(held, held.baseline)}.",
        _describe_number(held) if held.is_number else _describe_rare(held.rare),
        f"Rows were held out {held.method}.{_way_out(table, held)}",
    ]
    if held.ties.groups is not None and held.ties.groups.nunique() <= _MOST_LISTED_GROUPS:
        errors = held.errors_by_group().items()
        lines.append(f"By group: {', '.join(f'{g!r} {_error(held, e)}' for g, e in errors)}.")
    for name, stricter in held.also.items():
        more = f" {_describe_number(stricter)}" if held.is_number else ""
        lines.append(f"On {name}, the error is {_error(stricter, stricter.error)}.{more}")
        if stricter.ties.groups is not None and stricter.error > _MUCH_WORSE * held.error:
            column = stricter.ties.groups.name
            lines.append(f"If new rows will have new values of it, give --group {column!r}.")
    if table.streamed and len(table.frame) < table.n_rows:
        lines.append(
            f"That was measured by training on a random sample of {len(table.frame):,} rows."
        )
    return "\n".join(filter(None, lines))


def _error(held: HeldOut, value: float) -> str:
    return in_units(value) if held.is_number else f"{value:.1%}"


def _way_out(table: TrainingTable, held: HeldOut) -> str:
    """How to overrule a group or an order that the user did not name."""
    if held.ties.groups is None and held.ties.order is None:
        return ""
    role = "order" if held.ties.groups is None else "group"
    return f" --{role} names another {role}, or none." * (not getattr(table.choices, role))


def _describe_number(held: HeldOut) -> str:
    fit = "" if np.isnan(held.r_squared) else f"R squared is {held.r_squared:.3f}. "
    return f"{fit}The {COVERAGE:.0%} intervals cover {held.coverage:.1%} of the true values."


def _describe_rare(rare: RareClass | None) -> str:
    if rare is None:
        return ""
    precision = "never predicted" if np.isnan(rare.precision) else f"precision {rare.precision:.1%}"
    auc = "" if np.isnan(rare.auc) else f", AUC {rare.auc:.3f}"
    return (
        f"The rare class {rare.label!r} ({100 * rare.share:.2g}% of the rows): "
        f"recall {rare.recall:.1%}, {precision}{auc}."
    )
