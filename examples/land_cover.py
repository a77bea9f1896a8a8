"""Land cover from spectra: few labels, cosine distance, and a confidence for every pixel."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import ListedColormap
from sklearn.preprocessing import normalize

import kohonet
from kohonet.views import plot_class_shares

SIDE, N_BANDS = 100, 130
COVERS = np.array(["crop", "forest", "soil", "water"])
rng = np.random.default_rng(0)

# A generated scene: fields of one cover each, under light that varies threefold.
spectra = 0.4 + 0.006 * rng.normal(size=(len(COVERS), N_BANDS)).cumsum(axis=1)
cover = np.kron(rng.integers(len(COVERS), size=(5, 5)), np.ones((20, 20), int)).ravel()
pixels = rng.normal(spectra[cover], 0.05) * rng.uniform(0.5, 1.5, (SIDE**2, 1))

labels = np.full(len(pixels), None)
for number, name in enumerate(COVERS):
    labels[rng.choice(np.flatnonzero(cover == number), 10, replace=False)] = name

# The angle between spectra ignores their brightness. A map takes it as its metric;
# a classifier gets the same from rows of length 1.
som = kohonet.SelfOrganizingMap((6, 8), metric="cosine", scale=None, random_state=0).fit(pixels)
model = kohonet.KohonenClassifier(random_state=0).fit(normalize(pixels), labels)

# A real scene would be read a strip at a time, as from np.load(path, mmap_mode="r").
strips = np.array_split(pixels, 10)
probabilities = np.vstack([model.predict_proba(normalize(strip)) for strip in strips])
found, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
wrong = (model.classes_[found] != COVERS[cover])[np.equal(labels, None)]
print(f"From 10 labels a class, it errs on {wrong.mean():.1%} of the other pixels.")

figure, (scene, doubt, cells) = plt.subplots(1, 3, figsize=(13, 3.6), layout="constrained")
colours = ListedColormap(["#56B4E9", "#E69F00", "#009E73", "#CC79A7"])  # those of the pies
scene.imshow(found.reshape(SIDE, SIDE), cmap=colours, interpolation="nearest")
scene.set_title("Cover")
figure.colorbar(doubt.imshow(confidence.reshape(SIDE, SIDE)))
doubt.set_title("Confidence")
plot_class_shares(som, pixels, labels, ax=cells)
figure.savefig("land-cover.png")
print("Wrote land-cover.png.")
