"""What all classifiers share."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin

from kohonet.estimators.predictor import Predictor, Prototypes
from kohonet.layers.base import Chain, Layer
from kohonet.layers.dense import Dense
from kohonet.layers.outputs import Softmax
from kohonet.rows.rows import Batch, Rows
from kohonet.rows.threads import using_threads
from kohonet.training.novelty import fit_novelty

WEIGHTLESS_SCORE = -40  # from the mean of the other classes' scores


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

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
            With text and empty cells as they are.
        y : array of shape (rows,) or the name of a column
            A missing label (None, NaN) marks an unlabelled row.
        sample_weight : array of shape (rows,) or the name of a column, optional
            A class whose rows all weigh 0 stays in `classes_`, with a probability of about 0.
        groups : array of shape (rows,) or the name of a column, optional
            Rows of a group stay together wherever training holds rows out.

        Returns
        -------
        self

        Examples
        --------
        >>> import pandas as pd
        >>> from kohonet import KohonenClassifier
        >>> table = pd.DataFrame({"depth": range(20), "rock": ["sand"] * 10 + ["shale"] * 10})
        >>> KohonenClassifier().fit(table, "rock").classes_.tolist()
        ['sand', 'shale']
        """
        with self._device_for(X), self._fitting() as rng:
            if y is None:
                raise ValueError("A classifier requires y to be passed, but the target y is None.")
            rows = self._survey(rng, X, y, sample_weight, groups)
            self.classes_ = rows.summary.classes()
            if len(self.classes_) < 2:
                held = f"one class, {self.classes_[0]}" if len(self.classes_) else "no class"
                raise ValueError(f"The labels hold {held}; a classifier needs two or more.")
            self._learn(rows.with_classes(self.classes_, self.class_weight), rng)
            if len(every_class := rows.summary.classes(weightless=True)) > len(self.classes_):
                self._admit(every_class)
        return self

    def _admit(self, every_class: np.ndarray) -> None:
        """Give the classes that nothing was learned of a score far below the others'."""
        is_own = self.classes_[:, None] == every_class
        is_weightless = ~is_own.any(axis=0)
        weights = np.float32(1) * is_own + is_weightless / np.float32(len(is_own))
        widening = Dense(weights, is_weightless * np.float32(WEIGHTLESS_SCORE))
        self.network_, self.classes_ = Chain([*self.network_.layers, widening]), every_class

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        self.network_ = self._train(rows, rng)

    @property
    def output_(self) -> Softmax:
        return Softmax(self.classes_)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability of each class.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`.

        Examples
        --------
        >>> from kohonet import KohonenClassifier
        >>> model = KohonenClassifier().fit([[n] for n in range(20)], [0] * 10 + [1] * 10)
        >>> model.predict_proba([[2]]).round().tolist()
        [[1.0, 0.0]]
        """
        network = self.fitted_network()
        return self.map_rows(
            X, partial(_probabilities, network, self.output_), network.n_weights, network.width
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of labelled rows that get their label.

        Parameters
        ----------
        X, y, sample_weight : as in `fit`

        Returns
        -------
        float

        Examples
        --------
        >>> from kohonet import KohonenClassifier
        >>> model = KohonenClassifier().fit([[n] for n in range(20)], [0] * 10 + [1] * 10)
        >>> model.score([[2], [17]], [0, 0])
        0.5
        """
        network = self.fitted_network()
        with self._device_for(X), using_threads(self.n_jobs):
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


def _probabilities(network: Layer, output: Softmax, rows: np.ndarray) -> np.ndarray:
    return output.probabilities(network.forward(rows))
