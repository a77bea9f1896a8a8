"""The columns that a map answers with."""

from typing import Any

import numpy as np
import pandas as pd


class MapAnswers:
    """Called with a block of rows, it gives the output's columns as (name, values) pairs."""

    def __init__(self, som: Any) -> None:
        self.som = som
        self.regions = np.asarray(som.regions(getattr(som, "table_", {}).get("n_regions")))

    def __call__(self, frame: pd.DataFrame) -> list[tuple[str, Any]]:
        cell = self.som.predict(frame)
        row, column = np.divmod(cell, self.som.shape_[1])
        return [("cell", cell), ("row", row), ("column", column), ("region", self.regions[cell])]
