"""Set the limits of the ordinary, on rows that the limits' own prototypes did not see."""

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.layers.novelty import Novelty
from kohonet.rows.rows import Rows
from kohonet.training.maps.kohonen import train_kohonen
from kohonet.training.maps.schedule import Schedule
from kohonet.training.maps.starts import sampled_start

SAMPLE_ROWS, SAMPLE_CELLS = 5000, 2_000_000
MOST_PROTOTYPES = 64
FAR_SHARE = 0.01  # of ordinary rows
OUTSIDE_SHARE = 0.002
RARE_SHARE = 2 / MOST_PROTOTYPES
LEAST_MARGIN = 0.5  # beyond a feature's usual span, as a share of that span


def fit_novelty(rows: Rows, rng: np.random.Generator) -> Novelty:
    sample = rows.sample(min(SAMPLE_ROWS, max(500, SAMPLE_CELLS // rows.n_features)), rng)
    features = rows.encoder.fill().forward(sample.features)[:, : rows.n_features]
    by_class = np.argsort(sample.labels, kind="stable")
    taught, held_out = by_class[::2], by_class[min(1, len(sample) - 1) :: 2]
    n_prototypes = int(np.clip(len(taught) // 8, 1, MOST_PROTOTYPES))
    start = Kohonen(sampled_start(sample[taught], n_prototypes, rng))
    trained = train_kohonen(sample[taught], start, Grid(1, n_prototypes), Schedule(4, 0, 0), rng)
    radius = _limit(trained.layer.search(sample[held_out].features).distances)

    # A class too rare to win prototypes has its mean, and the reach that a lone mean needs.
    _, firsts, counts = np.unique(sample.labels[taught], return_index=True, return_counts=True)
    means = np.add.reduceat(features[taught], firsts) / counts[:, None].astype(np.float32)
    rare = means[counts < RARE_SHARE * len(taught)]
    kohonen = Kohonen(np.vstack([trained.layer.prototypes, rare]))
    radii = np.full(kohonen.n_neurons, _limit(Kohonen(means).search(features[held_out]).distances))
    radii[:n_prototypes] = radius

    trimmed = len(features) // 200
    usual = np.vstack([np.sort(features, axis=0)[[trimmed, -1 - trimmed]], means])
    low, high = usual.min(axis=0), usual.max(axis=0)
    span = np.where(high > low, high - low, np.ptp(features, axis=0))
    excess = np.maximum(low - features, features - high) / np.where(span > 0, span, 1)
    margin = max(LEAST_MARGIN, np.quantile(excess.max(axis=1), 1 - OUTSIDE_SHARE))
    # Where the sample shows no span, any value beyond those of the whole table is novel.
    moments, encoder = rows.summary.moments, rows.encoder
    whole = np.nan_to_num(moments.high - moments.low, neginf=0) * encoder.gain
    reach = np.where(span > 0, margin * span, whole[encoder.sources] + 1e-6)
    reach[encoder.is_text] = np.inf
    low, high = (low - reach).astype(np.float32), (high + reach).astype(np.float32)
    return Novelty(kohonen, radii, low, high, _closed_sets(rows))


def _closed_sets(rows: Rows) -> np.ndarray:
    """A new row brings an unlisted category about as often as a row has one that is its alone."""
    closed = []
    for column in rows.encoder.text_columns:
        counts, known = rows.summary.texts[column], rows.encoder.categories[column] or []
        recurring = sum(counts[text] for text in known if counts[text] > 1)
        if recurring > (1 - OUTSIDE_SHARE) * counts.total():
            closed.append(rows.encoder.starts[column] + np.array([0, len(known)]))
    return np.array(closed, int).reshape(-1, 2)


def _limit(distances: np.ndarray) -> float:
    """By this method, the quantile that a new row exceeds with the stated chance."""
    limit = float(np.quantile(distances, 1 - FAR_SHARE, method="weibull"))
    # A new row passes the farthest of n with chance 1 / (n + 1). An exponential tail goes on.
    tail = np.sort(distances)[-1 - max(1, len(distances) // 4) :]
    steps = max(0, -np.log(FAR_SHARE * (len(distances) + 1)))
    return limit + float(steps * (tail - tail[0]).sum() / max(1, len(tail) - 1))
