"""What is predicted: nothing, a class or a number.

A target sorts the rows into strata, which samples and folds keep in proportion, and gives the
matrix that a network's scores aim at.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from kohonet.rows.parts import Part
from kohonet.rows.summary import Summary


@dataclass
class Target:
    """No target, as for a map. A target travels to the workers, so it holds no rows."""

    counts: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # each stratum's rows
    # Of each stratum's rows; the last is for rows without a target.
    weights: np.ndarray = field(default_factory=lambda: np.ones(1, np.float32))
    mean_weight: float = 1.0  # of a row that has a target

    is_number: ClassVar[bool] = False

    def strata(self, part: Part) -> np.ndarray:
        """Each row's, or -1 where it has no target."""
        return np.broadcast_to(np.int32(-1), len(part.table))

    def values(self, part: Part, rows: slice | np.ndarray) -> np.ndarray | None:
        """What the strata do not tell of these rows' targets."""
        return None

    def matrix(self, strata: np.ndarray, values: np.ndarray | None) -> np.ndarray:
        """(rows, outputs), of rows that have a target."""
        raise NotImplementedError


@dataclass
class Classes(Target):
    """Each class is a stratum, and has a score."""

    labels: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, summary: Summary, labels: np.ndarray, class_weight: Any = None) -> Self:
        """`class_weight` is None, "balanced", or a weight for each label that it names."""
        names, weights = labels.tolist(), np.ones(len(labels) + 1, np.float32)
        totals = np.array([summary.label_weights[label] for label in names])
        if class_weight == "balanced":
            weights[:-1] = totals.mean() / np.where(totals > 0, totals, np.inf)
        elif class_weight is not None:
            unknown = [label for label in class_weight if label not in names]
            if unknown and any(label not in class_weight for label in names):
                raise ValueError(f"class_weight names {unknown[0]!r}, which is not a class.")
            weights[:-1] = [class_weight.get(label, 1) for label in names]
            if not (np.isfinite(weights).all() and weights.min() >= 0 and weights[:-1].any()):
                raise ValueError("Class weights must be finite, none negative and not all zero.")
        counts = np.array([summary.label_rows[label] for label in names], int)
        mean_weight = totals @ weights[:-1].astype(float) / max(1, counts.sum())
        return cls(counts, weights, mean_weight, labels)

    def strata(self, part: Part) -> np.ndarray:
        if part.labels is None:
            return super().strata(part)
        numbers = {label: number for number, label in enumerate(self.labels.tolist())}
        found = [numbers.get(label, -1) for label in part.distinct_labels.tolist()]
        return np.array([*found, -1], np.int32)[part.labels]

    def matrix(self, strata: np.ndarray, values: np.ndarray | None) -> np.ndarray:
        return (strata[:, None] == np.arange(len(self.labels))).astype(np.float32)


@dataclass
class Numbers(Target):
    """One of the target's columns, as `(value - offset) / scale`. Its rows are one stratum."""

    column: int = 0
    offset: float = 0.0
    scale: float = 1.0
    fences: tuple[float, float] = (-np.inf, np.inf)  # a value beyond one counts as on it

    is_number: ClassVar[bool] = True

    @classmethod
    def of(cls, summary: Summary, column: int) -> Self:
        moments, count = summary.value_moments, summary.value_rows[column]
        if moments is None or not count:
            raise ValueError("No row with any weight has a target, so there is nothing to learn.")
        weight, is_constant = moments.weight[column], moments.low[column] == moments.high[column]
        deviation = np.sqrt(abs(moments.squares[column]) / weight)
        if not np.isfinite(deviation):
            raise ValueError("The target holds values beyond 1e150.")
        scale = 1.0 if is_constant or not deviation else deviation
        weights, offset = np.ones(2, np.float32), float(moments.mean[column])
        return cls(np.array([count]), weights, weight / count, column, offset, float(scale))

    def strata(self, part: Part) -> np.ndarray:
        assert part.values is not None
        return -np.isnan(part.values[:, self.column]).astype(np.int32)

    def values(self, part: Part, rows: slice | np.ndarray) -> np.ndarray:
        assert part.values is not None
        scaled = (part.values[rows, self.column].clip(*self.fences) - self.offset) / self.scale
        return np.where(part.weights[rows] > 0, scaled, 0).astype(np.float32)

    def matrix(self, strata: np.ndarray, values: np.ndarray | None) -> np.ndarray:
        assert values is not None
        return values[:, None]
