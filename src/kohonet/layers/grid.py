"""Where a map's neurons lie. A line is a grid of one row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kohonet.stored import stored_as

LONGEST_SIDE = 10_000  # smoothing holds a side x side matrix


@stored_as("grid", "n_rows", "n_columns", "hexagonal", "toroidal")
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

    def squared_steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Squared distances down and across, arranged for two matrix products.

        A Gaussian is a product of one an axis, so smoothing needs no neurons x neurons matrix.
        Even and odd rows of hexagons are two kinds, half a step apart. Down is (rows x kinds,
        rows), infinite from a row of another kind; across is square, of kinds x columns.
        """
        kinds = min(self.n_rows, 1 + self.hexagonal)
        places, periods = self.positions.astype(np.float32), self.periods.astype(np.float32)
        rows, columns = places[:: self.n_columns, 0], places[: kinds * self.n_columns, 1]
        down = _wrapped(np.subtract.outer(rows, rows), periods[0]) ** 2
        across = _wrapped(np.subtract.outer(columns, columns), periods[1]) ** 2
        own_kind = np.arange(self.n_rows) % kinds == np.arange(kinds)[:, None]
        return np.where(own_kind, down[:, None], np.inf).reshape(-1, self.n_rows), across

    def smooth(self, values: np.ndarray, sigma: float) -> np.ndarray:
        """For each neuron, the sum of all neurons' rows of `values` under a Gaussian about it."""
        if sigma == 0:
            return values
        down, across = (np.exp(steps / np.float64(-2 * sigma**2)) for steps in self.squared_steps())
        lines = (down @ values.reshape(self.n_rows, -1)).reshape(self.n_rows, len(across), -1)
        curves = across.reshape(-1, self.n_columns, len(across))
        smoothed = [curves[row % len(curves)] @ line for row, line in enumerate(lines)]
        return np.concatenate(smoothed)


def _wrapped(steps: np.ndarray, period: np.ndarray | float) -> np.ndarray:
    return np.minimum(np.abs(steps), period - np.abs(steps))
