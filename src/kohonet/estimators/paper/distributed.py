"""The distributed hybrid network: section 3 of the paper."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kohonet.estimators.paper.staged import StagedClassifier, activation_for, network_docs
from kohonet.estimators.settings import NONE, between
from kohonet.layers.activation import GroupMean
from kohonet.layers.base import Layer
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.training.blending import FEWEST_ROWS, blends_near, distinct
from kohonet.training.maps.kohonen import Trained

# By `refine`. Unless training sorts them out, a group's far neurons blur its mean.
WIDTH_SHARES = {True: 1.0, False: 0.3}


@network_docs
@dataclass(repr=False, eq=False, kw_only=True)
class DistributedKohonenClassifier(StagedClassifier):
    """A group of Kohonen neurons for each class, each group's mean activation, and a perceptron.

    Parameters
    ----------
    <staged>
    reduction : float, optional
        A class of S rows gets `reduction * S` neurons, at least one. Without it, each class gets
        one of the `n_prototypes`, and the rest go by the square roots of the classes' sizes.
    <width>
    <fitted>
    prototype_labels_ : ndarray of shape (prototypes,)
        Each prototype's class.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import DistributedKohonenClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = DistributedKohonenClassifier(reduction=0.04, random_state=0).fit(X, y)
    >>> model.prototype_labels_.tolist()
    [0, 0, 1, 1, 2, 2]
    """

    reduction: float | None = None
    width: float | str = "auto"

    _state: ClassVar = {"prototype_labels": "prototype_labels_"}
    _rules: ClassVar = StagedClassifier._rules | {"reduction": NONE | between(0, 1)}

    def _stages(self, batch: Batch, rng: np.random.Generator) -> list[Layer]:
        # 1. The rows are divided by class, and each class gets a group of neurons.
        labels, counts = np.unique(batch.labelled().labels, return_counts=True)
        sizes = self._group_sizes(counts, batch, rng)
        self.prototype_labels_ = self.classes_[labels].repeat(sizes)
        # 2. Each group trains on its own class alone.
        groups = [
            self._train_group(batch, label, int(size), rng)
            for label, size in zip(labels, sizes, strict=True)
        ]
        kohonen = Kohonen(np.vstack([group.layer.prototypes for group in groups]))
        self.kohonen_errors_ = np.average([group.errors for group in groups], 0, counts)
        # 3. The perceptron trains on one input a class: its group's mean activation.
        activation = activation_for(kohonen, self.width, batch, rng, WIDTH_SHARES[self.refine])
        front = [kohonen, activation, GroupMean(sizes)]
        return [*front, self._perceptron(front, batch, rng)]

    def _train_group(
        self, batch: Batch, label: int, size: int, rng: np.random.Generator
    ) -> Trained:
        own = batch[batch.labels == label]
        group = self._train_line(own, size, rng)
        if len(distinct(own.features)) >= FEWEST_ROWS:
            return group
        # So small a class can hide only among the nearest rows of others.
        rows = batch.features[distinct(batch.features)]
        return group._replace(layer=Kohonen(blends_near(group.layer.prototypes, rows, rng)))

    def _group_sizes(
        self, counts: np.ndarray, batch: Batch, rng: np.random.Generator
    ) -> np.ndarray:
        if self.reduction is not None:
            if self.n_prototypes != "auto":
                raise ValueError("Give reduction or n_prototypes, not both.")
            return np.maximum(1, np.round(self.reduction * counts)).astype(int)
        spare = max(0, self._size(batch, rng) - len(counts))
        ends = np.round(spare * np.sqrt(counts).cumsum() / np.sqrt(counts).sum()).astype(int)
        return 1 + np.diff(ends, prepend=0)
