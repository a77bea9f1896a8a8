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

    @cached_property
    def _squared_steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Between two rows, and between two columns, by their difference; see `_pairs`.

        Across, there is a line for each shift of one row against another: none, right, left.
        """
        down = np.arange(1 - self.n_rows, self.n_rows) * self._row_step
        across = np.arange(1 - self.n_columns, self.n_columns) + np.array([[0], [0.5], [-0.5]])
        return _wrapped(down, self.periods[0]) ** 2, _wrapped(across, self.periods[1]) ** 2

    def smooth(self, values: np.ndarray, sigma: float) -> np.ndarray:
        """For each neuron, the sum of all neurons' rows of `values` under a Gaussian about it.

        The Gaussian is a product of one an axis, so no neurons x neurons matrix is needed. Even
        and odd rows of hexagons are two rectangular grids, half a step apart.
        """
        if sigma < 0.01:  # no neighbour is within the cut-off
            return values
        down, across = (  # cut off before the products turn denormal, and slow
            np.exp(squares * (-0.5 / sigma**2)) * (squares < 400 * sigma**2)
            for squares in self._squared_steps
        )
        lines, shape = values.reshape(self.n_rows, -1), (*self.shape, values.shape[1])
        kinds, smoothed = min(self.n_rows, 1 + self.hexagonal), np.zeros(shape)
        for source in range(kinds):
            partial = (_pairs(down)[:, source::kinds] @ lines[source::kinds]).reshape(shape)
            for target in range(kinds):
                smoothed[target::kinds] += _pairs(across[target - source]) @ partial[target::kinds]
        return smoothed.reshape(values.shape)


def _pairs(curve: np.ndarray) -> np.ndarray:
    """The matrix whose (i, j) is the curve at i - j, counted from the curve's middle."""
    length, step = (len(curve) + 1) // 2, curve.itemsize
    return np.ndarray((length, length), float, curve, (length - 1) * step, (step, -step)).copy()


def _wrapped(steps: np.ndarray, period: np.ndarray | float) -> np.ndarray:
    return np.minimum(np.abs(steps), period - np.abs(steps))
