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
    features = rows.encoder.fill().forward(sample.features)[:, : rows.n_features]
    by_class = np.argsort(sample.labels, kind="stable")
    taught, held_out = by_class[::2], by_class[min(1, len(sample) - 1) :: 2]
    n_prototypes = int(np.clip(len(taught) // 8, 1, MOST_PROTOTYPES))
    start = Kohonen(sampled_start(sample[taught], n_prototypes, rng))
    trained = train_kohonen(sample[taught], start, Grid(1, n_prototypes), Schedule(4, 0, 0), rng)
    # Each class's mean is ordinary too, or a rare class would be novel as a whole.
    firsts = np.unique(sample.labels[taught], return_index=True)[1]
    means = np.add.reduceat(features[taught], firsts) / np.diff([*firsts, len(taught)])[:, None]
    kohonen = Kohonen(np.vstack([trained.layer.prototypes, means], dtype=np.float32))
    # This method's quantile is the one that a new row exceeds with the stated chance.
    distances = kohonen.search(sample[held_out].features).distances
    radius = np.quantile(distances, 1 - FAR_SHARE, method="weibull")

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
    return Novelty(kohonen, float(radius), low, high)
