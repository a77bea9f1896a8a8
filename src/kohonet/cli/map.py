"""kohonet map"""

import sys
from pathlib import Path
from typing import Annotated, Any

import kohonet
from kohonet.cli import models, options
from kohonet.cli.options import column_options, option, reading_options, with_options
from kohonet.cli.running import check_outputs
from kohonet.files.columns.choices import Choices
from kohonet.files.options import ReadOptions
from kohonet.progress import remark


def map_options(
    shape: Annotated[str | None, option("Rows and columns, as in 10x15.", metavar="RxC")] = None,
    topology: Annotated[str | None, option("hexagonal or rectangular.", metavar="NAME")] = None,
    toroidal: Annotated[bool, option("Join opposite edges.", "--toroidal")] = False,
    metric: Annotated[str | None, option("euclidean, manhattan or cosine.", metavar="NAME")] = None,
    algorithm: models.Algorithm = None,
    epochs: models.Epochs = None,
    scale: models.Scale = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> dict[str, Any]:
    return {
        "shape": models.whole_numbers(shape, "x", "10x15"),
        "topology": topology,
        "toroidal": toroidal,
        "metric": metric,
        "algorithm": algorithm,
        "max_epochs": epochs,
        "scale": scale,
        "random_state": seed,
        "n_jobs": jobs,
    }


@with_options(choices=column_options, settings=map_options, reading=reading_options)
def map_table(
    data: options.Data,
    choices: Choices,
    settings: dict[str, Any],
    reading: ReadOptions,
    output: Annotated[
        Path | None,
        option("Save the map; as SOM_PAK if it ends in .cod.", "-o", "--output", metavar="MODEL"),
    ] = None,
    cells: Annotated[
        Path | None, option("Write each row's cell here; stdout otherwise.", metavar="FILE")
    ] = None,
    keep: options.Keep = None,
    regions: Annotated[
        int | None, option("How many regions; found otherwise.", metavar="N", min=1)
    ] = None,
    report: options.Report = None,
    reveal: options.Reveal = None,
    more: models.More = None,
    stream: options.Stream = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a map, and give each row its cell and region.

    The map learns without labels. The report shows where the classes of a --target fall.
    """
    check_outputs(data, output, cells, report)
    models.check_model_name(output, "--cells writes each row's cell")

    from kohonet.cli.answers import write_answers
    from kohonet.cli.map_answers import MapAnswers
    from kohonet.cli.training import describe_columns, open_for_training, report_context, train
    from kohonet.tables.names import find_column

    if output and models.is_codebook(output) and settings["scale"] is None:
        remark("A codebook holds no scaling, so the map learns from unscaled columns.")
        settings["scale"] = "none"
    som = models.build_model("SelfOrganizingMap", settings, more)
    with open_for_training(data, reading, choices, som, stream, scheduler, reveal) as table:
        keep = [find_column(name, table.columns) for name in keep or ()]
        remark(describe_columns(table))
        train(som, table)
        som.table_["n_regions"] = regions
        sample = f" on a sample of {len(table.frame):,}" if len(table.frame) < table.n_rows else ""
        remark(
            f"A {som.shape_[0]}x{som.shape_[1]} map of {table.n_rows:,} rows. "
            f"Regions: {som.regions(regions).max() + 1}. "
            f"Quantization error {som.quantization_error(table.X):.3g}, "
            f"topographic error {som.topographic_error(table.X):.1%}{sample}."
        )
        if output:
            (kohonet.write_codebook if models.is_codebook(output) else kohonet.save)(som, output)
            remark(f"Saved {output}.")
        if report:
            from kohonet.views import map_report

            context = report_context(table, data)
            map_report(som, table.X, table.y, n_regions=regions, **context).save(report)
            remark(f"Report: {report}")
        if cells is None and sys.stdout.isatty() and (output or report):
            remark("For each row's cell and region, add --cells FILE.")
        else:
            write_answers(som, table.source, keep, cells, MapAnswers(som))
