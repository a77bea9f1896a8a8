"""What all estimators share: taking rows in, and running a function over new ones."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from kohonet.estimators.settings import Rule, check_settings
from kohonet.layers.base import Chain, Layer
from kohonet.layers.encoder import Encoder
from kohonet.layers.novelty import Novelty
from kohonet.layers.outputs import Output, Softmax
from kohonet.progress import showing_progress
from kohonet.rows.rows import ENCODING_COST, Batch, Rows
from kohonet.rows.sources import is_in_memory, map_parts, open_source
from kohonet.rows.summary import Summary
from kohonet.rows.threads import blocks, in_parallel, using_threads
from kohonet.training.novelty import fit_novelty


class Estimator(BaseEstimator):
    """Subclasses have the parameters `scale`, `random_state`, `n_jobs` and `verbose`."""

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
    encoder_: Encoder

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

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
                "KohonenClassifier also train on streamed files and on Dask."
            )
        source = open_source(X, y, weights, groups, numeric=numeric)
        rows = Rows.survey(source, self.scale, rng, self._centred, self._codes_categories)
        self.encoder_ = rows.encoder
        self.n_features_in_ = len(rows.encoder.columns)
        if rows.encoder.named:
            self.feature_names_in_ = np.array(rows.encoder.columns, object)
        return rows

    def _rows(self, X: Any, y: Any = None, weights: Any = None, numeric: bool = False) -> Rows:
        """More rows for a fitted model, read by its encoder."""
        reader = partial(self.fitted_encoder().read, model=type(self).__name__)
        source = open_source(X, y, weights, reader=reader, numeric=numeric)
        return Rows(source, source.reduce(Summary.of, Summary.__add__, "Reading"), self.encoder_)

    def fitted_encoder(self) -> Encoder:
        if not hasattr(self, "encoder_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return self.encoder_

    def map_rows(
        self, X: Any, function: Callable[[np.ndarray], np.ndarray], cost: float, width: int = 0
    ) -> Any:
        """Join a function's results for blocks of X's encoded rows. See `Rows.sum` on costs."""
        encoder, name = self.fitted_encoder(), type(self).__name__
        n_features = len(encoder.means)

        def work(data: Any) -> np.ndarray:
            table = encoder.read(data, name)
            runs = blocks(len(table), cost + ENCODING_COST * n_features, width + n_features)
            results = in_parallel(lambda rows: function(encoder.encode(table, rows)), runs)
            first = next(results)
            if len(runs) == 1:
                return first
            joined = np.empty((len(table), *first.shape[1:]), first.dtype)
            joined[runs[0]] = first
            for rows, result in zip(runs[1:], results, strict=True):
                joined[rows] = result
            return joined

        with using_threads(self.n_jobs):
            return map_parts(X, work, lambda: function(encoder.means[None]))


class Predictor(Estimator):
    """A network from encoded rows to scores, and an `output_` that turns those into answers."""

    _state: ClassVar = {"network": "network_"}
    network_: Chain
    output_: Any

    @property
    def n_neurons_(self) -> int:
        """Prototypes, membership functions or centres, and hidden and output units."""
        return self.fitted_network().n_neurons

    @property
    def n_weights_(self) -> int:
        return self.fitted_network().n_weights

    def predict(self, X: Any) -> np.ndarray:
        network = self.fitted_network()
        work = partial(_predictions, network, self.output_)
        return self.map_rows(X, work, network.n_weights, network.width)

    def fitted_network(self) -> Chain:
        self.fitted_encoder()
        return self.network_


class Prototypes(Estimator):
    """What a network on a Kohonen layer adds: `prototypes_` in the user's units, and novelty."""

    _state: ClassVar = {"prototypes": "prototypes_", "novelty": "novelty_"}
    prototypes_: np.ndarray
    novelty_: Novelty

    def is_novel(self, X: Any) -> np.ndarray:
        """Whether each row is unlike the training rows. About 1% of ordinary rows are."""
        self.fitted_encoder()
        return self.map_rows(X, self.novelty_.flags, self.novelty_.kohonen.cost)


class Classifier(ClassifierMixin, Predictor):
    """A network from encoded rows to one score a class; their softmax is the probabilities."""

    _state: ClassVar = {"classes": "classes_"}
    class_weight: Any
    classes_: np.ndarray

    def _train(self, rows: Rows, rng: np.random.Generator) -> Chain:
        """Return the network, whose first layer meets empty cells as NaN."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on a table.

        X is an array or a frame, with text and empty cells as they are. A missing label marks an
        unlabelled row. Rows of one group stay together wherever training holds rows out.
        """
        with self._fitting() as rng:
            if y is None:
                raise ValueError("A classifier requires y to be passed, but the target y is None.")
            rows = self._survey(rng, X, y, sample_weight, groups)
            self.classes_ = rows.summary.classes()
            if len(self.classes_) < 2:
                held = f"one class, {self.classes_[0]}" if len(self.classes_) else "no class"
                raise ValueError(f"The labels hold {held}; a classifier needs two or more.")
            self._learn(rows.with_classes(self.classes_, self.class_weight), rng)
        return self

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        self.network_ = self._train(rows, rng)

    @property
    def output_(self) -> Softmax:
        return Softmax(self.classes_)

    def predict_proba(self, X: Any) -> np.ndarray:
        network = self.fitted_network()
        return self.map_rows(
            X, partial(_probabilities, network, self.output_), network.n_weights, network.width
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of labelled rows that get their label. The arguments are as in `fit`."""
        network = self.fitted_network()
        with using_threads(self.n_jobs):
            rows = self._rows(X, y, sample_weight)
            labels = rows.summary.classes()
            if not len(labels):
                raise ValueError("No row with a label has any weight, so there is no score.")
            if isinstance(labels[0], str) != isinstance(self.classes_[0], str):
                raise ValueError("Of these labels and the model's classes, only one side is text.")
            rows = rows.with_classes(self.classes_, None)
            right = rows.sum(partial(_right_weight, network), network.n_weights, network.width)
        return right / rows.summary.label_weights.total()


class PrototypeClassifier(Prototypes, Classifier):
    """A classifier whose `_train` also sets `prototypes_`."""

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        super()._learn(rows, rng)
        self.novelty_ = fit_novelty(rows, rng)


def _right_weight(network: Layer, block: Batch) -> float:
    right = network.forward(block.features).argmax(axis=1) == block.labels
    return float(block.weights[right].sum(dtype=np.float64))


def _predictions(network: Layer, output: Output, rows: np.ndarray) -> np.ndarray:
    return output.predictions(network.forward(rows))


def _probabilities(network: Layer, output: Softmax, rows: np.ndarray) -> np.ndarray:
    return output.probabilities(network.forward(rows))
