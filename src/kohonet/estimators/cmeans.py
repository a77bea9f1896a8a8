"""Fuzzy C-means clustering."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClusterMixin

from kohonet.estimators.estimator import Estimator
from kohonet.estimators.settings import AUTO, NOT_NEGATIVE, between, whole
from kohonet.estimators.shared_docs import with_shared_docs
from kohonet.layers.fuzzy import Membership
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.sources import is_in_memory
from kohonet.training.cmeans import blend_centres, coinciding, fuzzy_c_means

MOST_CLUSTERS = 2000
ENCODED_CELLS = 64_000_000  # a larger array is encoded anew in each epoch, and never copied


@with_shared_docs()
class FuzzyCMeans(ClusterMixin, Estimator):
    """Clusters to which each row belongs by degrees.

    Parameters
    ----------
    n_clusters : int, default=8
        How many centres, up to 2,000.
    fuzziness : float or "auto", default="auto"
        Above 1. Near 1 it gives k-means; higher values share each row more evenly. "auto" is 2,
        or less where that would make centres coincide.
    max_epochs : int, default=300
        The most passes over the rows.
    tol : float, default=1e-4
        Training ends when no coordinate of a centre moves by this share of a typical deviation.
    <scaling>
    <running>

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (clusters, features)
        In the table's units.
    fuzziness_ : float
        The setting in force.
    labels_ : ndarray of shape (rows,)
        Each training row's nearest centre, if the rows were in memory. It is not saved.
    loss_curve_ : ndarray of shape (epochs,)
        The weighted sum of membership^fuzziness x squared distance.
    n_epochs_ : int
        The epochs run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import FuzzyCMeans
    >>> X, y = load_iris(return_X_y=True)
    >>> model = FuzzyCMeans(3, random_state=0).fit(X)
    >>> sorted(model.cluster_centers_[:, 2].round().tolist())  # petal lengths
    [1.0, 4.0, 5.0]
    """

    takes_any_size = True
    _state: ClassVar = {
        "layer": "layer_",
        "loss_curve": "loss_curve_",
        "cluster_centers": "cluster_centers_",
        "labels": "labels_",  # files of format 1 hold them
    }
    _unsaved = ("labels_",)  # they tell of each training row
    _rules: ClassVar = {
        "n_clusters": whole(1, MOST_CLUSTERS),
        "fuzziness": AUTO | between(1, 100),
        "tol": NOT_NEGATIVE,
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        fuzziness: float | str = "auto",
        max_epochs: int = 300,
        tol: float = 1e-4,
        scale: str | None = "standard",
        transforms: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzziness = fuzziness
        self.max_epochs = max_epochs
        self.tol = tol
        self.scale = scale
        self.transforms = transforms
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Train on a table, with text and empty cells as they are.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
        y : ignored
        sample_weight : array of shape (rows,) or the name of a column, optional

        Returns
        -------
        self

        Examples
        --------
        >>> from kohonet import FuzzyCMeans
        >>> X = [[1], [2], [4], [21], [22], [24]]
        >>> FuzzyCMeans(2).fit(X).cluster_centers_.shape
        (2, 1)
        """
        with self._fitting() as rng:
            rows = self._survey(rng, X, None, sample_weight)
            if len(rows) < self.n_clusters:
                raise ValueError(
                    f"n_samples={len(rows)} is too few rows for {self.n_clusters} clusters."
                )
            held = is_in_memory(X) and len(rows) * rows.n_features <= ENCODED_CELLS
            source = rows.all() if held else rows
            fuzziness = None if isinstance(self.fuzziness, str) else self.fuzziness
            self.layer_, self.loss_curve_ = fuzzy_c_means(
                source, self.n_clusters, rng, fuzziness, self.max_epochs, self.tol
            )
            mean_loss = self.loss_curve_[-1] / rows.summary.weight
            if coinciding(self.layer_, mean_loss).any():
                advice = "lower `fuzziness=` toward 1, or ask for fewer clusters"
                warnings.warn(f"Some centres coincide; {advice}.", stacklevel=2)
            if n_moved := blend_centres(self.layer_, source, mean_loss, rng):
                warnings.warn(
                    f"{n_moved} of the centres would have given one or two rows away, and became "
                    "blends of the three nearest.",
                    stacklevel=2,
                )
            self.cluster_centers_ = rows.encoder.decode(self.layer_.centres)
            if is_in_memory(X):
                self.labels_ = self.predict(X)
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Train on a table, and give each row's nearest centre.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
        y : ignored
        sample_weight : array of shape (rows,) or the name of a column, optional

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> from kohonet import FuzzyCMeans
        >>> X = [[1], [2], [4], [21], [22], [24]]
        >>> clusters = FuzzyCMeans(2).fit_predict(X)
        >>> (clusters == clusters[0]).tolist()
        [True, True, True, False, False, False]
        """
        self.fit(X, sample_weight=sample_weight)
        return self.labels_ if is_in_memory(X) else self.predict(X)

    @property
    def fuzziness_(self) -> float:
        return self._layer().fuzziness

    @property
    def n_epochs_(self) -> int:
        return len(self.loss_curve_)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's nearest centre.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> from kohonet import FuzzyCMeans
        >>> X = [[1], [2], [4], [21], [22], [24]]
        >>> model = FuzzyCMeans(2).fit(X)
        >>> model.cluster_centers_[model.predict([[19]])].round().tolist()
        [[22.0]]
        """
        layer = Kohonen(self._layer().centres)
        return self.map_rows(X, lambda rows: layer.search(rows).winners, layer.cost)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's membership in each cluster.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        ndarray of shape (rows, clusters)
            Each row sums to 1.

        Examples
        --------
        >>> from kohonet import FuzzyCMeans
        >>> X = [[1], [2], [4], [21], [22], [24]]
        >>> FuzzyCMeans(2).fit(X).predict_proba([[12.3]]).round(1).tolist()
        [[0.5, 0.5]]
        """
        layer = self._layer()

        def memberships(rows: np.ndarray) -> np.ndarray:
            shares = layer.forward(rows).astype(float)
            # To 1 in all of float64's digits.
            shares /= (shares @ np.ones(layer.n_neurons))[:, None]
            return shares

        return self.map_rows(X, memberships, layer.cost, layer.width)

    def _layer(self) -> Membership:
        self.fitted_encoder()
        return self.layer_
