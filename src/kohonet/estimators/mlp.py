"""The multilayer perceptron."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from kohonet.estimators.classifier import Classifier
from kohonet.estimators.settings import (
    AUTO,
    FLAG,
    NEURONS,
    NOT_NEGATIVE,
    POSITIVE,
    Rule,
    between,
    one_of,
    whole,
)
from kohonet.estimators.shared_docs import with_shared_docs
from kohonet.layers.base import Chain, Layer
from kohonet.rows.rows import Batch, Rows
from kohonet.training.descent.backprop import Descent, backpropagate, dense_layers, weight_decay

MOST_WEIGHTS = 100_000_000
FEW_ROWS = 100  # below this the penalty shrinks, or it would outweigh a truth table
RATES = {"adam": 0.01, "sgd": 0.3, "lbfgs": 1.0}  # L-BFGS finds its own

LAYER_SIZES = NEURONS | Rule(
    lambda value: isinstance(value, tuple | list | np.ndarray) and all(map(NEURONS.allows, value)),
    "a tuple of them",
)

PARAMETERS = """
    hidden_layer_sizes : tuple of int, default=(100,)
        The neurons of each hidden layer; () is logistic regression.
    solver : {"adam", "sgd", "lbfgs"}, default="adam"
        "sgd" is steepest descent. An iteration of "lbfgs" counts as an epoch.
    max_epochs : int, default=200
        The most passes over the rows.
    learning_rate : float or "auto", default="auto"
        The first rate, which falls in a line to nothing. "auto" is 0.01, or 0.3 for "sgd".
    batch_size : int, default=200
        The rows of one step.
    early_stopping : bool, default=False
        Whether to hold rows out, stop when their loss no longer falls, and keep the weights that
        were best for them.
    validation_fraction : float, default=0.1
        The share of each class that early stopping holds out, in whole groups.
    patience : int, default=10
        The epochs in which the watched loss must fall.
    <scaling>
    <class_weight>
    <running>

    Attributes
    ----------
    loss_curve_ : ndarray of shape (epochs,)
        The mean cross-entropy on the training rows, with the penalty.
    n_epochs_ : int
        The epochs run.
    """


@with_shared_docs(perceptron=PARAMETERS)
class MLPClassifier(Classifier):
    """Layers of rectified units and a softmax, trained by backpropagation.

    Parameters
    ----------
    alpha : float, default=0.3
        The L2 penalty, set against the sum of the rows' losses.
    <perceptron>

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import MLPClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = MLPClassifier((8,), random_state=0).fit(X[::2], y[::2])
    >>> model.n_neurons_, bool(model.score(X[1::2], y[1::2]) > 0.9)
    (11, True)
    """

    _state: ClassVar = {"loss_curve": "loss_curve_"}
    _rules: ClassVar = {
        "hidden_layer_sizes": LAYER_SIZES,
        "solver": one_of(*RATES),
        "learning_rate": AUTO | POSITIVE,
        "batch_size": whole(),
        "alpha": NOT_NEGATIVE,
        "early_stopping": FLAG,
        "validation_fraction": between(0, 1),
        "patience": whole(),
    }

    def __init__(
        self,
        hidden_layer_sizes: tuple[int, ...] | int = (100,),
        *,
        solver: str = "adam",
        max_epochs: int = 200,
        learning_rate: float | str = "auto",
        batch_size: int = 200,
        alpha: float = 0.3,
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
        self.hidden_layer_sizes = hidden_layer_sizes
        self.solver = solver
        self.max_epochs = max_epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.alpha = alpha
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.scale = scale
        self.transforms = transforms
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def n_epochs_(self) -> int:
        return len(self.loss_curve_)

    def _train(self, rows: Rows, rng: np.random.Generator) -> Chain:
        fill, batch = rows.encoder.fill(), rows.all().labelled()
        batch = replace(batch, features=fill.forward(batch.features))
        return Chain([fill, *self._trained_perceptron(batch, rng)])

    def _trained_perceptron(self, batch: Batch, rng: np.random.Generator) -> list[Layer]:
        hidden = np.ravel(self.hidden_layer_sizes).tolist()
        sizes = [batch.features.shape[1], *hidden, len(self.classes_)]
        if sum(n_inputs * n_outputs for n_inputs, n_outputs in pairwise(sizes)) > MOST_WEIGHTS:
            raise ValueError(f"These layers need more than {MOST_WEIGHTS:,} weights, the limit.")
        perceptron = Chain(dense_layers(sizes, rng))
        penalties = weight_decay(perceptron, self.alpha * min(1, len(batch) / FEW_ROWS))
        self.loss_curve_ = backpropagate(perceptron, batch, self._descent(), rng, penalties)
        return perceptron.layers

    def _descent(self) -> Descent:
        rate = RATES[self.solver] if isinstance(self.learning_rate, str) else self.learning_rate
        # While the rate is still high, a level training loss says nothing.
        may_stop = self.early_stopping or self.solver == "lbfgs"
        return Descent(
            self.solver,
            self.max_epochs,
            rate,
            self.batch_size,
            self.early_stopping,
            self.validation_fraction,
            self.patience if may_stop else self.max_epochs + 1,
            anneal=True,
        )
