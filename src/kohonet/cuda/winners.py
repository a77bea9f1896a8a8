"""The winner search, and the totals of the rows that each neuron wins."""

import numpy as np

from kohonet.cuda.card import Card, OnCard

NO_KEY = np.iinfo(np.int64).max
SUMMED_CELLS = 1 << 25  # at a time, each in float64


def search_on(
    card: Card, rows: np.ndarray, prototypes: np.ndarray, manhattan: bool, ranked: bool
) -> np.ndarray:
    """Three lines: each row's winner, its distance and, if `ranked`, its runner-up."""
    operands = card.put(rows), card.put(prototypes), manhattan
    found = card.xp.zeros((3, len(rows)), np.float32)
    winners, found[1] = _nearest(card, *operands)
    found[0] = winners
    if ranked:
        found[2] = _nearest(card, *operands, barred=winners)[0]
    return card.get(found)


class KeptRows:
    """Rows that go to the card once, for all of a map's epochs."""

    def __init__(
        self, card: Card, features: np.ndarray, placed: np.ndarray, weights: np.ndarray
    ) -> None:
        """`placed` is the features in the space where winners are searched."""
        self.card, self.features, self.weights = card, card.put(features), card.put(weights)
        self.placed = self.features if placed is features else card.put(placed)

    def search(self, run: slice, prototypes: np.ndarray, metric: str) -> tuple[OnCard, float]:
        """These rows' winners, which stay on the card, and their weighted sum of distances."""
        operands = self.placed[run], self.card.put(prototypes), metric == "manhattan"
        winners, distances = _nearest(self.card, *operands)
        if metric == "cosine":
            distances *= distances / 2  # from the chord between unit vectors
        return winners, float((distances * self.weights[run]).astype(np.float64).sum())

    def totals(
        self, run: slice, winners: OnCard, count: int, gaps: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each neuron's weighted sum of rows, and their weight: one a feature if there are gaps.

        The card adds in no fixed order, so it adds in float64, where the order hardly shows.
        """
        xp, features, weights = self.card.xp, self.features[run], self.weights[run, None]
        width = features.shape[1]
        sums, masses = xp.zeros((count, width)), xp.zeros((count, width if gaps else 1))
        step = max(1, SUMMED_CELLS // width)
        for start in range(0, len(features), step):
            some = slice(start, start + step)
            rows, shares = features[some], weights[some].astype(np.float64)
            if gaps:
                filled = ~xp.isnan(rows)
                rows, shares = xp.where(filled, rows, 0), shares * filled
            xp.add.at(sums, winners[some], rows * shares)
            xp.add.at(masses, winners[some], shares)
        return self.card.get(sums.astype(np.float32)), self.card.get(masses.astype(np.float32))


def _nearest(
    card: Card, rows: OnCard, prototypes: OnCard, manhattan: bool, barred: OnCard = None
) -> tuple[OnCard, OnCard]:
    """Each row's nearest prototype but its barred one, and the distance."""
    xp = card.xp
    keys = xp.full(len(rows), NO_KEY, np.int64)
    barred = xp.full(len(rows), -1, np.int32) if barred is None else barred
    card.on_pairs("nearest", rows, prototypes, manhattan, barred, keys)
    winners, sums = keys.view(np.int32)[::2].copy(), keys.view(np.float32)[1::2]
    return winners, sums if manhattan else xp.sqrt(sums)
