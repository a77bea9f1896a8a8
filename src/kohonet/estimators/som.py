"""Kohonen's self-organizing map: how it is trained."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from kohonet.estimators.map_regions import MapWithRegions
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
from kohonet.training.blending import blended
from kohonet.training.maps.chunks import as_trained, train_further, with_chunk
from kohonet.training.maps.hiding import hide_rows
from kohonet.training.maps.kohonen import Trained, train_kohonen
from kohonet.training.maps.sample import Sample
from kohonet.training.maps.schedule import Schedule
from kohonet.training.maps.settings import default_sigmas, plan_grid, stretch_of
from kohonet.training.maps.starts import principal_start, sampled_start, uniform_start

SAMPLE_CELLS = 16_000_000  # bounds the sample that a batch map's early epochs draw from


def _is_shape(value: Any) -> bool:
    sides = np.array(value, object).shape == (2,) and all(map(whole().allows, value))
    return sides and int(value[0]) * int(value[1]) <= MOST_NEURONS


class SelfOrganizingMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MapWithRegions):
    """A grid of prototypes, ordered so that neighbours are alike, and parted into regions.

    Parameters
    ----------
    shape : (int, int) or "auto", default="auto"
        Rows and columns of cells; (1, n) is a line. "auto" gives about 5 sqrt(rows) cells.
    n_regions : int, optional
        How many regions `regions` gives. By default their number is found.
    topology : {"hexagonal", "rectangular"}, default="hexagonal"
    toroidal : bool, default=False
        Whether opposite edges meet.
    algorithm : {"batch", "wtm", "wta"}, default="batch"
        The last two learn row by row. Under "wta" the winner moves alone, so nothing is ordered.
    max_epochs : int, default=20
    sigma_start, sigma_end : float or "auto", default="auto"
        The neighbourhood's first and last standard deviation, in grid steps.
    learning_rate : float, default=0.5
        The first rate of "wtm" and "wta". It falls to a fiftieth.
    init : {"pca", "sample", "uniform"}, default="pca"
        The plane of two principal axes, random rows, or random weights in (0, 1).
    metric : {"euclidean", "manhattan", "cosine"}, default="euclidean"
    feature_weights : list or dict, optional
        A weight for each column's term in the distance, in order or by name.
    scale : {"robust", "standard", "minmax", "quantile"} or None, default="robust"
        "robust" standardises by the bulk of the rows, straightens a long tail, and draws in
        what lies far out.
    transforms : dict or str, optional
        Functions for some columns, by name or pattern, applied before scaling:
        {"CD*": "arcsinh:5", "RDEP": "log10", "n": "sqrt"}.
    random_state : int or numpy generator, optional
    n_jobs : int, optional
        Threads; every core by default. Their number changes no result.
    device : {"cpu", "cuda"}, default="cpu"
        "cuda" fits and predicts with an NVIDIA card, and needs `kohonet[cuda]`.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    prototypes_ : ndarray of shape (cells, features)
        Row-major, in the user's units.
    n_regions_ : int
        As given or found. Where it is found to be 1, the table has no separate groups.
    shape_, sigma_start_, sigma_end_
        The settings in force.
    errors_ : ndarray of shape (epochs,)
        Each epoch's quantization error, as it met the rows.

    Examples
    --------
    >>> from kohonet import SelfOrganizingMap
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(600, 5, centers=3, random_state=0)
    >>> som = SelfOrganizingMap(random_state=0).fit(X)
    >>> som.shape_, som.n_regions_
    ((10, 12), 3)
    >>> som.profiles(X)["rows"].tolist()
    [200, 200, 200]
    """

    _state: ClassVar = {
        "sigma_start": "sigma_start_",
        "sigma_end": "sigma_end_",
        "neuron_labels": "neuron_labels_",
    }
    _rules: ClassVar = {
        "shape": AUTO | Rule(_is_shape, f"(rows, columns), up to {MOST_NEURONS:,} neurons"),
        "n_regions": NONE | whole(),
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
        n_regions: int | None = None,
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
        scale: str | None = "robust",
        transforms: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.shape = shape
        self.n_regions = n_regions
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
        self.transforms = transforms
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("_trained", None)  # for the next chunk, and not yet blended
        return state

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
        """Train on a table.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
            Text and empty cells may stay as they are.
        y : None
            Ignored.
        sample_weight : array of shape (rows,) or str, optional
            Each row's weight, or the name of the column of X that holds it.

        Returns
        -------
        self

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> SelfOrganizingMap().fit(X).shape_
        (7, 8)
        """
        if self.device == "cuda" and self.algorithm in ("wtm", "wta"):
            raise ValueError("device='cuda' needs algorithm='batch'; the others go row by row.")
        with self._device_for(X), self._fitting() as rng:
            rows = self._survey(rng, X, None, sample_weight)
            self._plan(len(rows))
            schedule, kept = self._schedule(), Sample.size(len(self.grid_), rows.n_features)
            if self.algorithm == "batch":
                sizes = schedule.sample_sizes(self.grid_, len(rows))
                wanted = min(sizes[:-1].max(initial=sizes[0]), SAMPLE_CELLS // rows.n_features)
                batch = rows.sample(max(wanted, kept), rng)
            else:
                batch = rows.all()
            every_row = rows if len(batch) < len(rows) else batch
            start = self._start(batch, rng)
            self._keep(train_kohonen(batch, start, self.grid_, schedule, rng, every_row))
            shuffled = batch if self.algorithm == "batch" else batch[rng.permutation(len(batch))]
            self._sample = Sample(
                shuffled[:kept], len(rows), rows.summary, int(rng.integers(2**63))
            )
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Train on a table, and give each of its rows its cell.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
            Text and empty cells may stay as they are.
        y : None
            Ignored.
        sample_weight : array of shape (rows,) or str, optional
            Each row's weight, or the name of the column of X that holds it.

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> SelfOrganizingMap().fit_predict(X).shape
        (150,)
        """
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn one more chunk of rows. The first sets the scaling and the categories.

        Earlier rows take part through each cell's mean. The neighbourhood reopens in proportion
        to the chunk's share of all rows so far, so it narrows from chunk to chunk.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
            Text and empty cells may stay as they are.
        y : None
            Ignored.
        sample_weight : array of shape (rows,) or str, optional
            Each row's weight, or the name of the column of X that holds it.

        Returns
        -------
        self

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap((4, 5)).partial_fit(X[::2]).partial_fit(X[1::2])
        >>> round(float(som.cell_weights_.sum()))
        150
        """
        if not hasattr(self, "encoder_"):
            return self.fit(X, sample_weight=sample_weight)
        if not is_in_memory(X):
            raise ValueError("partial_fit takes a chunk that is in memory; fit takes the whole.")
        with self._device_for(X), self._fitting(afresh=False) as rng:
            rows = self._rows(X, weights=sample_weight)
            if len(chunk := rows.all()):
                kept = Sample.size(len(self.grid_), rows.n_features)
                self._sample = self._rows_seen().joined(chunk, rows.summary, kept, rng)
                past = vars(self).get("_trained") or as_trained(
                    self.layer_, self.errors_, self.cell_means_, self.cell_weights_
                )
                # After rows that were all alike, so are the prototypes, and no rule parts them.
                is_spread = np.count_nonzero(self.cell_weights_) > 1
                start = past.layer if is_spread else self._start(with_chunk(past, chunk), rng)
                self._keep(train_further(past, chunk, start, self.grid_, self._schedule(), rng))
        return self

    @classmethod
    def from_prototypes(
        cls,
        prototypes: np.ndarray,
        shape: tuple[int, int],
        topology: str = "hexagonal",
        columns: list[str] | None = None,
    ) -> Self:
        """A map trained elsewhere, on unscaled columns.

        Parameters
        ----------
        prototypes : array of shape (cells, columns)
            Row-major.
        shape : (int, int)
        topology : {"hexagonal", "rectangular"}, default="hexagonal"
        columns : list of str, optional
            Their names.

        Returns
        -------
        SelfOrganizingMap

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> SelfOrganizingMap.from_prototypes([[0.0], [10.0]], (1, 2)).predict([[8.0]]).tolist()
        [1]
        """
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
        if self.init == "sample" and self.algorithm != "batch":  # which might hardly move them
            prototypes = blended(prototypes, batch.features, rng)
        return Kohonen(prototypes, self.metric, stretch)

    def _keep(self, trained: Trained) -> None:
        layer, self.errors_, cells = self._trained = trained
        sigma = 0 if self.algorithm == "wta" else self.sigma_end_
        self.layer_, self.cell_means_ = hide_rows(layer, cells, self.grid_, sigma)
        self.cell_weights_ = cells.masses.max(axis=1).astype(np.float32)
        for outdated in ("_found_", "region_tree_", "novelty_", "cell_labels_"):
            self.__dict__.pop(outdated, None)

    @property
    def _n_features_out(self) -> int:
        return len(self.grid_)
