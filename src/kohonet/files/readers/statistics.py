"""The files of SPSS, Stata and SAS, read by pyreadstat."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from kohonet.files.guessing.cell_types import as_written
from kohonet.files.opened import Loaded
from kohonet.files.options import ReadOptions
from kohonet.tables import names


def open_statistics(extension: str, path: Path, options: ReadOptions) -> Loaded:
    """Values that the file declares missing are empty, and labelled codes become their labels."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{extension}")
    try:
        frame, about = read(str(path), encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise ValueError(f"The {extension} file cannot be read: {error}.") from None
    labels = about.variable_value_labels
    columns = [_column(column, labels.get(name, {})) for name, column in frame.items()]
    return Loaded(pa.table(columns, names=names.from_header(frame.columns)))


def _column(values: pd.Series, labels: Mapping[Any, str]) -> pa.Array:
    """A measurement may have labels too, but for few of its values, such as a scale's ends."""
    cells = pa.array(values, from_pandas=True)
    if not labels:
        return cells
    coded = cells.dictionary_encode()
    codes = coded.dictionary.to_pylist()
    if 3 * sum(code in labels for code in codes) <= 2 * len(codes):
        return cells
    written = as_written(pa.chunked_array([coded.dictionary])).to_pylist()
    words = pa.array([labels.get(code) or text for code, text in zip(codes, written, strict=True)])
    return words.take(coded.indices).dictionary_encode()
