"""Which mark is the decimal one, where `1,234` or `7.500` could be read either way."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.guessing.cell_types import (
    NUMBER,
    all_of,
    count,
    plain_numbers,
    refuse,
)

OTHER = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class FileMarks:
    """What a file says of its decimal mark, beyond the column in hand."""

    stated: str | None = None  # by the user
    proven: str | None = None  # by some cell among its first rows
    usual: str | None = None  # with its separator
    are_guessed: bool = False  # other formats store their numbers, or prescribe the point

    def reading(self, mark: str, decimal: str, seen: str) -> str | None:
        """The decimal mark for a cell such as 1`mark`234, if anything settles it.

        It belongs to a column that has been met before, with this `decimal` and the marks `seen`.
        """
        if self.stated or (mark == "." and not self.are_guessed):
            return self.stated or self.proven or "."
        if mark in seen:
            return decimal
        return self.proven or (mark if mark == (self.usual or decimal or ".") else None)


class Digits:
    """Cells that are numbers with one decimal mark or the other."""

    def __init__(self, text: pa.ChunkedArray) -> None:
        self.text = text
        self.fits = {mark: pc.match_substring_regex(text, NUMBER[mark]) for mark in ".,"}
        self.is_number = pc.or_(*self.fits.values())

    def first_mark(self, file: FileMarks, cells: pa.ChunkedArray) -> str:
        """The decimal mark of a column that is met for the first time; "" if nothing shows it."""
        counts = {mark: count(fits) for mark, fits in self.fits.items()}
        if file.stated or counts["."] != counts[","]:
            mark = file.stated or max(counts, key=counts.__getitem__)
        elif file.proven:
            mark = file.proven
        elif count(pc.match_substring(self.text, ",")):
            is_dollars = count(pc.match_substring_regex(cells, r"^[-(]?[$£¥₹]"))
            if not is_dollars:
                _refuse_either(pc.match_substring(self.text, ","), cells, ",")
            mark = "."
        elif not count(pc.match_substring(self.text, ".")):
            return ""
        else:
            mark = "," if file.are_guessed and self._groups_by_points(cells) else "."
        stands_out = f"stands among numbers with the decimal mark {mark!r}"
        refuse(pc.invert(self.fits[mark]), cells, f"{stands_out}; mend it")
        is_grouped = pc.match_substring(self.text, OTHER[mark])
        if count(is_grouped) and count(pc.match_substring(self.text, mark)) and not file.stated:
            # Among 3,5 and 4,25 a lone 4.125 is more likely a slip than four thousand.
            shows_hundreds = rf"^\D?\d{{3}}|[{OTHER[mark]}]\d{{3}}[.,]"
            if not count(pc.match_substring_regex(self.text, shows_hundreds)):
                refuse(is_grouped, cells, f"{stands_out}; mend it, or give `decimal=`")
        return mark

    def _groups_by_points(self, cells: pa.ChunkedArray) -> bool:
        """Beside 950 and 875, 1.200 is twelve hundred: who writes 950 would have written 1.2."""
        values = self.values(".").to_numpy().astype(float)
        is_pointed = pc.match_substring(self.text, ".")
        pointed = is_pointed.fill_null(False).to_numpy()
        whole = np.abs(values[~pointed & ~np.isnan(values)])
        if not len(whole) or whole.max() >= 1000:
            return False
        if np.median(whole) < max(100, 3 * np.median(np.abs(values[pointed]))):
            return False
        if not count(pc.match_substring_regex(self.text, r"\.\d\d0$")):
            _refuse_either(is_pointed, cells, ".")
        return True

    def later_mark(self, file: FileMarks, decimal: str, seen: str, cells: pa.ChunkedArray) -> str:
        """The decimal mark for those cells of a known column that read either way."""
        if file.stated:
            problem = f"is not a number with the decimal mark {file.stated!r}"
            refuse(pc.invert(self.fits[file.stated]), cells, problem)
        reads_both = pc.and_(*self.fits.values())
        proven = {mark for mark in ".," if not all_of(self.fits[OTHER[mark]])}
        for mark in ".,":
            if count(is_unsure := pc.and_(reads_both, pc.match_substring(self.text, mark))):
                found = file.reading(mark, decimal, seen)
                if mark not in seen and len(proven) == 1:
                    found = min(proven)
                if found is None or OTHER[found] in proven:
                    _refuse_either(is_unsure, cells, mark)
                return str(found)
        return min(proven, default=".")

    def values(self, mark: str) -> pa.ChunkedArray:
        """Each cell as it reads with this decimal mark or, if it doesn't, with the other."""
        text = self._pointed(mark)
        if not all_of(self.fits[mark]):
            text = pc.if_else(self.fits[mark], text, self._pointed(OTHER[mark]))
        return plain_numbers(pc.replace_substring_regex(text, "^[−–]", "-"))

    def _pointed(self, mark: str) -> pa.ChunkedArray:
        text = pc.replace_substring_regex(self.text, rf"^\+|[ '’{OTHER[mark]}]", "")
        return pc.replace_substring(text, ",", ".")


def _refuse_either(is_unsure: pa.ChunkedArray, cells: pa.ChunkedArray, mark: str) -> None:
    name = _NAMES[mark]
    problem = f"may hold a decimal {name} or a thousands {name}; say which mark is `decimal=`"
    refuse(is_unsure, cells, problem)
