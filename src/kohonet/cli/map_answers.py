"""The columns that a map answers with."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.guessing.cell_types import as_text
from kohonet.files.options import ReadOptions
from kohonet.files.reading import open_table
from kohonet.progress import remark
from kohonet.tables.names import by_fold, listed, matching


class MapAnswers:
    """Called with a block of rows, it gives the output's columns as (name, values) pairs."""

    def __init__(self, som: Any, names: Path | None = None) -> None:
        self.som, self.regions = som, som.regions()
        if names:
            self.regions = read_region_names(names, som.n_regions_)[self.regions]
        self.labels = getattr(som, "cell_labels_", None)
        self.has_novelty = hasattr(som, "is_novel")

    def __call__(self, frame: pd.DataFrame) -> list[tuple[str, Any]]:
        cell, distance = self.som.match(frame)
        row, column = np.divmod(cell, self.som.shape_[1])
        columns = {"cell": cell, "row": row, "column": column, "region": self.regions[cell]}
        columns["distance"] = distance.astype(float).round(6)
        if self.has_novelty:
            columns["novel"] = self.som.is_novel(frame)
        if self.labels is not None:
            columns["prediction"] = self.labels[cell]
        return [(name, pa.array(values, mask=cell < 0)) for name, values in columns.items()]


def read_region_names(path: Path, n_regions: int) -> np.ndarray:
    """A name for each region, or else its number. Regions of one name are thereby one."""
    columns = open_table(path, ReadOptions(header=False)).cells().columns
    lines = list(zip(*(as_text(cells).to_pylist() for cells in columns), strict=True))
    if lines and not (lines[0][0] or "").isdigit():
        header = [text or "" for text in lines.pop(0)]
        found = [matching(name, by_fold(header)) for name in ("region", "name")]
        if all(found):
            lines = [tuple(line[header.index(str(name))] for name in found) for line in lines]
    if not lines or len(lines[0]) != 2:
        raise ValueError(f"{path} should have the columns 'region' and 'name'.")

    numbers = [str(region) for region in range(n_regions)]
    names: dict[str, str] = {}
    for region, name in lines:
        if name is None:
            continue
        if (region := str(region).removesuffix(".0")) not in numbers:
            raise ValueError(
                f"{path} names region {region}, but this map's are 0 to {numbers[-1]}."
            )
        if names.setdefault(region, name) != name:
            raise ValueError(f"{path} calls region {region} both {names[region]!r} and {name!r}.")
    if unnamed := [number for number in numbers if number not in names]:
        remark(f"Regions without a name, which keep their numbers: {listed(unnamed)}.")
    return np.array([names.get(number, number) for number in numbers], object)
