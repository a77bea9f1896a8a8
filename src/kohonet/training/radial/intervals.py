"""How far true values lie from a network's predictions, learned from its held-out misses."""

import numpy as np
from scipy.special import expit

from kohonet.layers.base import Chain
from kohonet.layers.dense import Dense
from kohonet.layers.outputs import Quantity
from kohonet.rows.rows import Rows
from kohonet.rows.targets import Numbers
from kohonet.training.radial.network import FittedNetwork

LEVELS = expit(np.linspace(-7, 7, 57))


def fit_quantity(rows: Rows, fitted: FittedNetwork, rng: np.random.Generator) -> Quantity:
    target, fill = rows.target, rows.encoder.fill()
    assert isinstance(target, Numbers)
    misses = (fitted.examples.targets[: len(fitted.held_out)] - fitted.held_out)[:, 0]
    even = Dense(np.zeros((fitted.examples.features.shape[1], 2), "f"), np.zeros(2, "f"))
    table = np.quantile(misses, LEVELS)[None]
    return Quantity(
        target.offset,
        target.scale,
        -np.inf,
        np.inf,
        Chain([fill, even]),
        np.zeros(1),
        LEVELS,
        table,
    )
