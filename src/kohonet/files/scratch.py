"""Private copies of a table, for what cannot be read in place: a pipe, an archive, a code page."""

import atexit
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

_SUFFIX = ".kohonet-scratch"
_until_exit: list[Path] = []
_made: ContextVar[list[Path]] = ContextVar("scratch", default=_until_exit)


def scratch_file() -> Path:
    """An empty file that lasts until the end of `scratch_files`, or else of the process."""
    handle, name = tempfile.mkstemp(suffix=_SUFFIX)
    os.close(handle)
    _made.get().append(Path(name))
    return Path(name)


def is_scratch(path: Path) -> bool:
    return path.suffix == _SUFFIX


@contextmanager
def scratch_files() -> Iterator[None]:
    token = _made.set([])
    try:
        yield
    finally:
        _remove(_made.get())
        _made.reset(token)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()


atexit.register(_remove, _until_exit)
