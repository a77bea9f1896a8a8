"""The paper's study on any table: every network on the same folds, by error and by neurons."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor
from sklearn.base import clone

from kohonet.analysis.evaluating import entrants
from kohonet.analysis.evaluating.entrants import Entrant
from kohonet.analysis.evaluating.folds import CrossValidation, Fold
from kohonet.analysis.evaluating.results import in_units
from kohonet.estimators.settings import AUTO, NONE, check_settings, whole
from kohonet.files.columns.targets import check_task
from kohonet.files.columns.ties import Ties
from kohonet.progress import track, without_remarks
from kohonet.rows.threads import with_helpers
from kohonet.training.paper.sizes import MOST_PROTOTYPES

N_SIZES = 4
FEWEST_FOR_A_NUMBER = 4  # prototypes
REPEATED_ROWS = 1000  # beyond, one round of folds is steady enough
RULES = {"folds": whole(2), "repeats": AUTO | whole(), "random_state": NONE | whole(0, 2**32 - 1)}


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found. Printing it gives the table.

    An error is the share of held-out rows that are wrong or, for a number, the root mean squared
    error. Neurons, weights, epochs and seconds are medians over the folds.

    Attributes
    ----------
    summary : DataFrame
        A row for each model, as it was given.
    curves : DataFrame
        A row for each model and size.
    folds : DataFrame
        A row for each fit; `size` is NaN for the model as it was given.
    baseline : float
        The error of always guessing the largest class, or the mean.
    method : str
        How the rows were held out.
    best : estimator or None
        The network of least error, unfitted.
    best_name : str or None
        Its name in `summary`.
    is_number : bool
        Whether the target is a number.
    descriptions : dict
        A sentence on each model, by its name.
    ties : Ties
        The groups and the order that the folds respect.
    """

    summary: pd.DataFrame
    curves: pd.DataFrame
    folds: pd.DataFrame
    baseline: float
    method: str
    best: Any
    best_name: str | None
    is_number: bool
    descriptions: dict[str, str]
    ties: Ties

    def __repr__(self) -> str:
        error = in_units if self.is_number else "{:.1%}".format
        columns = {
            "Error": ("error", error),
            "Spread": ("error_std", error),
            "Neurons": ("neurons", "{:,.0f}".format),
            "Enough": ("smallest_neurons", "{:,.0f}".format),
            "Weights": ("weights", "{:,.0f}".format),
            "Epochs": ("epochs", "{:,.0f}".format),
            "Seconds": ("fit_seconds", "{:.3f}".format),
        }
        figures = self.summary.set_index("model").rename_axis(None)
        cells = {
            heading: figures[name].map(form, na_action="ignore")
            for heading, (name, form) in columns.items()
            if figures[name].notna().any()
        }
        guessing = "the mean errs by" if self.is_number else "the largest class errs on"
        lines = [
            pd.DataFrame(cells).fillna("-").to_string(),
            f"\n{self.method}.",
            *["Error: the root mean square, in the target's units."] * self.is_number,
            f"Always guessing {guessing} {error(self.baseline)}.",
            "Spread: the error's standard deviation between folds.",
        ]
        if len(self.curves):
            lines += ["Enough: the fewest neurons that do as well, within one standard error."]
        if self.ties.runs is not None:
            lines += [
                f"{self.ties.runs.name!r} lies in unbroken runs. If new rows will have new values "
                "of it, make it the group: these errors may be too low."
            ]
        width = max(map(len, map(str, self.descriptions)))
        described = (f"{name!s:{width}}  {text}" for name, text in self.descriptions.items())
        return "\n".join([*lines, "", *described])


