"""Set the limits of the ordinary, on rows that the limits' own prototypes did not see."""

from dataclasses import replace

import numpy as np

from kohonet.layers.encoder import Encoder
from kohonet.layers.kohonen import Kohonen
from kohonet.layers.novelty import Novelty
from kohonet.rows.rows import Batch, Rows
from kohonet.rows.splits import deal_folds
from kohonet.rows.summary import Summary
from kohonet.tables.categories import UNLISTED
from kohonet.training.blending import FEWEST_ROWS, blended, blended_order, distinct
from kohonet.training.maps.kmeans import k_means

SAMPLE_ROWS, SAMPLE_CELLS = 5000, 2_000_000
MOST_PROTOTYPES = 64
FAR_SHARE = 0.01  # of ordinary rows
OUTSIDE_SHARE = 0.002
RARE_SHARE = 2 / MOST_PROTOTYPES
LEAST_MARGIN = 0.5  # beyond a feature's usual span, as a share of that span
HEADROOM = 1.25  # past the rows that set a wider margin, so that a bound is no row's value


def fit_novelty(rows: Rows, rng: np.random.Generator) -> Novelty:
    sample = rows.sample(novelty_sample_size(rows.n_features), rng)
    return novelty_of(sample, rows.encoder, rows.summary, rng)


def novelty_sample_size(n_features: int) -> int:
    return min(SAMPLE_ROWS, max(500, SAMPLE_CELLS // n_features))


def novelty_of(
    sample: Batch, encoder: Encoder, summary: Summary, rng: np.random.Generator
) -> Novelty:
    """From a shuffled sample of the rows that `summary` describes."""
    # A category's code is no distance. Only its being unlisted can make a row novel.
    stretch = (~encoder.is_coded).astype(np.float32) if encoder.coded else None
    if stretch is not None:
        sample = replace(sample, features=sample.features * stretch)
    features = np.where(np.isnan(sample.features), encoder.means, sample.features)
    strata, means = _strata_means(features, sample.labels, rng)

    taught, held_out = _halves(sample, rng)
    # A class too rare to win prototypes has its mean, and the reach that a lone mean needs.
    is_rare = np.bincount(sample.labels + 1)[strata + 1] < RARE_SHARE * len(sample)
    # Its few rows are kept from the common prototypes, whose shorter reach would claim them.
    rare, usual = means[is_rare], taught[~np.isin(sample.labels[taught], strata[is_rare])]
    if len(usual) < 0.9 * len(taught):
        usual = taught
    n_prototypes = int(np.clip(len(taught) // 8, 1, MOST_PROTOTYPES))
    common = k_means(sample[usual], n_prototypes, 4, rng).prototypes
    common = blended(common, sample.features[taught], rng)
    radii = np.full(n_prototypes, _limit(Kohonen(common), sample.features[held_out]))
    if len(rare):
        halves_means = _means_by(features[taught], sample.labels[taught])[2]
        radii = np.append(radii, [_limit(Kohonen(halves_means), features[held_out])] * len(rare))

    low, high = _bounds(features, means, encoder, summary)
    closed = _closed_columns(encoder, summary)
    low[encoder.starts[[column for column in closed if column in encoder.coded]]] = UNLISTED + 0.5
    closed_sets = [
        encoder.starts[column] + np.array([0, len(encoder.categories[column] or [])])
        for column in closed
        if column not in encoder.coded
    ]
    kohonen = Kohonen(np.vstack([common, rare]), stretch=stretch)
    return Novelty(kohonen, radii, low, high, np.array(closed_sets, int).reshape(-1, 2))


def _halves(sample: Batch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Rows to teach and rows to hold out, each with half of every class."""
    first = deal_folds(sample.labels, None, 2, rng) == 0
    if len(distinct(sample.features[first])) < FEWEST_ROWS:  # too few to blend
        return (np.arange(len(sample)),) * 2
    return np.flatnonzero(first), np.flatnonzero(~first)


def _means_by(features: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each label that occurs, its rows' count, and their mean."""
    order = np.argsort(labels, kind="stable")
    present, firsts, counts = np.unique(labels[order], return_index=True, return_counts=True)
    means = np.add.reduceat(features[order], firsts) / counts[:, None].astype(np.float32)
    return present, counts, means


def _strata_means(
    features: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The strata that have enough different rows to hide in a mean, and those means."""
    different = distinct(features)
    strata, counts, means = _means_by(features[different], labels[different])
    strata, means = strata[counts >= FEWEST_ROWS], means[counts >= FEWEST_ROWS]
    return strata, blended(means, features, rng, of_cells=False) if len(means) else means


def _bounds(
    features: np.ndarray, means: np.ndarray, encoder: Encoder, summary: Summary
) -> tuple[np.ndarray, np.ndarray]:
    """The values beyond which one feature alone makes a row novel."""
    ordered = blended_order(features)
    trimmed = len(ordered) // 200
    usual = np.vstack([ordered[[trimmed, -1 - trimmed]], means])
    low, high = usual.min(axis=0), usual.max(axis=0)
    span = np.where(high > low, high - low, np.ptp(features, axis=0))
    excess = np.maximum(low - features, features - high) / np.where(span > 0, span, 1)
    excess[:, encoder.is_text] = 0
    margin = max(LEAST_MARGIN, HEADROOM * np.quantile(excess.max(axis=1), 1 - OUTSIDE_SHARE))
    # Where the sample shows no span, any value beyond those of the whole table is novel.
    whole = np.nan_to_num(summary.moments.high - summary.moments.low, neginf=0) * encoder.gain
    reach = np.where(span > 0, margin * span, whole[encoder.sources] + 1e-6)
    reach[encoder.is_text] = np.inf
    return (low - reach).astype(np.float32), (high + reach).astype(np.float32)


def _closed_columns(encoder: Encoder, summary: Summary) -> list[int]:
    """A new row brings an unlisted category about as often as a row has one that is its alone."""
    closed = []
    for column in encoder.text_columns:
        counts, known = summary.texts[column], encoder.categories[column] or []
        recurring = sum(counts[text] for text in known if counts[text] > 1)
        if recurring > (1 - OUTSIDE_SHARE) * counts.total():
            closed.append(column)
    return closed


def _limit(layer: Kohonen, held_out: np.ndarray) -> float:
    """The distance from the layer that a new row exceeds with the stated chance."""
    distances = layer.search(held_out).distances
    limit = float(np.quantile(distances, 1 - FAR_SHARE, method="weibull"))
    # A new row passes the farthest of n with chance 1 / (n + 1). An exponential tail goes on.
    tail = np.sort(distances)[-1 - max(1, len(distances) // 4) :]
    steps = max(0, -np.log(FAR_SHARE * (len(distances) + 1)))
    return limit + float(steps * (tail - tail[0]).sum() / max(1, len(tail) - 1))
