"""Where a Kohonen layer's prototypes begin."""

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.rows.rows import Batch

PRINCIPAL_ROWS = 500  # enough for two axes; training mends the rest


def uniform_start(batch: Batch, n_neurons: int, rng: np.random.Generator) -> np.ndarray:
    """The paper's start: random weights in (0, 1)."""
    return rng.random((n_neurons, batch.features.shape[1]), np.float32)


def sampled_start(batch: Batch, n_neurons: int, rng: np.random.Generator) -> np.ndarray:
    """Random rows, each once while they last."""
    chosen = np.resize(rng.choice(len(batch), min(n_neurons, len(batch)), False), n_neurons)
    return filled(batch.features[chosen])


def principal_start(
    batch: Batch, grid: Grid, rng: np.random.Generator, stretch: np.ndarray | None = None
) -> np.ndarray:
    """The grid laid about the mean, its longer side along the first principal axis."""
    sample = batch.sample(PRINCIPAL_ROWS, rng)
    shares = sample.weights / sample.weights.sum()
    rows = filled(sample.features)
    mean = shares @ rows
    stretch = np.ones_like(mean) if stretch is None else stretch
    used, centred = stretch > 0, (rows - mean) * np.sqrt(shares)[:, None] * stretch
    found = _principal_axes(centred[:, used], rng.spawn(1)[0])  # ignored columns draw no numbers
    axes = np.zeros((len(found), len(mean)))
    axes[:, used] = found / stretch[used]
    places = grid.positions - grid.positions.mean(axis=0)
    spreads = places.std(axis=0)
    places = (places / np.where(spreads > 0, spreads, 1))[:, np.argsort(-spreads, kind="stable")]
    return (mean + places[:, : len(axes)] @ axes).astype(np.float32)


def leading_subspace(rows: np.ndarray, n_axes: int, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal columns near the first rows' main directions, by subspace iteration."""
    rows = rows[:PRINCIPAL_ROWS].astype(np.float64)
    basis = rng.standard_normal((rows.shape[1], min(n_axes, rows.shape[1])))
    for _ in range(2):  # few enough that float64 keeps the lesser axes without a QR in between
        basis = rows.T @ (rows @ basis)
    return np.linalg.qr(basis).Q.astype(np.float32)


def _principal_axes(centred: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The first two, each as long as its deviation."""
    basis = leading_subspace(centred, 10, rng).astype(np.float64)
    projected = centred @ basis
    variances, turns = np.linalg.eigh(projected.T @ projected)
    axes = (basis @ turns * np.sqrt(np.maximum(variances, 0))).T[::-1][:2]
    # An axis has no sign of its own; fixing one keeps a map from mirroring between seeds.
    return axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]


def filled(rows: np.ndarray) -> np.ndarray:
    empty = np.isnan(rows)
    if not empty.any():
        return rows
    means = np.nansum(rows, axis=0) / np.maximum((~empty).sum(axis=0), 1)
    return np.where(empty, means.astype(np.float32), rows)
