"""The map beside fastersom, faiss, MiniSom and BLAS: `python benchmarks/maps.py [DATA]`.

Both maps' errors are computed here, in float64, from their prototypes alone.
"""

import gzip
import math
import sys
from pathlib import Path

import faiss
import fastersom
import numpy as np
import pandas as pd
from minisom import MiniSom
from timing import clusters, in_turns, peak_megabytes, print_table, real_table, timed

from kohonet import SelfOrganizingMap

FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")  # Debian's
# Tried in turn, as multiples of the peer's last sigma, until the map is as good as the peer's.
SIGMA_FACTORS = (1, 0.95, 1.05, 0.9, 1.1, 0.85, 0.8, 0.7)


def errors(X, prototypes, side):
    """Quantization error, and topographic error over eight neighbours."""
    X, prototypes = np.asarray(X), np.asarray(prototypes, float)
    distance = apart = 0
    for block in np.array_split(X, len(X) // 1000 + 1):
        scores = (prototypes**2).sum(axis=1) - 2 * block.astype(float) @ prototypes.T
        first = scores.argmin(axis=1)
        scores[np.arange(len(block)), first] = np.inf
        steps = np.subtract(np.divmod(first, side), np.divmod(scores.argmin(axis=1), side))
        distance += np.linalg.norm(block - prototypes[first], axis=1).sum()
        apart += (np.abs(steps).max(axis=0) > 1).sum()
    return distance / len(X), apart / len(X)


def our_map(side, **settings):
    shared = {"topology": "rectangular", "scale": None, "random_state": 0}
    return SelfOrganizingMap((side, side), **shared, **settings)


def size(X, side):
    return f"{X.shape[0]:,} x {X.shape[1]}, {side}x{side}"


def batch_map(name, X, side):
    def peer_fit():
        return fastersom.SOM(side, side, n_epochs=10, random_state=0).fit(np.asarray(X))

    peer = peer_fit()
    peer_qe, peer_te = errors(X, peer.weights_, side)
    peer_sigma = math.ceil(side / 2) / 2 * 0.1**0.9
    tried = []
    for factor in SIGMA_FACTORS:
        model = our_map(side, max_epochs=10, sigma_end=factor * peer_sigma).fit(X)
        qe, te = errors(X, model.prototypes_, side)
        shortfall = max((qe / peer_qe - 1) / 0.01, (te - peer_te) / 0.02)
        tried.append((shortfall, factor, qe, te, model))
        if shortfall <= 1:
            break
    shortfall, _, qe, te, model = min(tried)
    (peer_seconds, _), (seconds, _) = in_turns(peer_fit, lambda: model.fit(X), repeats=10)
    (peer_pass, _), (our_pass, _) = in_turns(
        lambda: peer.predict(np.asarray(X)), lambda: model.predict(X)
    )
    return {
        "Data": name,
        "Size": size(X, side),
        "fastersom, ms": 1000 * peer_seconds,
        "Ours, ms": 1000 * seconds,
        "Lead": peer_seconds / seconds,
        "Lead in one pass": peer_pass / our_pass,
        "sigma_end": model.sigma_end,
        "QE ratio": f"{qe / peer_qe:.3f}",
        "TE difference": f"{te - peer_te:+.3f}",
        "As good": "yes" if shortfall <= 1 else "no",
        "Peak, float32 copies": peak_megabytes(lambda: model.fit(X)) / (4e-6 * X.size),
    }


def batch_cases(folder):
    sizes = [(100_000, 10, 10), (100_000, 50, 10), (150_000, 24, 20), (200_000, 32, 30)]
    sizes += [(120_000, 64, 40), (1_000_000, 18, 15), (2000, 12, 10), (3000, 20, 15)]
    sizes += [(5000, 40, 20), (30_000, 640, 20)]
    for seed, (n_rows, n_features, side) in enumerate(sizes, 100):
        yield "clusters", clusters(n_rows, n_features, seed=seed)[0], side
    frame = pd.DataFrame(clusters(200_000, 30, seed=99)[0].astype(float))
    yield "clusters, float64 frame", frame, 20
    if folder:
        for name, side in [("shuttle", 20), ("letter", 25), ("satimage", 15), ("spambase", 12)]:
            yield name, real_table(folder, name)[0], side
    if FASHION.exists():
        pixels = np.frombuffer(gzip.decompress(FASHION.read_bytes()), np.uint8, offset=16)
        images = pixels.reshape(-1, 28, 28).astype(np.float32) / 255
        yield "Fashion-MNIST", images.reshape(-1, 784), 20
        patches = images[:20_000].reshape(-1, 4, 7, 4, 7).swapaxes(2, 3).reshape(-1, 49)
        yield "its 7x7 patches", patches, 20


def winners(n_rows, n_features, side):
    X = clusters(n_rows, n_features, seed=side)[0]
    model = our_map(side).fit(X)
    prototypes = model.prototypes_.astype(np.float32)
    index = faiss.IndexFlatL2(n_features)
    index.add(prototypes)
    left, right = np.ones((2, 2048, 2048), np.float32)
    (peer_seconds, (_, expected)), (seconds, found), (product_seconds, _) = in_turns(
        lambda: index.search(X, 1), lambda: model.predict(X), lambda: left @ right, repeats=5
    )
    sgemm = 2 * 2048**3 / product_seconds / 1e9
    ours = 2 * X.size * side**2 / seconds / 1e9
    return {
        "Size": size(X, side),
        "faiss, ms": 1000 * peer_seconds,
        "Ours, ms": 1000 * seconds,
        "Lead": peer_seconds / seconds,
        "Same winners": f"{np.mean(found == expected[:, 0]):.3%}",
        "GFLOP/s": ours,
        "Share of a large sgemm": f"{ours / sgemm:.0%}",
        "Peak, MB": peak_megabytes(lambda: model.predict(X)),
    }


def against_minisom(n_rows, n_features, algorithm, n_epochs, side=25):
    X = clusters(n_rows, n_features, seed=n_features)[0]

    def peer_fit():
        peer = MiniSom(side, side, n_features, sigma=side / 4, random_seed=0)
        peer.pca_weights_init(X)
        peer.train(X, n_epochs * n_rows, random_order=True)
        return peer.get_weights().reshape(-1, n_features)

    peer_seconds, peer = timed(peer_fit, repeats=2)
    model = our_map(side, algorithm=algorithm, max_epochs=n_epochs, sigma_end=side / 14).fit(X)
    seconds = timed(lambda: model.fit(X))[0]
    (qe, te), (peer_qe, peer_te) = errors(X, model.prototypes_, side), errors(X, peer, side)
    return {
        "Size": size(X, side),
        "Our rule": f"{algorithm}, {n_epochs} epochs",
        "MiniSom, ms": 1000 * peer_seconds,
        "Ours, ms": 1000 * seconds,
        "Lead": peer_seconds / seconds,
        "QE ratio": f"{qe / peer_qe:.3f}",
        "TE difference": f"{te - peer_te:+.3f}",
        "Peak, MB": peak_megabytes(lambda: model.fit(X)),
    }


def own_costs():
    """What has no peer, beside the plain case."""
    X = clusters(1_000_000, 20)[0]
    gapped = np.where(np.random.default_rng(0).random(X.shape) < 0.25, np.nan, X)
    model, other = our_map(50).fit(X), our_map(50)
    calls = {
        "fit": lambda: other.fit(X),
        "fit, a quarter of the cells blank": lambda: other.fit(gapped),
        "predict": lambda: model.predict(X),
        "quantization_error": lambda: model.quantization_error(X),
        "topographic_error": lambda: model.topographic_error(X),
        "fit of 200x200 neurons on 1,000 rows": lambda: our_map(200).fit(X[:1000]),
    }
    for name, call in calls.items():
        yield {"Call": name, "ms": 1000 * timed(call, 3)[0], "Peak, MB": peak_megabytes(call)}
    ratio = other.fit(gapped).quantization_error(X) / model.quantization_error(X)
    print(f"\nOn the complete rows, the blanked map's QE is {ratio:.3f} times the other's.")


if __name__ == "__main__":
    folder = sys.argv[1] if len(sys.argv) > 1 else None
    print_table("Batch map", (batch_map(*case) for case in batch_cases(folder)))
    shapes = [(200_000, 10, 10), (200_000, 32, 30), (100_000, 64, 40), (20_000, 784, 20)]
    print_table("Winners of new rows", (winners(*shape) for shape in shapes))
    runs = [(5000, 8, "wtm", 4), (10_000, 30, "wtm", 2), (3000, 200, "wtm", 2)]
    runs += [(5000, 20, "batch", 10)]
    print_table("Against MiniSom", (against_minisom(*run) for run in runs))
    print_table("A million rows x 20, on 50x50 neurons", own_costs())