def compare(
    X: Any,
    y: Any,
    *,
    models: Sequence[Any] | Mapping[str, Any] | None = None,
    task: str | None = None,
    sizes: Sequence[int] | str = "auto",
    algorithms: Sequence[str] | None = None,
    folds: int = 5,
    repeats: int | str = "auto",
    groups: Any = None,
    order: Any = None,
    sample_weight: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Cross-validate models on the same folds. Each scales and sizes itself within a fold.

    Copies of a row always stay in one fold.

    Parameters
    ----------
    X : array or frame of shape (rows, columns)
        With text and empty cells as they are.
    y : array of shape (rows,), or the name of a column
        Classes or a number. A row without it only trains.
    models : list or dict, optional
        Short names or estimators; a dict gives each its name. By default, every network and
        "forest", and for a number also "map" and "linear".
    task : "classes" or "number", optional
        By default, what the estimators in `models` predict, or else what y looks like.
    sizes : sequence of int or "auto", default="auto"
        The prototypes, or hidden units, at which each model also runs; () for none.
    algorithms : sequence of "batch", "wtm" and "wta", optional
        Run each network that has a choice with each of these.
    folds : int, default=5
        Fewer are used where groups or rows are too few.
    repeats : int or "auto", default="auto"
        Rounds of folds; "auto" is 3, or 1 from a thousand rows with a target, and 1 for the sizes.
    groups : array of shape (rows,), the name of a column, or False, optional
        Rows that share a value stay in one fold. By default, an identifier that repeats in X.
    order : array of shape (rows,), the name of a column, or False, optional
        Without groups, each fold is a stretch of this time or depth. By default, a date in X.
    sample_weight : array of shape (rows,), or the name of a column, optional
        Weighs the training and the errors.
    random_state : int or None, default=0
        Seeds the folds, and every model that has no seed.
    n_jobs : int, optional
        Processes; all cores by default. Each fit has one thread, so that the times compare.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import kohonet
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> found = kohonet.compare(X, y, models=["mlp", "perceptron"], sizes=(), repeats=1, n_jobs=1)
    >>> found.summary["model"].tolist(), round(found.baseline, 2)
    (['mlp', 'perceptron'], 0.67)
    """
    settings = {"folds": folds, "repeats": repeats, "random_state": random_state, "n_jobs": n_jobs}
    check_settings(settings, RULES)
    named = None if models is None else entrants.by_name(models)
    task = check_task(task) or entrants.implied_task(named or {})
    is_number = None if task is None else task == "number"
    study = CrossValidation.of(X, y, is_number, sample_weight, groups, order)
    if isinstance(repeats, str):  # a curve's neighbouring points steady one another
        repeats, curve_rounds = 3 if len(study.counted) < REPEATED_ROWS else 1, 1
    else:
        curve_rounds = repeats
    if not (splits := study.folds(study.ties, folds, repeats, random_state)):
        raise ValueError(
            f"There are too few {study.ties.units} to hold some out and learn from the rest."
        )
    chosen = entrants.built(named, study.is_number, random_state)
    chosen = dict(entrants.with_algorithms(chosen, algorithms))
    entries = list(entrants.at_sizes(chosen, _sizes(sizes, study, splits[0])))

    rounds = [entries if fold.repeat < curve_rounds else entries[: len(chosen)] for fold in splits]
    tasks = [(entry, fold) for fold, own in zip(splits, rounds, strict=True) for entry in own]
    trials = track(_trials(study, tasks, len(chosen), n_jobs), "Comparing", len(tasks))
    fits = pd.DataFrame(
        {"model": entry.name, "size": entry.size, **trial}
        for trial, (entry, _) in zip(trials, tasks, strict=True)
    )
    n_folds, n_rounds = fits["fold"].nunique(), fits["repeat"].nunique()
    summary, curves = _summarize(fits, n_folds)
    ranked = summary.sort_values("error", kind="stable")["model"]
    winner = next((name for name in ranked if entrants.is_network(chosen[name])), None)
    best = None if winner is None else clone(chosen[winner]).set_params(n_jobs=n_jobs)
    method = f"{n_rounds} x " * (n_rounds > 1) + f"{n_folds}-fold cross-validation"
    method += f" on {len(study.counted):,} rows, held out {study.method(study.ties)}"
    baseline = study.result(study.truth.iloc[study.counted]).baseline
    descriptions = {name: entrants.description(model) for name, model in chosen.items()}
    return Comparison(
        summary,
        curves,
        fits,
        baseline,
        method,
        best,
        winner,
        study.is_number,
        descriptions,
        study.ties,
    )


def _sizes(sizes: Any, study: CrossValidation, fold: Fold) -> list[int]:
    if AUTO.allows(sizes):
        fewest = FEWEST_FOR_A_NUMBER if study.is_number else study.strata.max() + 1
        n_rows = len(fold.train)
        most = min(2 * np.sqrt(n_rows * fewest), max(MOST_PROTOTYPES, fewest), n_rows)
        sizes = np.geomspace(min(fewest, most), most, N_SIZES).round().astype(int)
    if np.ndim(sizes) != 1 or not all(map(whole().allows, sizes)):
        raise ValueError(f"sizes must be 'auto' or a list of whole numbers from 1, not {sizes!r}.")
    return sorted({int(size) for size in sizes})


def _trials(
    study: CrossValidation, tasks: list[tuple[Entrant, Fold]], n_here: int, n_jobs: int | None
) -> Iterator[dict[str, float]]:
    """Small fits are mostly Python, so they need processes rather than threads.

    The first run here, while the other processes start: they compile the kernels once, and give
    any warning once. Then this process shares the rest with those.
    """
    n_helpers = min(effective_n_jobs(n_jobs or -1), len(tasks) - n_here) - 1
    pool: Any = ProcessPoolExecutor(n_helpers) if n_helpers > 0 else None
    try:
        for _ in range(n_helpers):
            pool.submit(entrants.built, None, study.is_number, None)  # which imports every model
        for entry, fold in tasks[:n_here]:
            yield _figures(study, entry.model, fold)
        work, rest = partial(_quietly, study), tasks[n_here:]
        yield from with_helpers(pool, work, rest) if pool else map(work, rest)
    finally:
        if pool:
            pool.shutdown(kill_workers=True)


def _quietly(study: CrossValidation, task: tuple[Entrant, Fold]) -> dict[str, float]:
    entry, fold = task
    with warnings.catch_warnings(action="ignore"):
        return _figures(study, entry.model, fold)


def _figures(study: CrossValidation, model: Any, fold: Fold) -> dict[str, float]:
    with without_remarks():
        trial = study.trial(model, fold)
    return {
        "repeat": fold.repeat,
        "fold": fold.number,
        "error": study.result(trial.predicted).error,
        "neurons": getattr(trial.model, "n_neurons_", np.nan),
        "weights": getattr(trial.model, "n_weights_", np.nan),
        "epochs": getattr(trial.model, "n_epochs_", np.nan),
        "fit_seconds": trial.seconds,
    }


def _summarize(fits: pd.DataFrame, n_folds: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    medians = {name: (name, "median") for name in ("neurons", "weights", "epochs", "fit_seconds")}
    runs = fits.groupby(["model", "size"], sort=False, dropna=False, as_index=False).agg(
        error=("error", "mean"), error_std=("error", "std"), **medians
    )
    # Repeats meet the same rows again, so they do not count toward a standard error.
    points = runs.assign(standard_error=runs["error_std"] / n_folds**0.5)
    is_given = runs["size"].isna()
    curves = points.loc[~is_given, ["model", "size", "neurons", "error", "standard_error"]]
    # A size is judged against the model as it was given, on the folds that both met.
    is_shared = fits["size"].isna() & (fits["repeat"] <= fits["repeat"][fits["size"].notna()].max())
    given = fits[is_shared].groupby("model")["error"]
    limits = points["model"].map(given.mean() + given.std().fillna(0) / n_folds**0.5).astype(float)
    good = points[(is_given | (points["error"] <= limits)) & points["model"].isin(curves["model"])]
    enough = good.sort_values("neurons", kind="stable").drop_duplicates("model").set_index("model")
    summary = runs[is_given].drop(columns="size")
    summary = summary.join(enough[["neurons", "error"]].add_prefix("smallest_"), on="model")
    return summary, curves.astype({"size": int}).reset_index(drop=True)
