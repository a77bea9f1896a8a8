"""A saved classifier or regressor, without its estimator.

Importing scikit-learn takes longer than all the rest of a small `kohonet predict`.
"""

from typing import Any

from kohonet.formats.model_file import Saved
from kohonet.layers.outputs import Softmax
from kohonet.rows.mapping import map_rows


class SavedNetwork:
    """It has the estimator's settings and fitted attributes, and runs its layers over rows."""

    encoder_: Any
    n_jobs: int | None

    def __init__(self, saved: Saved) -> None:
        vars(self).update(saved.settings | {f"{key}_": part for key, part in saved.state.items()})
        if "classes" in saved.state:
            self.output_ = Softmax(saved.state["classes"])

    def map_rows(self, X: Any, function: Any, cost: float, width: int = 0) -> Any:
        return map_rows(self.encoder_, X, function, cost, width, n_jobs=self.n_jobs)
