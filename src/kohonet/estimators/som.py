"""Kohonen's self-organizing map."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from kohonet.estimators.base import Estimator
from kohonet.estimators.map_tables import impute, summarize_cells
from kohonet.estimators.settings import (
    AUTO,
    FLAG,
    MOST_NEURONS,
    NONE,
    NOT_NEGATIVE,
    POSITIVE,
    Rule,
    one_of,
    whole,
)
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.rows.sources import is_in_memory
from kohonet.rows.threads import using_threads
from kohonet.tables.table import as_tabular, is_dask
from kohonet.training.maps.kohonen import Trained, train_kohonen
from kohonet.training.maps.regions import find_regions
from kohonet.training.maps.schedule import Schedule
from kohonet.training.maps.settings import default_sigmas, plan_grid, stretch_of
from kohonet.training.maps.starts import principal_start, sampled_start, uniform_start

SAMPLE_CELLS = 16_000_000  # bounds the sample that a batch map's early epochs draw from


def _is_shape(value: Any) -> bool:
    sides = np.array(value, object).shape == (2,) and all(map(whole().allows, value))
    return sides and int(value[0]) * int(value[1]) <= MOST_NEURONS


class SelfOrganizingMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """A grid of prototypes, ordered so that neighbours on the grid are alike.

    Parameters
    ----------
    shape : (rows, columns) or "auto", which gives about 5 sqrt(rows) neurons. (1, n) is a line.
    topology : "hexagonal" or "rectangular".
    toroidal : whether opposite edges meet.
    algorithm : "batch"; "wtm" (row by row); or "wta" (row by row, the winner alone, unordered).
    sigma_start, sigma_end : the neighbourhood's standard deviation in grid steps, or "auto".
    learning_rate : the first rate of "wtm" and "wta"; it falls to a fiftieth.
    init : "pca", "sample" (random rows) or "uniform" (the paper's random weights in (0, 1)).
    metric : "euclidean", "manhattan" or "cosine".
    feature_weights : a weight for each column's term in the distance: a list, or a dict by name.

    Attributes
    ----------
    prototypes_ : (neurons, features), row-major, in the user's units.
    shape_, sigma_start_, sigma_end_ : the settings in force.
    errors_ : each epoch's quantization error, as it met the rows.
    """

    layer_: Kohonen
    errors_: np.ndarray
    cell_means_: np.ndarray  # of the rows that each neuron won in the last epoch, scaled
    cell_weights_: np.ndarray  # and their weight

    _state: ClassVar = {
        "grid": "grid_",
        "sigma_start": "sigma_start_",
        "sigma_end": "sigma_end_",
        "layer": "layer_",
        "errors": "errors_",
        "cell_means": "cell_means_",
        "cell_weights": "cell_weights_",
        "neuron_labels": "neuron_labels_",
    }
    _rules: ClassVar = {
        "shape": AUTO | Rule(_is_shape, f"(rows, columns), up to {MOST_NEURONS:,} neurons"),
        "topology": one_of("hexagonal", "rectangular"),
        "toroidal": FLAG,
        "sigma_start": AUTO | NOT_NEGATIVE,
        "sigma_end": AUTO | NOT_NEGATIVE,
        "learning_rate": Rule(lambda rate: POSITIVE.allows(rate) and rate <= 1, "in (0, 1]"),
        "init": one_of("pca", "sample", "uniform"),
        "metric": one_of("euclidean", "manhattan", "cosine"),
    }

    def __init__(
        self,
        shape: tuple[int, int] | str = "auto",
        *,
        topology: str = "hexagonal",
        toroidal: bool = False,
        algorithm: str = "batch",
        max_epochs: int = 20,
        sigma_start: float | str = "auto",
        sigma_end: float | str = "auto",
        learning_rate: float = 0.5,
        init: str = "pca",
        metric: str = "euclidean",
        feature_weights: Any = None,
        scale: str | None = "standard",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.shape = shape
        self.topology = topology
        self.toroidal = toroidal
        self.algorithm = algorithm
        self.max_epochs = max_epochs
        self.sigma_start = sigma_start
        self.sigma_end = sigma_end
        self.learning_rate = learning_rate
        self.init = init
        self.metric = metric
        self.feature_weights = feature_weights
        self.scale = scale
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @property
    def takes_any_size(self) -> bool:  # type: ignore[override]
        return self.algorithm == "batch"

    @property
    def _centred(self) -> bool:  # type: ignore[override]
        return self.metric != "cosine"  # angles are measured from the user's own zero

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train on a table, with text and empty cells as they are. `y` is ignored."""
        with self._fitting() as rng:
            rows = self._survey(rng, X, None, sample_weight)
            self._plan(len(rows))
            schedule = self._schedule()
            if self.algorithm == "batch":
                sizes = schedule.sample_sizes(self.grid_, len(rows))
                wanted = min(sizes[:-1].max(initial=sizes[0]), SAMPLE_CELLS // rows.n_features)
                batch = rows.sample(max(wanted, 1000), rng)
            else:
                batch = rows.all()
            every_row = rows if len(batch) < len(rows) else batch
            start = self._start(batch, rng)
            self._keep(train_kohonen(batch, start, self.grid_, schedule, rng, every_row))
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn one more chunk of rows. The first sets the scaling and the categories.

        Earlier rows take part through each cell's mean. The neighbourhood reopens in proportion
        to the chunk's share of all rows so far, so it narrows from chunk to chunk.
        """
        if not hasattr(self, "encoder_"):
            return self.fit(X, sample_weight=sample_weight)
        if not is_in_memory(X):
            raise ValueError("partial_fit takes a chunk that is in memory; fit takes the whole.")
        with self._fitting(afresh=False) as rng:
            chunk = self._rows(X, weights=sample_weight).all()
            if len(chunk):
                past = Batch(self.cell_means_, np.full(len(self.grid_), -1), self.cell_weights_)
                share = chunk.weights.sum() / (chunk.weights.sum() + past.weights.sum())
                schedule = replace(
                    self._schedule(),
                    sigma_start=max(self.sigma_end_, self.sigma_start_ * share),
                    learning_rate=self.learning_rate * share,
                )
                batch, errors = Batch.join([past[past.weights > 0], chunk]), self.errors_
                # After rows that were all alike, so are the prototypes, and no rule parts them.
                is_spread = np.count_nonzero(past.weights) > 1
                start = self.layer_ if is_spread else self._start(batch, rng)
                self._keep(train_kohonen(batch, start, self.grid_, schedule, rng))
                self.errors_ = np.append(errors, self.errors_)
        return self

    @classmethod
    def from_prototypes(
        cls,
        prototypes: np.ndarray,
        shape: tuple[int, int],
        topology: str = "hexagonal",
        columns: list[str] | None = None,
    ) -> Self:
        """A map trained elsewhere, on unscaled columns. `prototypes` is row-major."""
        model = cls(shape, topology=topology, scale=None)
        table = prototypes if columns is None else pd.DataFrame(prototypes, columns=columns)
        with model._fitting() as rng:
            batch = model._survey(rng, table, None, None).all()
            model._plan(len(batch))
        if len(batch) != len(model.grid_) or model.encoder_.gaps.any():
            raise ValueError(f"This map needs {len(model.grid_)} prototypes without empty cells.")
        model.layer_, model.errors_ = Kohonen(batch.features), np.empty(0)
        model.cell_means_, model.cell_weights_ = batch.features, batch.weights
        return model

    def _plan(self, n_rows: int) -> None:
        shape = None if isinstance(self.shape, str) else self.shape
        self.grid_ = plan_grid(shape, n_rows, self.topology == "hexagonal", self.toroidal)
        sigmas = default_sigmas(self.grid_, self.sigma_start, self.sigma_end)
        self.sigma_start_, self.sigma_end_ = sigmas

    def _schedule(self) -> Schedule:
        sigmas = self.sigma_start_, self.sigma_end_
        return Schedule(self.max_epochs, *sigmas, self.algorithm, self.learning_rate)

    def _start(self, batch: Batch, rng: np.random.Generator) -> Kohonen:
        stretch = stretch_of(self.feature_weights, self.encoder_, self.metric)
        if self.init == "pca":
            prototypes = principal_start(batch, self.grid_, rng, stretch)
        else:
            start = sampled_start if self.init == "sample" else uniform_start
            prototypes = start(batch, len(self.grid_), rng)
        return Kohonen(prototypes, self.metric, stretch)

    def _keep(self, trained: Trained) -> None:
        self.layer_, self.errors_, (sums, masses, *_) = trained
        self.cell_means_ = np.divide(
            sums, masses, out=self.layer_.prototypes.copy(), where=masses > 0
        )
        self.cell_weights_ = masses.max(axis=1).astype(np.float32)

    @property
    def prototypes_(self) -> np.ndarray:
        return self.fitted_encoder().decode(self.layer_.prototypes)

    @property
    def shape_(self) -> tuple[int, int]:
        return self.grid_.shape

    @property
    def _n_features_out(self) -> int:
        return len(self.grid_)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's winner, as a row of `prototypes_`."""
        layer = self._layer()
        return self.map_rows(X, lambda rows: layer.search(rows).winners, layer.cost)

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def transform(self, X: Any) -> np.ndarray:
        """Each row's distance to each prototype, in the scaled space."""
        layer = self._layer()
        return self.map_rows(X, layer.forward, 2 * layer.cost, layer.width)

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its winner, in the scaled space."""
        layer = self._layer()
        distances = self.map_rows(X, lambda rows: layer.search(rows).distances, layer.cost)
        return float(distances.mean(dtype=np.float64))

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest neurons do not touch on the grid."""
        layer, grid = self._layer(), self.grid_

        def apart(rows: np.ndarray) -> np.ndarray:
            match = layer.search(rows, ranked=True)
            return ~grid.adjacent(match.winners, np.asarray(match.runners_up))

        return float(self.map_rows(X, apart, layer.cost).mean())

    def u_matrix(self) -> np.ndarray:
        """Each neuron's mean distance to the neurons that touch it, as (rows, columns)."""
        layer, (first, second) = self._layer(), self.grid_.edges()
        totals = np.bincount(first, layer.between(first, second), layer.n_neurons)
        counts = np.bincount(first, minlength=layer.n_neurons)
        return (totals / np.maximum(counts, 1)).reshape(self.shape_)

    def regions(self, n_regions: int | None = None) -> np.ndarray:
        """Each neuron's region; `regions()[predict(X)]` is each row's. None finds their number."""
        if not (NONE | whole()).allows(n_regions):
            raise ValueError(f"n_regions must be a whole number from 1, not {n_regions!r}.")
        points = self._layer().place(self.cell_means_)
        error = self.errors_[-1] if len(self.errors_) else 0
        radius = np.sqrt(2 * error) if self.layer_.metric == "cosine" else error
        blur = radius / points.shape[1] ** (1 if self.layer_.metric == "manhattan" else 0.5)
        return find_regions(points, self.cell_weights_, blur, n_regions)

    def hits(self, X: Any, sample_weight: Any = None) -> np.ndarray:
        """How many of these rows, or how much of their weight, each neuron wins."""
        layer = self._layer()

        def of_block(block: Batch) -> np.ndarray:
            return np.bincount(layer.search(block.features).winners, block.weights, layer.n_neurons)

        with using_threads(self.n_jobs):
            hits = self._rows(X, weights=sample_weight).sum(of_block, layer.cost)
        return hits.astype(int) if sample_weight is None else hits

    def summarize(self, X: Any, values: Any, sample_weight: Any = None) -> pd.DataFrame:
        """A row a neuron: the mean of numbers, or the shares of text or categories, that it won.

        `values` is one column or a frame, with a row for each of X's; the map need not have
        trained on it. A cell that won no such value has NaN.
        """
        if is_dask(X):
            raise ValueError(
                "summarize would gather Dask's rows; group them by predict(X) instead."
            )
        return summarize_cells(self.predict(X), len(self.grid_), values, sample_weight)

    def impute(self, X: Any) -> Any:
        """A copy of X with each empty cell taken from its row's winner."""
        return impute(X, self.fitted_encoder(), self.layer_, self.predict(as_tabular(X)))

    def _layer(self) -> Kohonen:
        self.fitted_encoder()
        return self.layer_
