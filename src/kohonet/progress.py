"""Progress bars and remarks on standard error, silent unless someone asks for them."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Step = TypeVar("Step")

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the bars and remarks of all work inside. Bars appear only on a terminal or notebook."""
    if _display.get() is not None:
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    watched = console.is_terminal or console.is_jupyter
    with Progress(
        console=console, transient=True, redirect_stdout=False, disable=not watched
    ) as display:
        token = _display.set(display)
        try:
            yield
        finally:
            _display.reset(token)


def track(steps: Iterable[Step], description: str, total: int | None = None) -> Iterator[Step]:
    """Yield the steps, behind a bar."""
    display = _display.get()
    if display is None:
        yield from steps
        return
    task = display.add_task(description, total=len(steps) if isinstance(steps, Sized) else total)
    try:
        for step in steps:
            yield step
            display.advance(task)
    finally:
        display.remove_task(task)
        display.refresh()  # or what is printed next lands behind the stale bar


def remark(text: str) -> None:
    if (display := _display.get()) is not None:
        display.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)
