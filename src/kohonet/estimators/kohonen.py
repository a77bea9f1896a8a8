"""The default network, for classes."""

from typing import Any, ClassVar

import numpy as np

from kohonet.estimators.classifier import PrototypeClassifier
from kohonet.estimators.settings import AUTO, NEURONS
from kohonet.layers.base import Chain
from kohonet.rows.rows import Rows
from kohonet.training.radial.network import fit_network


class KohonenClassifier(PrototypeClassifier):
    """A prototype network that needs no settings, and finds its own scaling and metric.

    Parameters
    ----------
    n_prototypes : int or "auto", default="auto"
        The most prototypes. "auto" goes by the table's length and width.
    class_weight : None, "balanced" or dict, default=None
        What each class's rows weigh.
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
    classes_ : ndarray of shape (classes,)
    prototypes_ : ndarray of shape (prototypes, features)
        In the table's units.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from kohonet import KohonenClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = KohonenClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    """

    _rules: ClassVar = {"n_prototypes": AUTO | NEURONS}
    takes_any_size = True
    _codes_categories = True
    scale = "standard"  # only the encoder's first step: each branch warps the columns further

    def __init__(
        self,
        n_prototypes: int | str = "auto",
        *,
        class_weight: Any = None,
        transforms: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        verbose: bool = False,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.class_weight = class_weight
        self.transforms = transforms
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    @property
    def n_neurons_(self) -> int:
        """The prototypes, which the branches share, and the output units."""
        return len(self.prototypes_) + len(self.classes_)

    def _train(self, rows: Rows, rng: np.random.Generator) -> Chain:
        fitted = fit_network(rows, self.n_prototypes, rng)
        self.prototypes_ = rows.encoder.decode(fitted.prototypes)
        return fitted.network
