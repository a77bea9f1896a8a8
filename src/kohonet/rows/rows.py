"""The training rows, encoded block by block: all that an algorithm sees of its data."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any, Self, TypeVar

import numpy as np

from kohonet.layers.encoder import Encoder
from kohonet.rows.curves import CURVES
from kohonet.rows.encoding import fit_encoder
from kohonet.rows.parts import Part
from kohonet.rows.sources import Source
from kohonet.rows.summary import Summary
from kohonet.rows.survey import survey
from kohonet.rows.targets import Classes, Target
from kohonet.rows.threads import blocks, in_parallel

Total = TypeVar("Total")

ENCODING_COST = 60  # of a feature, in multiply-adds of a kernel
RANKED_ROWS, RANKED_CELLS = (1000, 20_000), 4_000_000  # of the sample that places the quantiles


@dataclass
class Batch:
    """Encoded rows in memory. Indexing gives some of them."""

    features: np.ndarray  # float32, NaN where empty
    labels: np.ndarray  # int32 strata, such as class numbers; -1 where a row has no target
    weights: np.ndarray  # float32, class weights included
    groups: np.ndarray | None = None  # whole numbers
    values: np.ndarray | None = None  # float32, where the target is a number

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: slice | np.ndarray) -> "Batch":
        groups, values = (None if v is None else v[rows] for v in (self.groups, self.values))
        features = self.features[rows] if isinstance(rows, slice) else self._gather(rows)
        return Batch(features, self.labels[rows], self.weights[rows], groups, values)

    def _gather(self, rows: np.ndarray) -> np.ndarray:
        # `take` copies narrow rows several times faster than indexing does.
        return self.features.take(np.flatnonzero(rows) if rows.dtype == bool else rows, axis=0)

    @classmethod
    def join(cls, batches: list[Self]) -> "Batch":
        if len(batches) == 1:
            return batches[0]
        fields = zip(*[vars(batch).values() for batch in batches], strict=True)
        return Batch(*[None if got[0] is None else np.concatenate(got) for got in fields])  # type: ignore[arg-type]

    def labelled(self) -> "Batch":
        return self if (self.labels >= 0).all() else self[self.labels >= 0]

    def sample(self, size: int, rng: np.random.Generator) -> "Batch":
        return self if size >= len(self) else self[rng.choice(len(self), size, replace=False)]

    def sum(self, statistic: Callable[["Batch"], Total], cost: float, width: int = 0) -> Total:
        """As `Rows.sum`, so that an algorithm takes either."""
        runs = blocks(len(self), cost, width + self.features.shape[1])
        return reduce(_add, in_parallel(lambda rows: statistic(self[rows]), runs))


@dataclass
class _Coder:
    """What turns a part into batches. It travels to the workers, so it holds no rows."""

    encoder: Encoder
    target: Target

    def sum(
        self, statistic: Callable[[Batch], Total], cost: float, width: int, part: Part
    ) -> Total:
        labels, n_features = self.target.strata(part), len(self.encoder.means)
        runs = blocks(len(part.table), cost + ENCODING_COST * n_features, width + n_features)

        def of_block(rows: slice) -> Total:
            features = self.encoder.encode(part.table, rows)
            if not part.weights[rows].all():  # the encoder knows nothing of such rows' gaps
                features[part.weights[rows] == 0] = self.encoder.means
            return statistic(self._batch(features, part, labels, rows))

        return reduce(_add, in_parallel(of_block, runs))

    def draw(self, chances: np.ndarray, seed: int | None, part: Part) -> list[Batch]:
        """Each row with its class's chance, shuffled; without a seed, every row in order."""
        labels = self.target.strata(part)
        drawn = part.weights > 0
        if not self.target.weights.all():
            drawn &= self.target.weights[labels] > 0
        if seed is None:
            chosen = np.flatnonzero(drawn)
        else:
            rng = np.random.default_rng([seed, part.number])
            chance = chances[labels[drawn]] if len(self.target.counts) else np.float32(chances[-1])
            drawn[drawn] = rng.random(np.count_nonzero(drawn), np.float32) < chance
            chosen = rng.permutation(np.flatnonzero(drawn))
        width = len(self.encoder.means)
        features = np.empty((len(chosen), width), np.float32)

        def encode(run: slice) -> None:
            features[run] = self.encoder.encode(part.table, chosen[run])

        list(in_parallel(encode, blocks(len(chosen), 2 * ENCODING_COST * width, width)))
        return [self._batch(features, part, labels, chosen)]

    def _batch(
        self, features: np.ndarray, part: Part, labels: np.ndarray, rows: slice | np.ndarray
    ) -> Batch:
        weights = part.weights[rows]
        if len(self.target.counts):
            weights = weights * self.target.weights[labels[rows]]
        groups = None if part.groups is None else part.groups[rows]
        return Batch(
            features, np.array(labels[rows]), weights, groups, self.target.values(part, rows)
        )


