"""What the networks that learn a target share, be it a class or a number."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from kohonet.estimators.estimator import Estimator
from kohonet.layers.base import Chain, Layer
from kohonet.layers.novelty import Novelty
from kohonet.layers.outputs import Output


class Predictor(Estimator):
    """A network from encoded rows to scores, and an `output_` that turns those into answers."""

    _state: ClassVar = {"network": "network_"}
    network_: Chain
    output_: Any

    @property
    def n_neurons_(self) -> int:
        """Prototypes, membership functions or centres, and hidden and output units."""
        return self.fitted_network().n_neurons

    @property
    def n_weights_(self) -> int:
        return self.fitted_network().n_weights

    def predict(self, X: Any) -> np.ndarray:
        """Each row's likeliest class, or its number.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
            A frame's columns are matched by name, and an array's by position.

        Returns
        -------
        ndarray of shape (rows,) or (rows, targets)

        Examples
        --------
        >>> from kohonet import KohonenClassifier
        >>> model = KohonenClassifier().fit([[n] for n in range(20)], ["low"] * 10 + ["high"] * 10)
        >>> model.predict([[2], [17]]).tolist()
        ['low', 'high']
        """
        network = self.fitted_network()
        work = partial(_predictions, network, self.output_)
        return self.map_rows(X, work, network.n_weights, network.width)

    def fitted_network(self) -> Chain:
        """`network_`, or scikit-learn's `NotFittedError` before `fit`."""
        self.fitted_encoder()
        return self.network_


class Prototypes(Estimator):
    """What a network on a Kohonen layer adds: `prototypes_` in the user's units, and novelty."""

    _state: ClassVar = {"prototypes": "prototypes_", "novelty": "novelty_"}
    prototypes_: np.ndarray
    novelty_: Novelty

    def is_novel(self, X: Any) -> np.ndarray:
        """Whether each row is unlike the training rows. About 1% of ordinary rows are.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)

        Returns
        -------
        ndarray of bool, of shape (rows,)

        Examples
        --------
        >>> from kohonet import KohonenClassifier
        >>> model = KohonenClassifier().fit([[n] for n in range(20)], ["low"] * 10 + ["high"] * 10)
        >>> model.is_novel([[9], [500]]).tolist()
        [False, True]
        """
        self.fitted_encoder()
        return self.map_rows(X, self.novelty_.flags, self.novelty_.kohonen.cost)


def _predictions(network: Layer, output: Output, rows: np.ndarray) -> np.ndarray:
    return output.predictions(network.forward(rows))
