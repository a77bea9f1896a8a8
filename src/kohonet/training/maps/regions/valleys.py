"""Whether the rows thin out between two groups, along the line that parts them best."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from kohonet.layers.regions import CLEAR
from kohonet.training.maps.regions.cloud import Cloud
from kohonet.training.maps.regions.communities import contracted

BANDWIDTH = 0.35  # of the groups' deviation along the line
N_PLACES = 17  # at which the density is taken, from one group's median to the other's
ROOT_ERROR = 8**-0.25  # the standard error of a difference between roots of such smooth counts
NEIGHBOURLY = 0.3  # of a group's strongest tie to another; a weaker one is no shared border
FRINGE = 0.05  # of a group's rows
ENOUGH_ROWS = 1500  # of the smaller group
N_BORDERS = 3
LEAST_SAG, SAG_EVIDENCE = 0.12, 3.0  # a shoulder's depth, and that in standard errors
MOST_LEVELS = 30  # a number with more is not taken to be rounded


class Valley(NamedTuple):
    depth: float  # 1 - its density over the lower peak's
    evidence: float  # that depth in standard errors
    is_correlated: bool = False  # whether the two groups' columns go together, beyond chance
    is_shoulder: bool = False  # the density sags, as where one group leans on a larger one


class Valleys:
    """Measures each pair of groups of cells once."""

    def __init__(
        self, cloud: Cloud, graph: sparse.csr_array, pieces: np.ndarray, roundings: np.ndarray
    ) -> None:
        """`pieces` are compact groups of cells. `roundings` has each rounded feature's step."""
        self.cloud, self.graph, self.pieces, self.roundings = cloud, graph, pieces, roundings
        self.known: dict[frozenset[bytes], Valley] = {}
        self.edges = graph.tocoo()

    def of_neighbours(self, labels: np.ndarray) -> dict[tuple[int, int], Valley]:
        ties = contracted(self.graph, labels).toarray()
        np.fill_diagonal(ties, 0)
        strongest = ties.max(axis=1)
        bordering = (ties > 0) & (ties >= NEIGHBOURLY * np.minimum.outer(strongest, strongest))
        pairs = np.argwhere(np.triu(bordering)).tolist()
        return {(one, other): self._between(labels == one, labels == other) for one, other in pairs}

    def depths(self, labels: np.ndarray) -> np.ndarray:
        """For each group, its shallowest valley toward a neighbour that is no mere fringe of it.

        A sliver that leans on a large group says nothing of how that stands apart from the rest.
        """
        masses = np.bincount(labels, self.cloud.masses)
        toward_any, toward_peers = np.ones(len(masses)), np.full(len(masses), np.nan)
        for pair, valley in self.of_neighbours(labels).items():
            for own, other in pair, pair[::-1]:
                toward_any[own] = min(toward_any[own], valley.depth)
                if masses[other] >= FRINGE * masses[own]:
                    toward_peers[own] = np.fmin(toward_peers[own], valley.depth)
        return np.where(np.isnan(toward_peers), toward_any, toward_peers)

    def _between(self, one: np.ndarray, other: np.ndarray) -> Valley:
        """No line parts a ring from what it holds, so the pieces that touch most are asked too."""
        whole = self._of(one, other)
        if whole.depth >= CLEAR:
            return whole
        edges, count = self.edges, self.pieces.max() + 1
        crossing = np.flatnonzero(one[edges.row] & other[edges.col])
        places = self.pieces[edges.row[crossing]] * count + self.pieces[edges.col[crossing]]
        ties = np.bincount(places, edges.data[crossing], count * count).reshape(count, count)
        strongest = np.argsort(-ties, axis=None)[: min(N_BORDERS, np.count_nonzero(ties))]
        borders = []
        for near, far in zip(*np.unravel_index(strongest, ties.shape), strict=True):
            borders.append(self._of(one & (self.pieces == near), other & (self.pieces == far)))
            if borders[-1].depth < CLEAR or borders[-1].evidence < whole.evidence:
                return whole
        return min(borders)

    def _of(self, *sides: np.ndarray) -> Valley:
        key = frozenset(side.tobytes() for side in sides)
        if key not in self.known:
            members = [np.flatnonzero(side[self.cloud.cells]) for side in sides]
            step = max(1, min(map(len, members)) // ENOUGH_ROWS)
            groups = [
                (self.cloud.rows[own[::step]], self.cloud.weights[own[::step]]) for own in members
            ]
            self.known[key] = _valley(groups, self.roundings)
        return self.known[key]


def rounding_steps(rows: np.ndarray) -> np.ndarray:
    """For each feature of a few levels, such as a count, the usual step between them; else 0.

    The gaps between such levels are no valleys. Those between two alone, or categories, are.
    """
    steps = np.zeros(rows.shape[1])
    for feature, ordered in enumerate(np.sort(rows[:2000].T)):
        rises = np.diff(ordered[~np.isnan(ordered)])
        if 1 < len(rises := rises[rises > 0]) < min(MOST_LEVELS, len(rows) / 2):
            steps[feature] = np.median(rises)
    return steps


def _valley(groups: list[tuple[np.ndarray, np.ndarray]], roundings: np.ndarray) -> Valley:
    means = [weights @ rows / weights.sum() for rows, weights in groups]
    offsets = [rows - mean for (rows, _), mean in zip(groups, means, strict=True)]
    stacked, weights = np.vstack(offsets), np.concatenate([weights for _, weights in groups])
    n_rows, width = stacked.shape
    scatter = (stacked.T * weights) @ stacked / weights.sum() + roundings.T @ roundings / 12
    gap = means[1] - means[0]
    # Fisher's axis, drawn toward the line between the means where rows are few.
    ridge = np.trace(scatter) / width * (0.05 + 5 * width / n_rows) + 1e-9 * (gap @ gap) + 1e-30
    inverse = np.linalg.inv(scatter + ridge * np.eye(width)).astype(np.float32)
    axis = inverse @ gap
    # A row pulls its own group's mean, and the axis with it; in many dimensions that digs a valley.
    pulls = [np.einsum("ij,ij->i", own @ inverse, own) / max(1, len(own) - 1) for own in offsets]
    first, second = offsets[0] @ axis + pulls[0], (offsets[1] + gap) @ axis - pulls[1]
    low, high = np.median(first), np.median(second)
    if not low < high:
        return Valley(0, 0)

    bandwidth = max(
        BANDWIDTH * (first.std() + second.std()) / 2,
        (high - low) / (N_PLACES - 1),
        0.6 * np.abs(roundings @ axis).max(initial=0),
    )
    steps = (
        np.append(first, second) - np.linspace(low, high, N_PLACES, dtype=np.float32)[:, None]
    ) / np.float32(bandwidth)
    counts = np.exp(-np.square(steps.clip(-12, 12), dtype=np.float32) / 2) @ weights
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    drops = np.sqrt(peaks) - np.sqrt(counts)
    lowest = drops.argmax()
    depth, evidence = 1 - counts[lowest] / peaks[lowest], drops[lowest] / ROOT_ERROR
    share = groups[0][1].sum() / weights.sum()
    joint = scatter + share * (1 - share) * np.outer(gap, gap)
    return Valley(depth, evidence, _is_correlated(joint, n_rows), _sags(counts))


def _is_correlated(covariance: np.ndarray, n_rows: int) -> bool:
    """Whether the largest eigenvalue passes what independent columns give (Marchenko, Pastur)."""
    deviations = np.sqrt(covariance.diagonal() + 1e-12 * covariance.max(), dtype=float) + 1e-30
    largest = np.linalg.eigvalsh(covariance / np.outer(deviations, deviations))[-1]
    return largest > 1.1 * (1 + np.sqrt(len(covariance) / n_rows)) ** 2


def _sags(counts: np.ndarray) -> bool:
    """Whether the logarithm falls well below a chord, which that of no bell or plateau does."""
    logs, (left, place, right) = np.log(counts + 1e-9), np.ogrid[(slice(N_PLACES),) * 3]
    chords = logs[left] + (logs[right] - logs[left]) * (place - left) / np.maximum(right - left, 1)
    hull = np.exp(chords.max(axis=(0, 2), where=(left <= place) & (place <= right), initial=-99))
    evident = np.sqrt(hull) - np.sqrt(counts) > SAG_EVIDENCE * ROOT_ERROR
    return bool((evident & (counts < (1 - LEAST_SAG) * hull)).any())
