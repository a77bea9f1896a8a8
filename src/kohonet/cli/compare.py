"""kohonet compare"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import kohonet
from kohonet.cli import options
from kohonet.cli.models import whole_numbers
from kohonet.cli.options import column_options, option, reading_options, with_options
from kohonet.cli.pictures import check_picture, save_picture
from kohonet.cli.running import check_outputs
from kohonet.files.columns.choices import Choices
from kohonet.files.options import ReadOptions
from kohonet.short_names import CLASSIFIERS, REGRESSORS


@with_options(choices=column_options, reading=reading_options)
def compare(
    data: options.Data,
    choices: Choices,
    reading: ReadOptions,
    model: Annotated[
        list[str] | None,
        option(
            f"{', '.join(CLASSIFIERS)} or forest; for a number, {', '.join(REGRESSORS)}, map, "
            "linear or forest. Repeatable; all by default.",
            metavar="NAME",
        ),
    ] = None,
    task: options.Task = None,
    algorithm: Annotated[
        list[str] | None, option("batch, wtm or wta. Repeatable.", metavar="NAME")
    ] = None,
    sizes: Annotated[
        str | None, option("Prototypes to try, as in 4,16,64, or none.", metavar="SIZES")
    ] = None,
    folds: Annotated[int, option("Folds of a round; 5 by default.", metavar="N", min=2)] = 5,
    repeats: Annotated[
        int | None, option("Rounds; 3 by default, or 1 from 1,000 rows.", metavar="N", min=1)
    ] = None,
    output: Annotated[
        Path | None, option("Write the table, as CSV.", "-o", "--output", metavar="FILE")
    ] = None,
    curves: Annotated[Path | None, option("Write the error at each size.", metavar="FILE")] = None,
    plot: Annotated[Path | None, option("Draw error against neurons.", metavar="FILE.png")] = None,
    report: options.Report = None,
    reveal: options.Reveal = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> None:
    """Cross-validate every network on a table, beside a random forest.

    For a number, a map's cell means and a linear model run too.
    """
    check_outputs(data, output, curves, plot, report)
    check_picture(plot)
    ladder = () if sizes == "none" else whole_numbers(sizes, ",", "4,16,64")

    from kohonet.cli.findings import describe_target
    from kohonet.cli.training import describe_columns, report_context
    from kohonet.files.columns.training_table import TrainingTable
    from kohonet.files.reading import open_table
    from kohonet.files.writing import write_table

    table = TrainingTable(
        open_table(data, replace(reading, sparse=False)),
        replace(choices, task=task),
        prefers_classes=bool(algorithm or set(model or ()) & (CLASSIFIERS.keys() - REGRESSORS)),
        reveal=reveal or (),
    )
    print(describe_target(table))
    print(describe_columns(table), end="\n\n", flush=True)
    found = kohonet.compare(
        table.X,
        table.y,
        models=list(dict.fromkeys(model)) if model else None,
        task="number" if table.is_number else "classes",
        sizes="auto" if ladder is None else ladder,
        algorithms=algorithm,
        folds=folds,
        repeats=repeats or "auto",
        groups=table.ties,
        sample_weight=table.weights,
        random_state=seed,
        n_jobs=jobs,
    )
    print(found, flush=True)
    for frame, path in ((found.summary, output), (found.curves, curves)):
        if path:
            write_table(frame.pipe(_rounded), path)
    if plot or report:
        from kohonet import views
    if plot:
        save_picture(views.plot_comparison(found), plot)
    if report:
        context = report_context(table, data)
        views.comparison_report(found, table.X, table.y, **context).save(report)
        print(f"Report: {report}")


def _rounded(frame: Any) -> Any:
    """To six digits, since an error in the target's units may be of any size."""
    floats = frame.select_dtypes(float)
    return frame.assign(**floats.map(lambda value: float(f"{value:.6g}")))
