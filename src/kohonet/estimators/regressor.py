"""The default network, for numbers."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from kohonet.estimators.predictor import Predictor, Prototypes
from kohonet.estimators.settings import AUTO, NEURONS
from kohonet.layers.base import Beside, Chain, Layer
from kohonet.layers.outputs import Quantity, Values, interval_levels
from kohonet.rows.rows import Batch
from kohonet.rows.targets import Numbers
from kohonet.rows.threads import using_threads
from kohonet.rows.wild_values import tamed
from kohonet.training.novelty import fit_novelty
from kohonet.training.radial.intervals import fit_quantity
from kohonet.training.radial.network import fit_network


class KohonenRegressor(RegressorMixin, Prototypes, Predictor):
    """A prototype network that predicts numbers, with intervals, and needs no settings.

    Parameters
    ----------
    n_prototypes : int or "auto", default="auto"
        The most prototypes for each target. "auto" goes by the table's length and width.
    transforms : dict or str, optional
        Functions for some columns, by name or pattern, as in {"CD*": "arcsinh:5"}.
    random_state : int, NumPy generator or None, default=None
        One seed gives one result on any number of threads.
    n_jobs : int or None, default=None
        Threads; None is every core.
    device : {"cpu", "cuda"}, default="cpu"
        "cuda" fits and predicts with an NVIDIA card, and needs `kohonet[cuda]`.
    verbose : bool, default=False
        Whether to show progress and remarks on standard error.

    Attributes
    ----------
    prototypes_ : ndarray of shape (prototypes, features)
        In the table's units. Several targets' prototypes follow one another.
    prototype_counts_ : list of int
        How many of them are each target's.
    prototype_values_ : ndarray of shape (prototypes,) or (prototypes, targets)
        What the network predicts at each prototype.

    Examples
    --------
    >>> import numpy as np
    >>> from kohonet import KohonenRegressor
    >>> rng = np.random.default_rng(0)
    >>> X = rng.uniform(0, 10, (300, 2))
    >>> y = 3 * X[:, 0] + rng.normal(size=300)
    >>> model = KohonenRegressor(random_state=0).fit(X, y)
    >>> round(float(model.predict([[5, 5]])[0]))
    15
    """

    _state: ClassVar = {"output": "output_", "prototype_counts": "prototype_counts_"}
    _rules: ClassVar = {"n_prototypes": AUTO | NEURONS}
    takes_any_size = True
    _codes_categories = True
    scale = "standard"  # only the encoder's first step: each branch warps the columns further
    output_: Values

    def __init__(
        self,
        n_prototypes: int | str = "auto",
        *,
        transforms: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.transforms = transforms
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on a table.

        Parameters
        ----------
        X : array, frame, stream or Dask collection of shape (rows, columns)
            With text and empty cells as they are.
        y : array of shape (rows,) or (rows, targets), or the names of X's columns
            An empty cell marks a row without that target. Each target gets its own network.
        sample_weight : array of shape (rows,) or the name of a column, optional
        groups : array of shape (rows,) or the name of a column, optional
            Rows of a group are held out together, so that intervals hold for a new group.

        Returns
        -------
        self
        """
        with self._device_for(X), self._fitting() as rng:
            if y is None:
                raise ValueError("A regressor requires y to be passed, but the target y is None.")
            rows = self._survey(rng, X, y, sample_weight, groups, numeric=True)
            columns = range(len(rows.summary.value_rows))
            each = [rows.with_target(tamed(rows, Numbers.of(rows.summary, n))) for n in columns]
            networks: list[Layer] = []
            quantities, prototypes = [], []
            for own in each:
                fitted = fit_network(own, self.n_prototypes, rng)
                networks.append(fitted.network)
                quantities.append(fit_quantity(own, fitted, rng))
                prototypes.append(fitted.prototypes)
            self.network_ = Chain([Beside(networks)]) if len(each) > 1 else fitted.network
            self.output_ = Values(quantities, rows.summary.value_names)
            self.prototypes_ = rows.encoder.decode(np.concatenate(prototypes))
            self.prototype_counts_ = [len(own) for own in prototypes]
            self.novelty_ = fit_novelty(rows, rng)
        return self

    @property
    def prototype_values_(self) -> np.ndarray:
        features = self.fitted_encoder().scaled(self.prototypes_)
        return self.output_.predictions(self.network_.forward(features))

    @property
    def n_neurons_(self) -> int:
        """The prototypes, which the branches share, and the output units."""
        return len(self.prototypes_) + len(self.output_.quantities)

    def predict_quantiles(self, X: Any, quantiles: Any) -> np.ndarray:
        """The values that each row's true one stays under, with the given chances.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
        quantiles : sequence of float
            Each between 0 and 1.

        Returns
        -------
        ndarray of shape (rows, quantiles) or (rows, targets, quantiles)

        Examples
        --------
        >>> from kohonet import KohonenRegressor
        >>> model = KohonenRegressor().fit([[n] for n in range(50)], range(50))
        >>> model.predict_quantiles([[10], [20]], [0.16, 0.5, 0.84]).shape
        (2, 3)
        """
        network, levels = self.fitted_network(), np.atleast_1d(np.asarray(quantiles, float))
        if levels.ndim > 1 or not (levels.size and ((levels > 0) & (levels < 1)).all()):
            raise ValueError(f"Quantiles are numbers between 0 and 1, not {quantiles!r}.")
        work = partial(_quantiles, network, self.output_, levels)
        return self.map_rows(X, work, network.n_weights, network.width + 4 * len(levels))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """For each row, the lower and the upper end of where its true value is likely to be.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
        coverage : float, default=0.9
            The share of true values that should lie inside.

        Returns
        -------
        ndarray of shape (rows, 2) or (rows, targets, 2)

        Examples
        --------
        >>> from kohonet import KohonenRegressor
        >>> model = KohonenRegressor().fit([[n] for n in range(50)], range(50))
        >>> [[lower, upper]] = model.predict_interval([[10]])
        >>> bool(lower <= upper)
        True
        """
        return self.predict_quantiles(X, interval_levels(coverage))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared on the rows that have a target; for several targets, its mean.

        Parameters
        ----------
        X, y, sample_weight : arrays, frames or columns' names
            As in `fit`.

        Returns
        -------
        float
        """
        network, quantities, shares = self.fitted_network(), self.output_.quantities, []
        with self._device_for(X), using_threads(self.n_jobs):
            rows = self._rows(X, y, sample_weight, numeric=True)
            moments, n_targets = rows.summary.value_moments, len(rows.summary.value_rows)
            if moments is None or n_targets != len(quantities):
                raise ValueError(f"The model has {len(quantities)} targets, but y has {n_targets}.")
            for column, quantity in enumerate(quantities):
                target = Numbers.of(rows.summary, column)
                statistic = partial(_squared_error, network, quantity, target)
                error = rows.with_target(target).sum(statistic, network.n_weights, network.width)
                is_constant = moments.low[column] == moments.high[column]
                shares.append(float(error > 0) if is_constant else error / moments.weight[column])
        return float(1 - np.mean(shares))


def _quantiles(network: Layer, output: Values, levels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return output.quantiles(rows, network.forward(rows), levels)


def _squared_error(network: Layer, quantity: Quantity, target: Numbers, block: Batch) -> float:
    block = block.labelled()
    values = quantity.values(network.forward(block.features)[:, target.column])
    return float(((values - target.offset) / target.scale - block.values) ** 2 @ block.weights)
