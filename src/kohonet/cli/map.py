"""kohonet map"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import kohonet
from kohonet.cli import models, options
from kohonet.cli.options import column_options, option, reading_options, with_options
from kohonet.cli.pictures import check_picture, save_report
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
    transform: models.Transform = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    device: options.Device = None,
) -> dict[str, Any]:
    return {
        "shape": models.whole_numbers(shape, "x", "10x15"),
        "topology": topology,
        "toroidal": toroidal,
        "metric": metric,
        "algorithm": algorithm,
        "max_epochs": epochs,
        "scale": scale,
        "transforms": models.transforms(transform),
        "random_state": seed,
        "n_jobs": jobs,
        "device": device,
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
    profiles: Annotated[
        Path | None, option("Write each region's size and medians.", metavar="FILE")
    ] = None,
    abundances: Annotated[
        Path | None, option("Write each file's or --group's share in each region.", metavar="FILE")
    ] = None,
    prototypes: Annotated[
        Path | None, option("Write each cell's prototype, in your units.", metavar="FILE")
    ] = None,
    report: options.Report = None,
    plot: options.Plot = None,
    reveal: options.Reveal = None,
    row_names: options.RowNames = None,
    more: models.More = None,
    stream: options.Stream = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find a table's groups: train a map, and give each row its cell and region.

    The map learns without labels. With a --target, each cell also gets its commonest label.
    """
    results = output, profiles, abundances, prototypes, report, plot
    check_outputs(data, cells, *results)
    check_picture(plot)
    models.check_model_name(output, "--cells writes each row's cell")

    from kohonet.cli import map_results
    from kohonet.cli.answers import write_answers
    from kohonet.cli.map_answers import MapAnswers
    from kohonet.cli.training import describe_columns, open_for_training, report_context, train
    from kohonet.files.writing import write_table

    if output and models.is_codebook(output) and settings["scale"] is None:
        remark("A codebook holds no scaling, so the map learns from unscaled columns.")
        settings["scale"] = "none"
    som = models.build_model("SelfOrganizingMap", settings | {"n_regions": regions}, more)
    choices = replace(choices, keep=keep or ())
    with open_for_training(
        data, reading, choices, som, stream, scheduler, reveal, row_names=row_names
    ) as table:
        if abundances and table.groups is None:
            raise ValueError("--abundances compares groups of rows: give several files or --group.")
        remark(describe_columns(table))
        train(som, table)
        map_results.label_cells(som, table)
        remark(map_results.describe_map(som, table))
        if output:
            (kohonet.write_codebook if models.is_codebook(output) else kohonet.save)(som, output)
            remark(f"Saved {output}.")
        map_results.write_regions(som, table, profiles, abundances)
        if prototypes:
            write_table(map_results.rounded(som.prototype_table()).reset_index(), prototypes)
            remark(f"Prototypes: {prototypes}")
        if report or plot:
            from kohonet.views import map_report

            page = map_report(som, table.X, table.y, **report_context(table, data))
            save_report(page, report, plot)
            remark("\n".join([f"Report: {report}"] * bool(report) + [f"Plot: {plot}"] * bool(plot)))
        if cells is None and sys.stdout.isatty() and any(results):
            remark("For each row's cell and region, add --cells FILE.")
        elif cells or "-" not in map(str, results):
            write_answers(som, table.source, keep or (), cells, MapAnswers(som))
