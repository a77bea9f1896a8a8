"""Set the limits of the ordinary, on rows that the limits' own prototypes did not see."""

import numpy as np

from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.layers.novelty import Novelty
from kohonet.training.kohonen import train_kohonen
from kohonet.training.rows import Rows
from kohonet.training.schedule import Schedule
from kohonet.training.starts import sampled_start

SAMPLE_ROWS, SAMPLE_CELLS = 5000, 2_000_000
MOST_PROTOTYPES = 64
FAR_SHARE = 0.008  # of ordinary rows; the features' limits add a little
OUTSIDE_SHARE = 0.002
LEAST_MARGIN = 0.5  # beyond a feature's usual span, as a share of that span


def fit_novelty(rows: Rows, rng: np.random.Generator) -> Novelty:
    sample = rows.sample(min(SAMPLE_ROWS, max(500, SAMPLE_CELLS // rows.n_features)), rng)
    cut = max(1, len(sample) // 3)
    taught, held_out = sample[:cut], sample[min(cut, len(sample) - 1) :]
    n_prototypes = int(np.clip(cut // 8, 1, MOST_PROTOTYPES))
    start = Kohonen(sampled_start(taught, n_prototypes, rng))
    kohonen = train_kohonen(taught, start, Grid(1, n_prototypes), Schedule(4, 0, 0), rng).layer
    # This method's quantile is the one that a new row exceeds with the stated chance.
    distances = kohonen.search(held_out.features).distances
    radius = np.quantile(distances, 1 - FAR_SHARE, method="weibull")

    features = rows.encoder.fill().forward(sample.features)[:, : rows.n_features]
    trimmed = len(features) // 200
    low, high = np.sort(features, axis=0)[[trimmed, -1 - trimmed]]
    span = np.where(high > low, high - low, np.ptp(features, axis=0))
    excess = np.maximum(low - features, features - high) / np.where(span > 0, span, 1)
    margin = max(LEAST_MARGIN, np.quantile(excess.max(axis=1), 1 - OUTSIDE_SHARE))
    # Where the sample shows no span, any value beyond those of the whole table is novel.
    moments, encoder = rows.summary.moments, rows.encoder
    whole = np.nan_to_num(moments.high - moments.low, neginf=0) * encoder.gain
    reach = np.where(span > 0, margin * span, whole[encoder.sources] + 1e-6)
    reach[encoder.is_text] = np.inf
    low, high = (low - reach).astype(np.float32), (high + reach).astype(np.float32)
    return Novelty(kohonen, float(radius), low, high)
