"""The fuzzy multilayer perceptron."""

from typing import Any, ClassVar

import numpy as np

from kohonet.estimators.mlp import MLPClassifier
from kohonet.estimators.settings import whole
from kohonet.layers.base import Layer
from kohonet.training.fuzzy_sets import place_fuzzy_sets
from kohonet.training.rows import Rows


class FuzzyMLPClassifier(MLPClassifier):
    """An MLP that reads each number as its degrees of membership in sets such as low and high.

    Parameters
    ----------
    n_memberships : the Gaussian functions of each number column. A category has one.

    The others, and the attributes, are `MLPClassifier`'s.
    """

    _rules: ClassVar = {**MLPClassifier._rules, "n_memberships": whole(2, 100)}

    def __init__(
        self,
        hidden_layer_sizes: tuple[int, ...] | int = (100,),
        *,
        n_memberships: int = 3,
        solver: str = "adam",
        max_epochs: int = 200,
        learning_rate: float | str = "auto",
        batch_size: int = 200,
        alpha: float = 1.0,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        patience: int = 10,
        scale: str | None = "standard",
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            hidden_layer_sizes,
            solver=solver,
            max_epochs=max_epochs,
            learning_rate=learning_rate,
            batch_size=batch_size,
            alpha=alpha,
            early_stopping=early_stopping,
            validation_fraction=validation_fraction,
            patience=patience,
            scale=scale,
            class_weight=class_weight,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.n_memberships = n_memberships

    def _fixed_layers(self, rows: Rows, rng: np.random.Generator) -> list[Layer]:
        fill = rows.encoder.fill()
        features = fill.forward(rows.all().features)
        is_flag = np.append(rows.encoder.is_text, np.ones(len(fill.flagged), bool))
        return [fill, place_fuzzy_sets(features, is_flag, self.n_memberships)]
