"""The report's templates, and how they spell numbers."""

from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from kohonet.analysis.reporting.cell_statistics import FEWEST_ROWS
from kohonet.views import layout


def render(template: str, facts: dict[str, Any]) -> str:
    return _templates().get_template(template).render(facts)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("kohonet.views.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters.update(
        short=layout.shorten, count="{:,.0f}".format, percent=_percent, rounded=_rounded
    )
    templates.globals.update(layout=layout, FEWEST_ROWS=FEWEST_ROWS, isna=pd.isna)
    return templates


def _percent(share: float, digits: int = 1) -> str:
    """Never "all" or "none" by rounding alone."""
    step = 0.01 / 10**digits
    if 1e-6 < min(share, 1 - share) < step / 2:
        return f"<{step:.{digits}%}" if share < 0.5 else f">{1 - step:.{digits}%}"
    return f"{share:.{digits}%}"


def _rounded(value: float, power: int) -> str:
    if abs(power) > 9:
        return f"{round(value, -power):z.13g}"
    commas = "," if abs(value) >= 10_000 else ""  # a year takes none
    return f"{round(value, -power):z{commas}.{max(0, -power)}f}"
