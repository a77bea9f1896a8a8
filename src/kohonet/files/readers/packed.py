"""A table packed by gzip, bzip2, xz or zip. It is unpacked into a private temporary file."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, Any

from kohonet.files.guessing.text import first_bytes
from kohonet.files.limits import check_unpacked
from kohonet.files.readers.folders import holds_rows
from kohonet.files.scratch import scratch_file
from kohonet.tables.names import listed

_STREAMS: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_OFFICE_PARTS = {"[Content_Types].xml", "content.xml"}


def unpacked(path: Path, member: str | None) -> Path:
    """The file inside, or the same file if it is not packed. `member` chooses one of a zip's."""
    start = first_bytes(path, 10)
    try:
        for signature, open_stream in _STREAMS.items():
            if re.match(signature, start):
                with open_stream(path) as stream:
                    return _copy(stream, path)
        if start.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                if _OFFICE_PARTS.isdisjoint(archive.namelist()):
                    with archive.open(_member(archive, member)) as stream:
                        return _copy(stream, path)
    except (EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error, OSError) as error:
        if getattr(error, "errno", None):  # a full disk is no fault of the file's
            raise
        raise ValueError("The archive or workbook is damaged or cut short.") from None
    except RuntimeError:
        raise ValueError("The zip is locked, or packed in a rare way; unpack it first.") from None
    return path


def _member(archive: zipfile.ZipFile, wanted: str | None) -> str:
    files = [part.filename for part in archive.infolist() if not part.is_dir()]
    tables = [name for name in files if holds_rows(PurePosixPath(name))]
    chosen = [name for name in tables if wanted in (name, PurePosixPath(name).name)] or tables
    if not chosen:
        raise ValueError("The zip holds no table.")
    if len(chosen) > 1:
        raise ValueError(f"The zip holds {listed(chosen)}; choose one with `sheet=`, or unpack it.")
    return chosen[0]


def _copy(stream: IO[bytes], packed: Path) -> Path:
    path, size = scratch_file(), packed.stat().st_size
    with path.open("wb") as copy:
        while chunk := stream.read(1 << 22):
            copy.write(chunk)
            check_unpacked(copy.tell(), size)
    return path
