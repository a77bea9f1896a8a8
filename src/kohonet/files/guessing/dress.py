"""What people write around a number: a currency, a unit, an accountant's brackets or a limit."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.guessing.cell_types import decimal_mark, is_number

_DIGITS = r"(?:\d+(?:[.,'’]\d+| \d{3})*|[.,]\d+)(?:[eE][-+]?\d+|[dD][-+]\d+)?"
_SYMBOL = r"[$¢-¥֏฿₠-₿￥]"
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|RUB|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD|KRW"
CURRENCY = rf"(?:[A-Z]{{0,2}}{_SYMBOL}|{_CODES}|(?:Rs|Rp|kr|Fr)\.?)"
_FIRST_WORD = r"[a-zµμ]{1,3}\.? "  # as in sq. ft, mm Hg and per cent; a street's name is longer
_UNIT = rf"{_SYMBOL}|[%％‰°][^\s()]{{0,7}}|[\"″′]|(?:{_FIRST_WORD})?/?[^\W\d_][^\s,;:()]{{0,11}}"
_NO_CENTS = "[.,][-–]{1,2}"  # 20.- is twenty francs, where 20- is a debt
_UNCERTAINTY = rf" ?(?:±|\+/-) ?{_DIGITS}"
# A cell's shape is the cell with 0 in the place of its digits.
_SHAPE = re.compile(
    rf"(?P<limit>[<>]=?|[≤≥＜＞])? ?"
    rf"(?P<outer>[-+−–(]?) ?(?P<before>{CURRENCY}|%)? ?(?P<inner>[-+−–(]?)"
    rf"0(?:{_NO_CENTS}|{_UNCERTAINTY}|\.)?"
    rf"(?P<close>[-)]?)(?P<space> ?)(?P<after>{_UNIT})?(?P<end>\)?)"
)
_NOTHING = rf"^({CURRENCY}) ?[-–—]$|^[-–—] ?({_SYMBOL})$"  # an accountant's zero
_MULTIPLES = {"k", "K", "m", "M", "B", "bn", "mn", "mln"}


class Dress(NamedTuple):
    unit: str
    limit: str  # "<", ">" or ""
    is_negative: bool
    is_tagged: bool  # with letters right against the digits, as in 5kg, and in 3D and 1st

    @property
    def factor(self) -> float:
        """A value below a detection limit counts as half of it."""
        return -1 if self.is_negative else 0.5 if self.limit == "<" else 1


@lru_cache(1000)
def dress_of(shape: str) -> Dress | None:
    if not (found := _SHAPE.fullmatch(shape)):
        return None
    signs = "".join(found.group("outer", "inner", "close", "end"))
    if signs not in ("", "+", "-", "−", "–", "()"):
        return None
    after = found["after"] or ""
    unit = (found["before"] or "") + (after.removesuffix("s") if len(after) > 3 else after)
    limit = {"": "", "<": "<", "≤": "<", "＜": "<"}.get((found["limit"] or "")[:1], ">")
    return Dress(
        unit.replace("％", "%"),
        limit,
        signs not in ("", "+"),
        after[:1].isalpha() and not found["space"],
    )


def undressed(cell: str) -> tuple[str, Dress | None]:
    """One cell's digits, and what is around them if it is a number at all."""
    digits = re.search(_DIGITS, cell, re.ASCII)
    if not digits:
        return cell, None
    return digits[0].lower().replace("d", "e"), dress_of(cell.replace(digits[0], "0", 1))


def value_of(cell: str, decimal: str = ".") -> float | None:
    if decimal == "." and cell.isascii() and cell.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(cell)
    digits, dress = undressed(cell)
    if dress is None or not is_number(digits):
        return None
    mark = decimal_mark([digits]) or decimal
    return float(re.sub(rf"[^\de{mark}+-]", "", digits).replace(",", ".")) * dress.factor


class Dressed:
    """A column's cells, taken apart. However many they are, they come in few shapes."""

    def __init__(self, text: pa.ChunkedArray) -> None:
        text = pc.replace_substring_regex(text, _NOTHING, r"\10\2")
        digits = pc.struct_field(pc.extract_regex(text, f"(?P<digits>{_DIGITS})"), "digits")
        self.digits = pc.replace_substring_regex(digits, "[dD]", "e")
        self._shapes = pc.replace_substring_regex(text, _DIGITS, "0", max_replacements=1)
        counted = pc.value_counts(self._shapes.drop_null())
        self._distinct = counted.field("values")
        self._dresses = [dress_of(shape) for shape in self._distinct.to_pylist()]
        self.counts: Counter[Dress] = Counter()
        for dress, n_cells in zip(self._dresses, counted.field("counts").to_pylist(), strict=True):
            self.counts.update({dress: n_cells} if dress else {})

    def unit(self) -> str:
        """The commonest. A currency or a percent sign is often written on only some cells."""
        units: Counter[str] = Counter()
        for dress, n_cells in self.counts.items():
            units[dress.unit] += n_cells
        signs = [unit for unit, _ in units.most_common() if re.fullmatch(f"%|{CURRENCY}", unit)]
        return next(iter(signs), None) or max(units, key=units.__getitem__, default="")

    def wears(self, unit: str) -> pa.ChunkedArray:
        """Whether each cell is a number in this unit. Beside 12k, a bare 900 is not."""
        allowed = {unit} if unit in _MULTIPLES else {unit, ""}
        return self._spread([bool(d and d.unit in allowed) for d in self._dresses], pa.bool_())

    def factors(self, of_percent: float = 1) -> pa.ChunkedArray:
        factors = [d and d.factor * (of_percent if d.unit == "%" else 1) for d in self._dresses]
        return self._spread(factors, pa.float64())

    def n_limits(self, limit: str) -> int:
        return sum(n_cells for dress, n_cells in self.counts.items() if dress.limit == limit)

    def _spread(self, by_shape: list, kind: pa.DataType) -> pa.ChunkedArray:
        return pc.take(pa.array(by_shape, kind), pc.index_in(self._shapes, self._distinct))
