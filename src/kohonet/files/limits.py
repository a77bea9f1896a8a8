"""Sizes far above real use, past which a file is refused before it can exhaust the machine."""

MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 10_000_000
MAX_CELL_LENGTH = 100_000  # characters
MAX_LINE_LENGTH = 20_000_000
MAX_DENSE_CELLS = 500_000_000  # of a sparse file, once its zeros are written out
MAX_SHEET_CELLS = 100_000_000
MAX_PACKING_RATIO = 200  # tables pack 3 to 50 times; a gzip bomb about 1,000
ALWAYS_UNPACKED = 256 << 20  # bytes that any ratio may reach
LARGE_CELLS = 20_000_000  # no limit: a file of more is streamed


def check_shape(n_rows: int, n_columns: int, max_cells: int | None = None) -> None:
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if max_cells and n_rows * n_columns > max_cells:
        raise ValueError(
            f"The table spans {n_rows:,} rows and {n_columns:,} columns; "
            f"the limit for this format is {max_cells:,} cells."
        )


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MAX_PACKING_RATIO * packed):
        raise ValueError(
            f"The file unpacks to more than {ALWAYS_UNPACKED >> 20} MB and more than "
            f"{MAX_PACKING_RATIO} times its size, which is the limit."
        )
