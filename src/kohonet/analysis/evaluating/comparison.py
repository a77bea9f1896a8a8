"""The paper's study on any table: every network on the same folds, by error and by neurons."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone

import kohonet
from kohonet.analysis.evaluating.folds import Fold, Problem
from kohonet.analysis.evaluating.forest import Forest
from kohonet.estimators.base import Classifier
from kohonet.estimators.settings import AUTO, NONE, SHARED_RULES, check_settings, whole
from kohonet.progress import track
from kohonet.short_names import CLASSIFIERS
from kohonet.training.paper.sizes import MOST_PROTOTYPES

N_SIZES = 4
REPEATED_ROWS = 1000  # beyond, one round of folds is steady enough
RULES = {"folds": whole(2), "repeats": AUTO | whole(), "random_state": NONE | whole(0, 2**32 - 1)}


@dataclass(frozen=True, repr=False)
class Comparison:
    """Errors are shares of held-out rows. Neurons, weights, epochs and seconds are medians."""

    summary: pd.DataFrame  # a row a model, as it was given
    curves: pd.DataFrame  # a row for each model and size
    folds: pd.DataFrame  # a row a fit; `size` is NaN for the model as it was given
    baseline: float  # the error of always guessing the largest class
    method: str
    best: Any  # the unfitted network of least error, or None

    def __repr__(self) -> str:
        columns = {
            "Error": ("error", "{:.1%}"),
            "Spread": ("error_std", "{:.1%}"),
            "Neurons": ("neurons", "{:,.0f}"),
            "Enough": ("smallest_neurons", "{:,.0f}"),
            "Weights": ("weights", "{:,.0f}"),
            "Epochs": ("epochs", "{:,.0f}"),
            "Seconds": ("fit_seconds", "{:.3f}"),
        }
        figures = self.summary.set_index("model").rename_axis(None)
        cells = {
            heading: figures[name].map(form.format, na_action="ignore")
            for heading, (name, form) in columns.items()
            if figures[name].notna().any()
        }
        lines = [
            pd.DataFrame(cells).fillna("-").to_string(),
            f"\n{self.method}.",
            f"Always guessing the largest class errs on {self.baseline:.1%}.",
            "Spread: the error's standard deviation between folds.",
        ]
        if len(self.curves):
            lines += ["Enough: the fewest neurons within one standard error of the model's best."]
        return "\n".join(lines)


class _Entry(NamedTuple):
    name: str
    size: float
    model: Any


def compare(
    X: Any,
    y: Any,
    *,
    models: Sequence[Any] | Mapping[str, Any] | None = None,
    sizes: Sequence[int] | str = "auto",
    algorithms: Sequence[str] | None = None,
    folds: int = 5,
    repeats: int | str = "auto",
    groups: Any = None,
    sample_weight: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Cross-validate classifiers on the same folds. Each scales and sizes itself within a fold.

    Parameters
    ----------
    models : short names or estimators, in a list or a dict by name. None is all, and "forest".
    sizes : the prototypes (or hidden units) at which each model also runs; () for none.
    algorithms : run each network that has a choice with each of these: "batch", "wtm", "wta".
    repeats : rounds of `folds` folds; "auto" is 3, or 1 from a thousand labelled rows.
    groups : rows that share a value stay in one fold.
    n_jobs : processes; each fit has one thread, so that the times compare.
    """
    settings = {"folds": folds, "repeats": repeats, "random_state": random_state, "n_jobs": n_jobs}
    check_settings(settings, RULES)
    problem = Problem.of(X, y, sample_weight, groups)
    if isinstance(repeats, str):
        repeats = 3 if len(problem.counted) < REPEATED_ROWS else 1
    splits = problem.folds(folds, repeats, random_state)
    chosen = dict(_with_algorithms(_named(models, random_state), algorithms))
    sizes = _sizes(sizes, problem, splits[0])
    entries = [_Entry(name, np.nan, model) for name, model in chosen.items()]
    entries += [entry for item in chosen.items() for entry in _resized(*item, sizes)]

    tasks = [(entry, fold) for fold in splits for entry in entries]
    trials = track(_trials(problem, tasks, len(chosen), n_jobs), "Comparing", len(tasks))
    fits = pd.DataFrame(
        {"model": entry.name, "size": entry.size, **trial}
        for trial, (entry, _) in zip(trials, tasks, strict=True)
    )
    n_folds = max(fold.number for fold in splits) + 1
    summary, curves = _summarize(fits, n_folds)
    ranked = [chosen[name] for name in summary.sort_values("error", kind="stable")["model"]]
    networks = [m for m in ranked if isinstance(m, Classifier) and not isinstance(m, Forest)]
    method = f"{repeats} x " * (repeats > 1) + f"{n_folds}-fold stratified cross-validation"
    method += f" on {len(problem.counted):,} rows" + ", in whole groups" * (groups is not None)
    best = clone(networks[0]).set_params(n_jobs=n_jobs) if networks else None
    return Comparison(summary, curves, fits, problem.baseline, method, best)


