"""Place the prototypes where the target is hard to tell, and none of them on a row.

Each is a blend of at least three different rows, so a saved model holds no one's row.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.rows.threads import blocks, in_parallel
from kohonet.tables.categories import UNLISTED
from kohonet.training.maps.kmeans import k_means
from kohonet.training.radial.branches import Branch
from kohonet.training.radial.examples import number_rows
from kohonet.training.radial.metric_learning import draw

N_EPOCHS = 2
EASY_PROTOTYPES = 30  # about so many are spread evenly, for even an easy region needs some
LARGEST_SHARE = 0.4  # of one row in a prototype
N_NEIGHBOURS = 4  # of a lone row, among which two join it
MOST_ROWS = 30_000  # that move the prototypes


class Prototypes(NamedTuple):
    points: np.ndarray  # (prototypes, features), as the examples are before any warp
    blends: csr_array  # (prototypes, examples) each one's share


def train_prototypes(
    branch: Branch, difficulty: np.ndarray, budget: int, rng: np.random.Generator
) -> Prototypes:
    """A Kohonen layer in the branch's metric, on which hard rows start and pull most.

    It does not sort the rows by class: a prototype amid one class's rows would tell a head the
    class of those among them that are held out.
    """
    features, labels = branch.examples.features, branch.examples.targets.argmax(axis=1)
    pulls = (difficulty + EASY_PROTOTYPES / budget).astype(np.float32)
    order = draw(pulls, rng)
    order = np.concatenate(_firsts_and_rest(order, labels))[:MOST_ROWS]  # no class goes without
    order = _firsts_and_rest(order, number_rows(features[order]), by_place=True)[0]  # no twins
    rows = Batch(features[order], labels[order], pulls[order])
    winners = np.arange(len(rows))
    if budget < len(rows):
        layer = k_means(rows, Kohonen(rows.features[:budget], stretch=branch.metric), N_EPOCHS, rng)
        runs = blocks(len(rows), layer.cost)
        found = in_parallel(lambda run: layer.search(rows.features[run], exact=False).winners, runs)
        winners = np.unique(np.concatenate(list(found)), return_inverse=True)[1]
    blends = _blends(winners, rows, branch.metric, rng)
    points = branch.warp.inverse(blends @ rows.features).astype(np.float32)
    shape = (len(points), len(features))
    return Prototypes(points, csr_array((blends.data, order[blends.indices], blends.indptr), shape))


def _firsts_and_rest(
    order: np.ndarray, kinds: np.ndarray, by_place: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    firsts = np.sort(np.unique(kinds if by_place else kinds[order], return_index=True)[1])
    return order[firsts], np.delete(order, firsts)


def _blends(
    winners: np.ndarray, rows: Batch, metric: np.ndarray, rng: np.random.Generator
) -> csr_array:
    """A prototype is the mean of the rows that it won, unless one of them would stand out in it.

    Then it is that row and two of its neighbours, in nearly even shares.
    """
    shares = rows.weights / np.bincount(winners, rows.weights)[winners]
    places = np.arange(len(rows))
    by_share = np.lexsort((-shares, winners))
    leaders = by_share[np.unique(winners[by_share], return_index=True)[1]]
    is_lone = shares[leaders] > LARGEST_SHARE
    trios = np.column_stack([leaders[is_lone], _companions(leaders[is_lone], rows, metric, rng)])
    even = rng.uniform(0.85, 1.1, trios.shape)
    kept = ~is_lone[winners]
    values = np.append(shares[kept], even / even.sum(axis=1, keepdims=True))
    owners = np.append(winners[kept], np.flatnonzero(is_lone).repeat(trios.shape[1]))
    return csr_array((values, (owners, np.append(places[kept], trios))), (len(leaders), len(rows)))


def _companions(
    lone: np.ndarray, rows: Batch, metric: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Two of each lone row's nearest others, drawn so that close rows get different blends."""
    placed, count = rows.features * metric, min(N_NEIGHBOURS, len(rows) - 1)
    halves = np.square(placed).sum(axis=1) / 2

    def nearest(run: slice) -> np.ndarray:
        distances = halves - placed[lone[run]] @ placed.T
        distances[np.arange(len(distances)), lone[run]] = np.inf
        return np.argpartition(distances, count - 1, axis=1)[:, :count].copy()

    if not (len(lone) and count):
        return np.empty((len(lone), 0), int)
    found = list(in_parallel(nearest, blocks(len(lone), 20 * placed.size, len(placed))))
    return rng.permuted(np.sort(np.concatenate(found), axis=1), axis=1)[:, :2]


def commonest(blends: csr_array, codes: np.ndarray) -> np.ndarray:
    """For each prototype, the code with over half its weight, or else that of no category."""
    columns = codes.astype(np.intp) - UNLISTED
    members = csr_array((np.ones(len(codes)), (np.arange(len(codes)), columns)))
    return ((blends @ members) > 0.5) @ np.arange(members.shape[1]) + UNLISTED
