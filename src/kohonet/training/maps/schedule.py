"""How a Kohonen layer's neighbourhood, rate and sample change as it trains."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kohonet.layers.grid import Grid

ROWS_PER_NEIGHBOURHOOD = 80  # in a sampled epoch; a mean of that many is steady enough
ROWS_PER_NEURON = 20  # beyond these, a sampled epoch takes at most a third of the table
FEWEST_SAMPLED_ROWS = 500
LAST_RATE = 0.02  # as a share of the first


@dataclass(frozen=True)
class Schedule:
    """Sigma is the neighbourhood's standard deviation in grid steps; at 0 a winner moves alone."""

    n_epochs: int
    sigma_start: float
    sigma_end: float
    algorithm: str = "batch"
    learning_rate: float = 0.5  # the first of WTM and WTA

    def sigmas(self, progress: np.ndarray) -> np.ndarray:
        """A geometric fall, as `progress` goes from 0 to 1."""
        if self.algorithm == "wta" or self.sigma_start == 0:
            return np.zeros_like(progress)
        floor = self.sigma_end or min(0.25, self.sigma_start)  # no ratio leads to 0
        sigmas = self.sigma_start * (floor / self.sigma_start) ** progress
        return np.where(progress < 1, sigmas, self.sigma_end)

    def sample_sizes(self, grid: Grid, n_rows: int) -> np.ndarray:
        """The rows that each batch epoch needs: few while a neighbourhood spans many neurons."""
        spans = np.maximum(np.sqrt(2 * np.pi) * self.epoch_sigmas, 1) ** (2 - (1 in grid.shape))
        sizes = ROWS_PER_NEIGHBOURHOOD * len(grid) / spans
        sizes = np.minimum(sizes, max(n_rows / 3, ROWS_PER_NEURON * len(grid)))
        return np.maximum(sizes, FEWEST_SAMPLED_ROWS).astype(int)

    @cached_property
    def epoch_sigmas(self) -> np.ndarray:
        return self.sigmas(1 - np.arange(self.n_epochs)[::-1] / max(1, self.n_epochs - 1))

    def row_steps(self, progress: np.ndarray, n_neurons: int) -> np.ndarray:
        """Rates, sigmas and rests. Early in WTA a winner rests, so that no neuron stays dead."""
        rests = np.clip(1.2 - 3 * progress, 0, 1) * (n_neurons - 1)  # at first, all win in turn
        rates = self.learning_rate * LAST_RATE**progress
        is_wta = self.algorithm == "wta"
        return np.array([rates, self.sigmas(progress), rests * is_wta], np.float32)
