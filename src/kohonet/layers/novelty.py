"""Whether a row is unlike the training rows."""

from dataclasses import dataclass

import numpy as np

from kohonet.layers.kohonen import Kohonen
from kohonet.stored import stored_as


@stored_as("novelty", "kohonen", "radii", "low", "high", "closed_sets")
@dataclass
class Novelty:
    """A row is novel when it is far from every prototype, or far out in any one feature.

    This layer has prototypes of its own, over all features alike: a classifier's metric may
    ignore the very column that is strange.
    """

    kohonen: Kohonen
    radii: np.ndarray  # (prototypes,)
    low: np.ndarray  # (features,)
    high: np.ndarray  # (features,)
    closed_sets: np.ndarray  # (start, stop) of each text column in which a new category is novel

    def flags(self, rows: np.ndarray) -> np.ndarray:
        outside = ((rows < self.low) | (rows > self.high)).any(axis=1)
        for start, stop in self.closed_sets:
            outside |= ~rows[:, start:stop].any(axis=1)
        winners, distances, _ = self.kohonen.search(rows, exact=False)
        return outside | (distances > self.radii[winners])
