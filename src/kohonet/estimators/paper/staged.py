"""What the paper's four networks share: their settings, their common stages, and `refine`."""

from dataclasses import KW_ONLY, dataclass, replace
from math import ceil
from typing import Any, ClassVar

import numpy as np

from kohonet.estimators.classifier import PrototypeClassifier
from kohonet.estimators.mlp import LAYER_SIZES
from kohonet.estimators.settings import AUTO, FLAG, POSITIVE, one_of, whole
from kohonet.estimators.shared_docs import with_shared_docs
from kohonet.layers.activation import Activation
from kohonet.layers.base import Chain, Layer
from kohonet.layers.grid import LONGEST_SIDE, Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch, Rows
from kohonet.training.blending import blended
from kohonet.training.descent.backprop import Descent
from kohonet.training.maps.kohonen import Trained, train_kohonen
from kohonet.training.maps.schedule import Schedule
from kohonet.training.maps.starts import principal_start, sampled_start, uniform_start
from kohonet.training.paper.head import Frozen, mean_targets, start_head, train_head
from kohonet.training.paper.refine import refine, typical_lag
from kohonet.training.paper.sizes import choose_size
from kohonet.training.paper.skew import straighten

STEP_ROWS, EPOCH_STEPS = (200, 1000), 125  # on a long table, steps grow until threads share them
FEWEST_STEPS, USUAL_EPOCHS, FEWEST_EPOCHS = 200, 20, 5
LONG_TABLE = 12_000  # rows; beyond this, epochs fall as the prototypes grow, so time stays linear
RATES = {"adam": 0.1, "sgd": 1.0, "lbfgs": 1.0}  # of the perceptron's own stage
DENSITIES = {True: 0.3, False: 0.8}  # by `refine`: prototypes that labels never move must be more
PROTOTYPES = whole(1, LONGEST_SIDE)

network_docs = with_shared_docs(
    staged="""
    n_prototypes : int or "auto", default="auto"
        The Kohonen layer's neurons; "auto" chooses among three sizes on held-out rows.
    refine : bool, default=True
        Whether to straighten skewed columns first, and to end by training a metric and all layers
        together. False is the paper's stages alone.
    algorithm : {"batch", "wtm", "wta"}, default="batch"
        How the Kohonen layer trains.
    init : {"sample", "pca", "uniform"}, default="sample"
        Its start: random rows, principal components, or the paper's weights in (0, 1).
    kohonen_epochs : int, default=15
        Its passes over the rows.
    hidden_layer_sizes : tuple of int or "auto", default="auto"
        The perceptron's hidden layers; "auto" is one, a quarter of the prototypes.
    output_init : {"mean_target", "random"}, default="mean_target"
        The start of the direct weights to the outputs.
    solver : {"adam", "sgd", "lbfgs"}, default="adam"
        Of the perceptron's own stage; "sgd" is steepest descent.
    max_epochs : int or "auto", default="auto"
        Of backpropagation; "auto" is 20, with more on a small table and fewer on a long one.
    """,
    width="""
    width : float or "auto", default="auto"
        The activation's sigma, a distance between scaled rows; "auto" finds it from them.
    """,
    fitted="""
    <scaling>
    <class_weight>
    <running>

    Attributes
    ----------
    prototypes_ : ndarray of shape (prototypes, features)
        In the table's units.
    kohonen_errors_ : ndarray of shape (kohonen_epochs,)
        The Kohonen layer's quantization error in each epoch.
    loss_curve_ : ndarray of shape (epochs,)
        The loss in each epoch of backpropagation.
    n_epochs_ : int
        The number of those epochs.
    """,
)


