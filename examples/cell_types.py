"""Cell types in cytometry: half the cells labelled, a rare type, and a type that nobody gated."""

import numpy as np
import pandas as pd

import kohonet

MARKERS = ["CD3", "CD4", "CD8", "CD14", "CD19", "CD34", "CD45", "CD56", "CD123", "HLA-DR"]
TYPES = {  # the markers that each shows, and its share of the sample
    "helper T": (["CD3", "CD4", "CD45"], 0.4),
    "cytotoxic T": (["CD3", "CD8", "CD45"], 0.25),
    "monocyte": (["CD14", "CD45", "HLA-DR"], 0.2),
    "B": (["CD19", "CD45", "HLA-DR"], 0.14),
    "dendritic": (["CD123", "CD45", "HLA-DR"], 0.01),
}
rng = np.random.default_rng(0)


def measure(bright_markers, n_cells):
    """Generated intensities, after the usual arcsinh."""
    levels = np.where(np.isin(MARKERS, bright_markers), 4.5, 1.5)
    counts = rng.lognormal(levels, 0.6, (n_cells, len(MARKERS)))
    return pd.DataFrame(np.arcsinh(counts / 5), columns=MARKERS)


def sample(n_cells):
    parts = {name: measure(on, int(share * n_cells)) for name, (on, share) in TYPES.items()}
    cells = pd.concat(parts, names=["type", "cell"]).reset_index("type").reset_index(drop=True)
    return cells[MARKERS], cells["type"]


# A missing label marks a cell that nobody gated. Balanced weights keep the rare type in view.
X, y = sample(1600)
gated = y.where(rng.random(len(y)) < 0.5)
model = kohonet.KohonenClassifier(class_weight="balanced", random_state=0).fit(X, gated)

# The next donor also has stem cells, which the model has never met.
new, truth = sample(1000)
new = pd.concat([new, measure(["CD34"], 30)], ignore_index=True)
truth = truth.reindex(new.index, fill_value="stem")
answers = np.where(model.is_novel(new), "unknown", model.predict(new))
print(pd.crosstab(truth, answers, colnames=["answer"]))

print("\nWhich markers decided for a dendritic cell:")
print(kohonet.explain(model, new[answers == "dendritic"]).describe(0))
