"""The plain models that a comparison sets beside the networks. They read tables as those do."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import RidgeCV

from kohonet.estimators.classifier import Classifier
from kohonet.estimators.estimator import Estimator
from kohonet.estimators.som import SelfOrganizingMap
from kohonet.rows.rows import Rows


@dataclass(repr=False, eq=False)
class Forest(Classifier):
    """scikit-learn's random forest at its defaults."""

    random_state: Any = None
    n_jobs: int | None = None

    scale, class_weight, verbose = "standard", None, False

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        batch = rows.all().labelled()
        self.trees_ = RandomForestClassifier(random_state=self.random_state, n_jobs=self.n_jobs)
        self.trees_.fit(rows.encoder.fill().forward(batch.features), batch.labels, batch.weights)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.trees_.predict(_features(self, X))]


@dataclass(repr=False, eq=False)
class _NumberYardstick(RegressorMixin, Estimator):
    random_state: Any = None
    n_jobs: int | None = None

    scale, verbose = "standard", False

    def _peer(self) -> Any:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with self._fitting() as rng:
            self._survey(rng, X, None, sample_weight)
        self.peer_ = self._peer().fit(_features(self, X), y, sample_weight=sample_weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.peer_.predict(_features(self, X))


class NumberForest(_NumberYardstick):
    def _peer(self) -> Any:
        return RandomForestRegressor(random_state=self.random_state, n_jobs=self.n_jobs)


class Linear(_NumberYardstick):
    def _peer(self) -> Any:
        return RidgeCV(np.geomspace(1e-3, 1e4, 15))


@dataclass(repr=False, eq=False)
class CellMeans(RegressorMixin, BaseEstimator):
    """A map that never sees the target. A row's answer is the mean of its cell's training rows."""

    n_prototypes: int | None = None
    random_state: Any = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        som = SelfOrganizingMap(random_state=self.random_state, n_jobs=self.n_jobs)
        if self.n_prototypes is not None:
            n_lines = max(1, int(self.n_prototypes**0.5))
            som.set_params(shape=(n_lines, round(self.n_prototypes / n_lines)))
        self.som_ = som.fit(X, sample_weight=sample_weight)
        self.n_neurons_ = int(np.prod(som.shape_))
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        cells, mean = 1 + som.predict(X), np.average(y, weights=weights)  # 0 is for no cell
        totals, sizes = (np.bincount(cells, w, 1 + self.n_neurons_) for w in (weights * y, weights))
        self.means_ = np.divide(totals, sizes, out=np.full(len(sizes), mean), where=sizes > 0)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.means_[1 + self.som_.predict(X)]


def _features(model: Estimator, X: Any) -> np.ndarray:
    return model.map_rows(X, model.fitted_encoder().fill().forward, cost=0)
