"""What a trained map tells of its cells, and of the rows that fall in them."""

import warnings
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from kohonet.estimators.estimator import Estimator
from kohonet.estimators.map_imputing import impute
from kohonet.estimators.map_tables import typical_by_cell
from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.rows.threads import using_threads
from kohonet.tables.table import as_tabular

NO_CELL = -1  # of a row with no value


class MapOfCells(Estimator):
    """The half of `SelfOrganizingMap` that reads its grid and its layer."""

    grid_: Grid
    layer_: Kohonen
    errors_: np.ndarray
    cell_means_: np.ndarray  # of the rows that each neuron won in the last epoch, scaled
    cell_weights_: np.ndarray  # and their weight
    cell_labels_: np.ndarray

    _state: ClassVar = {
        "grid": "grid_",
        "layer": "layer_",
        "errors": "errors_",
        "cell_means": "cell_means_",
        "cell_weights": "cell_weights_",
        "cell_labels": "cell_labels_",
    }

    @property
    def prototypes_(self) -> np.ndarray:
        return self.fitted_encoder().decode(self.layer_.prototypes)

    @property
    def shape_(self) -> tuple[int, int]:
        return self.grid_.shape

    def predict(self, X: Any) -> np.ndarray:
        """Each row's cell, which is its winner's row of `prototypes_`.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        ndarray of shape (rows,)
            A row with no value gets -1, and a warning counts such rows.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> bool(som.predict(X).max() < len(som.prototypes_))
        True
        """
        cells = self._cells(X)
        if isinstance(cells, np.ndarray) and cells.min(initial=0) == NO_CELL:
            count = np.count_nonzero(cells == NO_CELL)
            warnings.warn(f"Rows with no value get -1, which is no cell: {count:,}.", stacklevel=2)
        return cells

    def match(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cell, and its distance from that cell's prototype in the scaled space.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        cells, distances : ndarray of shape (rows,)
            -1 and NaN for a row with no value.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> cells, distances = som.match(X)
        >>> bool(distances.max() < 2)
        True
        """
        layer = self._layer()
        both = self.map_rows(X, partial(_matches, layer, self._telling()), layer.cost)
        return both[:, 0].astype(np.intp), both[:, 1]

    def distances(self, X: Any) -> np.ndarray:
        """Each row's distance from its winner, in the scaled space.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        ndarray of shape (rows,)
            NaN for a row with no value.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> SelfOrganizingMap.from_prototypes([[0.0], [10.0]], (1, 2)).distances([[8.0]]).tolist()
        [2.0]
        """
        layer = self._layer()
        return self.map_rows(X, partial(_distances, layer, self._telling()), layer.cost)

    def transform(self, X: Any) -> np.ndarray:
        """Each row's distance to each prototype, in the scaled space.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        ndarray of shape (rows, cells)

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> som.transform(X).shape
        (150, 56)
        """
        layer = self._layer()
        return self.map_rows(X, layer.forward, 2 * layer.cost, layer.width)

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its winner, in the scaled space.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        float

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> round(som.quantization_error(X), 1)
        0.4
        """
        return float(np.nanmean(self.distances(X), dtype=np.float64))

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest neurons do not touch on the grid.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        float

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> som.topographic_error(X) < 0.2
        True
        """
        layer = self._layer()
        apart = partial(_apart, layer, self._telling(), self.grid_)
        return float(np.nanmean(self.map_rows(X, apart, layer.cost), dtype=np.float64))

    def u_matrix(self) -> np.ndarray:
        """Each neuron's mean distance to the neurons that touch it.

        Returns
        -------
        ndarray of shape `shape_`

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> som.u_matrix().shape
        (7, 8)
        """
        layer, (first, second) = self._layer(), self.grid_.edges()
        totals = np.bincount(first, layer.between(first, second), layer.n_neurons)
        counts = np.bincount(first, minlength=layer.n_neurons)
        return (totals / np.maximum(counts, 1)).reshape(self.shape_)

    def hits(self, X: Any, sample_weight: Any = None) -> np.ndarray:
        """How many of these rows, or how much of their weight, each cell wins.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
        sample_weight : array of shape (rows,), optional

        Returns
        -------
        ndarray of shape (cells,)

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> int(som.hits(X).sum())
        150
        """
        layer = self._layer()
        with self._device_for(X), using_threads(self.n_jobs):
            rows = self._rows(X, weights=sample_weight)
            hits = rows.sum(partial(_hits, layer, self._telling()), layer.cost)
        return hits.astype(int) if sample_weight is None else hits

    def label_cells(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Give each cell the commonest label of its rows, or their mean for a number.

        A cell with fewer than three such rows takes in the nearest cells until it has three.
        The result is `cell_labels_`, which is saved with the map.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
        y : array of shape (rows,)
            Text and categories are labels. Missing values count nowhere.
        sample_weight : array of shape (rows,), optional

        Returns
        -------
        self

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> names = y.map({0: "setosa", 1: "versicolor", 2: "virginica"})
        >>> som.label_cells(X, names).cell_labels_[som.predict(X[:1])].tolist()
        ['setosa']
        """
        self.cell_labels_ = typical_by_cell(self._cells(X), self.layer_, y, sample_weight)
        return self

    def impute(self, X: Any) -> Any:
        """A copy of X with each empty cell taken from its row's winner.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
            A frame that lacks some of the map's columns gets them, at its end.

        Returns
        -------
        array or frame
            Of X's kind. A column keeps its type, so whole numbers are rounded.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> filled = som.impute(X.drop(columns="petal width (cm)"))
        >>> bool((filled - X).abs().mean().max() < 0.2)
        True
        """
        encoder = self.fitted_encoder()
        return impute(X, encoder, self.layer_, lambda data: self._cells(as_tabular(data)))

    def _layer(self) -> Kohonen:
        self.fitted_encoder()
        return self.layer_

    def _cells(self, X: Any) -> np.ndarray:
        layer = self._layer()
        return self.map_rows(X, partial(_winners, layer, self._telling()), layer.cost)

    def _telling(self) -> np.ndarray:
        return self.encoder_.telling(self.layer_.stretch)


def without_value(rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    """The numbers of the rows in which all these features are empty."""
    suspects = np.flatnonzero(np.isnan(rows[:, features[:1]]))
    return suspects[np.isnan(rows[np.ix_(suspects, features)]).all(axis=1)]


def _winners(layer: Kohonen, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    winners = layer.search(rows).winners
    winners[without_value(rows, features)] = NO_CELL
    return winners


def _matches(layer: Kohonen, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    both = np.stack(layer.search(rows)[:2], axis=1, dtype=np.float32)
    both[without_value(rows, features)] = NO_CELL, np.nan
    return both


def _distances(layer: Kohonen, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return _matches(layer, features, rows)[:, 1]


def _apart(layer: Kohonen, features: np.ndarray, grid: Grid, rows: np.ndarray) -> np.ndarray:
    winners, _, runners_up = layer.search(rows, ranked=True)
    apart = 1 - grid.adjacent(winners, np.asarray(runners_up)).astype(np.float32)
    apart[without_value(rows, features)] = np.nan
    return apart


def _hits(layer: Kohonen, features: np.ndarray, block: Batch) -> np.ndarray:
    winners = _winners(layer, features, block.features)
    return np.bincount(winners + 1, block.weights, layer.n_neurons + 1)[1:]
