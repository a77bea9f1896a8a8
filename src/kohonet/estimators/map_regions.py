"""What a trained map tells of its regions, and of rows that are unlike its own."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

from kohonet.estimators.map_cells import NO_CELL, MapOfCells, without_value
from kohonet.estimators.map_tables import beside, profiles, summarize
from kohonet.estimators.settings import NONE, check_settings, one_of, whole
from kohonet.layers.novelty import Novelty
from kohonet.layers.regions import Regions
from kohonet.rows.parts import read_weights
from kohonet.rows.rows import Batch
from kohonet.rows.threads import using_threads
from kohonet.tables.table import is_dask
from kohonet.training.maps.regions.find import Found, find_regions
from kohonet.training.maps.sample import Sample
from kohonet.training.novelty import novelty_of, novelty_sample_size


def _has_limits(som: Any) -> bool:
    if hasattr(som, "encoder_") and not {"_sample", "novelty_"} & vars(som).keys():
        raise AttributeError("A codebook or a file of format 1 keeps no limits; fit the map again.")
    return True


class MapWithRegions(MapOfCells):
    """Regions and novelty take longer than a small map's training, so they wait until asked for.

    Both come from a sample of the training rows. Saving or pickling asks, and leaves that out.
    """

    n_regions: int | None
    _sample: Sample
    _state: ClassVar = {"regions": "region_tree_", "novelty": "novelty_"}

    def __getstate__(self) -> dict[str, Any]:
        if "_sample" in vars(self):
            _ = self.region_tree_, self.novelty_
        return {
            name: value for name, value in vars(self).items() if name not in ("_sample", "_found_")
        }

    @cached_property
    def region_tree_(self) -> Regions:
        with using_threads(self.n_jobs):
            return self._found_.nested()

    @cached_property
    def _found_(self) -> Found:
        sample = self._rows_seen()
        with using_threads(self.n_jobs):
            rng = np.random.default_rng(sample.seed)
            return find_regions(self._with_values(sample.batch), self.layer_, rng)

    @cached_property
    def novelty_(self) -> Novelty:
        sample = self._rows_seen()
        if sample.summary is None:
            raise AttributeError("This map has seen no rows.")
        rows = self._with_values(sample.batch[: novelty_sample_size(len(self.encoder_.means))])
        found = self._tree(None).of_cells(self._tree(None).n_found)
        with using_threads(self.n_jobs):
            # As strata, so that the rows of a rare region are not all novel.
            rows = replace(rows, labels=found[self.layer_.search(rows.features).winners])
            rng = np.random.default_rng(sample.seed)
            return novelty_of(rows, self.encoder_, sample.summary, rng)

    @property
    def n_regions_(self) -> int:
        return self._count(None)

    def regions(self, n_regions: int | None = None) -> np.ndarray:
        """Each cell's region. They nest: one more region is one of the others cut in two.

        Parameters
        ----------
        n_regions : int, optional
            By default, `n_regions_`.

        Returns
        -------
        ndarray of shape (cells,)
            Regions are numbered from 0, the largest first.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> sorted(set(som.regions(4).tolist()))
        [0, 1, 2, 3]
        """
        return self._tree(count := self._count(n_regions)).of_cells(count)

    def predict_region(self, X: Any, n_regions: int | None = None) -> np.ndarray:
        """Each row's region.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
        n_regions : int, optional
            By default, `n_regions_`.

        Returns
        -------
        ndarray of shape (rows,)
            -1 for a row with no value.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> regions = som.predict_region(X, n_regions=2)
        >>> int((regions == 1).sum())
        50
        """
        regions = np.append(self.regions(n_regions), NO_CELL)
        cells: Any = self._cells(X)
        if is_dask(cells):
            return cells.map_blocks(regions.take, meta=regions[:0])
        return regions[cells]

    def region_separation(self, n_regions: int | None = None) -> np.ndarray:
        """How clearly each region stands apart from its neighbours.

        Parameters
        ----------
        n_regions : int, optional
            By default, `n_regions_`.

        Returns
        -------
        ndarray of shape (regions,)
            The depth of its shallowest valley in density: 1 is empty space and 0 is no dip.
            NaN for a sole region, and for over 30 regions unless so many were found.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> bool(som.region_separation(2).min() > 0.9)
        True
        """
        return self._tree(count := self._count(n_regions)).separation(count)

    def column_importance(self, n_regions: int | None = None) -> pd.Series:
        """How much each column parts the regions or, with one region, shapes the map.

        Parameters
        ----------
        n_regions : int, optional
            By default, `n_regions_`.

        Returns
        -------
        Series
            By column, the largest first: its share of the scaled variance between regions, or
            between prototypes.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> som.column_importance(2).index[0]
        'petal length (cm)'
        """
        regions, weights = self.regions(n_regions), self.cell_weights_.astype(float)
        points = self.layer_.place(self.cell_means_ if regions.max() else self.layer_.prototypes)
        if regions.max():
            members = (regions == np.unique(regions)[:, None]) * weights
            weights = members.sum(axis=1)
            points = members @ points / np.maximum(weights, 1e-300)[:, None]
        variances = weights @ np.square(points - np.average(points, axis=0, weights=weights))
        shares = np.bincount(self.encoder_.sources, variances) / (variances.sum() or 1)
        importance = pd.Series(shares, self.encoder_.columns, name="importance")
        return importance.sort_values(ascending=False, kind="stable")

    def summarize(
        self,
        X: Any,
        values: Any,
        sample_weight: Any = None,
        *,
        by: str = "cell",
        stat: str | float = "mean",
        n_regions: int | None = None,
    ) -> pd.DataFrame:
        """A statistic of numbers, and the shares of text or categories, in each cell or region.

        Parameters
        ----------
        X : array, frame or stream of shape (rows, columns)
        values : array or frame of shape (rows,) or (rows, any)
            The map need not have trained on them.
        sample_weight : array of shape (rows,), optional
        by : {"cell", "region"}, default="cell"
        stat : {"mean", "median"} or float, default="mean"
            A number from 0 to 1 is that quantile.
        n_regions : int, optional
            By default, `n_regions_`.

        Returns
        -------
        DataFrame
            A row for each cell or region; NaN where it has no such value.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> medians = som.summarize(X, X, by="region", stat="median", n_regions=2)
        >>> medians["petal length (cm)"].tolist()
        [4.9, 1.5]
        """
        check_settings({"by": by}, {"by": one_of("cell", "region")})
        if is_dask(X):
            raise ValueError(
                "summarize would gather Dask's rows; group them by predict(X) instead."
            )
        if by == "cell":
            groups, count = self._cells(X), len(self.grid_)
        else:
            groups, count = self.predict_region(X, n_regions), self._count(n_regions)
        return summarize(groups, count, values, sample_weight, stat).rename_axis(by)

    def profiles(
        self, X: Any, n_regions: int | None = None, sample_weight: Any = None
    ) -> pd.DataFrame:
        """Each region's size, separation and typical row.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
        n_regions : int, optional
            By default, `n_regions_`.
        sample_weight : array of shape (rows,), optional

        Returns
        -------
        DataFrame
            A row a region: `rows`, `share`, `separation`, and then for each of the map's columns
            its median, or its commonest category.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> som.profiles(X, 2)[["rows", "petal width (cm)"]].to_numpy().tolist()
        [[100.0, 1.6], [50.0, 0.2]]
        """
        table = self.fitted_encoder().read(X, type(self).__name__)
        regions, weights = (
            self.predict_region(X, n_regions),
            read_weights(sample_weight, len(table)),
        )
        return profiles(regions, self.region_separation(n_regions), table, weights)

    def prototype_table(self) -> pd.DataFrame:
        """The prototypes in the user's units, with each one's place on the map.

        Returns
        -------
        DataFrame
            A row a cell: `row`, `column`, `region`, `hits` (the weight that it won in training),
            and then the features.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> som.prototype_table().shape
        (56, 8)
        """
        values = pd.DataFrame(self.prototypes_, columns=self.encoder_.feature_names)
        row, column = np.divmod(np.arange(len(values)), self.shape_[1])
        own = {"row": row, "column": column, "region": self.regions(), "hits": self.cell_weights_}
        return beside(own, values, "cell")

    @available_if(_has_limits)
    def is_novel(self, X: Any) -> np.ndarray:
        """Whether each row is unlike the training rows. About 1% of ordinary rows are.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        ndarray of bool, of shape (rows,)

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> som = SelfOrganizingMap(random_state=0).fit(X)
        >>> som.is_novel([[5.0, 3.4, 1.5, 0.2], [5.0, 3.4, 15.0, 0.2]]).tolist()
        [False, True]
        """
        novelty = self.novelty_
        return self.map_rows(X, novelty.flags, novelty.kohonen.cost)

    def _count(self, n_regions: int | None) -> int:
        n_regions = self.n_regions if n_regions is None else n_regions
        check_settings({"n_regions": n_regions}, {"n_regions": NONE | whole()})
        return int(n_regions or self._tree(None).n_found)

    def _tree(self, count: int | None) -> Regions:
        """One that holds this many regions, or the number found."""
        if "region_tree_" not in vars(self):
            with using_threads(self.n_jobs):
                if count in (None, self._found_.alone.n_found):
                    return self._found_.alone
        return self.region_tree_

    def _rows_seen(self) -> Sample:
        self.fitted_encoder()
        if "_sample" in vars(self):
            return self._sample
        is_measured = len(self.errors_) and self.layer_.metric == "euclidean"
        error = float(self.errors_[-1]) if is_measured and self.layer_.stretch is None else None
        return Sample.of_stand_ins(self.cell_means_, self.cell_weights_, error)

    def _with_values(self, batch: Batch) -> Batch:
        empty = without_value(batch.features, self._telling())
        return (
            batch[np.delete(np.arange(len(batch)), empty)] if 0 < len(empty) < len(batch) else batch
        )
