"""Columns that one file gives in other units than a model, or the files before it, do."""

import re
from collections.abc import Mapping

from kohonet.progress import remark
from kohonet.tables.names import by_fold, listed, matching

# For each quantity that wells log: the size of each unit, and the ways in which files spell it.
_SIZES: dict[str, dict[float, str]] = {
    "length": {1: "m", 0.01: "cm", 0.001: "mm", 0.3048: "ft f feet", 0.0254: "in inch inches"},
    "slowness": {1: "usm usecm", 1 / 0.3048: "usft usf usecft usecf uspf"},
    "density": {1: "kgm3 km3", 1000: "gcm3 gcc gc3 gmcc"},
    "share": {1: "vv m3m3 ft3ft3 cfcf frac fraction dec decp", 0.01: "% pu perc percent"},
    "speed": {1: "mh mhr", 0.3048: "fth fthr fhr"},
    "resistivity": {1: "ohmm"},
    "gamma rays": {1: "api gapi"},
}
_UNITS = {
    spelling: (quantity, size)
    for quantity, sizes in _SIZES.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split()
}


def conversions(
    units: Mapping[str, str], wanted: Mapping[str, str]
) -> dict[str, tuple[float, str]]:
    """For each column that can and must be converted: the factor, and the unit that it gives."""
    found = {}
    for column, (own, other) in _differing(units, wanted).items():
        (quantity, size), (other_quantity, other_size) = _meaning(own), _meaning(other)
        if quantity == other_quantity:
            found[column] = size / other_size, other
            remark(f"Converted {column!r} from {own} to {other}, as in the other rows.")
    return found


def remark_on_units(units: Mapping[str, str], wanted: Mapping[str, str]) -> None:
    differing = _differing(units, wanted)
    for own, other in dict.fromkeys(differing.values()):
        columns = listed((name for name, pair in differing.items() if pair == (own, other)), 5)
        remark(f"Check {columns}: in {own} here, but in {other} in the other rows.")


def _differing(units: Mapping[str, str], wanted: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    known = by_fold(wanted)
    pairs = {n: (unit, wanted[name]) for n, unit in units.items() if (name := matching(n, known))}
    return {name: pair for name, pair in pairs.items() if _meaning(pair[0]) != _meaning(pair[1])}


def _meaning(unit: str) -> tuple[str, float]:
    spelling = re.sub(r"[^\w%]", "", unit.lower().replace("µ", "u").replace("μ", "u"))
    return _UNITS.get(spelling, (spelling, 1))
