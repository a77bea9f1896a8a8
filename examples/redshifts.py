"""Galaxy redshifts: a weighted map of colours, cells without spectra, and each galaxy's range."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import kohonet
from kohonet.views import plot_cells, plot_hits

N_GALAXIES = 20_000
rng = np.random.default_rng(0)

# A generated survey. Colours follow redshift and age, and few distant galaxies have a spectrum.
true_redshift, age = rng.gamma(4, 0.2, (N_GALAXIES, 1)), rng.normal(0, 0.15, (N_GALAXIES, 1))
colours = np.exp(-((true_redshift - [0.2, 0.6, 1.0, 1.5]) ** 2) / 0.3) + age
galaxies = pd.DataFrame(rng.normal(colours, 0.04), columns=["u-g", "g-r", "r-i", "i-z"])
weights = rng.uniform(0.5, 1.5, N_GALAXIES)
has_spectrum = rng.random(N_GALAXIES) < 0.5 * np.exp(-1.5 * true_redshift[:, 0] ** 2)
redshift = pd.Series(true_redshift[:, 0], name="redshift").where(has_spectrum)

# For a survey beyond memory, pass a pyarrow dataset or a Dask frame, and name the weights' column.
som = kohonet.SelfOrganizingMap((31, 31), random_state=0).fit(galaxies, sample_weight=weights)
mass = som.hits(galaxies, weights)

# Numbers give each cell's mean, and categories give their shares: here a histogram.
means = som.summarize(galaxies, redshift, weights)["redshift"]
bins = pd.cut(redshift, [0, 0.4, 0.8, 1.2, np.inf], right=False)
histograms = som.summarize(galaxies, bins, weights)
print("Redshifts in the three fullest cells:", histograms.iloc[np.argsort(-mass)[:3]], sep="\n")

known = means.notna().to_numpy()
print(f"\nCells without a spectrum hold {mass[~known].sum() / mass.sum():.1%} of the survey.")
print(f"Mean redshift of the spectra: {redshift.mean():.3f}")
print(f"Weighted by each cell's galaxies: {np.average(means[known], weights=mass[known]):.3f}")
print(f"The truth: {np.average(true_redshift[:, 0], weights=weights):.3f}")

# Each galaxy's own redshift, with an interval. Only galaxies with a spectrum teach it.
model = kohonet.KohonenRegressor(random_state=0).fit(galaxies[has_spectrum], redshift[has_spectrum])
others, truth = galaxies[~has_spectrum], true_redshift[~has_spectrum, 0]
predicted = model.predict(others)
lower, upper = model.predict_interval(others, coverage=0.9).T
miss = np.median(np.abs(predicted - truth) / (1 + truth))
covered = np.mean((lower <= truth) & (truth <= upper))
print(f"\nThe other galaxies' median miss is {miss:.3f} of 1 + redshift.")
print(f"Their 90% intervals hold {covered:.0%} of the true redshifts.")

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(15, 4.4), layout="constrained")
plot_hits(som, galaxies, left, sample_weight=weights)
plot_cells(som, means, middle, title="Mean redshift (grey: no spectrum)")
right.plot(truth, predicted, ".", markersize=1)
right.axline((0, 0), slope=1, color="grey")
right.set(xlabel="True redshift", ylabel="Predicted", title="Galaxies without a spectrum")
figure.savefig("redshifts.png")
print("Wrote redshifts.png.")
