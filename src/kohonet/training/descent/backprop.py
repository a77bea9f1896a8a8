"""Training any chain of layers by backpropagation: steepest descent, Adam or L-BFGS."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from kohonet.layers.base import Chain, Layer
from kohonet.layers.dense import Dense, Relu
from kohonet.progress import track
from kohonet.rows.rows import Batch
from kohonet.rows.splits import hold_out
from kohonet.training.descent.dense_objective import DenseObjective
from kohonet.training.descent.objective import Objective, Penalty

DIVERGED = 100  # times the first loss: no run that learns climbs this high
PROBE_ROWS = 200


@dataclass(frozen=True)
class Descent:
    """How to train. An iteration of L-BFGS counts as an epoch."""

    solver: str = "adam"  # or "sgd", which is steepest descent, or "lbfgs"
    max_epochs: int = 200
    learning_rate: float = 0.01
    batch_size: int = 200
    early_stopping: bool = False  # watch held-out rows, and keep the weights best for them
    validation_fraction: float = 0.1
    patience: int = 10  # epochs in which the watched loss must fall by `tol`
    tol: float = 1e-4
    anneal: bool = False  # lower the rate in a line, to nothing after the last epoch
    shake: Callable[[np.ndarray], np.ndarray] | None = None  # the features, anew for each epoch


def dense_layers(sizes: Sequence[int], rng: np.random.Generator) -> list[Layer]:
    """A fresh perceptron from `sizes[0]` inputs to `sizes[-1]` scores, with Glorot's start."""
    layers: list[Layer] = []
    for n_inputs, n_outputs in pairwise(sizes):
        drawn = rng.uniform(-1, 1, (n_inputs + 1, n_outputs)) * np.sqrt(6 / (n_inputs + n_outputs))
        layers += [Dense(drawn[1:].astype(np.float32), drawn[0].astype(np.float32)), Relu()]
    return layers[:-1]


def weight_decay(network: Layer, strength: float) -> list[Penalty]:
    """The usual penalty: the weights of every dense layer toward zero, and no bias."""
    dense = [leaf for leaf in network.leaves() if isinstance(leaf, Dense)]
    return [Penalty(leaf, "weights", strength) for leaf in dense]


def backpropagate(
    network: Chain,
    batch: Batch,
    descent: Descent,
    rng: np.random.Generator,
    penalties: Sequence[Penalty] = (),
) -> np.ndarray:
    """Train every layer in place, from the weights that it has. Return each epoch's loss.

    The loss is (the labelled rows' cross-entropies + the penalties) / rows, with the rows' weights
    scaled to a mean of 1. So a penalty of a given strength matters less as rows are added.
    """
    batch, held = batch.labelled(), None
    batch = replace(batch, weights=batch.weights / np.float32(batch.weights.mean(dtype=float)))
    if descent.early_stopping:
        batch, held = hold_out(batch, descent.validation_fraction, rng)
    kind = DenseObjective if DenseObjective.suits(network) else Objective
    objective = kind(network, penalties, len(batch))
    with np.errstate(over="ignore", invalid="ignore"):  # the watch reports divergence
        watch = _Watch(objective, descent, batch, held)
        if descent.solver == "lbfgs":
            _run_lbfgs(objective, batch, descent, watch)
        else:
            _run_steps(objective, batch, descent, watch, rng)
        watch.finish()
    objective.release()
    return np.array(watch.losses)


class _Watch:
    """Keeps the loss curve, and says when to stop."""

    def __init__(
        self, objective: Objective, descent: Descent, batch: Batch, held: Batch | None
    ) -> None:
        self.objective, self.descent, self.held = objective, descent, held
        self.probe = batch[:: -(-len(batch) // PROBE_ROWS)]
        self.ceiling = DIVERGED * max(self._probed(), 1)
        self.losses: list[float] = []
        self.best, self.best_values, self.waited = np.inf, objective.values.copy(), 0

    def is_done(self, loss: float) -> bool:
        self._check(loss)
        self.losses.append(loss)
        watched = loss if self.held is None else self.objective.loss(self.held) / len(self.held)
        self.waited = 0 if watched < self.best - self.descent.tol else self.waited + 1
        if watched < self.best:
            self.best = watched
            if self.held is not None:
                self.best_values[:] = self.objective.values
        return self.waited >= self.descent.patience

    def finish(self) -> None:
        self._check(self._probed())  # an epoch's loss is met before its last step
        if self.held is not None:
            self.objective.values[:] = self.best_values

    def _probed(self) -> float:
        loss = self.objective.loss(self.probe)
        return loss / max(self.probe.weights.sum(), len(self.probe)) + self.objective.penalty()[0]

    def _check(self, loss: float) -> None:
        if not loss < self.ceiling:
            raise ValueError("The training diverged; lower learning_rate, or scale the columns.")


def _run_steps(
    objective: Objective, batch: Batch, descent: Descent, watch: _Watch, rng: np.random.Generator
) -> None:
    size = int(min(descent.batch_size, len(batch)))
    for epoch in track(range(descent.max_epochs), "Backpropagating"):
        rate = descent.learning_rate * (1 - descent.anneal * epoch / descent.max_epochs)
        order = rng.permutation(len(batch))
        rows = replace(batch, features=descent.shake(batch.features)) if descent.shake else batch
        loss = objective.descend(rows, order, size, rate, descent.solver == "adam")
        if watch.is_done(loss / len(batch) + objective.penalty()[0]):
            break


def _run_lbfgs(objective: Objective, batch: Batch, descent: Descent, watch: _Watch) -> None:
    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        objective.values[:] = values
        loss, (penalty, pulls) = objective.differentiate(batch), objective.penalty()
        return loss / len(batch) + penalty, (objective.gradient / len(batch) + pulls).astype(float)

    def after_iteration(intermediate_result: OptimizeResult) -> None:
        if watch.is_done(intermediate_result.fun):
            raise StopIteration

    objective.values[:] = minimize(
        loss_and_gradient,
        objective.values.astype(float),
        method="L-BFGS-B",
        jac=True,
        callback=after_iteration,
        options={"maxiter": descent.max_epochs},
    ).x
