"""kohonet fit"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import kohonet
from kohonet.cli import models, options
from kohonet.cli.options import column_options, option, reading_options, with_options
from kohonet.cli.running import check_outputs
from kohonet.files.columns.choices import Choices
from kohonet.files.options import ReadOptions
from kohonet.progress import remark
from kohonet.short_names import CLASSIFIERS
from kohonet.tables.names import listed

if TYPE_CHECKING:
    import pandas as pd

    from kohonet.files.columns.training_table import TrainingTable


def classifier_options(
    model: Annotated[
        str, option(f"{', '.join(CLASSIFIERS)}. The first is the default.", metavar="NAME")
    ] = "kohonen",
    prototypes: Annotated[int | None, option("Neurons of the Kohonen layer.", metavar="N")] = None,
    hidden: Annotated[str | None, option("Hidden layers, as in 32,16.", metavar="SIZES")] = None,
    algorithm: models.Algorithm = None,
    refine: Annotated[
        bool | None, option("Train all layers together at the end.", "--refine/--no-refine")
    ] = None,
    epochs: models.Epochs = None,
    class_weight: Annotated[
        str | None, option("balanced, or weights as in a=1,b=5.", metavar="WEIGHTS")
    ] = None,
    scale: models.Scale = None,
    more: models.More = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
) -> Any:
    if model not in CLASSIFIERS:
        raise ValueError(f"There is no model {model!r}; the models are {listed(CLASSIFIERS)}.")
    settings = {
        "n_prototypes": prototypes,
        "hidden_layer_sizes": models.whole_numbers(hidden, ",", "32,16"),
        "algorithm": algorithm,
        "refine": refine,
        "max_epochs": epochs,
        "class_weight": _class_weights(class_weight),
        "scale": scale,
        "random_state": seed,
        "n_jobs": jobs,
    }
    return models.build_model(CLASSIFIERS[model], settings, more)


def _class_weights(text: str | None) -> str | dict[str, float] | None:
    if text in (None, "balanced"):
        return text
    pairs = [pair.rpartition("=") for pair in str(text).split(",")]
    try:
        return {label.strip(): float(weight) for label, _, weight in pairs}
    except ValueError:
        raise ValueError("--class-weight takes 'balanced', or weights as in a=1,b=5.") from None


@with_options(choices=column_options, classifier=classifier_options, reading=reading_options)
def fit(
    data: options.Data,
    output: Annotated[Path, option("The file to save to.", "-o", "--output", metavar="MODEL")],
    choices: Choices,
    classifier: Any,
    reading: ReadOptions,
    report: options.Report = None,
    reveal: options.Reveal = None,
    stream: options.Stream = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a classifier on a table, measure its error, and save it."""
    check_outputs([data], output, report)
    models.check_model_name(output, "kohonet predict then writes the answers")
    if models.is_codebook(output):
        raise ValueError("Only a map can be saved as a .cod codebook.")

    from kohonet.analysis.evaluating.held_out import held_out
    from kohonet.cli.training import describe_columns, open_for_training, report_context, train

    with open_for_training(data, reading, choices, classifier, stream, scheduler, reveal) as table:
        describe_target(table)
        print(describe_columns(table), flush=True)
        _name_class_weights(classifier, table)
        X, y = table.X, table.frame[table.target]
        with warnings.catch_warnings(action="ignore"):  # what holds for a fold may not for all rows
            predicted = held_out(classifier, X, y, table.weights, table.groups)
        print(_describe_error(table, predicted), flush=True)
        train(classifier, table)
    kohonet.save(classifier, output)
    neurons = "1 neuron" if classifier.n_neurons_ == 1 else f"{classifier.n_neurons_:,} neurons"
    print(
        f"Saved {output}: {type(classifier).__name__} with {neurons}, "
        f"trained on all {table.n_rows:,} rows."
    )
    if report:
        from kohonet.views import classifier_report

        context = report_context(table, data) | {"predicted": predicted, "groups": table.groups}
        classifier_report(classifier, X, y, **context).save(report)
        print(f"Report: {report}")


def _describe_error(table: "TrainingTable", predicted: "pd.Series") -> str:
    from kohonet.analysis.evaluating.held_out import error_rates

    if predicted.empty:
        return f"There are too few {'groups' if table.group else 'rows'} to measure an error on."
    error, guessing = error_rates(table.frame[table.target], predicted, table.weights)
    method = f", each {table.group!r} held out whole" * bool(table.group)
    method += f", weighted by {table.weight!r}" * bool(table.weight)
    sample = f"\nThat was measured by training on a random sample of {len(table.frame):,} rows."
    return (
        f"Error: {error:.1%} on {len(predicted):,} held-out rows{method}; always guessing the "
        f"largest class errs on {guessing:.1%}.{sample * (len(table.frame) < table.n_rows)}"
    )


def describe_target(table: "TrainingTable") -> None:
    from kohonet.files.columns.roles import giveaways

    labels = table.frame[table.target]
    counts = labels.value_counts()
    if len(counts) < 2 and not table.streamed:
        raise ValueError(
            f"The target {table.target!r} holds only one class, {str(counts.index[0])!r}; "
            "choose a --target with two or more."
        )
    classes = listed(sorted(counts.index.tolist()), 8)
    where = " in a sample of the rows" if table.streamed else ""
    number = "1 class" if len(counts) == 1 else f"{len(counts):,} classes"
    print(f"Target: {table.target!r}, with {number}{where}: {classes}.")
    if labels.isna().any():
        n_rows = table.n_rows - round(counts.sum() / table.labelled_share)
        print(f"Without a label: {n_rows:,} rows ({n_rows / table.n_rows:.1%}).")
    if not table.streamed and len(lone := counts.index[counts == 1]):
        remark(f"Labels with only one row, which may be slips: {listed(lone.tolist(), 5)}.")
    if "NA" in counts.index:
        remark("'NA' counts as a class; to mark a row as unlabelled, leave its label empty.")
    if telling := giveaways(table.X, labels):
        remark(
            f"{listed(telling)} alone {'gives' if len(telling) == 1 else 'each give'} away the "
            "target. If that is unknown when you predict, leave it out with --ignore."
        )


def _name_class_weights(classifier: Any, table: "TrainingTable") -> None:
    """Turn the typed labels of `--class-weight` into the table's own, which may be numbers."""
    if isinstance(classifier.class_weight, dict):
        labels = {
            str(label): label for label in table.frame[table.target].dropna().unique().tolist()
        }
        weights = {str(label): weight for label, weight in classifier.class_weight.items()}
        if unknown := [label for label in weights if label not in labels]:
            raise ValueError(f"--class-weight names {listed(unknown)}, which is not a class.")
        classifier.class_weight = {labels[label]: weight for label, weight in weights.items()}