def _named(models: Any, seed: int | None) -> dict[str, Any]:
    kinds = {name: getattr(kohonet, kind) for name, kind in CLASSIFIERS.items()}
    kinds["forest"] = Forest
    models = list(kinds) if models is None else [models] if isinstance(models, str) else models
    if not isinstance(models, Mapping):
        names = [model if isinstance(model, str) else type(model).__name__ for model in models]
        if len(set(names)) < len(names):
            raise ValueError("Two of the models have one name; give them in a dict by name.")
        models = dict(zip(names, models, strict=True))
    if not models:
        raise ValueError("There are no models to compare.")
    built = {}
    for name, model in models.items():
        if isinstance(model, str) and model not in kinds:
            raise ValueError(f"There is no model {model!r}; the models are {', '.join(kinds)}.")
        built[name] = model = kinds[model]() if isinstance(model, str) else clone(model)
        settings = model.get_params()
        if settings.get("random_state", 0) is None:
            model.set_params(random_state=seed)
        if isinstance(model, Classifier):
            model.set_params(n_jobs=1)
    return built


def _with_algorithms(
    models: dict[str, Any], algorithms: Sequence[str] | None
) -> Iterator[tuple[str, Any]]:
    algorithms = [algorithms] if isinstance(algorithms, str) else algorithms or []
    for algorithm in algorithms:
        check_settings({"algorithm": algorithm}, SHARED_RULES)
    for name, model in models.items():
        if algorithms and isinstance(model, Classifier) and hasattr(model, "algorithm"):
            for algorithm in algorithms:
                yield f"{name} ({algorithm})", clone(model).set_params(algorithm=algorithm)
        else:
            yield name, model


def _sizes(sizes: Any, problem: Problem, fold: Fold) -> list[int]:
    if AUTO.allows(sizes):
        n_classes, n_rows = len(problem.classes), len(fold.train)
        most = min(2 * np.sqrt(n_rows * n_classes), max(MOST_PROTOTYPES, n_classes), n_rows)
        sizes = np.geomspace(n_classes, most, N_SIZES).round().astype(int)
    if np.ndim(sizes) != 1 or not all(map(whole().allows, sizes)):
        raise ValueError(f"sizes must be 'auto' or a list of whole numbers from 1, not {sizes!r}.")
    return sorted({int(size) for size in sizes})


def _resized(name: str, model: Any, sizes: list[int]) -> Iterator[_Entry]:
    known = model.get_params()
    for size in sizes:
        if "n_prototypes" in known:  # a shape or a reduction would set the size too
            cleared = dict.fromkeys(known.keys() & {"shape", "reduction"})
            yield _Entry(name, size, clone(model).set_params(n_prototypes=size, **cleared))
        elif "hidden_layer_sizes" in known:
            yield _Entry(name, size, clone(model).set_params(hidden_layer_sizes=(size,)))


def _trials(
    problem: Problem, tasks: list[tuple[_Entry, Fold]], n_here: int, n_jobs: int | None
) -> Iterator[dict[str, float]]:
    """Small fits are mostly Python, so they need processes rather than threads.

    The first run here: they compile the kernels once, and give any warning once.
    """
    for entry, fold in tasks[:n_here]:
        yield problem.trial(entry.model, fold)
    rest = (delayed(_quietly)(problem, entry.model, fold) for entry, fold in tasks[n_here:])
    # Mapped arrays are read-only, and Numba would compile every kernel again for them.
    yield from Parallel(n_jobs or -1, return_as="generator", max_nbytes=None)(rest)


def _quietly(problem: Problem, model: Any, fold: Fold) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore"):
        return problem.trial(model, fold)


def _summarize(fits: pd.DataFrame, n_folds: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    medians = {name: (name, "median") for name in ("neurons", "weights", "epochs", "fit_seconds")}
    runs = fits.groupby(["model", "size"], sort=False, dropna=False, as_index=False).agg(
        error=("error", "mean"), error_std=("error", "std"), **medians
    )
    # Repeats meet the same rows again, so they do not count toward a standard error.
    curves = runs[runs["size"].notna()].assign(standard_error=lambda c: c.error_std / n_folds**0.5)
    curves = curves[["model", "size", "neurons", "error", "standard_error"]].astype({"size": int})
    best = curves.sort_values("error", kind="stable").drop_duplicates("model").set_index("model")
    limits = curves["model"].map(best["error"] + best["standard_error"].fillna(0)).astype(float)
    enough = curves[curves["error"] <= limits].drop_duplicates("model").set_index("model")
    summary = runs[runs["size"].isna()].drop(columns="size")
    summary = summary.join(enough[["neurons", "error"]].add_prefix("smallest_"), on="model")
    return summary, curves.reset_index(drop=True)
