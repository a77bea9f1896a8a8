"""A table somewhere on a grid of cells, such as a workbook's sheet."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice, pairwise

import pyarrow as pa

from kohonet.files.guessing.cell_types import is_word
from kohonet.files.guessing.layout.header import HEAD_ROWS, find_layout
from kohonet.files.guessing.layout.notes import count_notes
from kohonet.files.guessing.layout.subtotals import find_subtotals
from kohonet.files.guessing.layout.summaries import TYPICAL_ROWS, count_summaries
from kohonet.files.opened import Loaded, remark_on_gaps, remark_on_stacking, table_of_text
from kohonet.files.options import ReadOptions


def laid_out(grid: Mapping[int, Sequence[object]], options: ReadOptions) -> Loaded:
    """The table without its titles, notes and totals. `grid` holds the rows by their numbers."""
    grid = {number: row for number, row in grid.items() if number > (options.skip or 0)}
    filled = [number for number, row in grid.items() if any(str(cell).strip() for cell in row)]
    layout = find_layout([_texts(grid[number]) for number in islice(filled, HEAD_ROWS)], options)
    # Numbers stored as text have a decimal mark of their own, which stored numbers must share.
    point, width = layout.decimal or ".", len(layout.columns)
    header = [_texts(grid[filled[at]], point) for at in layout.header]
    first = filled[layout.first_row - 1] + 1 if header else filled[layout.first_row]
    rows = {number: _texts(grid[number], point) for number in grid if first <= number <= filled[-1]}
    is_named = width > 1 and header and any(map(is_word, header[0]))
    repeats = [number for number, row in rows.items() if is_named and row == header[0]]
    remark_on_stacking(len(repeats))

    def blocks(numbers: list[int]) -> list[pa.Table]:
        return [table_of_text((rows[number] for number in numbers), layout.columns)]

    places, has_cells, end = [], set(filled), filled[-1] + 1
    typical = list(islice(rows.values(), TYPICAL_ROWS))
    for start, stop in pairwise([first, *repeats, end]):
        part = [n for n in range(start, stop) if n in rows and not (repeats and rows[n] in header)]
        last = [rows[number] for number in part[-TYPICAL_ROWS:]]
        del part[len(part) - count_notes(last, typical, width, stop == end) :]
        full = [number for number in part if number in has_cells]
        data = [rows[number] for number in full]
        sums = {full[at] for at in find_subtotals(data[:HEAD_ROWS], data.copy, point)}
        part, full = ([n for n in numbers if n not in sums] for numbers in (part, full))
        last = [rows[number] for number in full[-TYPICAL_ROWS:]]
        above = [rows[number] for number in full[:-TYPICAL_ROWS][:TYPICAL_ROWS]]
        del full[len(full) - count_summaries(last, above, partial(blocks, full), point) :]
        part = [number for number in part if full and number <= full[-1]]
        places += part if options.keeps_gaps or width == 1 else full
        remark_on_gaps(0 if options.keeps_gaps or width == 1 else len(part) - len(full))
    source = Loaded(blocks(places)[0], layout.has_header, places)
    source.decimal = layout.decimal
    return source


def _texts(row: Sequence[object], point: str = ".") -> list[str]:
    return [
        repr(cell).removesuffix(".0").replace(".", point) if isinstance(cell, float) else str(cell)
        for cell in row
    ]
