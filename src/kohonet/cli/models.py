"""Models by name and by file, and their settings from options."""

import ast
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import kohonet
from kohonet.cli.options import option

Algorithm = Annotated[str | None, option("batch, wtm or wta.", metavar="NAME")]
Epochs = Annotated[int | None, option("The most passes over the rows.", metavar="N")]
Scale = Annotated[str | None, option("standard, robust, minmax, quantile or none.", metavar="NAME")]
Transform = Annotated[
    list[str] | None,
    option("As in 'CD*=arcsinh:5' or RDEP=log10; or sqrt. Repeatable.", metavar="COLUMNS=NAME"),
]
More = Annotated[
    list[str] | None,
    option("Any parameter of the Python class. Repeatable.", "--set", metavar="NAME=VALUE"),
]


def build_model(class_name: str, settings: Mapping[str, Any], more: Sequence[str] | None) -> Any:
    """The estimator with the settings that are not None, and those of `--set`."""
    given = {name: value for name, value in settings.items() if value is not None}
    for assignment in more or ():
        name, is_assigned, value = assignment.partition("=")
        if not is_assigned:
            raise ValueError(f"--set takes NAME=VALUE, not {assignment!r}.")
        given[name.strip().replace("-", "_")] = _literal(value.strip())
    if given.get("scale") == "none":
        given["scale"] = None
    model = getattr(kohonet, class_name)()
    known = model.get_params()
    if unknown := [name for name in given if name not in known]:
        raise ValueError(f"{class_name} has no setting {unknown[0]}; it has {', '.join(known)}.")
    return model.set_params(**given)


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.title() if text in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text


def whole_numbers(text: str | None, separator: str, example: str) -> tuple[int, ...] | None:
    if text is None:
        return None
    try:
        return tuple(int(part) for part in text.lower().split(separator))
    except ValueError:
        raise ValueError(f"Write sizes as in {example}, not {text!r}.") from None


def transforms(written: Sequence[str] | None) -> dict[str, str | None] | None:
    """From `--transform`. One that names no columns is for every number column."""
    pairs = [item.rpartition("=") for item in written or ()]
    return {
        columns.strip() or "*": None if name.strip() == "none" else name.strip()
        for columns, _, name in pairs
    } or None


def is_codebook(path: Path) -> bool:
    return path.suffix.lower() == ".cod"


def check_model_name(path: Path | None, advice: str) -> None:
    """Someone who names a table expects one, and may have a table of that name to lose."""
    if path and (str(path) == "-" or path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet")):
        raise ValueError(f"-o names a model's file, such as my.model, not {path}; {advice}.")


def load_model(path: Path) -> Any:
    return kohonet.read_codebook(path) if is_codebook(path) else kohonet.load(path)


def load_for_answers(path: Path) -> Any:
    """As `load_model`, but a classifier or a regressor comes without its estimator."""
    if is_codebook(path):
        return load_model(path)
    from kohonet.cli.saved_network import SavedNetwork
    from kohonet.formats.model_file import read_saved

    saved = read_saved(path)
    return SavedNetwork(saved) if "network" in saved.state else saved.estimator()
