"""The hybrid Kohonen network: section 1 of the paper."""

from dataclasses import dataclass

import numpy as np

from kohonet.estimators.paper.staged import StagedClassifier, activation_for
from kohonet.layers.base import Layer
from kohonet.rows.rows import Batch


@dataclass(repr=False, eq=False, kw_only=True)
class HybridKohonenClassifier(StagedClassifier):
    """A line of Kohonen neurons, their activations, and a perceptron.

    It takes the parameters of `StagedClassifier`, and:

    width : the activation's sigma, a distance between scaled rows; "auto" finds it from them.
    """

    width: float | str = "auto"

    def _stages(self, batch: Batch, rng: np.random.Generator) -> list[Layer]:
        # 1. The Kohonen layer trains without labels, and is frozen.
        kohonen, self.kohonen_errors_, _ = self._train_line(batch, self._size(batch, rng), rng)
        # 2. The winner's output becomes 1, and the others fall between 0 and 1.
        front: list[Layer] = [kohonen, activation_for(kohonen, self.width, batch, rng)]
        # 3. The perceptron trains on them, from each neuron's mean target.
        return [*front, self._perceptron(front, batch, rng)]
