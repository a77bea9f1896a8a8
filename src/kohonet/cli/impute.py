"""kohonet impute"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from kohonet.cli import models, options
from kohonet.cli.map import map_options
from kohonet.cli.options import column_options, option, reading_options, with_options
from kohonet.cli.running import check_outputs
from kohonet.files.columns.choices import Choices
from kohonet.files.options import ReadOptions
from kohonet.progress import remark


@with_options(choices=column_options, settings=map_options, reading=reading_options)
def impute(
    data: options.Data,
    choices: Choices,
    settings: dict[str, Any],
    reading: ReadOptions,
    output: Annotated[
        Path | None,
        option(
            "A .csv, .xlsx or .parquet file; stdout otherwise.", "-o", "--output", metavar="FILE"
        ),
    ] = None,
    model: Annotated[
        Path | None,
        option("Use this saved map, and add the columns that the table lacks.", metavar="FILE"),
    ] = None,
    more: models.More = None,
    stream: options.Stream = None,
) -> None:
    """Fill each empty cell from the most similar rows, by way of a map."""
    if model is None and len(data) > 1 and data[0].suffix.lower() in (".model", ".cod"):
        model, *data = data  # in the order of `predict`
    check_outputs([*data, *filter(None, [model])], output)

    from kohonet.cli.answers import open_for_answers
    from kohonet.cli.filled_table import write_filled
    from kohonet.cli.training import describe_columns, open_for_training, train

    if model:
        som = models.load_model(model)
        if not hasattr(som, "impute"):
            raise ValueError(f"{model} is no map; `kohonet map DATA -o FILE` saves one.")
        write_filled(som, open_for_answers(som, data, reading), output)
        return
    som = models.build_model("SelfOrganizingMap", settings, more)
    reading = replace(reading, keeps_gaps=True)
    with open_for_training(data, reading, choices, som, stream, None, None) as table:
        remark(describe_columns(table))
        train(som, table)
        write_filled(som, table.source, output)
