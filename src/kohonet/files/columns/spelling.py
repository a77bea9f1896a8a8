"""Categories that differ only in letter case: slips of the hand, or distinct like hid and hId."""

import re

import pandas as pd

from kohonet.progress import remark
from kohonet.tables.names import by_fold, folded, listed

_GENOTYPE = re.compile(r"(?i)(?:([a-z])[/|]?\1){1,4}")  # Aa, a/a and AaBb


def usual_spellings(column: pd.Series) -> dict[str, list[str]]:
    """The column's values by their folded form, less rare variants of a common one."""
    counts = column.value_counts().to_dict()
    usual = by_fold(counts)
    slips, distinct = [], []
    for fold, alike in usual.items():
        common, *others = alike
        rare = [other for other in others if counts[other] <= max(1, counts[common] / 10)]
        if fold in ("true", "false"):  # each program has its own way to write these
            rare = others
        elif _is_case_meant([value for value in alike if value not in rare], usual):
            rare = [other for other in rare if _unspaced(other) == _unspaced(common)]
        alike[1:] = [other for other in others if other not in rare]
        slips += [(other, common) for other in rare]
        distinct += alike if len(alike) > 1 else []
    if slips:
        taken = ", ".join(f"{slip!r} for {common!r}" for slip, common in slips[:5])
        more = f" and {len(slips) - 5} more" if len(slips) > 5 else ""
        remark(f"In {column.name!r}, took {taken}{more}; `exact_case=True` keeps them apart.")
    if distinct:
        remark(
            f"In {column.name!r}, {listed(distinct, 6)} differ only in letter case or spacing, "
            "but seem to be meant so, and stay apart."
        )
    return usual


def respelled(column: pd.Series, usual: dict[str, list[str]]) -> pd.Series:
    """The column with each variant of a usual spelling replaced by it."""
    changes = {}
    for value in column.dropna().unique():
        if (alike := usual.get(folded(value))) and value not in alike:
            if _is_case_meant(alike, usual):
                alike = [one for one in alike if _unspaced(one) == _unspaced(value)]
            changes[value] = alike[0] if alike else value
    return column.where(~column.isin(changes), column.map(changes)) if changes else column


def _is_case_meant(alike: list[str], usual: dict[str, list[str]]) -> bool:
    """Where AA and Aa are two things, aa is a third, however rare."""
    if len(set(map(_unspaced, alike))) > 1:
        return True
    return len(usual) == 1 and bool(_GENOTYPE.fullmatch(alike[0]))  # unlike the ratings AA and BB


def _unspaced(value: str) -> str:
    return re.sub(r"[\s_.]", "", value)
