"""Each test runs on the card where there is one, and everywhere with NumPy in CuPy's place.

The stand-in has the kernels' own arguments, so only kernels.cu is left to the card to test.
"""

import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from kohonet.cuda.card import THREADS, TILE, Card, has_card, open_card
from kohonet.cuda.grids import OUTPUTS


def measure(blocks, rows, points, n_rows, n_points, width, manhattan):
    assert (rows.shape, points.shape) == ((n_rows, width), (n_points, width))
    assert blocks[0] * TILE >= n_rows and blocks[1] * TILE >= n_points
    sums = np.zeros((n_rows, n_points), np.float32)
    for cells, weights in zip(rows.T, points.T, strict=True):
        gaps = np.fmax(abs(cells[:, None] - weights), 0)
        sums += gaps if manhattan else gaps * gaps
    return sums


def nearest(*arguments):
    sums, (barred, keys) = measure(*arguments[:-2]), arguments[-2:]
    assert (barred.dtype, keys.dtype) == (np.int32, np.int64)
    sums[barred[:, None] == np.arange(sums.shape[1])] = np.inf
    bits = sums.min(axis=1).view(np.int32).astype(np.int64)
    np.minimum(keys, bits << 32 | sums.argmin(axis=1), out=keys)


def activate(*arguments):
    sums, (manhattan, out) = measure(*arguments[:-1]), arguments[-2:]
    out[: len(sums)] = np.exp(-sums) if manhattan else 1 / (1 + sums)


def look_up(blocks, columns, features, cuts, values, n_rows, n_grids, n_cuts, n_outputs, out):
    assert blocks[0] * THREADS >= n_rows and blocks[1] * OUTPUTS >= n_outputs
    assert values.shape == (n_grids, n_outputs, 2**n_cuts) and features.dtype == np.int32
    cells = 2 ** np.arange(n_cuts) @ (columns[features] > cuts[:, :, None])
    out[:] = np.take_along_axis(values, cells[:, None], axis=2).sum(axis=0).T


class StandIn:
    cuda = SimpleNamespace(runtime=SimpleNamespace(getDeviceCount=lambda: 1))
    asarray = asnumpy = staticmethod(np.array)  # a copy, as across the bus

    def __getattr__(self, name):
        return getattr(np, name)

    def RawModule(self, code):
        return self

    def get_function(self, name):
        def launch(blocks, threads, arguments):
            assert all(each.flags.c_contiguous and each.dtype != float for each in arguments)
            {"nearest": nearest, "activate": activate, "look_up": look_up}[name](blocks, *arguments)

        return launch


@pytest.fixture
def with_cupy(monkeypatch):
    """Call it with what `import cupy` should give; None makes that fail."""

    def install(module):
        monkeypatch.setitem(sys.modules, "cupy", module)
        open_card.cache_clear()

    yield install
    open_card.cache_clear()


@pytest.fixture(params=["numpy", "card"])
def launches(request, with_cupy, monkeypatch):
    """Makes "cuda" usable, and counts each kernel's launches."""
    if request.param == "numpy":
        with_cupy(StandIn())
    elif not has_card():
        pytest.skip("needs CuPy and an NVIDIA card")
    counts, launch = Counter(), Card.launch

    def counted(card, name, *arguments):
        counts[name] += 1
        launch(card, name, *arguments)

    monkeypatch.setattr(Card, "launch", counted)
    return counts
