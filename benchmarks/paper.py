"""The tables of docs/paper.md: the paper's figures beside ours, and its other claims."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from timing import print_table

import kohonet
from kohonet.short_names import CLASSIFIERS

TABLES = {"Iris": ("iris.data", 4), "Wine": ("wine.data", 0), "Liver": ("bupa.data", 6)}
# Soldatova and Chayka (2015), tables 1 and 2, in the order of TABLES.
PAPERS_ERRORS = {
    "mlp": (0.0370, 0.2450, 0.4850),
    "fuzzy-mlp": (0, 0.0723, 0.4140),
    "hybrid": (0, 0.0723, 0.3860),
    "composite": (0, 0.0552, 0.2160),
    "distributed": (0, 0.0693, 0.2300),
    "fuzzy": (0, 0.0552, 0.1530),
}
PAPERS_NEURONS = {
    "hybrid": (100, 144, 256),
    "composite": (58, 63, 201),
    "distributed": (27, 41, 181),
    "fuzzy": (43, 55, 185),
}
AS_IN_THE_PAPER = {"refine": False, "algorithm": "wta", "init": "uniform", "scale": "minmax"}
N_PROTOTYPES, N_SEEDS = 24, 20


def read(folder, file, target):
    table = pd.read_csv(folder / "uci" / file, header=None)
    return table.drop(columns=target).to_numpy(float), table[target].to_numpy()


def network(name, **settings):
    return getattr(kohonet, CLASSIFIERS[name])(**settings)


def study(X, y, seed):
    models = {name: name for name in [*PAPERS_ERRORS, "kohonen", "forest"]}
    models |= {f"{name} staged": network(name, refine=False) for name in PAPERS_NEURONS}
    found = kohonet.compare(X, y, models=models, sizes=(), folds=10, repeats=3, random_state=seed)
    return found.folds.groupby("model")


def beside_the_paper(papers, ours, names, form):
    """Lines of a table. `ours` holds a Series by model for each data set."""
    for name in names:
        line = {"Network": name}
        for number, (table, figures) in enumerate(ours.items()):
            cells = [papers.get(name, [None] * 3)[number], figures.get(f"{name} staged")]
            cells = ["" if cell is None else f"{cell:{form}}" for cell in [*cells, figures[name]]]
            line |= dict(zip([f"{table}: paper", f"{table}: stages", table], cells, strict=True))
        yield line


def lucky_folds(studies):
    for name, papers in PAPERS_ERRORS.items():
        line = {"Network": name}
        for (table, fits), figure in zip(studies.items(), papers, strict=True):
            errors = fits.get_group(name)["error"]
            line[table] = f"{(errors <= figure).sum()} (best {errors.min():.3f})"
        yield line


def seeded(name, X, y, **settings):
    settings = AS_IN_THE_PAPER | {"n_prototypes": N_PROTOTYPES} | settings
    return [network(name, random_state=seed, **settings).fit(X, y) for seed in range(N_SEEDS)]


def quantization_error(model, X):
    rows = model.encoder_.encode(model.encoder_.read(X))
    return model.network_.signals(rows)[2].min(axis=1).mean()


def composite_start(data):
    for table, (X, y) in data.items():
        for name in ("hybrid", "composite"):
            line = {"Table": table, "Network": name}
            for epochs in (1, 3, 9, 27):
                models = seeded(name, X, y, kohonen_epochs=epochs, max_epochs=1)
                line[f"After {epochs}"] = (
                    f"{np.mean([quantization_error(m, X) for m in models]):.3f}"
                )
            yield line


def mean_target_start(data):
    for table, (X, y) in data.items():
        curves = {
            start: [m.loss_curve_ for m in seeded("hybrid", X, y, output_init=start, solver="sgd")]
            for start in ("random", "mean_target")
        }
        plain, ready = (np.mean(losses, axis=0) for losses in curves.values())
        halfway = len(plain) // 2
        yield {
            "Table": table,
            "First loss, random": f"{plain[0]:.3f}",
            "First loss, mean targets": f"{ready[0]:.3f}",
            "Loss to reach": f"{plain[halfway - 1]:.3f}",
            "Epochs, random": halfway,
            "Epochs, mean targets": next(
                iter(np.flatnonzero(ready <= plain[halfway - 1]) + 1), "never"
            ),
        }


def connections(data):
    for table, (X, y) in data.items():
        for name in ("hybrid", "distributed"):
            model = network(name, n_prototypes=N_PROTOTYPES, refine=False, random_state=0)
            found = kohonet.compare(X, y, models=[model], sizes=(), folds=10, repeats=3, n_jobs=1)
            yield {
                "Table": table,
                "Network": name,
                "Perceptron's weights": model.fit(X, y).network_.layers[-1].n_weights,
                "All weights": model.n_weights_,
                "Error": f"{found.summary['error'][0]:.3f}",
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds uci/iris.data, wine.data and bupa.data")
    parser.add_argument("--seed", type=int, default=0, help="of the first three tables")
    arguments = parser.parse_args()

    data = {table: read(arguments.folder, *source) for table, source in TABLES.items()}
    studies = {table: study(*rows, arguments.seed) for table, rows in data.items()}
    errors = {table: fits["error"].mean() for table, fits in studies.items()}
    neurons = {table: fits["neurons"].median() for table, fits in studies.items()}
    names = [*PAPERS_ERRORS, "kohonen", "forest"]
    print_table("Error", beside_the_paper(PAPERS_ERRORS, errors, names, ".3f"))
    print_table("Neurons", beside_the_paper(PAPERS_NEURONS, neurons, PAPERS_NEURONS, ".0f"))
    print_table("Folds of 30 that match or beat the paper", lucky_folds(studies))
    print_table("Quantization error by epochs of the Kohonen layer", composite_start(data))
    print_table("Steepest descent from two starts", mean_target_start(data))
    print_table("Connections", connections(data))


if __name__ == "__main__":
    main()
