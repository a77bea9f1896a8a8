"""What surrounds every command: progress, remarks, and one sentence for whatever goes wrong."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import copy_context
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from kohonet.cli.warm_up import compiling_ahead
from kohonet.cli.wording import with_option_names
from kohonet.progress import remark, showing_progress

INTERRUPTED = 130
PIPE_CLOSED = 141


def reporting(command: Callable[..., None], trains: bool = False) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with _tidy_exit(), compiling_ahead() if trains else nullcontext():
                load_libraries(needs_estimators=trains)
                with showing_progress(with_option_names), _plain_warnings(), _compiling_notice():
                    command(**arguments)
                    sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # nothing left to flush
            sys.exit(PIPE_CLOSED)
        except KeyboardInterrupt:
            _stop("Interrupted.", INTERRUPTED)
        except Exception as error:
            if os.environ.get("KOHONET_DEBUG"):
                raise
            _stop(_sentence(error))

    return run


def load_libraries(needs_estimators: bool) -> None:
    """Imports make a great many objects that never die, so the collector is spared them."""
    if not gc.isenabled():
        import_module("kohonet.rows.mapping")
        if needs_estimators:
            import_module("kohonet.estimators.estimator")
        gc.freeze()
        gc.enable()


def _sentence(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this table and model."
    if isinstance(error, ValueError | OSError | ImportError):
        return with_option_names(" ".join(str(error).split()))
    return f"Unexpected {error!r}; set KOHONET_DEBUG=1 to see where."


def _stop(sentence: str, status: int = 1) -> NoReturn:
    print(f"kohonet: {sentence}", file=sys.stderr)
    sys.exit(status)


@contextmanager
def _tidy_exit() -> Iterator[None]:
    """Unwind on `kill` or a closed terminal as on Ctrl-C, so that no draft or copy stays."""
    with suppress(AttributeError):  # any label prints on any terminal
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    endings = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    earlier = {
        ending: signal.signal(ending, signal.default_int_handler)
        for ending in endings
        if signal.getsignal(ending) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    finally:
        for ending, handler in earlier.items():
            signal.signal(ending, handler)


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """A warning is a line for the user, said once, without the source code that raised it."""
    from kohonet.rows.mapping import UnseenCategories

    said = set()

    def say(message: Warning | str, *_: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            print(with_option_names(str(message)), file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UnseenCategories)  # they are counted over the whole file
        warnings.showwarning = say  # type: ignore[assignment]
        yield


@contextmanager
def _compiling_notice() -> Iterator[None]:
    from numba.core import event

    class Notice(event.Listener):
        def on_start(self, _: event.Event) -> None:
            # Kernels compile on any thread, and during trial runs too.
            speaker.copy().run(remark, "Compiling for this processor; later runs skip this step.")

        def on_end(self, _: event.Event) -> None:
            pass

    speaker = copy_context()
    with event.install_listener("numba:compile", Notice()):
        yield


def check_outputs(inputs: Sequence[Path], *outputs: Path | None) -> None:
    """Before any work, refuse an output that cannot be written or would destroy an input."""
    files = [path for path in outputs if path is not None and str(path) != "-"]
    files = [path for path in files if path.is_file() or path.is_dir() or not path.exists()]
    for at, path in enumerate(files):
        target = path.resolve()
        if target.is_dir():
            raise ValueError(f"The output {path} is a folder; name a file.")
        if not target.parent.is_dir():
            raise ValueError(f"There is no folder {path.parent} to write {path.name} in.")
        if not os.access(target.parent, os.W_OK):
            raise ValueError(f"There is no permission to write in {target.parent}.")
        if target.exists() and not os.access(target, os.W_OK):  # a rename would not ask
            raise ValueError(f"The output {path} is write-protected.")
        if any(target == other.resolve() for other in files[:at]):
            raise ValueError(f"Two outputs are both named {path}.")
        if any(_holds(source, target) for source in inputs):
            raise ValueError(f"Writing {path} would change this command's input; choose another.")


def _holds(source: Path, target: Path) -> bool:
    if not source.exists() and target.match(str(source.resolve())):  # a pattern, still unexpanded
        return str(source) != "-"
    if source.is_dir():
        return source.resolve() in target.parents
    try:
        read = os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
        return os.path.samestat(read, target.stat())
    except OSError:
        return False
