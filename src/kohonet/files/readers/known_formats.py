"""The table of readers: how each format is recognised and opened, and which extra it needs."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from kohonet.files.guessing.text import TextFile, first_bytes
from kohonet.files.opened import OpenedTable
from kohonet.files.options import ReadOptions
from kohonet.files.readers.arff import is_arff, open_arff
from kohonet.files.readers.arrays import open_anndata, open_feather, open_npy
from kohonet.files.readers.cytometry import Fcs
from kohonet.files.readers.delimited import Delimited
from kohonet.files.readers.json_records import is_json, open_json
from kohonet.files.readers.libsvm import is_libsvm, open_libsvm
from kohonet.files.readers.orange import is_orange, open_orange
from kohonet.files.readers.parquet import PARQUET, open_parquet
from kohonet.files.readers.som_pak import is_som_pak, open_som_pak
from kohonet.files.readers.statistics import open_statistics
from kohonet.files.readers.well_logs import is_las, open_las
from kohonet.files.readers.workbook import open_workbook


@dataclass(frozen=True)
class BinaryFormat:
    name: str
    signature: bytes  # a pattern for the file's first bytes
    open: Callable[[Path, ReadOptions], OpenedTable]
    extra: str | None = None


@dataclass(frozen=True)
class TextFormat:
    name: str
    recognises: Callable[[list[str]], bool]  # given the first lines, less comments and blank ones
    open: Callable[[TextFile, ReadOptions], OpenedTable]


BINARY_FORMATS = (
    BinaryFormat("Parquet", PARQUET, open_parquet),
    BinaryFormat("Feather", rb"ARROW1\0", open_feather),
    BinaryFormat("Excel or OpenDocument", rb"PK\x03\x04|\xd0\xcf\x11\xe0", open_workbook),
    BinaryFormat("npy", rb"\x93NUMPY", open_npy),
    BinaryFormat("FCS", rb"FCS\d\.\d {4}", Fcs),
    BinaryFormat("AnnData", rb"\x89HDF\r\n", open_anndata, extra="anndata"),
    BinaryFormat("SPSS", rb"\$FL[23]@\(#\)", partial(open_statistics, "sav")),
    BinaryFormat("Stata", rb"<stata_dta>|[h-s][\x01\x02]\x01\0", partial(open_statistics, "dta")),
    BinaryFormat("SAS", rb"\0{12}\xc2\xea\x81\x60", partial(open_statistics, "sas7bdat")),
    BinaryFormat("SAS transport", rb"HEADER RECORD\*{7}LIB", partial(open_statistics, "xport")),
)

TEXT_FORMATS = (
    TextFormat("ARFF or KEEL", is_arff, open_arff),
    TextFormat("LAS", is_las, open_las),
    TextFormat("JSON", is_json, open_json),
    TextFormat("libsvm", is_libsvm, open_libsvm),
    TextFormat("SOM_PAK", is_som_pak, open_som_pak),
)

_EXPORT = "export the table as CSV or Parquet"
# What the file is, its signature, and the way out.
UNREAD_FORMATS = (
    (
        "R's own (rds or RData)",
        rb"RD[ABX][23]\n|[XB]\n\0\0\0[\x02\x03]|A\n[23]\n\d{6}\n",
        "use write.csv",
    ),
    ("MATLAB's own (mat)", rb"MATLAB \d\.\d MAT-file", "use writetable"),
    ("a Python pickle, which could run any code", rb"\x80[\x02-\x05]", _EXPORT),
    ("an SQLite database", rb"SQLite format 3\0", _EXPORT),
    ("a DuckDB database", rb".{8}DUCK[\0-\x7f]\0\0\0", _EXPORT),
    ("an Access database", rb"\0\x01\0\0Standard (Jet|ACE) DB", _EXPORT),
    ("a dBase table", rb"[\x03\x30\x83].[\x01-\x0c][\x01-\x1f].{8}\0\0", _EXPORT),
    ("NetCDF", rb"CDF[\x01\x02\x05]", _EXPORT),
    ("FITS", rb"SIMPLE  = +T", _EXPORT),
    ("Avro", rb"Obj\x01", _EXPORT),
    ("ORC", rb"ORC[\0-\x08\x0a\x11].*\0", _EXPORT),
    ("Matrix Market", rb"%%MatrixMarket", "save it as AnnData or npy"),
    ("a LiDAR point cloud, not a LAS well log", rb"LASF.{0,20}\0", _EXPORT),
    ("a DLIS well log", rb"[ \d]{4}V1\.00RECORD", "export it as LAS"),
    ("SPSS portable (por)", rb".{40}ASCII SPSS PORT FILE", "save it as sav"),
    ("a PDF document", rb"%PDF-", _EXPORT),
    ("a picture", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", "give a table of its pixels"),
    ("HTML or XML", rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)\b", _EXPORT),
    ("a link to a file in Git LFS", rb"version https://git-lfs", "run git lfs pull"),
    ("a tar archive", rb".{257}ustar[\0 ]", "unpack it"),
    ("packed by 7-Zip, RAR or Zstandard", rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd", "unpack it"),
)


def open_file(path: Path, options: ReadOptions) -> OpenedTable:
    """Open an unpacked file as the format that its content shows, whatever its name."""
    start = first_bytes(path, 512)
    for binary in BINARY_FORMATS:
        if re.match(binary.signature, start):
            return _open_binary(binary, path, options)
    for name, signature, way_out in UNREAD_FORMATS:
        if re.match(signature, start, re.DOTALL):
            raise ValueError(f"The file is {name}. kohonet does not read that; {way_out}.")

    file = TextFile(path, options.encoding)
    if options.header is not False and not options.skip and is_orange(file.head):
        return open_orange(file, options)
    if options.separator is None and (lines := _first_statements(file)):
        for text in TEXT_FORMATS:
            if text.recognises(lines):
                return text.open(file, options)
    return Delimited(file, options)


def _open_binary(binary: BinaryFormat, path: Path, options: ReadOptions) -> OpenedTable:
    try:
        return binary.open(path, options)
    except ModuleNotFoundError:
        if binary.extra is None:
            raise
        raise ImportError(
            f"Reading {binary.name} needs an extra: pip install 'kohonet[{binary.extra}]'"
        ) from None


def _first_statements(file: TextFile) -> list[str]:
    """ARFF's comments may run on for longer than the file's head."""
    is_commented = file.head and file.head[0].startswith("%")
    stripped = map(str.strip, file.lines() if is_commented else file.head)
    return list(islice((line for line in stripped if line and line[0] not in "%#"), 20))
