"""The branch of small grids, which finds thresholds and the rules that they make together."""

import numpy as np

from kohonet.kernels.boosting import CROSS_ENTROPY, SQUARES
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.grids import Grids
from kohonet.layers.linear import Linear
from kohonet.training.radial.boosting import Booster, Stage
from kohonet.training.radial.examples import Examples

MOST_CLASSES = 30  # a grid holds a value a cell for each, and they all share its few cuts
COARSE = Stage(n_cuts=6, rate=0.08, most_rounds=260)
FINE = Stage(n_cuts=8, rate=0.15, most_rounds=500)  # for a target with little noise and much detail
LONGEST_STEP = 0.3  # the rate, however great the haste
USUAL_CLASSES = 3  # more take fewer and longer steps, to bound the time and the model's size


class GridBranch:
    def __init__(self, examples: Examples, haste: float, rng: np.random.Generator) -> None:
        """With `haste` above 1, it takes so many times fewer and longer steps."""
        targets, n_outputs = examples.targets, examples.targets.shape[1]
        self.is_binary = n_outputs == 2  # one log-odds serves both classes
        self.has_many_classes = n_outputs > USUAL_CLASSES
        self.haste = max(haste, (n_outputs / USUAL_CLASSES) ** 0.5)
        self.outputs = np.array([[-0.5, 0.5]] if self.is_binary else np.eye(n_outputs), np.float32)
        loss = SQUARES if examples.are_numbers else CROSS_ENTROPY
        self.booster = Booster(examples, targets[:, self.is_binary :], loss, rng)
        self.grow(COARSE)

    def grow(self, stage: Stage) -> None:
        rate = min(stage.rate * self.haste, LONGEST_STEP)
        rounds = int(stage.most_rounds / self.haste)
        n_cuts = COARSE.n_cuts if self.has_many_classes else stage.n_cuts
        if self.booster.is_improving:
            self.booster.grow(Stage(n_cuts, rate, rounds, stage.damping))

    @property
    def held_out(self) -> np.ndarray:
        return self.booster.held_out @ self.outputs

    @property
    def bias(self) -> np.ndarray:
        return self.booster.start @ self.outputs

    @property
    def first_grids(self) -> list[Grids]:
        """Those that did not see the first fold."""
        return [grids for sequence in self.booster.sequences[:1] for grids in sequence.stages]

    def layers(self, share: float) -> list[Layer]:
        """What is added to the bias, times `share`; nothing if no grid gained anything."""
        stages: list[Layer] = [*self.booster.layers(share)]
        return [Chain([Sum(stages), Linear(self.outputs)])] if stages and self.is_binary else stages
