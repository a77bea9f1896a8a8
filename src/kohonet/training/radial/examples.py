"""Rows with a target as the default network learns from them: copies merged, and folds dealt."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kohonet.rows.rows import Batch
from kohonet.rows.splits import deal_folds
from kohonet.rows.targets import Target

CHANCE_OF_A_TWIN = 0.05  # above this, equal rows are taken for separate observations
FEW_KINDS, OFTEN = 32, 4  # so are those of a table with so few kinds of row, each seen so often
N_FOLDS = 5
ENOUGH_HELD_OUT = 16_000  # rows; a larger sample holds out only some of its folds, at least two
FEWEST_CALIBRATING = 20  # groups; fewer would calibrate worse than the rows that choose do


@dataclass
class Examples:
    """In random order, so that the first rows are a fair sample. Indexing gives some of them."""

    features: np.ndarray  # no cell is empty
    targets: np.ndarray  # (rows, outputs): classes' shares that sum to 1, or one number
    weights: np.ndarray  # with mean 1
    groups: np.ndarray  # rows of one number are held out together; alone, a row is a group
    folds: np.ndarray
    chooses: np.ndarray  # whether the row's held-out score has a say in the settings
    calibrates: np.ndarray  # whether it is kept for the intervals, and so has a say in nothing

    @classmethod
    def of(cls, batch: Batch, target: Target, rng: np.random.Generator) -> "Examples":
        """From rows without gaps. Copies become one row, or they would vouch for it."""
        kinds, matrix = _kinds(batch.features), target.matrix(batch.labels, batch.values)
        if target.is_number:  # a merged row would hide how far its targets lie apart
            twins, kinds = kinds, number_rows(np.column_stack([kinds, matrix]))
        firsts = np.unique(kinds, return_index=True)[1]
        shares = batch.weights / batch.weights.max()
        masses = np.zeros((len(firsts), matrix.shape[1]), np.float32)
        np.add.at(masses, kinds, matrix * shares[:, None])
        weights = np.maximum(np.bincount(kinds, shares), 1e-30).astype(np.float32)
        groups = twins[firsts] if target.is_number else np.arange(len(firsts))
        if batch.groups is not None and np.ptp(batch.groups[firsts]) > 0:
            groups = pd.factorize(batch.groups[firsts])[0]
        targets = masses / weights[:, None]
        return cls.dealt(batch.features[firsts], targets, weights / weights.mean(), groups, rng)

    @classmethod
    def dealt(
        cls,
        features: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray,
        rng: np.random.Generator,
    ) -> "Examples":
        folds = deal_folds(targets.argmax(axis=1), groups, N_FOLDS, rng)
        is_held = folds < max(2, round(N_FOLDS * ENOUGH_HELD_OUT / len(folds)))
        has_spare = targets.shape[1] == 1 and groups.max() >= N_FOLDS * FEWEST_CALIBRATING
        calibrates = (folds == 0) & has_spare
        return cls(features, targets, weights, groups, folds, is_held & ~calibrates, calibrates)

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: slice | np.ndarray) -> "Examples":
        return Examples(*[field[rows] for field in vars(self).values()])

    def held_folds(self) -> list[np.ndarray]:
        """Which rows are in each fold that gets held-out scores; none where all are in one."""
        numbers = np.unique(self.folds[self.chooses | self.calibrates])
        return [held for number in numbers if not (held := self.folds == number).all()]

    @property
    def are_numbers(self) -> bool:
        return self.targets.shape[1] == 1

    @property
    def prior(self) -> np.ndarray:
        return self.weights @ self.targets / self.weights.sum()


def number_rows(features: np.ndarray) -> np.ndarray:
    """Equal rows get one number; numbers rise in the order of first appearance."""
    as_bytes = np.ascontiguousarray(features + 0).view(f"V{features[0].nbytes}")  # -0 + 0 is 0
    return pd.factorize(np.array(as_bytes.ravel().tolist(), object))[0]


def _kinds(features: np.ndarray) -> np.ndarray:
    """Number the rows in order, and give copies one number.

    Rows of common values are equal by chance. They are no copies: new rows will equal them too.
    """
    n_rows = len(features)
    kinds = number_rows(features)
    repeated = np.flatnonzero(np.bincount(kinds)[kinds] > 1)
    if not len(repeated) or kinds.max() < min(FEW_KINDS, n_rows / OFTEN):
        return np.arange(n_rows)
    twins = np.full(len(repeated), float(n_rows))  # expected, if the columns were independent
    for column in features.T:
        values = pd.factorize(column)[0]
        twins *= np.bincount(values)[values[repeated]] / n_rows
    by_chance = repeated[twins > CHANCE_OF_A_TWIN]
    kinds[by_chance] = n_rows + by_chance
    return pd.factorize(kinds)[0]
