"""Rosenblatt's perceptron."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from kohonet.estimators.classifier import WEIGHTLESS_SCORE, Classifier
from kohonet.estimators.settings import FLAG, POSITIVE, one_of
from kohonet.estimators.shared_docs import with_shared_docs
from kohonet.layers.base import Chain
from kohonet.rows.rows import Rows
from kohonet.rows.sources import is_in_memory
from kohonet.tables.names import listed
from kohonet.training.perceptron import Learner, calibrated_gain, class_scores, train_perceptron


@with_shared_docs()
class Perceptron(Classifier):
    """A linear classifier that learns from its mistakes, one row at a time.

    Parameters
    ----------
    variant : {"pocket", "classic", "averaged"}, default="pocket"
        Which weights answer: those that erred least on the training rows, the last, or the mean
        over all steps, which is usually the best on new rows.
    learning_rate : float, default=0.01
        Multiplies each update. From a start at zero it only scales the weights.
    max_epochs : int, default=50
        Training also ends after an epoch with no mistake.
    shuffle : bool, default=True
        Whether each epoch meets the rows in a new order.
    <scaling>
    <class_weight>
    <running>

    Attributes
    ----------
    coef_ : ndarray of shape (classes, features)
        In the table's units. Two classes share one row.
    intercept_ : ndarray of shape (classes,)
        Likewise.
    mistakes_ : ndarray of shape (epochs,)
        How many rows each epoch got wrong.
    n_epochs_ : int
        The epochs run.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import Perceptron
    >>> X, y = load_iris(return_X_y=True)
    >>> model = Perceptron(variant="classic", shuffle=False, scale=None)
    >>> model.fit(X[:100, [0, 2]], y[:100]).mistakes_.tolist()
    [2, 2, 3, 2, 1, 0]
    """

    _state: ClassVar = {
        "learner": "learner_",
        "mistakes": "mistakes_",
        "gain": "gain_",
        "coef": "coef_",
        "intercept": "intercept_",
    }
    _rules: ClassVar = {
        "variant": one_of("classic", "pocket", "averaged"),
        "learning_rate": POSITIVE,
        "shuffle": FLAG,
    }

    def __init__(
        self,
        *,
        variant: str = "pocket",
        learning_rate: float = 0.01,
        max_epochs: int = 50,
        shuffle: bool = True,
        scale: str | None = "standard",
        transforms: Any = None,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.variant = variant
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.shuffle = shuffle
        self.scale = scale
        self.transforms = transforms
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def _centred(self) -> bool:  # type: ignore[override]
        return self.scale is not None  # the rule's path depends on where zero is

    @property
    def n_neurons_(self) -> int:
        """Two classes share one threshold unit."""
        self.fitted_encoder()
        return len(self.coef_)

    @property
    def n_weights_(self) -> int:
        self.fitted_encoder()
        return self.learner_["kept"].size

    @property
    def n_epochs_(self) -> int:
        return len(self.mistakes_)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """One epoch over a chunk of rows. The first sets the scaling and the categories.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
        y : array of shape (rows,) or the name of a column
        classes : array of shape (classes,), optional
            Every label to come. The first call needs it, unless its rows hold them all.
        sample_weight : array of shape (rows,) or the name of a column, optional

        Returns
        -------
        self

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from kohonet import Perceptron
        >>> X, y = load_iris(return_X_y=True)
        >>> model = Perceptron().partial_fit(X[::2], y[::2]).partial_fit(X[1::2], y[1::2])
        >>> model.n_epochs_
        2
        """
        if not is_in_memory(X):
            raise ValueError("partial_fit takes a chunk of rows that is in memory.")
        if y is None:
            raise ValueError("A classifier requires y to be passed, but the target y is None.")
        with self._fitting(afresh=False) as rng:
            if self.class_weight == "balanced":
                raise ValueError("One chunk cannot tell balanced class weights; give a dict.")
            fitted = hasattr(self, "encoder_")
            read = (
                self._rows(X, y, sample_weight)
                if fitted
                else self._survey(rng, X, y, sample_weight)
            )
            self._declare(classes, read.summary.classes())
            self.network_ = self._train(read.with_classes(self.classes_, self.class_weight), rng, 1)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The scores `X @ coef_.T + intercept_`, of which the highest answers.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        ndarray of shape (rows, classes)
            For two classes, (rows,): from 0 up, the answer is the second.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from kohonet import Perceptron
        >>> X, y = load_iris(return_X_y=True)
        >>> model = Perceptron(random_state=0).fit(X[:100], y[:100])
        >>> (model.decision_function(X[[0, 99]]) >= 0).tolist()
        [False, True]
        """
        network = self.fitted_network()
        scores = self.map_rows(X, network.forward, network.n_weights, network.width)
        scores = scores.astype(float) * (self.learner_["unit"] / self.gain_)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _admit(self, every_class: np.ndarray) -> None:
        """Give each such class an output of its own, so that `coef_` and `partial_fit` know it."""
        is_own, learner = np.isin(every_class, self.classes_), self.learner_
        for name in ("latest", "summed", "kept"):
            own = learner[name] if len(learner[name]) > 1 else learner[name] * [[0], [1]]
            learner[name] = np.tile(own.mean(axis=0), (len(every_class), 1))
            learner[name][is_own] = own
        learner["kept"][~is_own, -1] += WEIGHTLESS_SCORE / self.gain_
        self.classes_ = every_class
        self._express(learner["kept"] * learner["unit"])
        self.network_ = Chain([self.encoder_.fill(), class_scores(Learner(**learner), self.gain_)])

    def _declare(self, declared: Any, present: np.ndarray) -> None:
        declared = None if declared is None else np.unique(declared)
        if not hasattr(self, "classes_"):
            self.classes_ = present if declared is None else declared
        known = self.classes_.tolist()
        if len(known) < 2:
            raise ValueError(
                "The first partial_fit needs two or more classes; list them in classes."
            )
        if declared is not None and declared.tolist() != known:
            raise ValueError("classes differs from the classes that this perceptron began with.")
        if unknown := [str(label) for label in present.tolist() if label not in known]:
            raise ValueError(f"The first call's classes did not list {listed(unknown)}.")

    def _train(self, rows: Rows, rng: np.random.Generator, n_epochs: int | None = None) -> Chain:
        fill, batch = rows.encoder.fill(), rows.all().labelled()
        batch = replace(batch, features=fill.forward(batch.features))
        if hasattr(self, "learner_"):
            if not len(batch):
                return self.network_
            learner, earlier = Learner(**self.learner_), self.mistakes_
        elif not len(batch):
            raise ValueError("The first rows need at least one label of positive weight.")
        else:
            learner = Learner.blank(
                batch.features.shape[1], len(rows.target.counts), self.learning_rate
            )
            earlier = np.zeros(0, int)
        learner, mistakes = train_perceptron(
            learner,
            batch,
            self.variant,
            self.learning_rate,
            n_epochs or self.max_epochs,
            rng if self.shuffle else None,
        )
        self.learner_: dict[str, Any] = vars(learner)
        self.mistakes_: np.ndarray = np.append(earlier, mistakes)
        self.gain_ = calibrated_gain(learner, batch)
        self._express(learner.kept * learner.unit)
        return Chain([fill, class_scores(learner, self.gain_)])

    def _express(self, weights: np.ndarray) -> None:
        """Set the coefficients. On a curved scale, a column's is the slope past its middle."""
        n_features = len(self.encoder_.means)
        ends = np.repeat([[0.0], [1.0]], n_features, axis=1)
        origin, one = np.nan_to_num(self.encoder_.decode(ends))
        self.coef_ = weights[:, :n_features] / np.where(one == origin, np.inf, one - origin)
        self.intercept_ = weights[:, -1] - self.coef_ @ origin
