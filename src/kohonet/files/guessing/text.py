"""From a path or standard input to bytes on disk, and from those to lines."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import cast

from kohonet.files.limits import MAX_LINE_LENGTH
from kohonet.files.scratch import scratch_file
from kohonet.progress import remark

HEAD_BYTES = 1 << 20
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "gb18030", "big5hkscs", "cp932", "cp949"),
)
_FAVOUR = {"cp1252": 1.5}  # a table has few words to go by, and señor passes for Czech too
# A cell that shows no language: ASCII, but for lone Western signs such as °, µ, £ and the ³ of m³.
_NEUTRAL = re.compile(
    rb"([\0-\x7f]|((?<=m)\xb3|[\x80\x85\x89\x91-\x97\xa0\xa7\xa9\xae\xb0\xb2\xb5\xbd\xd7]"
    rb"|\xb1(?=[ \d])|\xa3(?![a-z]))(?![\x80-\xff]))*+"
)


def first_bytes(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def plain_file(path: Path) -> Path:
    """A file with the same content that can be read more than once."""
    if str(path) == "-" or not path.is_file():
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as pipe:
            path = scratch_file()
            with path.open("wb") as copy:
                # `read` would wait for a whole chunk, and miss a signal that came meanwhile.
                while chunk := cast(BufferedReader, pipe).read1(1 << 16):
                    copy.write(chunk)
    return path


class TextFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path.resolve()
        try:
            name = codecs.lookup(encoding or _encoding(first_bytes(path, HEAD_BYTES))).name
            "".encode(name)  # some codecs, such as hex, are not for text
        except LookupError:
            raise ValueError(f"There is no encoding called {encoding!r}.") from None
        self.encoding = name.removesuffix("-sig")
        self.is_utf8 = self.encoding == "utf-8"
        self.start = 3 * (self.is_utf8 and first_bytes(path, 3) == codecs.BOM_UTF8)
        self.head: list[str] = []
        size = 0
        for line in islice(self.lines(), 1000):
            self.head.append(line)
            if (size := size + len(line)) > HEAD_BYTES and len(self.head) > 3:
                break
        if encoding is None and not self.encoding.startswith("utf"):
            words = (word for line in self.lines() for word in re.split(r'[\s,;|"]', line))
            word = next((word[:30] for word in words if not word.isascii()), "")
            remark(f"Read the text as {self.encoding}; if {word!r} looks wrong, give `encoding=`.")

    def lines(self, start: int = 0) -> Iterator[str]:
        """The lines from this byte on, with whatever ends they have."""
        try:
            with self.path.open("rb") as raw:
                raw.seek(max(start, self.start))
                with io.TextIOWrapper(raw, self.encoding, newline="") as file:
                    for line in iter(partial(file.readline, MAX_LINE_LENGTH), ""):
                        if len(line) == MAX_LINE_LENGTH:
                            limit = f"{MAX_LINE_LENGTH:,} characters"
                            raise ValueError(f"A line is longer than the limit of {limit}.")
                        yield line
        except UnicodeError:
            raise ValueError(
                f"The file is not all {self.encoding} text; name its `encoding=`, such as cp1252."
            ) from None

    def in_utf8(self) -> "TextFile":
        if self.is_utf8:
            return self
        path = scratch_file()
        with path.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(self.lines())
        return TextFile(path, "utf-8")

    def lines_between(self, start: int, stop: int | None = None) -> Iterator[tuple[int, str]]:
        """The lines of a UTF-8 file that start between two bytes, each with its first byte."""
        start = max(start, self.start)
        for line in self.lines(start):
            if stop is not None and start >= stop:
                return
            yield start, line
            start += len(line.encode())

    def line_number(self, byte: int) -> int:
        return 1 + sum(1 for _ in self.lines_between(0, byte))


def _encoding(head: bytes) -> str:
    if len(head) == HEAD_BYTES:  # end on a whole character
        head = head[: head.rfind(b"\n") // 2 * 2 if b"\0" in head else head.rfind(b"\n")]
    if head.isascii() and b"\0" not in head:
        return "utf-8"
    import chardet

    if b"\0" not in head:  # digits say nothing of a language, and a word says it only once
        cells = re.split(rb"[\r\n,;\t]", head)
        words = (cell for cell in dict.fromkeys(cells) if not _NEUTRAL.fullmatch(cell))
        head = b" ".join(words)
    guesses = chardet.detect_all(
        head,
        ignore_threshold=True,
        include_encodings=_ENCODINGS,
        compat_names=False,
        empty_input_encoding="cp1252",
    )
    best = max(guesses, key=lambda g: g["confidence"] * _FAVOUR.get(str(g["encoding"]), 1))
    if best["encoding"] is None:
        way_out = "; export the table as CSV" if b"\0" in head else ", or needs its `encoding=`"
        raise ValueError(f"The file is in no format that kohonet reads{way_out}.")
    return best["encoding"]
