"""A map's regions: communities of linked cells, joined wherever no valley parts them.

`benchmarks/regions.py` judges this package's constants, on real tables, on shapes and on noise.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from kohonet.layers.kohonen import Kohonen
from kohonet.layers.regions import Regions
from kohonet.rows.rows import Batch
from kohonet.rows.threads import blocks, in_parallel
from kohonet.training.maps.regions.cloud import Cloud
from kohonet.training.maps.regions.communities import communities
from kohonet.training.maps.regions.joining import (
    FEWEST_ROWS,
    joined_unless_parted,
    without_strays,
    without_subtypes,
)
from kohonet.training.maps.regions.links import Links
from kohonet.training.maps.regions.nesting import coarser, finer, nest
from kohonet.training.maps.regions.valleys import Valleys, rounding_steps

MOST_CELLS = 2000  # some steps hold all pairs; the other cells join the nearest of these
MOST_AXES = 64
FEW_CELLS = 32  # so few are all linked to each other, and only valleys tell them apart
FINE = 1.0  # the resolution of patches small enough to lie within one group
RESOLUTIONS = 0.25, 0.6  # of regions, at 100 and at 500 cells: more rows can bear finer ones
N_TRIES = 8  # of Louvain's method, for patches and for regions; fewer let seeds disagree
FLAT = 2.2, 3.2  # dimensions; in fewer, modularity cuts up any cloud, and proves nothing
MEASURED_LEVELS = 30  # up to so many regions, or those found, each has its valley measured


@dataclass
class Found:
    """The regions that were found, and what it takes to give any other number."""

    labels: np.ndarray  # of the cloud's cells
    nodes: np.ndarray  # for each neuron, the cloud's cell that it goes with
    valleys: Valleys

    @cached_property
    def alone(self) -> Regions:
        """Enough for the number found, and several times sooner than `nested`."""
        return self._regions([], 0)

    def nested(self) -> Regions:
        return self._regions(
            finer(self.valleys.cloud, self.valleys.graph, self.labels), MEASURED_LEVELS
        )

    def _regions(self, further: list[np.ndarray], n_measured: int) -> Regions:
        cloud, n_found = self.valleys.cloud, int(self.labels.max()) + 1
        splits = coarser(cloud, self.valleys.graph, self.labels) + further
        leaves, parents = nest(splits, len(self.labels))
        sizes = np.bincount(leaves, cloud.masses) / len(cloud.rows)
        size = min(max(n_measured, n_found), len(parents))
        regions = Regions(
            leaves, parents, sizes, np.full((size, size), np.nan, np.float32), n_found
        )
        for count in {*range(2, min(n_measured, size) + 1), n_found} - {1}:
            regions.depths[count - 1, :count] = self.valleys.depths(regions.of_cells(count))
        return replace(regions, leaves=leaves[self.nodes])


def find_regions(sample: Batch, layer: Kohonen, rng: np.random.Generator) -> Found:
    cloud, roundings, nodes = _sorted_into_cells(sample, layer, rng)
    n_cells = len(cloud.masses)
    if n_cells == 1:
        sole = np.zeros(1, int)
        return Found(sole, nodes, Valleys(cloud, sparse.csr_array((1, 1)), sole, roundings))

    patches = communities(Links(cloud).faded(), FINE, N_TRIES, rng)
    rounded = cloud.whitened(patches)
    links = Links(rounded)
    flatness = float(np.interp(rounded.n_dimensions(patches), FLAT, (1, 0)))
    if n_cells <= FEW_CELLS and len(cloud.rows) >= 2 * FEWEST_ROWS * n_cells:
        labels, flatness = np.arange(n_cells), 1
    else:
        resolution = np.interp(n_cells, (100, 500), RESOLUTIONS)
        labels = communities(links.faded(), 1 if flatness > 0.8 else resolution, N_TRIES, rng)
    graph = links.by_rank()
    pieces = without_strays(cloud, graph, labels)
    valleys = Valleys(cloud, graph, pieces, roundings)
    return Found(
        without_subtypes(joined_unless_parted(pieces, valleys, flatness), valleys), nodes, valleys
    )


def _sorted_into_cells(
    sample: Batch, layer: Kohonen, rng: np.random.Generator
) -> tuple[Cloud, np.ndarray, np.ndarray]:
    """The cloud, its features' rounding, and for each neuron the cloud's cell that it goes with."""
    runs = [sample.features[run] for run in blocks(len(sample), layer.cost)]
    winners = np.concatenate([match.winners for match in in_parallel(layer.search, runs)])
    hits, prototypes = np.bincount(winners), layer.place(layer.prototypes)
    used = np.sort(np.argsort(-hits, kind="stable")[: min(np.count_nonzero(hits), MOST_CELLS)])
    nodes = Kohonen(prototypes[used], "euclidean").search(prototypes).winners
    nodes[used] = np.arange(len(used))

    empty = np.isnan(sample.features)
    rows = layer.place(np.where(empty, layer.prototypes[winners], sample.features))
    steps = rounding_steps(np.where(empty, np.nan, rows))
    roundings = (np.arange(len(steps)) == np.flatnonzero(steps)[:, None]) * steps
    order = np.argsort(nodes[winners], kind="stable")
    weights = sample.weights[order] / sample.weights.mean()
    centred = rows[order] - rows.mean(axis=0)
    unit = float(np.abs(centred).max()) or 1  # so that squares suit float32, whatever the scaling
    roundings /= unit
    cloud = Cloud(centred / unit, nodes[winners[order]], weights)
    if rows.shape[1] > MOST_AXES:  # the cells' axes and not the rows', so that rare groups count
        axes = rng.standard_normal((rows.shape[1], MOST_AXES), np.float32)
        for _ in range(3):
            axes = np.linalg.qr(cloud.means.T @ (cloud.means @ axes)).Q
        cloud, roundings = replace(cloud, rows=cloud.rows @ axes), roundings @ axes
    return cloud, roundings, nodes
