"""The scalings that bend a column, where the others only shift and stretch it."""

from collections.abc import Callable

import numpy as np

from kohonet.layers.scaling import BrokenLines

# By `scale`: from a sample of standardised features, and which of them stand for categories.
CURVES: dict[str | None, Callable[[np.ndarray, np.ndarray], BrokenLines]] = {
    "quantile": BrokenLines.of_ranks,
}
