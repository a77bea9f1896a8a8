"""Parameters that several estimators document in the same words."""

from collections.abc import Callable
from inspect import cleandoc
from typing import TypeVar

Kind = TypeVar("Kind", bound=type)

_SHARED = {
    "scaling": """
        scale : {"standard", "minmax", "quantile"} or None, default="standard"
            How number columns are scaled: to mean 0 and deviation 1, from 0 to 1, or by rank.
        transforms : dict or str, optional
            Functions for some columns, by name or pattern, applied before scaling:
            `{"CD*": "arcsinh:5", "RDEP": "log10", "n": "sqrt"}`.
        """,
    "class_weight": """
        class_weight : dict, "balanced" or None, default=None
            A weight for each label that it names; "balanced" makes all classes weigh the same.
        """,
    "running": """
        random_state : int, NumPy generator or None, default=None
            One seed gives one result on any number of threads.
        n_jobs : int or None, default=None
            Threads; None is every core.
        verbose : bool, default=False
            Whether to show progress and remarks on standard error.
        """,
}


def with_shared_docs(**more: str) -> Callable[[Kind], Kind]:
    """Put the text of that name in place of each `<name>` in a class's docstring."""

    def document(kind: Kind) -> Kind:
        kind.__doc__ = cleandoc(kind.__doc__ or "")
        for name, text in (more | _SHARED).items():
            kind.__doc__ = kind.__doc__.replace(f"<{name}>", cleandoc(text).rstrip())
        return kind

    return document
