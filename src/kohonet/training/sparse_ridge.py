"""Ridge regression on a sparse matrix, which is only ever multiplied."""

from typing import Any

import numpy as np

PENALTIES = 3.0 ** np.arange(5, -6, -1)  # in a row's mean squared length
MOST_STEPS, TOLERANCE = 60, 3e-3  # of conjugate gradients


class SparseRidge:
    """A regression on centred columns, which learns from all rows but the held ones."""

    def __init__(self, matrix: Any, targets: np.ndarray, weights: np.ndarray, held: np.ndarray):
        self.matrix, self.targets, self.weights, self.held = matrix, targets, weights, held
        self.means = matrix.mean(axis=0).astype(np.float32)

    def best_penalty(self) -> float:
        """Down from the heaviest, while the held rows' error falls."""
        unit = float(self.matrix.data @ self.matrix.data) / self.matrix.shape[0]
        solution, best = None, (np.inf, unit)
        for penalty in (unit * PENALTIES).tolist():
            solution = self.solve(penalty, solution)
            misses = (self.scores(solution) - self.targets)[self.held]
            error = float((self.weights[self.held] * misses**2).sum())
            if error > best[0]:
                break
            best = error, penalty
        return best[1]

    def solve(self, penalty: float, start: np.ndarray | None = None) -> np.ndarray:
        """Conjugate gradients for all scores at once, so that a step is two sparse products."""
        weights = self.weights * ~self.held[:, None]
        diagonal = (self.matrix.power(2).T @ weights.mean(axis=1) + penalty)[:, None]

        def times(vectors: np.ndarray) -> np.ndarray:
            return self._pulls(weights * self.scores(vectors)) + penalty * vectors

        residual = self._pulls(weights * self.targets)
        enough = TOLERANCE**2 * _dots(residual, residual / diagonal)
        solution = np.zeros_like(residual) if start is None else start.copy()
        residual -= times(solution)
        direction = residual / diagonal
        size = _dots(residual, direction)
        for _ in range(MOST_STEPS):
            if (size <= enough).all():
                break
            bent = times(direction)
            step = size / np.maximum(_dots(direction, bent), 1e-30)
            solution += step * direction
            residual -= step * bent
            toward = residual / diagonal
            before, size = size, _dots(residual, toward)
            direction = toward + size / np.maximum(before, 1e-30) * direction
        return solution

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return self.matrix @ vectors - self.means @ vectors

    def _pulls(self, misses: np.ndarray) -> np.ndarray:
        return self.matrix.T @ misses - np.outer(self.means, misses.sum(axis=0))


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", first, second)
