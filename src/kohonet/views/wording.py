"""How plots and the report spell names and numbers."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from kohonet.analysis.reporting.measures import Measure


def shorten(text: object, most: int = 40) -> str:
    text = " ".join(str(text).split())
    # Both ends stay, since long names often differ only in their last letters.
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def joined(texts: Iterable[str]) -> str:
    *first, last = texts
    return f"{', '.join(first)} and {last}" if first else last


def percent(share: float, digits: int = 1) -> str:
    """Never "all" or "none" by rounding alone."""
    step = 0.01 / 10**digits
    if 1e-6 < min(share, 1 - share) < step / 2:
        return f"<{step:.{digits}%}" if share < 0.5 else f">{1 - step:.{digits}%}"
    return "–" if math.isnan(share) else f"{share:.{digits}%}"


def rounded(value: float, power: int) -> str:
    """To a multiple of `10 ** power`."""
    if abs(power) > 9:
        return f"{round(value, -power):z.13g}"
    commas = "," if abs(value) >= 10_000 else ""  # a year takes none
    return f"{round(value, -power):z{commas}.{max(0, -power)}f}"


def significant(value: float, digits: int = 3) -> str:
    if math.isnan(value):
        return "–"
    return rounded(value, math.floor(math.log10(abs(value))) + 1 - digits if value else 0)


def measured(value: float, measure: Measure) -> str:
    """An average of a column, as coarse as a report gives it."""
    if math.isnan(value):
        return "–"
    if measure.category is not None:
        return percent(value, 0)
    if measure.kind == "date":
        return str(np.datetime64(round(value), "D"))
    if measure.kind == "time":
        return "{:02}:{:02}".format(*divmod(round(value), 60))
    return rounded(value, measure.power) + " days" * (measure.kind == "duration")


def heading(measure: Measure, most: int = 40) -> str:
    column = shorten(measure.column, most)
    return column if measure.category is None else f"{column}: {shorten(measure.category, most)}"


def class_name(name: str, target: str | None) -> str:
    """A bare number or a bare "yes" would not read as a class."""
    is_bare = name.lstrip("+-").replace(".", "").isdigit() or len(name) < 2
    if is_bare or name.lower() in ("yes", "no", "true", "false"):
        return f"{shorten(target)} = {name}" if _is_named(target) else f"class {name}"
    return shorten(name)


def classes_title(target: str | None) -> str:
    if _is_named(target):
        return f"{shorten(target)}: each cell's commonest class"
    return "Each cell's commonest class"


def _is_named(target: str | None) -> bool:
    """A file without a header gives "column 1", which tells no more than "class" does."""
    return bool(target) and not re.fullmatch(r"(?i)class|column \d+", str(target))


def region_names(numbers: Sequence[int] | np.ndarray) -> list[str]:
    word = "Region " if len(numbers) <= 6 else "R"  # a bare number could pass for a class
    return [f"{word}{number}" for number in numbers]
