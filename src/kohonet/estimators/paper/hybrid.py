"""The hybrid Kohonen network: section 1 of the paper."""

from dataclasses import dataclass

import numpy as np

from kohonet.estimators.paper.staged import StagedClassifier, activation_for, network_docs
from kohonet.layers.base import Layer
from kohonet.rows.rows import Batch


@network_docs
@dataclass(repr=False, eq=False, kw_only=True)
class HybridKohonenClassifier(StagedClassifier):
    """A line of Kohonen neurons, their activations, and a perceptron.

    Parameters
    ----------
    <staged>
    <width>
    <fitted>

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import HybridKohonenClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = HybridKohonenClassifier(6, random_state=0).fit(X[::2], y[::2])
    >>> model.prototypes_.shape, bool(model.score(X[1::2], y[1::2]) > 0.9)
    ((6, 4), True)
    """

    width: float | str = "auto"

    def _stages(self, batch: Batch, rng: np.random.Generator) -> list[Layer]:
        # 1. The Kohonen layer trains without labels, and is frozen.
        kohonen, self.kohonen_errors_, _ = self._train_line(batch, self._size(batch, rng), rng)
        # 2. The winner's output becomes 1, and the others fall between 0 and 1.
        front: list[Layer] = [kohonen, activation_for(kohonen, self.width, batch, rng)]
        # 3. The perceptron trains on them, from each neuron's mean target.
        return [*front, self._perceptron(front, batch, rng)]
