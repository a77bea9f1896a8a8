"""Rock types from well logs: a missing log, validation by well, prototypes in physical units."""

import numpy as np
import pandas as pd
from sklearn.model_selection import LeaveOneGroupOut

import kohonet
from kohonet.views import classifier_report

LOGS = ["gamma ray (API)", "density (g/cm3)", "porosity (%)", "photoelectric (b/e)"]
ROCKS = {
    "sandstone": [45, 2.35, 18, 1.9],
    "shale": [110, 2.45, 28, 3.2],
    "limestone": [25, 2.62, 8, 4.9],
    "dolomite": [30, 2.74, 11, 3.2],
}
NOISE = np.array([14, 0.07, 4, 0.45])
rng = np.random.default_rng(0)


def drill(well):
    """Generated logs of twenty beds. Each well's tools are calibrated a little differently."""
    rocks = np.repeat(rng.choice(list(ROCKS), 20), 10)
    logs = rng.normal([ROCKS[rock] for rock in rocks], NOISE) + rng.normal(0, NOISE / 2)
    depth = 1200 + 0.5 * np.arange(len(rocks))
    return pd.DataFrame(logs, columns=LOGS).assign(well=well, depth=depth, rock=rocks)


known = pd.concat(map(drill, "ABCD"), ignore_index=True)
known.loc[known["well"] == "B", "photoelectric (b/e)"] = np.nan  # that tool was not run
X, y, wells = known[LOGS], known["rock"], known["well"]

# Neighbouring depths are alike, so only a whole well is a fair test.
model, held_out = kohonet.KohonenClassifier(random_state=0), y.copy()
for rest, well in LeaveOneGroupOut().split(X, y, wells):
    model.fit(X.iloc[rest], y.iloc[rest], groups=wells.iloc[rest])
    held_out.iloc[well] = model.predict(X.iloc[well])
print("Error in each well, held out whole:", (held_out != y).groupby(wells).mean(), sep="\n")

model.fit(X, y, groups=wells)
prototypes = pd.DataFrame(model.prototypes_, columns=LOGS)
print("\nEach rock's mean prototype:")
print(prototypes.groupby(model.predict(prototypes)).mean().round(2).to_string())

# Columns are matched by name, so the well and the depth can stay in the table.
new = drill("E")
new[["well", "depth"]].assign(rock=model.predict(new)).to_csv("well-E.csv", index=False)
classifier_report(model, X, y, predicted=held_out, groups=wells).save("rock-types.html")
print("\nWrote well-E.csv and rock-types.html.")
