"""Where a map's neurons lie. A line is a grid of one row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

LONGEST_SIDE = 10_000  # smoothing holds a side x side matrix


@dataclass
class Grid:
    """Neurons in row-major order, one step apart. Hexagons shift odd rows half a step right."""

    n_rows: int
    n_columns: int
    hexagonal: bool = False
    toroidal: bool = False

    def __post_init__(self) -> None:
        if max(self.shape) > LONGEST_SIDE:
            raise ValueError(f"A map's side may have at most {LONGEST_SIDE:,} neurons.")
        if self.hexagonal and self.toroidal and self.n_rows % 2 and self.n_rows > 1:
            raise ValueError(
                "A hexagonal torus needs an even number of rows for its edges to meet."
            )

    def __len__(self) -> int:
        return self.n_rows * self.n_columns

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, self.n_columns

    @cached_property
    def positions(self) -> np.ndarray:
        """Each neuron's (down, across)."""
        row, column = np.divmod(np.arange(len(self)), self.n_columns)
        return np.column_stack([row * self._row_step, column + self.hexagonal * (row % 2) / 2])

    @property
    def periods(self) -> np.ndarray:
        """How far each axis runs before it comes round; infinite without a torus."""
        lengths = np.array([self.n_rows * self._row_step, self.n_columns])
        return lengths if self.toroidal else np.full(2, np.inf)

    @property
    def _row_step(self) -> float:
        return 0.75**0.5 if self.hexagonal else 1.0

    def adjacent(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether cells touch: six around a hexagon, eight around a square, and a cell itself."""
        steps = _wrapped(self.positions[first] - self.positions[second], self.periods)
        return (steps**2).sum(axis=-1) < 2.5

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Every ordered pair of different, adjacent neurons."""
        own = np.arange(len(self))[:, None]
        row, column = np.divmod(own, self.n_columns)
        down, across = np.mgrid[-1:2, -1:2].reshape(2, -1)
        other = (row + down) % self.n_rows * self.n_columns + (column + across) % self.n_columns
        touching = self.adjacent(own, other) & (own != other)
        first, second = np.divmod(np.unique((own * len(self) + other)[touching]), len(self))
        return first, second

    def smooth(self, values: np.ndarray, sigma: float) -> np.ndarray:
        """For each neuron, the sum of all neurons' rows of `values` under a Gaussian about it.

        The Gaussian is a product of one an axis, so no neurons x neurons matrix is needed. Even
        and odd rows of hexagons are two rectangular grids, half a step apart.
        """
        if sigma == 0:
            return values

        def gaussian(length: int, step: float, shift: float, period: float) -> np.ndarray:
            steps = _wrapped(np.arange(1 - length, length) * step + shift, period)
            exponents = (steps / sigma) ** 2 / 2
            curve = np.exp(-np.minimum(exponents, 200)) * (exponents < 200)  # no denormals
            return curve[np.subtract.outer(np.arange(length) + length - 1, np.arange(length))]

        (n_rows, n_columns), (down_period, across_period) = self.shape, self.periods
        lines = values.reshape(n_rows, -1)
        down = gaussian(n_rows, self._row_step, 0, down_period)
        kinds = min(n_rows, 1 + self.hexagonal)
        smoothed = np.zeros((n_rows, n_columns, values.shape[1]))
        for source in range(kinds):
            partial = (down[:, source::kinds] @ lines[source::kinds]).reshape(smoothed.shape)
            for target in range(kinds):
                across = gaussian(n_columns, 1, (target - source) / 2, across_period)
                smoothed[target::kinds] += across @ partial[target::kinds]
        return smoothed.reshape(values.shape)


def _wrapped(steps: np.ndarray, period: np.ndarray | float) -> np.ndarray:
    return np.minimum(np.abs(steps), period - np.abs(steps))
