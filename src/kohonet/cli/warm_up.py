"""After installing, a second process compiles the maps' kernels while the command does the rest.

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
    """Those that a training command needs last, and that take longest."""
    import numpy as np

    from kohonet.training.maps.kmeans import k_means

    rows = np.eye(8, dtype=np.float32)
    k_means(rows, 2, 2, np.random.default_rng(0)).forward(rows)


if __name__ == "__main__":
    gc.disable()
    _use_kernels()
