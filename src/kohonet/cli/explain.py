"""kohonet explain"""

from pathlib import Path
from typing import Annotated

from kohonet.cli import options
from kohonet.cli.models import load_model
from kohonet.cli.options import option, reading_options, with_options
from kohonet.cli.running import check_outputs
from kohonet.files.options import ReadOptions


@with_options(reading=reading_options)
def explain(
    model: options.ModelFile,
    data: options.Data,
    reading: ReadOptions,
    row: Annotated[
        list[int] | None,
        option("Explain this row of data, counted from 1. Repeatable.", metavar="N", min=1),
    ] = None,
    effect: Annotated[
        str | None, option("Show which way this column pushes, and where.", metavar="COLUMN")
    ] = None,
    target: Annotated[
        str | None, option("Of a model's several targets, the one to explain.", metavar="NAME")
    ] = None,
    output: Annotated[
        Path | None,
        option("Write every row's contributions instead.", "-o", "--output", metavar="FILE"),
    ] = None,
    keep: options.Keep = None,
    plot: Annotated[
        Path | None,
        option("Draw the first --row, the --effect, or what matters.", metavar="FILE.png"),
    ] = None,
) -> None:
    """Show which columns matter to a model, and why it gave a row its answer."""
    from kohonet.cli.answers import open_for_answers
    from kohonet.cli.reasons import print_effect, print_reasons, write_contributions

    check_outputs([model, *data], output, plot)
    if output and (row or effect or plot):
        raise ValueError("-o writes every row; run --row, --effect and --plot without it.")
    if row and effect:
        raise ValueError("--effect is taken over many rows; run --row without it.")
    if keep and not output:
        raise ValueError("--keep copies a column to the output, so it needs -o FILE.")
    fitted = load_model(model)
    source = open_for_answers(fitted, data, reading)
    if output:
        write_contributions(fitted, source, target, keep or [], output)
    elif effect:
        print_effect(fitted, source, target, effect, plot)
    else:
        print_reasons(fitted, source, target, row or [], plot)
