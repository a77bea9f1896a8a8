"""Progress bars and remarks on standard error, silent unless someone asks for them."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Step = TypeVar("Step")


class _Display(NamedTuple):
    bars: "Progress"
    reword: Callable[[str], str]
    said: set[str]


_display: ContextVar[_Display | None] = ContextVar("display", default=None)
_is_muted = ContextVar("is_muted", default=False)


@contextmanager
def showing_progress(reword: Callable[[str], str] = str) -> Iterator[None]:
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
    ) as bars:
        token = _display.set(_Display(bars, reword, set()))
        try:
            yield
        finally:
            _display.reset(token)


@contextmanager
def without_remarks() -> Iterator[None]:
    """For trial runs, whose remarks would repeat or contradict those of the real one."""
    token = _is_muted.set(True)
    try:
        yield
    finally:
        _is_muted.reset(token)


def track(steps: Iterable[Step], description: str, total: int | None = None) -> Iterator[Step]:
    """Yield the steps, behind a bar."""
    display = _display.get()
    if display is None:
        yield from steps
        return
    bars = display.bars
    task = bars.add_task(description, total=len(steps) if isinstance(steps, Sized) else total)
    try:
        for step in steps:
            yield step
            bars.advance(task)
    finally:
        bars.remove_task(task)
        bars.refresh()  # or what is printed next lands behind the stale bar


def remark(text: str) -> None:
    """Tell the user what was decided for them, once."""
    display = _display.get()
    if display is not None and not _is_muted.get() and text not in display.said:
        display.said.add(text)
        display.bars.console.print(
            display.reword(text), markup=False, highlight=False, emoji=False, soft_wrap=True
        )