@dataclass
class Rows:
    """The rows that `fit` was given, wherever they live."""

    source: Source
    summary: Summary
    encoder: Encoder
    target: Target = field(default_factory=Target)

    @classmethod
    def survey(
        cls,
        source: Source,
        scale: str | None,
        rng: np.random.Generator,
        centred: bool = True,
        coding: bool = False,
        transforms: Any = None,
    ) -> Self:
        """Pass over the rows once, and fit the encoder."""
        summary, planned = survey(source, transforms)
        encoder = fit_encoder(summary, planned, scale, centred, coding)
        rows = cls(source.read_by(encoder.read), summary, encoder)
        if scale in CURVES and (centred or scale != "robust"):  # a bend would change angles
            size = int(np.clip(RANKED_CELLS // rows.n_features, *RANKED_ROWS))
            sample = rows.sample(size, rng).features
            encoder.ranks = CURVES[scale](sample, encoder)
            curved = encoder.ranks.forward(sample)
            filled = ~np.isnan(curved)
            means = curved.sum(axis=0, where=filled) / np.maximum(filled.sum(axis=0), 1)
            encoder.means = np.where(encoder.is_text, encoder.means, means).astype(np.float32)
        return rows

    def with_target(self, target: Target) -> Self:
        return replace(self, target=target)

    def with_classes(self, classes: np.ndarray, class_weight: Any) -> Self:
        return self.with_target(Classes.of(self.summary, classes, class_weight))

    def __len__(self) -> int:
        return self.summary.n_rows

    @property
    def n_features(self) -> int:
        return len(self.encoder.means)

    def sum(self, statistic: Callable[[Batch], Total], cost: float, width: int = 0) -> Total:
        """Add up a statistic (a number, an array or a tuple of them) of every block of rows.

        A row costs the statistic about `cost` multiply-adds and `width` floats of memory. Blocks
        may hold rows of weight 0. The statistic travels to a cluster, so it should hold no rows.
        """
        work = partial(self._coder().sum, statistic, cost, width)
        return self.source.reduce(work, _add, "Learning from every row")

    def all(self) -> Batch:
        """Every row of positive weight, in order."""
        return Batch.join(self._draw(np.ones(1), seed=None))

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        """About `size` rows from the whole table, shuffled; all of them if there are no more.

        Rare classes are drawn more often, and weigh less to make up for it.
        """
        counts = np.append(self.target.counts, len(self) - self.target.counts.sum())
        fair_share = max(32, size / (4 * len(counts)))
        chances = np.clip(fair_share / np.maximum(counts, 1), min(1, size / len(self)), 1)
        parts = self._draw(chances, seed=int(rng.integers(2**63)))
        batch, several = Batch.join(parts), len(parts) > 1
        del parts
        if len(batch) < len(self) and len(self.target.counts):
            batch.weights *= (chances.min() / chances)[batch.labels]
        return batch[rng.permutation(len(batch))] if several else batch

    def _draw(self, chances: np.ndarray, seed: int | None) -> list[Batch]:
        draw = partial(self._coder().draw, chances, seed)
        return self.source.reduce(draw, _add, "Drawing a sample")

    def _coder(self) -> _Coder:
        return _Coder(self.encoder, self.target)


def _add(total: Any, more: Any) -> Any:
    if isinstance(total, tuple):
        return tuple(map(_add, total, more))
    if isinstance(total, np.ndarray | np.float32) and total.dtype == np.float32:
        total = total.astype(np.float64)  # a million blocks would outgrow float32's digits
    return total + more
