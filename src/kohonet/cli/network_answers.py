"""The columns that a classifier or a regressor answers with."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.cli.answers import Columns
from kohonet.layers.outputs import Softmax, Values, interval_levels

DECIMALS = 6  # of a probability, or of a number in deviations of its target
USUAL_COVERAGE = 0.9


def class_columns(classes: np.ndarray, probabilities: np.ndarray) -> Columns:
    labels = classes.tolist()
    rounded = np.asfortranarray(probabilities, np.float64).round(DECIMALS).T
    return [
        ("prediction", pa.array(classes).take(probabilities.argmax(axis=1))),
        *zip((f"p_{label}" for label in labels), rounded, strict=True),
    ]


def cluster_columns(model: Any, frame: pd.DataFrame) -> Columns:
    memberships = model.predict_proba(frame)
    return class_columns(np.arange(memberships.shape[1]), memberships)


class NetworkAnswers:
    """Called with a block of rows, which it encodes and scores once for all the columns."""

    def __init__(
        self, model: Any, coverage: float | None = None, quantiles: Sequence[float] = ()
    ) -> None:
        self.model, self.novelty = model, getattr(model, "novelty_", None)
        if quantiles:
            self.levels, self.bounds = np.array(quantiles), [f"q_{q:g}" for q in quantiles]
        else:
            self.levels = interval_levels(USUAL_COVERAGE if coverage is None else coverage)
            self.bounds = ["lower", "upper"]

    def __call__(self, frame: pd.DataFrame) -> Columns:
        network, output = self.model.network_, self.model.output_
        figures = self.model.map_rows(frame, self._figures, network.n_weights, network.width)
        novel = []
        if self.novelty is not None:
            figures, novel = figures[:, :-1], [("novel", figures[:, -1] > 0)]
        if isinstance(output, Softmax):
            return [*class_columns(output.classes, figures), *novel]
        return [*self._number_columns(output, figures), *novel]

    def _figures(self, rows: np.ndarray) -> np.ndarray:
        scores, output = self.model.network_.forward(rows), self.model.output_
        if isinstance(output, Softmax):
            figures = output.probabilities(scores)
        else:
            parts = (
                output.predictions(scores)[..., None],
                output.quantiles(rows, scores, self.levels),
            )
            figures = np.concatenate(parts, axis=-1).reshape(len(rows), -1)
        return figures if self.novelty is None else np.c_[figures, self.novelty.flags(rows)]

    def _number_columns(self, output: Values, figures: np.ndarray) -> Columns:
        endings = [""] if output.names is None else [f"_{name}" for name in output.names]
        by_target = np.split(figures, len(endings), axis=1)
        columns: Columns = []
        for ending, quantity, own in zip(endings, output.quantities, by_target, strict=True):
            rounded = own.round(DECIMALS - int(np.floor(np.log10(quantity.scale)))).T + 0.0
            names = [name + ending for name in ("prediction", *self.bounds)]
            columns += zip(names, rounded, strict=True)
        return columns
