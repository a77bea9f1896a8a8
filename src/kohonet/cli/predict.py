"""kohonet predict"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from kohonet.cli import options
from kohonet.cli.models import known_table, load_model
from kohonet.cli.options import option, reading_options, with_options
from kohonet.cli.running import check_outputs
from kohonet.files.options import ReadOptions


@with_options(reading=reading_options)
def predict(
    model: options.ModelFile,
    data: options.Data,
    reading: ReadOptions,
    output: Annotated[
        Path | None,
        option(
            "A .csv, .xlsx or .parquet file; stdout otherwise.", "-o", "--output", metavar="FILE"
        ),
    ] = None,
    keep: options.Keep = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Give each row its class and probabilities, or its cell on a map."""
    check_outputs([model, data], output)

    from kohonet.cli.answers import write_answers
    from kohonet.cli.remote_file import on_cluster
    from kohonet.files.reading import open_table

    fitted = load_model(model)
    known = known_table(fitted)
    with on_cluster(
        open_table(data, replace(reading, expected=known.columns)), scheduler
    ) as source:
        write_answers(fitted, source, keep or [], output)
