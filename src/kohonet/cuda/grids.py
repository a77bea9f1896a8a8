"""Looking rows up in small grids."""

import numpy as np

from kohonet.cuda.card import THREADS, Card

OUTPUTS = 8  # of a thread, as in kernels.cu


def look_up_on(
    card: Card, rows: np.ndarray, features: np.ndarray, cuts: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """As `Grids.forward`."""
    n_rows, n_outputs = len(rows), values.shape[1]
    columns = card.xp.ascontiguousarray(
        card.put(rows).T
    )  # so that neighbouring threads share loads
    grids = card.put(features, np.int32), card.put(cuts), card.put(values)
    sums = card.xp.empty((n_rows, n_outputs), np.float32)
    blocks = -(-n_rows // THREADS), -(-n_outputs // OUTPUTS)
    card.launch("look_up", blocks, columns, *grids, n_rows, *features.shape, n_outputs, sums)
    return card.get(sums)
