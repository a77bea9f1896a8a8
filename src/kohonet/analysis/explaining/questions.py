"""What an explanation accounts for: a class's log-odds, or a number in the target's units."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from kohonet.analysis.explaining.attribution import Odds, attribute, sum_by
from kohonet.estimators.predictor import Predictor
from kohonet.layers.base import Beside, Chain
from kohonet.layers.outputs import Quantity, Softmax
from kohonet.tables.names import listed

SHORTEST_STEP = 1e-4  # between two scores; closer ones take the slope over this much


class Change(NamedTuple):
    """From the typical row's figure to each row's."""

    start: np.ndarray
    end: np.ndarray
    slope: np.ndarray  # (rows, scores); it turns the change in scores into this one


@dataclass
class Question:
    network: Chain
    typical: np.ndarray  # (1, features)

    def change(self, scores: np.ndarray, chosen: np.ndarray) -> Change:
        """`chosen` is the output that each row is asked about."""
        raise NotImplementedError

    def lead(self, scores: np.ndarray) -> np.ndarray:
        """The weight of each score in each row's answer, which prototypes' votes are cast in."""
        raise NotImplementedError

    def answers(self, chosen: np.ndarray, start: np.ndarray, end: np.ndarray) -> dict[str, Any]:
        raise NotImplementedError

    def account(
        self, homes: np.ndarray, n_columns: int, output: int | None, features: np.ndarray
    ) -> np.ndarray:
        """For each row: the output (by default its highest), start and end, then contributions.

        `homes` tells each feature's column.
        """
        scores = self.network.forward(features)
        chosen = scores.argmax(axis=1) if output is None else np.full(len(scores), output)
        start, end, slope = self.change(scores, chosen)
        shares = attribute(self.network.layers, self.typical, features, slope)
        shares = sum_by(homes, shares, n_columns).astype(np.float64)
        # The network works in float32; its rounding is shared out too, so that the sum holds.
        sizes, rounding = np.abs(shares), end - start - shares.sum(axis=1)
        shares += sizes * (rounding / np.maximum(sizes.sum(axis=1), 1e-300))[:, None]
        return np.column_stack([chosen, start, end, shares])


@dataclass
class WhichClass(Question):
    classes: np.ndarray

    def change(self, scores: np.ndarray, chosen: np.ndarray) -> Change:
        here, there = Odds(scores, chosen), Odds(self.network.forward(self.typical), chosen)
        return Change(there.log_odds, here.log_odds, here.slope(there))

    def lead(self, scores: np.ndarray) -> np.ndarray:
        odds = Odds(scores, scores.argmax(axis=1))
        return odds.slope(odds)

    def answers(self, chosen: np.ndarray, start: np.ndarray, end: np.ndarray) -> dict[str, Any]:
        labels = self.classes[chosen.astype(int)]
        return {"prediction": labels, "probability": expit(end), "log_odds": end, "baseline": start}


@dataclass
class HowMuch(Question):
    """Where a prediction is held at a limit, all its contributions shrink alike."""

    quantity: Quantity
    target: int
    name: str | None

    def change(self, scores: np.ndarray, chosen: np.ndarray) -> Change:
        usual, values = self.network.forward(self.typical).astype(float), self.quantity.values
        start, steps = values(usual), scores - usual
        steps[np.abs(steps) < SHORTEST_STEP] = SHORTEST_STEP
        slope = (values(usual + steps) - start) / steps
        return Change(start.repeat(len(scores)), values(scores[:, 0]), slope.astype(np.float32))

    def lead(self, scores: np.ndarray) -> np.ndarray:
        return self.change(scores, np.zeros(len(scores))).slope

    def answers(self, chosen: np.ndarray, start: np.ndarray, end: np.ndarray) -> dict[str, Any]:
        return {"prediction": end, "baseline": start}


def question_of(model: Predictor, target: str | int | None) -> WhichClass | HowMuch:
    network, output = model.fitted_network(), model.output_
    typical = model.encoder_.means[None].astype(np.float32)
    if isinstance(output, Softmax):
        if target is not None:
            raise ValueError("Only a regressor has targets to choose from; this is a classifier.")
        return WhichClass(network, typical, output.classes)
    names = output.names or [getattr(getattr(model, "table_", None), "target", None)]
    if target not in (None, *names, *range(len(names))):
        known = listed(names) if output.names else "just one"
        raise ValueError(f"The model has no target {target!r}; it has {known}.")
    place = names.index(target) if target in names else int(target or 0)
    if isinstance(networks := network.layers[0], Beside):
        network = Chain([networks.layers[place]])
    return HowMuch(network, typical, output.quantities[place], place, names[place])
