"""Whether a column that is met for the first time is meant as numbers or as text."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.guessing.cell_types import GLANCE, all_of, count, is_missing
from kohonet.files.guessing.dress import CURRENCY, Dressed, value_of

_WORDY = re.compile(rf"^(?!{CURRENCY} ?[-(]?\d)[^\W\d]|[^\W\d]\d+[^\W\d]|^\d+[-/]\d+[-/]")
_FEW = 10  # distinct values, which may as well be categories
FEW_MARKS = 5  # distinct words in a column, which may all stand for a missing number
_MOST_CODES = 25  # distinct whole numbers, which may be categories along with a few words
_EXACT = 2**53  # a float holds every whole number below it


def is_plainly_text(text: pa.ChunkedArray) -> bool:
    """Whether its first cells spare us a look at the rest."""
    counts = pc.value_counts(text[:GLANCE].drop_null()).to_pylist()
    words = (
        one for one in counts if _WORDY.search(one["values"]) and not is_missing(one["values"])
    )
    sizes = [one["counts"] for one in words]
    is_one_mark = len(sizes) <= FEW_MARKS < len(counts) - len(sizes)
    return sum(sizes) > max(1, 0.9 * min(GLANCE, len(text))) and not is_one_mark


def are_varied_numbers(text: pa.ChunkedArray) -> bool:
    """Whether the cells are too varied to be the codes of categories, as chromosomes are."""
    values = pc.unique(text).drop_null()[:GLANCE].to_pylist()
    numbers = [cell for cell in values if value_of(cell) is not None]
    has_fractions = any(re.search(r"[.,]\d", cell) for cell in numbers)
    return len(numbers) > max(FEW_MARKS if has_fractions else _MOST_CODES, len(values) / 2)


def is_truth(text: pa.ChunkedArray) -> bool:
    words = pc.ascii_lower(text.drop_null())
    return len(words) > 0 and all_of(pc.is_in(words, pa.array(["true", "false"])))


def are_codes(cells: pa.ChunkedArray, numbers: pa.ChunkedArray, size: float) -> bool:
    """Whether the cells, as numbers, would lose what tells them apart. None exceeds `size`."""
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return pa.types.is_integer(numbers.type) and size > _EXACT and numbers.null_count > 0
    if pa.types.is_integer(numbers.type):
        padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
        if count(padded) and count(pc.match_substring_regex(cells.filter(padded), r"^0\d")):
            return True
        if size < _EXACT or not numbers.null_count:  # with gaps, pandas would turn them into floats
            return False
    if size > _EXACT:
        return _are_long_codes(cells.filter(numbers.is_valid()), numbers.drop_null())
    is_few = len(cells) <= GLANCE or len(pc.unique(numbers[:200])) <= 100
    return is_few and _are_sections(cells)


def _are_long_codes(cells: pa.ChunkedArray, numbers: pa.ChunkedArray) -> bool:
    """Unlike a quantity, a code of twenty digits has no rounder neighbours of nineteen."""
    if not all_of(pc.match_substring_regex(cells, r"^\s*\d+\s*$")):
        return False
    floats = numbers.cast(pa.float64(), safe=False)
    lengths = pc.min_max(pc.binary_length(cells)).as_py()
    return lengths["min"] > 15 or len(pc.unique(floats)) < len(pc.unique(cells))


def _are_sections(cells: pa.ChunkedArray) -> bool:
    """1.1 and 1.10 are two things where no other number is written in two ways."""
    if not pc.any(pc.ends_with(cells, ".10")).as_py():
        return False
    written = set(pc.unique(cells).drop_null().to_pylist())
    twins = {cell for cell in written if re.search(r"\.\d0$", cell) and cell[:-1] in written}
    return bool(twins) and all(
        cell.endswith(".10") or f"{cell[:-2]}{int(cell[-2]) - 1}9" in written for cell in twins
    )


def are_categories(text: pa.ChunkedArray, dressed: Dressed) -> bool:
    """Whether the cells are a few names with digits in them, such as 2D and 3D, or 1, 2 and >2."""
    units = {dress.unit for dress in dressed.counts} - {""}
    is_named = len(units) > 1 or any(d.is_tagged or d.limit == ">" for d in dressed.counts)
    is_bare = sum(n for d, n in dressed.counts.items() if not d.unit and not d.limit) > 0
    if not (is_named or (units and not is_bare and sum(dressed.counts.values()) < _filled(text))):
        return False
    counts = pc.value_counts(text.drop_null())
    if len(counts) > _FEW or count(pc.match_substring_regex(counts.field("values"), r"[.,]\d")):
        return False
    return not is_bare or sum(n for d, n in dressed.counts.items() if d.unit or d.limit) > 1


def are_measurements(text: pa.ChunkedArray, dressed: Dressed) -> bool:
    """Whether all cells are amounts, though in two or three units, such as 5 kg and 300 g."""
    is_all_dressed = sum(dressed.counts.values()) == _filled(text)
    units = {dress.unit for dress in dressed.counts} - {""}
    if not is_all_dressed or not 1 < len(units) <= 3 or len(pc.unique(text)) < 2 * _FEW:
        return False
    is_tagged = any(dress.is_tagged for dress in dressed.counts)
    return not is_tagged or bool(count(pc.match_substring_regex(text, r"[.,]\d")))


def is_meant_as_numbers(text: pa.ChunkedArray, is_numeric: pa.ChunkedArray) -> bool:
    """Tell measurements with strays among them from categories such as 2, 3, 4, `5more`."""
    numbers, words = text.filter(is_numeric), text.filter(pc.invert(is_numeric))
    if len(words) > 1 and len(pc.unique(numbers)) < 2:  # notes, and one mark for "none"
        return False
    if are_sample_numbers(numbers, words):
        return False
    if len(words) <= max(1, 0.02 * len(numbers)) < len(numbers):
        return True
    if len(pc.unique(words)) == len(words) <= min(5, 0.1 * len(numbers)):  # no category recurs
        return True
    if len(pc.unique(words)) <= FEW_MARKS and are_varied_numbers(numbers):
        return True  # however often they recur
    if len(pc.unique(text.drop_null())) < min(20, max(4, len(numbers) + len(words))):
        return False
    n_fractions = count(pc.match_substring_regex(numbers, "[.,]"))
    return len(words) < (len(numbers) if len(pc.unique(words)) <= FEW_MARKS else n_fractions)


def are_sample_numbers(numbers: pa.ChunkedArray, words: pa.ChunkedArray) -> bool:
    """Whole numbers that hardly repeat, and either count up or stand beside names like STD1."""
    if len(numbers) < 5 or not all_of(pc.match_substring_regex(numbers, r"^\d{1,18}$")):
        return False
    if len(pc.unique(numbers)) < 0.9 * len(numbers):
        return False
    serials = numbers.cast(pa.int64())
    counts_up = count(pc.greater(serials[1:], serials[:-1])) >= 0.9 * (len(serials) - 1)
    are_names = len(words) > 1 and all_of(pc.match_substring_regex(words, r"\pL.*\d|\d.*\pL"))
    return counts_up or are_names


def _filled(text: pa.ChunkedArray) -> int:
    return len(text) - text.null_count
