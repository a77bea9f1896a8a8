"""kohonet predict"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from kohonet.cli import options
from kohonet.cli.models import load_for_answers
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
    coverage: Annotated[
        float | None,
        option("The share of true values that intervals hold; 0.9 by default.", metavar="SHARE"),
    ] = None,
    quantiles: Annotated[
        str | None, option("Write these instead, as in 0.16,0.84.", metavar="LEVELS")
    ] = None,
    names: Annotated[
        Path | None, option("A table of a map's regions and your names for them.", metavar="FILE")
    ] = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Give each row its class, its number with an interval, or its cell on a map."""
    check_outputs([model, *data, *filter(None, [names])], output)
    if coverage is not None and quantiles is not None:
        raise ValueError("Give --coverage or --quantiles, not both.")

    from kohonet.cli.answers import open_for_answers, write_answers
    from kohonet.cli.remote_file import on_cluster

    fitted = load_for_answers(model)
    columns_of = _answers(fitted, coverage, _levels(quantiles), names)
    with on_cluster(open_for_answers(fitted, data, reading), scheduler) as source:
        write_answers(fitted, source, keep or [], output, columns_of)


def _answers(model: Any, coverage: float | None, levels: list[float], names: Path | None) -> Any:
    from kohonet.cli.network_answers import NetworkAnswers, cluster_columns
    from kohonet.layers.outputs import Values

    is_map = hasattr(model, "regions")
    if (coverage is not None or levels) and not isinstance(getattr(model, "output_", 0), Values):
        raise ValueError("--coverage and --quantiles are for a model that predicts a number.")
    if names and not is_map:
        raise ValueError("--names is for a map's regions, and this model is no map.")
    if is_map:
        from kohonet.cli.map_answers import MapAnswers

        return MapAnswers(model, names)
    if hasattr(model, "network_"):
        return NetworkAnswers(model, coverage, levels)
    return partial(cluster_columns, model)


def _levels(written: str | None) -> list[float]:
    if written is None:
        return []
    try:
        levels = [float(part) for part in written.split(",")]
    except ValueError:
        levels = []
    if not levels or not all(0 < level < 1 for level in levels):
        raise ValueError(
            f"--quantiles takes levels within 0 and 1, as in 0.16,0.84, not {written}."
        )
    return list(dict.fromkeys(levels))
