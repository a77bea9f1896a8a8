"""Compiled kernels on disk, a file for each signature.

Numba's own cache misses an edited callee in another file, stops the program when it is full or
damaged, and loads the whole compiler even where nothing needs compiling, which takes half a second.
"""

import hashlib
import pickle
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from kohonet.kernels.processor import LANES

LONGEST_WAIT = 20  # seconds; the other process may have been suspended

_KERNEL_IMPORT = re.compile(rb"^from kohonet\.kernels\.([\w.]+) import", re.MULTILINE)
_SEAL_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """Takes the place of a dispatcher's cache. Raises RuntimeError if no folder is writable."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._format = CompileResultCacheImpl(function)
        self._folder = Path(self._format.locator.get_cache_path())
        self._source = Path(function.__code__.co_filename)
        self._name = f"{self._source.stem}.{function.__name__}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (packed := self._read(self._path(sig, target_context))) is None:
            return None
        rtsys.initialize(target_context)
        return self._format.rebuild(target_context, pickle.loads(packed))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not self._format.check_cachable(cres):
            return
        path, packed = self._path(sig, cres.target_context), dumps(self._format.reduce(cres))
        draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
        with suppress(OSError):  # the kernel runs all the same, and is compiled again next time
            try:
                draft.write_bytes(self._seal(packed) + packed)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def is_empty(self) -> bool:
        return all(self._read(path) is None for path in self._folder.glob(f"{self._name}-*.nbc"))

    @contextmanager
    def claim(self, signature: Any, context: Any) -> Iterator[None]:
        """Wait for any other process that is compiling this kernel, and keep others waiting."""
        path = self._path(signature, context)
        with ExitStack() as held:
            if self._read(path) is None:
                from filelock import FileLock

                with suppress(OSError, NotImplementedError):  # a timeout is an OSError
                    held.enter_context(FileLock(path.with_suffix(".lock"), LONGEST_WAIT))
            yield

    def _read(self, path: Path) -> bytes | None:
        try:
            content = path.read_bytes()
        except OSError:
            return None
        seal, packed = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        return packed if seal == self._seal(packed) else None

    def _path(self, signature: Any, context: Any) -> Path:
        build = signature, context.codegen().magic_tuple(), LANES, sys.implementation.cache_tag
        key = hashlib.sha256(str(build).encode()).hexdigest()[:16]
        return self._folder / f"{self._name}-{key}.nbc"

    def _seal(self, packed: bytes) -> bytes:
        """It changes with any damage, with the kernel's source, and with Numba's version."""
        return hashlib.sha256(_stamp(self._source) + numba.__version__.encode() + packed).digest()


@cache
def _stamp(source: Path) -> bytes:
    """A digest of a file, and of the files of kernels that it draws on."""
    text = source.read_bytes()
    names = (name.decode().replace(".", "/") for name in _KERNEL_IMPORT.findall(text))
    drawn_on = (_stamp(Path(__file__).parent / f"{name}.py") for name in names)
    return hashlib.sha256(b"".join([text, *drawn_on])).digest()
