"""Opening the card, and telling the layers whether to use it. CuPy is imported here alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any, TypeVar

import numpy as np

Task = TypeVar("Task")
Result = TypeVar("Result")
OnCard = Any  # a CuPy array

THREADS, TILE = 256, 128  # as in kernels.cu


@dataclass(frozen=True)
class Card:
    xp: Any  # CuPy, whose functions are NumPy's
    kernels: Any  # kernels.cu, which compiles on first use

    def put(self, array: np.ndarray, dtype: type = np.float32) -> OnCard:
        return self.xp.asarray(np.ascontiguousarray(array, dtype))

    def get(self, array: OnCard) -> np.ndarray:
        return self.xp.asnumpy(array)

    def launch(self, name: str, blocks: tuple[int, int], *arguments: Any) -> None:
        """Run a kernel. Arrays must be in C order, and Python's integers arrive as `int`."""
        if all(blocks):
            typed = tuple(np.int32(each) if isinstance(each, int) else each for each in arguments)
            self.kernels.get_function(name)(blocks, (THREADS,), typed)

    def on_pairs(
        self, name: str, rows: OnCard, points: OnCard, manhattan: bool, *more: Any
    ) -> None:
        """Run a kernel that holds a tile of rows against a tile of points."""
        tiles = -(-len(rows) // TILE), -(-len(points) // TILE)
        sizes = len(rows), len(points), rows.shape[1]
        self.launch(name, tiles, rows, points, *sizes, int(manhattan), *more)


_in_use: ContextVar[Card | None] = ContextVar("card", default=None)


@cache
def open_card() -> Card:
    try:
        cupy = import_module("cupy")
    except ImportError as error:
        raise ValueError("device='cuda' needs CuPy: pip install 'kohonet[cuda]'") from error
    try:
        cupy.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        raise ValueError(f"device='cuda' found no NVIDIA card that works ({error}).") from error
    source = files("kohonet.cuda").joinpath("kernels.cu").read_text(encoding="utf-8")
    return Card(cupy, cupy.RawModule(code=source))


def has_card() -> bool:
    try:
        open_card()
    except ValueError:
        return False
    return True


def card_in_use() -> Card | None:
    return _in_use.get()


@contextmanager
def using_device(device: str) -> Iterator[None]:
    """Run the work inside on "cpu" or on "cuda"."""
    if device not in ("cpu", "cuda"):
        raise ValueError(f"device must be 'cpu' or 'cuda', not {device!r}.")
    token = _in_use.set(open_card() if device == "cuda" else None)
    try:
        yield
    finally:
        _in_use.reset(token)


def on_same_device(work: Callable[[Task], Result]) -> Callable[[Task], Result]:
    """For work that is handed to another thread, which starts on the processor."""
    return work if card_in_use() is None else using_device("cuda")(work)
