"""kohonet fit"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import kohonet
from kohonet.cli import models, options
from kohonet.cli.options import column_options, option, reading_options, with_options
from kohonet.cli.pictures import check_picture, save_report
from kohonet.cli.running import check_outputs
from kohonet.files.columns.choices import Choices
from kohonet.files.options import ReadOptions
from kohonet.short_names import CLASSIFIERS, REGRESSORS
from kohonet.tables.names import listed

if TYPE_CHECKING:
    from kohonet.files.columns.training_table import TrainingTable


class Recipe(NamedTuple):
    """A model as the options describe it, before the table has shown what is to be predicted."""

    name: str
    settings: dict[str, Any]
    more: list[str] | None

    @property
    def needs_classes(self) -> str | None:
        """The option that serves classes alone, if one was given."""
        if self.name not in REGRESSORS:
            return f"--model {self.name}"
        return "--class-weight" if self.settings["class_weight"] else None

    def build(self, is_number: bool) -> Any:
        kinds = REGRESSORS if is_number else CLASSIFIERS
        return models.build_model(kinds[self.name], self.settings, self.more)


def model_options(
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
    transform: models.Transform = None,
    more: models.More = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    device: options.Device = None,
) -> Recipe:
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
        "transforms": models.transforms(transform),
        "random_state": seed,
        "n_jobs": jobs,
        "device": device,
    }
    return Recipe(model, settings, more)


def _class_weights(text: str | None) -> str | dict[str, float] | None:
    if text in (None, "balanced"):
        return text
    pairs = [pair.rpartition("=") for pair in str(text).split(",")]
    try:
        return {label.strip(): float(weight) for label, _, weight in pairs}
    except ValueError:
        raise ValueError("--class-weight takes 'balanced', or weights as in a=1,b=5.") from None


@with_options(choices=column_options, recipe=model_options, reading=reading_options)
def fit(
    data: options.Data,
    output: Annotated[Path, option("The file to save to.", "-o", "--output", metavar="MODEL")],
    choices: Choices,
    recipe: Recipe,
    reading: ReadOptions,
    task: options.Task = None,
    report: options.Report = None,
    plot: options.Plot = None,
    reveal: options.Reveal = None,
    row_names: options.RowNames = None,
    stream: options.Stream = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Learn to predict a class or a number, measure the error, and save the model."""
    check_outputs(data, output, report, plot)
    check_picture(plot)
    models.check_model_name(output, "kohonet predict then writes the answers")
    if models.is_codebook(output):
        raise ValueError("Only a map can be saved as a .cod codebook.")

    from kohonet.analysis.evaluating.held_out import held_out
    from kohonet.cli.findings import describe_error, describe_target
    from kohonet.cli.training import describe_columns, open_for_training, report_context, train

    model, choices = recipe.build(is_number=False), replace(choices, task=task)
    if report or plot:  # they show columns by name
        reading = replace(reading, sparse=False)
    more = {"row_names": row_names, "prefers_classes": bool(recipe.needs_classes)}
    with open_for_training(
        data, reading, choices, model, stream, scheduler, reveal, **more
    ) as table:
        if table.is_number and recipe.needs_classes:
            raise ValueError(
                f"The target {table.target!r} is a number, and {recipe.needs_classes} is for "
                "classes; leave that out, choose another --target, or give --task classes."
            )
        if table.is_number:
            model = recipe.build(is_number=True)
        else:
            _name_class_weights(model, table)
        print(describe_target(table))
        print(describe_columns(table), flush=True)
        held = held_out(model, table.X, table.y, table.weights, table.ties)
        print(describe_error(table, held), flush=True)
        train(model, table)
    kohonet.save(model, output)
    neurons = "1 neuron" if model.n_neurons_ == 1 else f"{model.n_neurons_:,} neurons"
    print(
        f"Saved {output}: {type(model).__name__}, {neurons}, trained on all {table.n_rows:,} rows."
    )
    if report or plot:
        from kohonet import views

        write = views.regressor_report if table.is_number else views.classifier_report
        page = write(model, table.X, table.y, predicted=held, **report_context(table, data))
        save_report(page, report, plot)
        for name, path in (("Report", report), ("Plot", plot)):
            if path:
                print(f"{name}: {path}")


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
