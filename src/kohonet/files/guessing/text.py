"""From a path, standard input or a gzip file to bytes on disk, and from those to lines."""

import atexit
import codecs
import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from kohonet.files.limits import MAX_LINE_LENGTH, check_unpacked
from kohonet.progress import remark

HEAD_BYTES = 1 << 20
_SCRATCH = ".kohonet-scratch"
_ENCODINGS = ["utf_8", "utf_16", "cp1251", "cp1252"]


def scratch_file() -> Path:
    """A private, empty file that lasts as long as the process."""
    handle, name = tempfile.mkstemp(suffix=_SCRATCH)
    os.close(handle)
    atexit.register(Path(name).unlink, missing_ok=True)
    return Path(name)


def is_scratch(path: Path) -> bool:
    return path.suffix == _SCRATCH


def first_bytes(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def holds(path: Path, mark: bytes, start: int) -> bool:
    with path.open("rb") as file:
        file.seek(start)
        return any(mark in chunk for chunk in iter(partial(file.read, 1 << 18), b""))


def plain_file(path: Path) -> Path:
    """An unpacked file with the same content that can be read more than once."""
    if str(path) == "-" or not path.is_file():
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as pipe:
            path = scratch_file()
            with path.open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
    if first_bytes(path, 2) != b"\x1f\x8b":
        return path
    unpacked = scratch_file()
    with path.open("rb") as packed, gzip.open(packed) as stream, unpacked.open("wb") as copy:
        try:
            while chunk := stream.read(1 << 22):
                copy.write(chunk)
                check_unpacked(copy.tell(), packed.tell())
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise ValueError("The gzip file is damaged or cut short.") from None
    return unpacked


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        try:
            self.encoding = codecs.lookup(encoding or _encoding(path)).name
            "".encode(self.encoding)  # some codecs, such as hex, are not for text
        except LookupError:
            raise ValueError(f"There is no encoding called {encoding!r}.") from None
        self.is_utf8 = self.encoding == "utf-8"
        if encoding is None and self.encoding.startswith("cp"):
            remark(f"Read the text as {self.encoding}; if letters look wrong, give --encoding.")
        self.head: list[str] = []
        size = 0
        for line in islice(self.lines(), 1000):
            self.head.append(line)
            if (size := size + len(line)) > HEAD_BYTES and len(self.head) > 3:
                break

    def lines(self) -> Iterator[str]:
        """The lines, with whatever ends they have."""
        encoding = "utf-8-sig" if self.is_utf8 else self.encoding
        try:
            with self.path.open(encoding=encoding, newline="") as file:
                for line in iter(partial(file.readline, MAX_LINE_LENGTH), ""):
                    if len(line) == MAX_LINE_LENGTH:
                        raise ValueError(
                            f"A line is longer than the limit of {MAX_LINE_LENGTH:,} characters."
                        )
                    yield line
        except UnicodeError:
            raise ValueError(
                f"The file is not all {self.encoding} text; name its --encoding, such as cp1252."
            ) from None

    def offset_of(self, n_lines: int) -> int:
        """The byte of a UTF-8 file at which the first `n_lines` end."""
        mark = len(codecs.BOM_UTF8) * (first_bytes(self.path, 3) == codecs.BOM_UTF8)
        return mark + sum(len(line.encode()) for line in islice(self.lines(), n_lines))


def _encoding(path: Path) -> str:
    import charset_normalizer

    head = first_bytes(path, HEAD_BYTES)
    if len(head) == HEAD_BYTES:  # end on a whole character
        head = head[: head.rfind(b"\n") // 2 * 2 if b"\0" in head else head.rfind(b"\n")]
    matches = charset_normalizer.from_bytes(
        head, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
    )
    # It ranks by how much like prose each reading looks, but valid UTF-8 is no accident.
    guess = next((m for m in matches if "utf_8" in m.could_be_from_charset), matches.best())
    if guess is None or 4 * str(guess).count("\0") > len(head) or "\0\0\0" in str(guess):
        raise ValueError("The file is in no format that kohonet reads, or needs its --encoding.")
    return guess.encoding
