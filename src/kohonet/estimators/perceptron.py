"""Rosenblatt's perceptron."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from kohonet.estimators.base import Classifier
from kohonet.estimators.settings import FLAG, POSITIVE, one_of
from kohonet.layers.base import Chain
from kohonet.rows.rows import Rows
from kohonet.rows.sources import is_in_memory
from kohonet.tables.names import listed
from kohonet.training.perceptron import Learner, calibrated_gain, class_scores, train_perceptron


class Perceptron(Classifier):
    """A linear classifier that learns from its mistakes, one row at a time.

    Parameters
    ----------
    variant : which weights answer. "classic": the last. "pocket": those that erred least on the
        training rows. "averaged": the mean over all steps, usually the best on new rows.
    learning_rate : multiplies each update. From a start at zero it only scales the weights.
    max_epochs : training also ends after an epoch with no mistake.
    shuffle : whether each epoch meets the rows in a new order.

    Attributes
    ----------
    coef_, intercept_ : in the user's units; a row a class, or one row for two classes.
    mistakes_ : how many rows each epoch got wrong.
    n_epochs_ : the epochs run.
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

        The first call also needs `classes`, every label to come, unless its rows hold them all.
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
        """`X @ coef_.T + intercept_`; for two classes, one number a row."""
        network = self.fitted_network()
        scores = self.map_rows(X, network.forward, network.n_weights, network.width)
        scores = scores.astype(float) * (self.learner_["unit"] / self.gain_)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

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
        """Set the coefficients. Ranks are no straight line: theirs is the slope past the median."""
        n_features = len(self.encoder_.means)
        ends = np.repeat([[0.0], [1.0]], n_features, axis=1)
        origin, one = np.nan_to_num(self.encoder_.decode(ends))
        self.coef_ = weights[:, :n_features] / np.where(one == origin, np.inf, one - origin)
        self.intercept_ = weights[:, -1] - self.coef_ @ origin
