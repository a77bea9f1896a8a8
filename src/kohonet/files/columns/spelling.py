"""Categories that differ only in letter case: slips of the hand, or distinct like hid and hId."""

import pandas as pd

from kohonet.progress import remark
from kohonet.tables.names import by_fold, folded, listed


def usual_spellings(column: pd.Series) -> dict[str, list[str]]:
    """The column's values by their folded form, less rare variants of a common one."""
    counts = column.value_counts().to_dict()
    usual = by_fold(counts)
    slips, distinct = [], []
    for alike in usual.values():
        common, *others = alike
        rare = [other for other in others if counts[other] <= max(1, counts[common] / 10)]
        alike[1:] = [other for other in others if other not in rare]
        slips += [(other, common) for other in rare]
        distinct += alike if len(alike) > 1 else []
    if slips:
        taken = ", ".join(f"{slip!r} for {common!r}" for slip, common in slips[:5])
        more = f" and {len(slips) - 5} more" if len(slips) > 5 else ""
        remark(f"In {column.name!r}, took {taken}{more}; --exact-case keeps them apart.")
    if distinct:
        remark(
            f"In {column.name!r}, {listed(distinct, 6)} differ only in letter case or spacing, "
            "but each is common, so they stay apart."
        )
    return usual


def respelled(column: pd.Series, usual: dict[str, list[str]]) -> pd.Series:
    """The column with each variant of a usual spelling replaced by it."""
    changes = {
        value: alike[0]
        for value in column.dropna().unique()
        if (alike := usual.get(folded(value))) and value not in alike
    }
    return column.where(~column.isin(changes), column.map(changes)) if changes else column
