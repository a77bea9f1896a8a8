"""Each column's role as far as the user and the format settle it, before any cell is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from kohonet.files.columns.choices import Choices, chosen_columns
from kohonet.files.opened import OpenedTable
from kohonet.tables.names import find_column

NONE = "none"
_ROLES = ("target", "weight", "group", "order")


@dataclass(frozen=True)
class Assignment:
    target: str | None
    weight: str | None
    group: str | None
    order: str | None
    refused: set[str]  # "group" or "order", where the user said that there is none
    candidates: list[str]  # to learn from, unless their cells say otherwise
    insisted: set[str]  # to learn from, whatever their cells look like
    left_out: dict[str, str]  # by the format, and why

    @classmethod
    def of(
        cls, source: OpenedTable, columns: list[str], choices: Choices, needs_target: bool
    ) -> Self:
        def find(names: Sequence[str | None]) -> list[str]:
            return [find_column(name, columns) for name in names if name is not None]

        said = {role: getattr(choices, role) for role in _ROLES}
        refused = {r for r in ("group", "order") if said[r] == NONE and NONE not in columns}
        roles = {r: find([name])[0] for r, name in said.items() if name and r not in refused}
        ignored, (named, matched) = find(choices.ignore), chosen_columns(choices.columns, columns)
        sole = [name for role, name in roles.items() if role != "order"]
        if len({*sole, *ignored}) < len(sole) + len(set(ignored)):
            raise ValueError(
                "A column can be only one of --target, --group, --weight and --ignore."
            )
        asked = {*find(choices.use), *named}
        for role in {"weight", "group", "order"} - roles.keys() - refused:
            name = getattr(source, role)
            is_free = role == "order" or name not in {*sole, *ignored, *asked}
            if name in columns and is_free and name != roles.get("target"):
                roles[role] = name

        if "target" not in roles:
            taken = {*ignored, *asked, *roles.values(), *source.left_out}
            free = [name for name in columns if name not in taken]
            if source.label in free or (needs_target and free):
                roles["target"] = source.label if source.label in free else free[-1]
            elif needs_target:
                raise ValueError("No column is left to be the target; choose one with --target.")
        target, weight, group, order = (roles.get(role) for role in _ROLES)
        never = {*ignored, target, weight, group}
        offered = set(matched if choices.columns else columns) - never - {*find(choices.keep)}
        # Whoever says how to read a column means to learn from it.
        insisted = (asked - never) | (offered & {*find(choices.text)})
        reasons = ({order: "the order"} if order else {}) | dict(source.left_out)
        left_out = {name: why for name, why in reasons.items() if name in offered - insisted}
        wanted = (offered | insisted) - left_out.keys()
        candidates = [name for name in columns if name in wanted]
        return cls(target, weight, group, order, refused, candidates, insisted, left_out)
