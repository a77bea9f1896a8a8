"""Which of a folder's or an archive's files hold rows."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

# Such a table keeps rows that were deleted or replaced in its files; only its log tells which.
_LOGS = {
    "Delta Lake": "_delta_log",
    "Iceberg": "metadata/*.metadata.json",
    "Hudi": ".hoodie",
    "Paimon": "snapshot/snapshot-*",
}
_NOTE = re.compile(
    r"(?i)(read_?me|licen[cs]e|citation|index)(\.txt)?$|.*\.(md|pdf|names|docx?|crc)$"
)


def counting_order(name: object) -> str:
    """A key that puts part.2 before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name))


def holds_rows(name: PurePath) -> bool:
    """False for a hidden file, a mark such as _SUCCESS, and a note that comes with the data."""
    is_hidden = any(part[0] in "._" and "=" not in part for part in name.parts)
    return not is_hidden and not _NOTE.match(name.name)


def files_of(folder: Path) -> list[Path]:
    """The files under a folder, in counting order."""
    files = [p for p in folder.rglob("*") if holds_rows(p.relative_to(folder)) and p.is_file()]
    refuse_versioned(files or [folder])
    if not files:
        raise ValueError("The folder holds no table.")
    return sorted(files, key=counting_order)


def refuse_versioned(files: Iterable[Path]) -> None:
    for folder in {parent for file in files for parent in file.absolute().parents}:
        for name, log in _LOGS.items():
            if any(folder.glob(log)):
                raise ValueError(
                    f"The folder {folder.name} is a table of {name}, whose files also hold deleted "
                    "rows; export its present rows as plain Parquet."
                )
