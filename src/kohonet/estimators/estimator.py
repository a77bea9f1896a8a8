"""What all estimators share: taking rows in, and running a function over new ones."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from kohonet.cuda.card import has_card, using_device
from kohonet.estimators.settings import Rule, check_settings
from kohonet.files.columns.record import TableRecord
from kohonet.layers.encoder import Encoder
from kohonet.progress import showing_progress
from kohonet.rows.first_reading import read_as_it_looks
from kohonet.rows.mapping import map_rows
from kohonet.rows.rows import Rows
from kohonet.rows.sources import is_in_memory, open_source
from kohonet.rows.summary import Summary
from kohonet.rows.threads import using_threads
from kohonet.tables.sparse import is_sparse
from kohonet.tables.table import is_dask
from kohonet.training.projection import projected


class Estimator(BaseEstimator):
    """Subclasses have the parameters `scale`, `random_state`, `n_jobs` and `verbose`.

    One that has `transforms` or `device` too needs no more code for them.
    """

    _rules: ClassVar[dict[str, Rule]] = {}  # for parameters beyond `SHARED_RULES`
    # What a model file holds: each key's attribute. A subclass lists only what it adds.
    _state: ClassVar[dict[str, str]] = {
        "encoder": "encoder_",
        "n_features_in": "n_features_in_",
        "feature_names_in": "feature_names_in_",
        "table": "table_",
    }
    takes_any_size = False  # whether it trains through `Rows.sum` and `Rows.sample` alone
    _codes_categories = False  # whether it takes a column of many categories as one feature
    _centred = True  # whether the encoder subtracts each column's mean

    scale: str | None
    random_state: Any
    n_jobs: int | None
    verbose: bool
    transforms: Any = None
    device: str = "cpu"
    encoder_: Encoder

    @property
    def takes_sparse(self) -> bool:
        """Whether `fit` takes a sparse matrix. One that holds all its rows would make it dense."""
        return self.takes_any_size

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.sparse = self.takes_sparse
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A model that was fitted on a card predicts wherever it is unpickled."""
        super().__setstate__(state)
        if self.device == "cuda" and hasattr(self, "encoder_") and not has_card():
            self.device = "cpu"

    def _device_for(self, X: Any) -> AbstractContextManager[None]:
        if self.device == "cuda" and is_dask(X):
            raise ValueError("device='cuda' takes rows in memory or a stream, not on Dask.")
        return using_device(self.device)

    @contextmanager
    def _fitting(self, afresh: bool = True) -> Iterator[np.random.Generator]:
        """Check the settings, and give the threads, progress bars and random numbers."""
        check_settings(vars(self), self._rules)
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        before = dict(vars(self))
        if afresh:
            for name in [name for name in before if name.endswith("_")]:
                delattr(self, name)
        try:
            with using_threads(self.n_jobs), showing_progress() if self.verbose else nullcontext():
                yield np.random.default_rng(seed)
        except BaseException:  # a new encoder must never stand before the old layers
            self.__dict__ = before
            raise

    def _survey(
        self,
        rng: np.random.Generator,
        X: Any,
        y: Any,
        weights: Any,
        groups: Any = None,
        numeric: bool = False,
    ) -> Rows:
        """Fit the encoder to new training rows."""
        if not (self.takes_any_size or is_in_memory(X)):
            raise ValueError(
                f"{type(self).__name__} needs its rows in memory; the batch map, FuzzyCMeans and "
                "the default networks also train on streamed files and on Dask."
            )
        if is_sparse(X) and not self.takes_sparse:
            raise ValueError(
                f"{type(self).__name__} takes no sparse matrix, as the batch map and the default "
                "networks do; give it X.toarray()."
            )
        record = TableRecord.of_frame(X)  # what `read_table` found, if it gave the frame
        reader = partial(read_as_it_looks, settled=record.notations if record else None)
        source, projection = projected(open_source(X, y, weights, groups, reader, numeric), rng)
        if projection is not None and self.transforms:
            raise ValueError("A wide sparse table takes no transforms; apply them to its `data`.")
        # Without a target to weigh them by, faint components must not be scaled up to the leading.
        scale = None if projection is not None and y is None else self.scale
        rows = Rows.survey(
            source, scale, rng, self._centred, self._codes_categories, self.transforms
        )
        self.encoder_ = rows.encoder
        self.encoder_.projection = projection
        self.n_features_in_ = rows.encoder.n_inputs
        if rows.encoder.named:
            self.feature_names_in_ = np.array(rows.encoder.columns, object)
        if record:
            self.remember(record)
        return rows

    def remember(self, record: TableRecord) -> None:
        """Keep how the training table's file was read, so as to read new rows that way.

        Parameters
        ----------
        record : TableRecord
            The commands give one after `fit`. A frame from `read_table` brings its own.
        """
        self.table_ = record
        self.fitted_encoder().adopt(record.notations)

    def _rows(self, X: Any, y: Any = None, weights: Any = None, numeric: bool = False) -> Rows:
        """More rows for a fitted model, read by its encoder."""
        reader = partial(self.fitted_encoder().read, model=type(self).__name__)
        source = open_source(X, y, weights, reader=reader, numeric=numeric)
        return Rows(source, source.reduce(Summary.of, Summary.__add__, "Reading"), self.encoder_)

    def fitted_encoder(self) -> Encoder:
        """`encoder_`, or scikit-learn's `NotFittedError` before `fit`."""
        if not hasattr(self, "encoder_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return self.encoder_

    def map_rows(
        self, X: Any, function: Callable[[np.ndarray], np.ndarray], cost: float, width: int = 0
    ) -> Any:
        """Run a function on X's encoded rows, block by block, on the model's threads.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
        function : callable
            From float32 features, of shape (some rows, features), to a result for each row.
        cost : float
            About how many multiply-adds a row takes, which sets the size of blocks.
        width : int, default=0
            About how many floats the function holds for a row.

        Returns
        -------
        ndarray of shape (rows, ...)
            A lazy Dask array where X is on Dask.

        Examples
        --------
        >>> from kohonet import SelfOrganizingMap
        >>> model = SelfOrganizingMap((1, 2), scale="standard").fit([[10.0], [30.0]])
        >>> model.map_rows([[20.0], [40.0]], lambda features: features[:, 0], cost=1).tolist()
        [0.0, 2.0]
        """
        encoder, name = self.fitted_encoder(), type(self).__name__
        with self._device_for(X):
            return map_rows(encoder, X, function, cost, width, name=name, n_jobs=self.n_jobs)
