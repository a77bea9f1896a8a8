"""Fuzzy C-means."""

from functools import partial

import numpy as np

from kohonet.layers.fuzzy import Membership
from kohonet.training.rows import Batch, Rows
from kohonet.training.starts import sampled_start


def fuzzy_c_means(
    rows: Batch | Rows,
    n_clusters: int,
    rng: np.random.Generator,
    fuzziness: float = 2.0,
    max_epochs: int = 100,
    tol: float = 1e-4,
) -> tuple[Membership, np.ndarray]:
    """Return the layer, and each epoch's loss."""
    layer = Membership(sampled_start(rows.sample(2000, rng), n_clusters, rng), fuzziness)
    losses = []
    for _ in range(max_epochs):
        sums, masses = rows.sum(partial(_statistics, layer), 3 * layer.centres.size, n_clusters)
        centres = (sums / masses[:, None]).astype(np.float32)
        moved, layer.centres = np.abs(centres - layer.centres).max(), centres
        losses.append(moved)
        if moved < tol:
            break
    return layer, np.array(losses)


def _statistics(layer: Membership, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    pulls = layer.forward(batch.features) ** layer.fuzziness * batch.weights[:, None]
    return pulls.T @ batch.features, pulls.sum(axis=0)
