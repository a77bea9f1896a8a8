"""The yardstick of a comparison."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from kohonet.estimators.base import Classifier
from kohonet.rows.rows import Rows


@dataclass(repr=False, eq=False)
class Forest(Classifier):
    """scikit-learn's random forest at its defaults, behind the encoder that the networks have."""

    random_state: Any = None
    n_jobs: int | None = None

    scale, class_weight, verbose = "standard", None, False

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        batch = rows.all().labelled()
        self.trees_ = RandomForestClassifier(random_state=self.random_state, n_jobs=self.n_jobs)
        self.trees_.fit(rows.encoder.fill().forward(batch.features), batch.labels, batch.weights)

    def predict(self, X: Any) -> np.ndarray:
        features = self.map_rows(X, self.fitted_encoder().fill().forward, cost=0)
        return self.classes_[self.trees_.predict(features)]