# As dataclasses, the networks inherit these parameters in the form that scikit-learn inspects.
@dataclass(repr=False, eq=False)
class StagedClassifier(PrototypeClassifier):
    """A Kohonen layer and a perceptron, trained in turn."""

    n_prototypes: int | str = "auto"
    _: KW_ONLY
    refine: bool = True
    algorithm: str = "batch"
    init: str = "sample"
    kohonen_epochs: int = 15
    hidden_layer_sizes: tuple[int, ...] | int | str = "auto"
    output_init: str = "mean_target"
    solver: str = "adam"
    max_epochs: int | str = "auto"
    scale: str | None = "standard"
    transforms: Any = None
    class_weight: Any = None
    random_state: Any = None
    n_jobs: int | None = None
    verbose: bool = False

    _state: ClassVar = {"loss_curve": "loss_curve_", "kohonen_errors": "kohonen_errors_"}
    _rules: ClassVar = {
        "n_prototypes": AUTO | PROTOTYPES,
        "refine": FLAG,
        "init": one_of("sample", "pca", "uniform"),
        "kohonen_epochs": whole(),
        "width": AUTO | POSITIVE,
        "hidden_layer_sizes": AUTO | LAYER_SIZES,
        "output_init": one_of("mean_target", "random"),
        "solver": one_of(*RATES),
        "max_epochs": AUTO | whole(),
    }

    def _stages(self, batch: Batch, rng: np.random.Generator) -> list[Layer]:
        """The paper's network, trained: a Kohonen layer, what follows it, and the perceptron."""
        raise NotImplementedError

    def _train(self, rows: Rows, rng: np.random.Generator) -> Chain:
        fill, batch = rows.encoder.fill(), rows.all()
        if not len(batch.labelled()):
            raise ValueError("Every labelled row has weight zero, so there is nothing to learn.")
        batch = replace(batch, features=fill.forward(batch.features))
        if not self.refine:
            kohonen, *rest = self._stages(batch, rng)
            assert isinstance(kohonen, Kohonen)
            self.prototypes_ = rows.encoder.decode(kohonen.prototypes[:, : rows.n_features])
            return Chain([fill, kohonen, *rest])

        is_text = np.append(rows.encoder.is_text, np.ones(len(fill.flagged), bool))
        curves = straighten(batch, is_text, rng)
        straight = replace(batch, features=curves.forward(batch.features))
        staged = self._stages(straight, rng)
        descent = self._descent(batch.labelled())
        descent = replace(descent, max_epochs=max(1, descent.max_epochs - self.n_epochs_))
        metric, prototypes, losses = refine(staged, straight, is_text, descent, rng)
        self.loss_curve_: np.ndarray = np.append(self.loss_curve_, losses)
        prototypes = curves.inverse(prototypes).astype(np.float32)
        prototypes = blended(prototypes, batch.features, rng, of_cells=False)
        self.prototypes_ = rows.encoder.decode(prototypes[:, : rows.n_features])
        kohonen = Kohonen(metric.forward(curves.forward(prototypes)))
        return Chain([fill, curves, metric, kohonen, *staged[1:]])

    @property
    def n_epochs_(self) -> int:
        return len(self.loss_curve_)

    def _size(self, batch: Batch, rng: np.random.Generator) -> int:
        if isinstance(self.n_prototypes, str):
            return choose_size(batch.labelled(), len(self.classes_), DENSITIES[self.refine], rng)
        return int(self.n_prototypes)

    def _start(self, batch: Batch, grid: Grid, rng: np.random.Generator) -> Kohonen:
        if self.init == "pca":
            return Kohonen(principal_start(batch, grid, rng))
        start = sampled_start if self.init == "sample" else uniform_start
        return Kohonen(start(batch, len(grid), rng))

    def _schedule(self, grid: Grid) -> Schedule:
        return Schedule(self.kohonen_epochs, max(grid.shape) / 4, 0, self.algorithm)

    def _train_line(self, batch: Batch, size: int, rng: np.random.Generator) -> Trained:
        line = Grid(1, size)
        return train_blended(batch, self._start(batch, line, rng), line, self._schedule(line), rng)

    def _perceptron(self, front: list[Layer], batch: Batch, rng: np.random.Generator) -> Layer:
        """Train a perceptron on the outputs of the frozen layers."""
        frozen, labelled = Chain(front), batch.labelled()
        direct = mean_targets(frozen, labelled, len(self.classes_))
        if self.output_init == "random":
            direct = rng.random(direct.shape)
        sizes = self.hidden_layer_sizes
        if isinstance(sizes, str):
            sizes = max(3, front[0].n_neurons // 4)
        head = start_head(direct, np.ravel(sizes).tolist(), rng)
        descent = replace(
            self._descent(labelled), solver=self.solver, learning_rate=RATES[self.solver]
        )
        if self.refine:  # which trains the perceptron on, in the other epochs
            descent = replace(descent, max_epochs=descent.max_epochs // 10)
        self.loss_curve_ = train_head(Frozen(frozen), head, labelled, descent, rng)
        return head

    def _descent(self, labelled: Batch) -> Descent:
        n_steps = ceil(len(labelled) / np.clip(len(labelled) / EPOCH_STEPS, *STEP_ROWS))
        n_epochs = self.max_epochs
        if isinstance(n_epochs, str):
            usual = round(USUAL_EPOCHS * min(1, LONG_TABLE / len(labelled)) ** (2 / 3))
            n_epochs = max(usual, FEWEST_EPOCHS, FEWEST_STEPS // n_steps)
        size = ceil(len(labelled) / n_steps)
        return Descent("adam", n_epochs, batch_size=size, patience=n_epochs + 1, anneal=True)


def train_blended(
    batch: Batch, start: Kohonen, grid: Grid, schedule: Schedule, rng: np.random.Generator
) -> Trained:
    """Train a Kohonen layer, and leave no neuron standing for one or two rows."""
    trained = train_kohonen(batch, start, grid, schedule, rng)
    return trained._replace(layer=Kohonen(blended(trained.layer.prototypes, batch.features, rng)))


def activation_for(
    kohonen: Kohonen, width: float | str, batch: Batch, rng: np.random.Generator, share: float = 1
) -> Activation:
    """One width for all neurons. "auto" is a `share` of their typical lag behind the winner."""
    width = share * typical_lag(kohonen, batch, rng) if isinstance(width, str) else width
    return Activation(np.full(kohonen.n_neurons, np.log(width), np.float32))
