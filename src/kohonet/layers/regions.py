"""A map's regions, nested: each further one is split from one that is already there."""

from dataclasses import dataclass

import numpy as np

from kohonet.stored import stored_as

CLEAR, PARTIAL = 0.7, 0.3  # depths of a valley


@stored_as("regions", "leaves", "parents", "sizes", "depths", "n_found")
@dataclass
class Regions:
    """Split `k` takes part `k` out of part `parents[k]`, and so makes `k + 1` regions."""

    leaves: np.ndarray  # (cells,) each cell's part after the last split
    parents: np.ndarray  # (parts,)
    sizes: np.ndarray  # (parts,) each one's share of the rows, after the last split
    depths: np.ndarray  # (levels, levels): line k is the separation of k + 1 regions
    n_found: int

    def of_cells(self, count: int) -> np.ndarray:
        """Each cell's region. Region 0 holds the most rows."""
        if count > len(self.parents):
            raise ValueError(f"This map can have at most {len(self.parents):,} regions.")
        parts = np.arange(len(self.parents))
        for part in range(count, len(parts)):
            parts[part] = parts[self.parents[part]]
        by_size = np.argsort(-np.bincount(parts, self.sizes).round(12), kind="stable")
        return by_size.argsort()[parts[self.leaves]]

    def separation(self, count: int) -> np.ndarray:
        """The depth of each region's shallowest valley; NaN where that was not measured."""
        return (
            self.depths[count - 1, :count] if count <= len(self.depths) else np.full(count, np.nan)
        )


def in_words(depth: float) -> str:
    """How clearly a region stands apart; nothing where that is not known."""
    if np.isnan(depth):
        return ""
    return "clear" if depth >= CLEAR else "partial" if depth >= PARTIAL else "slight"
