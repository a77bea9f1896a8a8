"""The command line. Its modules import nothing heavy until a command runs."""

import gc

import typer

import kohonet
from kohonet.cli import compare, demo, explain, export, fit, impute, map, predict
from kohonet.cli.options import Command
from kohonet.cli.running import reporting

app = typer.Typer(
    help="Find groups, and predict classes and numbers, with neural networks that you can read.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_COMMANDS: dict[str, Command] = {
    "fit": fit.fit,
    "predict": predict.predict,
    "map": map.map_table,
    "impute": impute.impute,
    "compare": compare.compare,
    "explain": explain.explain,
    "export": export.export,
    "demo": demo.demo,
}
for name, command in _COMMANDS.items():
    app.command(name)(reporting(command, trains=name not in ("predict", "explain", "export")))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kohonet {kohonet.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, help="Show the version and exit."
    ),
) -> None:
    pass


def main() -> None:
    gc.disable()  # until the libraries are loaded: see `running.load_libraries`
    try:
        app(prog_name="kohonet")
    finally:
        gc.freeze()  # a last search for garbage would take a fifth of a short command's time
