"""The fuzzy multilayer perceptron."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from kohonet.estimators.mlp import PARAMETERS, MLPClassifier
from kohonet.estimators.settings import whole
from kohonet.estimators.shared_docs import with_shared_docs
from kohonet.layers.base import Chain
from kohonet.layers.dense import Dense
from kohonet.rows.rows import Rows
from kohonet.rows.threads import blocks
from kohonet.training.blending import column_bounds
from kohonet.training.paper.fuzzy_sets import limit_to_range, place_fuzzy_sets

PLACING_ROWS = 20_000
STRETCH = 2.0  # of a number's memberships, which vary less than a scaled column


@with_shared_docs(perceptron=PARAMETERS)
class FuzzyMLPClassifier(MLPClassifier):
    """An MLP that reads each number as its degrees of membership in sets such as low and high.

    Parameters
    ----------
    n_memberships : int, default=3
        The Gaussian functions of each number column. A category has one.
    alpha : float, default=3.0
        The L2 penalty, set against the sum of the rows' losses. More inputs need a higher one.
    <perceptron>

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import FuzzyMLPClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = FuzzyMLPClassifier((8,), random_state=0).fit(X[::2], y[::2])
    >>> model.n_neurons_  # 4 x 3 membership functions, 8 hidden units and 3 outputs
    23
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
        alpha: float = 3.0,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        patience: int = 10,
        scale: str | None = "standard",
        transforms: Any = None,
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
            transforms=transforms,
            class_weight=class_weight,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
        )
        self.n_memberships = n_memberships

    def _train(self, rows: Rows, rng: np.random.Generator) -> Chain:
        fill, batch = rows.encoder.fill(), rows.all()
        is_flag = np.append(rows.encoder.is_text, np.ones(len(fill.flagged), bool))
        sample = fill.forward(batch.sample(PLACING_ROWS, rng).features)
        bounds = column_bounds(sample, rng)
        sets = place_fuzzy_sets(sample, bounds, is_flag, self.n_memberships)
        fuzzifier = Chain([fill, limit_to_range(bounds, is_flag), sets])

        # Memberships train best when centred and stretched; the first layer then absorbs both.
        batch = batch.labelled()
        inputs = _memberships(fuzzifier, batch.features)
        means = inputs.mean(axis=0, dtype=float).astype(np.float32)
        gains = np.where(is_flag[sets.sources], 1, STRETCH).astype(np.float32)
        inputs -= means
        inputs *= gains
        first, *others = self._trained_perceptron(replace(batch, features=inputs), rng)
        assert isinstance(first, Dense)
        weights = first.weights * gains[:, None]
        return Chain([*fuzzifier.layers, Dense(weights, first.bias - means @ weights), *others])


def _memberships(fuzzifier: Chain, rows: np.ndarray) -> np.ndarray:
    memberships = np.empty((len(rows), fuzzifier.n_neurons), np.float32)
    for run in blocks(len(rows), 0, fuzzifier.width):
        memberships[run] = fuzzifier.forward(rows[run])
    return memberships
