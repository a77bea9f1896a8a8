"""After installing, a second process compiles some kernels while the command compiles the rest.

Numba compiles one kernel at a time in a process. The two meet in the kernels' cache.
"""

import gc
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def compiling_ahead() -> Iterator[None]:
    helper = None
    if _is_worthwhile():
        with suppress(OSError):  # the command then compiles everything itself
            quiet = subprocess.DEVNULL
            line = [sys.executable, "-P", "-m", __name__]
            helper = subprocess.Popen(line, stdin=quiet, stdout=quiet, stderr=quiet)
    try:
        yield
    finally:
        if helper:
            helper.kill()
            helper.wait()


def _is_worthwhile() -> bool:
    from kohonet.kernels.compiling import awaits_compiling
    from kohonet.kernels.winners import search

    if not awaits_compiling(search):
        return False
    from joblib import cpu_count

    return cpu_count() > 1


def _use_kernels() -> None:
    """Those that a training command does not need at once."""
    import numpy as np

    from kohonet.kernels.manhattan_changes import sum_changes
    from kohonet.layers.grids import Grids
    from kohonet.layers.kohonen import Kohonen
    from kohonet.layers.radial import Radial
    from kohonet.rows.rows import Batch
    from kohonet.training.maps.epochs import Epochs

    rows, ones = np.eye(4, dtype=np.float32), np.ones(4, np.float32)
    grids = Grids(np.zeros((1, 1), np.int32), rows[:1, :1], np.zeros((1, 4, 2), np.float32))
    grids.forward(rows)
    layer, runs = Kohonen(rows), np.array([[0, 4]])
    Epochs((rows, rows), gaps=False).on_runs(Batch(rows, ones, ones), layer, runs, np.zeros(1))
    layer.forward(rows)
    Radial(rows, ones, rows, manhattan=True).backward(rows, rows, rows)
    grids.shares(rows, rows, rows)
    sum_changes(ones, rows, rows, rows, rows.copy())


if __name__ == "__main__":
    gc.disable()
    _use_kernels()
