"""`KohonenClassifier`'s error against its budget of prototypes, under panel.py's protocol.

python benchmarks/budget.py DATA_FOLDER
"""

import sys
from pathlib import Path

import pandas as pd
from panel import panel_table, score
from timing import print_table

BUDGETS = (10, 20, 50, 100, 200, 500, 1500)


def errors(path):
    problem = panel_table(path)
    ours = {size: score("KohonenClassifier", *problem, n_prototypes=size) for size in BUDGETS}
    results = {**ours, "Forest": score("Forest", *problem)}
    return {model: result["error"] for model, result in results.items()}


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).glob("panel/*.csv"))
    table = pd.DataFrame([errors(path) for path in paths])
    matched = table.round(8).le(table["Forest"].round(8), axis=0).sum()
    records = (
        {
            "Prototypes": size,
            "Mean error": f"{error:.2%}",
            "Tables at or under the forest": matched[size],
        }
        for size, error in table[list(BUDGETS)].mean().items()
    )
    print_table(f"{len(paths)} tables; the forest errs on {table['Forest'].mean():.2%}", records)
