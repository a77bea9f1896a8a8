"""Every data file -> a data frame, and predictions -> a file."""

from typing import Any


def __getattr__(name: str) -> Any:
    if name != "read_table":  # imported on first use, so that `atomic` and `stream` stay light
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from kohonet.tables.reading import read_table

    return read_table
