"""From a table's cells to a frame, with each column read the same way in every block."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kohonet.files.guessing import sentinels
from kohonet.files.guessing.cell_types import CellError, Kind, count, without
from kohonet.files.guessing.column import Column, blanked, ends_of, read_column
from kohonet.files.guessing.decimal_marks import FileMarks
from kohonet.files.guessing.notation import Notation, with_range
from kohonet.progress import remark
from kohonet.tables.names import listed

Kinds = Mapping[str, Notation | Kind | None]  # the columns wanted; None leaves a kind to be guessed
_MOST_PLACES = 10  # that one refusal spells out


class ColumnReader:
    """`missing` holds the user's marks of a missing value; without, they are guessed."""

    def __init__(self, marks: FileMarks, missing: Sequence[str] | None) -> None:
        self.marks, self.missing = marks, missing
        self.notations: dict[str, Notation] = {}

    def frame(self, cells: pa.Table, kinds: Kinds, place: Callable[[int], str]) -> pd.DataFrame:
        """`place` tells where the user finds a row of these cells."""
        wanted = {name: self._as_before(name, kind) for name, kind in kinds.items()}

        def read(name: str) -> Column | CellError:
            try:
                return read_column(cells[name], wanted[name], self.marks, self.missing or ())
            except CellError as error:
                return error
            except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
                problem = f"a cell holds {cells[name].type}, not a number or text; leave it out"
                return CellError(0, problem)

        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            results = dict(zip(kinds, pool.map(read, kinds), strict=True))
        if troubles := {n: found for n, found in results.items() if isinstance(found, CellError)}:
            raise _refusal(troubles, place)
        columns = {name: found for name, found in results.items() if isinstance(found, Column)}
        columns |= self._settled(
            cells, {n: columns[n] for n in kinds if not isinstance(wanted[n], Notation)}
        )
        values = [self._less_usual_marks(n, columns[n].values, wanted[n]) for n in kinds]
        return pa.table(values, names=list(kinds)).to_pandas()

    def _as_before(self, name: str, kind: Notation | Kind | None) -> Notation | Kind | None:
        before = self.notations.get(name)
        return before if before and kind in (None, before.kind) else kind

    def _less_usual_marks(
        self, name: str, values: pa.ChunkedArray, known: Notation | Kind | None
    ) -> pa.ChunkedArray:
        """Later rows may bring a mark that the first had no need of. Each cell is judged alone."""
        is_watched = isinstance(known, Notation) and known.shuns_marks and self.missing is None
        if not is_watched or not ends_of(values)[0] <= max(sentinels.USUAL_MARKS):
            return values
        rest = blanked(values, sentinels.USUAL_MARKS)
        if rest.null_count > values.null_count:
            remark(f"In {name!r}, took marks such as -9999 for missing; `missing=[]` keeps them.")
        return rest

    def _settled(self, cells: pa.Table, columns: dict[str, Column]) -> dict[str, Column]:
        """Columns that are met for the first time, less their sentinels. Notes how they read."""
        if self.missing is None:
            numbers = {
                n: column for n, column in columns.items() if column.notation.kind == "number"
            }
            columns = columns | _without_sentinels(numbers) | _without_na(cells, columns)
        for name, column in columns.items():
            notation = with_range(column.notation, *column.ends)
            if self.missing is None and notation.kind == "number" and column.ends[0] > -100:
                notation = replace(notation, shuns_marks=True)
            if notation.kind != "text" or name not in self.notations:  # not just shown as text
                self.notations[name] = notation
            if column.is_order_guessed:
                remark(f"In {name!r}, took dates such as 03/04/2024 to have the {notation.order}.")
        below = {name: column.n_below for name, column in columns.items()}
        _remark_on(below, "Took a value such as <0.05 for half its limit")
        above = {name: column.n_above for name, column in columns.items()}
        _remark_on(above, "Took a value such as >100 for its limit")
        coded = {name: column.n_coded for name, column in columns.items()}
        marks = {w for c in columns.values() if c.n_coded for w in c.notation.missing_words}
        _remark_on(coded, f"Took {listed(sorted(marks), 6)} for missing", "among measurements")
        return columns


def _without_sentinels(columns: Mapping[str, Column]) -> dict[str, Column]:
    """The columns that change. A mark that one column shows may hold for others too."""
    suspects = [c.values for c in columns.values() if any(map(sentinels.may_be_mark, c.ends))]
    marks = {mark for values in suspects for mark in sentinels.repeated_marks(values.to_numpy())}
    changed = {}
    for name, column in columns.items() if marks else ():
        own = sentinels.marks_outside(column.values.to_numpy(), marks)
        rest, notation = blanked(column.values, own), replace(column.notation, missing=own)
        changed[name] = column._replace(values=rest, notation=notation, ends=ends_of(rest))
    counts = {n: c.values.null_count - columns[n].values.null_count for n, c in changed.items()}
    taken = " and ".join(f"{mark:.7g}" for mark in sorted(marks))
    _remark_on(counts, f"Took {taken} for missing", "far outside the rest; `missing=[]` keeps them")
    return changed


def _without_na(cells: pa.Table, columns: Mapping[str, Column]) -> dict[str, Column]:
    """R writes NA for every gap, and so in text too. Among codes like EU, NA is North America."""
    gaps = [n for n, c in columns.items() if c.notation.kind == "number" and c.values.null_count]
    strings = [cells[name] for name in gaps if pa.types.is_string(cells[name].type)]
    if sum(count(pc.equal(c, "NA")) for c in strings) < 2 or any(c.null_count for c in strings):
        return {}
    changed = {}
    for name, column in columns.items():
        if column.notation.kind == "text" and count(is_na := pc.equal(column.values, "NA")):
            rest = without(column.values, is_na)
            if not count(pc.match_substring_regex(pc.unique(rest), "^[A-Z]{2}$")):
                notation = replace(column.notation, missing_words=("NA",))
                changed[name] = Column(rest, notation)
    counts = {n: c.values.null_count - columns[n].values.null_count for n, c in changed.items()}
    _remark_on(counts, "Took NA for missing", "as among the numbers; `missing=[]` keeps it")
    return changed


def _remark_on(counts: Mapping[str, int], what: str, more: str = "") -> None:
    if total := sum(counts.values()):
        cells = "1 cell" if total == 1 else f"{total:,} cells"
        where = listed((name for name in counts if counts[name]), 6)
        remark(f"{what} in {cells} of {where}{', ' * bool(more)}{more}.")


def _refusal(troubles: Mapping[str, CellError], place: Callable[[int], str]) -> ValueError:
    """Every troubled column at once, so that one visit to the file mends it."""
    names = list(troubles)
    sentences = [
        f"{place(troubles[name].row)}, column {name!r}: {troubles[name].problem}."
        for name in names[:_MOST_PLACES]
    ]
    if rest := names[_MOST_PLACES:]:
        sentences.append(f"There is such trouble in {listed(rest, 100)} too.")
    if strays := [name for name in names if troubles[name].may_be_text]:
        column = "the column" if len(strays) == 1 else "a column"
        sentences.append(
            "Mend such cells, name them as marks of a missing value with `missing=`, "
            f"or read {column} as categories with `text=`."
        )
    return ValueError(" ".join(sentences))
