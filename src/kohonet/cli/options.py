"""Options that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kohonet.files.columns.choices import Choices
from kohonet.files.options import ReadOptions

Command = Callable[..., None]


def option(help: str, *names: str, metavar: str | None = None, **more: Any) -> Any:
    return Option(*names, help=help, metavar=metavar, show_default=False, **more)


Data = Annotated[
    list[Path],
    Argument(metavar="DATA", help="A table's file or files, a folder of them, or - for stdin."),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that fit or map saved.")]
Keep = Annotated[
    list[str] | None, option("Copy this column to the output. Repeatable.", metavar="COLUMN")
]
Report = Annotated[Path | None, option("Write an HTML report.", metavar="PAGE.html")]
Reveal = Annotated[
    list[str] | None,
    option(
        "Show typical rows' numbers and this column in the report. Repeatable.", metavar="COLUMN"
    ),
]
RowNames = Annotated[
    str | None,
    option("Write each row's name in its cell of the map; for small tables.", metavar="COLUMN"),
]
Plot = Annotated[
    Path | None, option("Draw the main pictures, as .png, .svg or .pdf.", metavar="FILE")
]
Task = Annotated[
    str | None, option("What the target holds; told from it otherwise.", metavar="classes|number")
]
Seed = Annotated[int, option("Seed of the random numbers; 0 by default.", metavar="N", min=0)]
Jobs = Annotated[int | None, option("Threads to use; all cores by default.", metavar="N", min=1)]
Device = Annotated[str | None, option("cuda uses an NVIDIA card.", metavar="cpu|cuda")]
Scheduler = Annotated[str | None, option("Run on this Dask cluster.", metavar="ADDRESS")]
Stream = Annotated[
    bool | None,
    option("Read block by block, or all at once; by size otherwise.", "--stream/--no-stream"),
]


def reading_options(
    separator: Annotated[str | None, option("A character, tab or space.", metavar="MARK")] = None,
    decimal: Annotated[str | None, option("The decimal mark: . or ,", metavar="MARK")] = None,
    encoding: Annotated[str | None, option("Such as utf-8 or cp1250.", metavar="NAME")] = None,
    header: Annotated[
        bool | None, option("Whether the first row holds names.", "--header/--no-header")
    ] = None,
    skip: Annotated[int | None, option("Lines above the table.", metavar="N", min=0)] = None,
    sheet: Annotated[str | None, option("A sheet's name or position.", metavar="NAME")] = None,
    missing: Annotated[
        list[str] | None,
        option("A mark of a missing value, or none to guess none. Repeatable.", metavar="MARK"),
    ] = None,
) -> ReadOptions:
    return ReadOptions(separator, decimal, encoding, header, skip, sheet, missing or None)


def column_options(
    target: Annotated[
        str | None, option("What to predict: a name, or a position from 1.", metavar="COLUMN")
    ] = None,
    columns: Annotated[
        list[str] | None,
        option("Learn from these alone: names or patterns, as in 'CD*,IgM'.", metavar="LIST"),
    ] = None,
    ignore: Annotated[
        list[str] | None, option("Leave this column out. Repeatable.", metavar="COLUMN")
    ] = None,
    use: Annotated[
        list[str] | None,
        option("Learn from it even if it looks like an identifier or a date.", metavar="COLUMN"),
    ] = None,
    text: Annotated[
        list[str] | None, option("Read this column as categories.", metavar="COLUMN")
    ] = None,
    numbers: Annotated[
        list[str] | None, option("Read this column as numbers.", metavar="COLUMN")
    ] = None,
    group: Annotated[
        str | None, option("Hold out together the rows that share it; or none.", metavar="COLUMN")
    ] = None,
    order: Annotated[
        str | None, option("Hold out stretches of this time or depth; or none.", metavar="COLUMN")
    ] = None,
    weight: Annotated[str | None, option("Each row's weight.", metavar="COLUMN")] = None,
    exact_case: Annotated[
        bool, option("Never merge categories that differ in letter case.", "--exact-case")
    ] = False,
) -> Choices:
    return Choices(
        target=target,
        columns=columns or (),
        ignore=ignore or (),
        use=use or (),
        text=text or (),
        numbers=numbers or (),
        group=group,
        order=order,
        weight=weight,
        exact_case=exact_case,
    )


def with_options(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command each group's parameters as options, and pass it the group's result."""
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            for name, group in groups.items():
                arguments[name] = group(**{key: arguments.pop(key) for key in members[name]})
            command(**arguments)

        own = inspect.signature(command).parameters
        parameters = [own[name] for name in own if name not in groups]
        parameters += [parameter for group in members.values() for parameter in group.values()]
        keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
        run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
        return run

    return decorate
