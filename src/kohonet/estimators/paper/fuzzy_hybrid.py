"""The fuzzy hybrid network: section 4 of the paper."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from kohonet.estimators.paper.staged import PROTOTYPES, StagedClassifier, network_docs
from kohonet.estimators.settings import AUTO, between
from kohonet.layers.base import Layer
from kohonet.rows.rows import Batch
from kohonet.training.cmeans import blend_centres, fuzzy_c_means
from kohonet.training.maps.kmeans import k_means

# The Kohonen neurons only place a row for the clusters, which do the work of prototypes.
MOST_AUTOMATIC_NEURONS = 48
CLUSTERED_ROWS, CLUSTERING_EPOCHS = 10_000, 30
# So many, with so many a class, cover the rows from any start; a careful one takes a second.
MANY_CLUSTERS, MANY_A_CLASS = 100, 5


@network_docs
@dataclass(repr=False, eq=False, kw_only=True)
class FuzzyKohonenClassifier(StagedClassifier):
    """Distances to Kohonen neurons, that vector's memberships in fuzzy clusters, and a perceptron.

    Parameters
    ----------
    <staged>
    n_clusters : int or "auto", default="auto"
        The centres of C-means; "auto" is `n_prototypes`, or the size chosen for it.
    fuzziness : float or "auto", default="auto"
        The exponent m of C-means; nearer to 1, memberships are crisper. "auto" is 1.5, and less
        from eight classes on, which fuzzier clusters would blur together.
    <fitted>

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from kohonet import FuzzyKohonenClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = FuzzyKohonenClassifier(6, n_clusters=5, random_state=0).fit(X, y)
    >>> model.n_neurons_  # 6 prototypes, 5 centres, 3 hidden units and 3 outputs
    17
    """

    n_clusters: int | str = "auto"
    fuzziness: float | str = "auto"

    _rules: ClassVar = StagedClassifier._rules | {
        "n_clusters": AUTO | PROTOTYPES,
        "fuzziness": AUTO | between(1),
    }

    def _stages(self, batch: Batch, rng: np.random.Generator) -> list[Layer]:
        size = self._size(batch, rng)
        n_neurons = min(size, MOST_AUTOMATIC_NEURONS) if self.n_prototypes == "auto" else size
        n_clusters = size if isinstance(self.n_clusters, str) else self.n_clusters
        fuzziness = self.fuzziness
        if isinstance(fuzziness, str):
            fuzziness = 1 + 1 / max(2, float(np.log(len(self.classes_))))
        # 1. The Kohonen layer trains without labels.
        kohonen, self.kohonen_errors_, _ = self._train_line(batch, n_neurons, rng)
        # 2. C-means trains on the vectors of distances to all its neurons.
        sample = batch.sample(CLUSTERED_ROWS, rng)
        distances = replace(sample, features=kohonen.forward(sample.features))
        are_many = n_clusters > max(MANY_CLUSTERS, MANY_A_CLASS * len(self.classes_))
        start = k_means(distances, n_clusters, 3, rng).prototypes if are_many else None
        membership, losses = fuzzy_c_means(
            distances, n_clusters, rng, fuzziness, CLUSTERING_EPOCHS, start=start
        )
        blend_centres(membership, distances, losses[-1] / distances.weights.sum(), rng)
        # 3. The perceptron trains on the memberships.
        front: list[Layer] = [kohonen, membership]
        return [*front, self._perceptron(front, batch, rng)]
