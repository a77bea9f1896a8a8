"""A map's regions beside Leiden, FlowSOM and others: `python benchmarks/regions.py DATA`.

DATA holds groups/ (tables whose last column is the known group, and the peers' figures), panel/
and field/. Without it, only made-up tables are judged. `--rows` and `--limit` shorten the race.
"""

import argparse
import multiprocessing
import time
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.mixture import GaussianMixture
from timing import clusters, print_table, standardised

import kohonet

MARKERS = ["CD3", "CD4", "TCRb", "CD19", "TCRyd", "CD8", "NK1/1"]
# Tables of the panel that had no part in choosing the method or its constants.
SET_ASIDE = (
    "ionosphere",
    "letter",
    "page_blocks",
    "satimage",
    "shuttle",
    "spambase",
    "vowel",
    "yeast",
)
MOST_ROWS = 6000  # of each of those


def our_map(X, seed=0):
    return kohonet.SelfOrganizingMap(random_state=seed).fit(X)


def ours(X, seed=0):
    return our_map(X, seed).predict_region(X)


def flowsom(X, seed=0):
    from flowsom.models import FlowSOMEstimator

    return FlowSOMEstimator(n_clusters=10, seed=seed).fit_predict(np.asarray(X, float))


def leiden(X, seed=0):
    """On 30 neighbours, by Scanpy's fastest setting."""
    import scanpy
    from pynndescent import PyNNDescentTransformer

    class Neighbours(PyNNDescentTransformer):
        def fit_transform(self, X, y=None):  # Scanpy 1.11 cannot read a sparse array
            return csr_matrix(super().fit_transform(X))

    cells = scanpy.AnnData(np.asarray(X, np.float32))
    search = Neighbours(n_neighbors=30, n_jobs=-1) if len(X) >= 8192 else None  # as in Scanpy
    scanpy.pp.neighbors(cells, 30, use_rep="X", transformer=search, random_state=seed)
    scanpy.tl.leiden(cells, flavor="igraph", n_iterations=2, directed=False, random_state=seed)
    return cells.obs["leiden"].cat.codes.to_numpy()


def labelled(path):
    table = pd.read_csv(path)
    return table.iloc[:, :-1], table.iloc[:, -1]


def agreements(X, y, n_seeds):
    """With the number found and given, over three seeds; and between runs, over all."""
    maps = [our_map(X, seed) for seed in range(n_seeds)]
    found = [som.predict_region(X) for som in maps]
    given = [som.predict_region(X, y.nunique()) for som in maps[:3]]
    return {
        "Groups": y.nunique(),
        "Regions": "-".join(map(str, sorted({f(m.n_regions_ for m in maps) for f in (min, max)}))),
        "Found": np.mean([adjusted_mutual_info_score(y, labels) for labels in found[:3]]),
        "Given": np.mean([adjusted_mutual_info_score(y, labels) for labels in given]),
        "Between seeds": np.mean([adjusted_rand_score(*two) for two in combinations(found, 2)]),
    }


def with_mean(records):
    seen = []
    for record in records:
        seen.append(record)
        yield record
    means = pd.DataFrame(seen).select_dtypes(float).mean()
    yield dict.fromkeys(seen[0], "") | {"Table": "mean", **means}


def known_groups(folder, n_seeds):
    peers = pd.read_csv(folder / "groups" / "peers.tsv", sep="\t")
    peers = peers.pivot(index="table", columns=["count", "peer"], values="agreement")
    best = [peers[count].mean().idxmax() for count in ("found", "given")]
    for name, row in peers.iterrows():
        own = agreements(*labelled(folder / "groups" / f"{name}.csv.gz"), n_seeds)
        theirs = {
            f"{best[0]}, found": row["found", best[0]],
            f"{best[1]}, given": row["given", best[1]],
        }
        yield {"Table": name, **own, **theirs}


def set_aside(folder):
    for name in SET_ASIDE:
        X, y = labelled(folder / "panel" / f"{name}.csv")
        X = X.sample(min(len(X), MOST_ROWS), random_state=0)
        y, rows, count = y[X.index], standardised(X.to_numpy(float)), y[X.index].nunique()
        peers = {
            "Leiden, found": leiden(rows),
            "k-means, given": KMeans(count, n_init=3, random_state=0).fit_predict(rows),
            "Ward, given": AgglomerativeClustering(count).fit_predict(rows),
            "mixture, given": GaussianMixture(count, random_state=0).fit_predict(
                rows.astype(float)
            ),
        }
        scores = {peer: adjusted_mutual_info_score(y, labels) for peer, labels in peers.items()}
        yield {"Table": name, **agreements(X, y, 3), **scores}


def shapes(n_seeds):
    def noise(draw, rng):
        size = rng.choice([200, 1000, 5000]), rng.choice([2, 3, 5, 10, 30])
        return getattr(rng, draw)(size=size), np.zeros(size[0])

    def rare(rng):
        X, y = rng.normal(size=(30_000, rng.choice([2, 5, 10, 20]))), np.arange(30_000) < 90
        X[y] += 8 * (way := rng.normal(size=X.shape[1])) / np.linalg.norm(way)
        return X, y

    def rings(rng):
        size, seed = int(rng.choice([500, 1500, 5000])), int(rng.integers(1000))
        return make_circles(size, noise=0.05, factor=0.5, random_state=seed)

    cases = {f"{draw} noise": partial(noise, draw) for draw in ("normal", "uniform", "lognormal")}
    cases |= {"0.3% of 30,000 rows, 8 deviations away": rare, "two rings": rings}
    for number, (name, make) in enumerate(cases.items()):
        right = 0
        for seed in range(n_seeds):
            X, y = make(np.random.default_rng([number, seed]))
            found = ours(X, seed)
            right += found.max() + 1 == len(set(y)) and adjusted_rand_score(y, found) > 0.9
        yield {"Table": name, "Right": f"{right} of {n_seeds}"}


def mean_f1(gates, labels):
    """Of each gate with the cluster that suits it best."""
    counts = pd.crosstab(gates.to_numpy(), labels).to_numpy()
    return (2 * counts / np.add.outer(counts.sum(axis=1), counts.sum(axis=0))).max(axis=1).mean()


def cytometry(folder):
    gates = pd.read_csv(folder / "field" / "spleen_gates.csv.gz", header=None)[0]
    spleen = kohonet.read_table(folder / "field" / "spleen.fcs")[MARKERS], gates
    tables = {"spleen.fcs": spleen, "t_cells_1": labelled(folder / "groups" / "t_cells_1.csv.gz")}
    for name, (X, gates) in tables.items():
        gated, record = (gates != "Unlabeled").to_numpy(), {"Table": name}
        for method in ours, flowsom:
            scores = [mean_f1(gates[gated], method(X, seed)[gated]) for seed in range(5)]
            record[method.__name__] = f"{np.mean(scores):.3f} ({min(scores):.2f}-{max(scores):.2f})"
        yield record


def _run(method, n_rows, pipe):
    X, y = clusters(n_rows, 30)
    method(X[:10_000])  # compiles
    pipe.send(None)
    start = time.perf_counter()
    labels = method(X)
    pipe.send((time.perf_counter() - start, adjusted_mutual_info_score(y, labels)))


def race(n_rows, limit):
    """Each in a process of its own, which is stopped at the limit."""
    context, our_seconds = multiprocessing.get_context("spawn"), None
    for method in ours, flowsom, leiden:
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_run, args=(method, n_rows, sender))
        process.start()
        sender.close()
        receiver.recv()
        is_done = receiver.poll(limit)
        seconds, agreement = receiver.recv() if is_done else (limit, "")
        process.kill()
        our_seconds, bound = our_seconds or seconds, "" if is_done else "at least "
        yield {
            "Method": method.__name__,
            "Seconds": f"{bound}{seconds:.2f}",
            "Times ours": f"{bound}{seconds / our_seconds:.1f}",
            "Agreement": agreement,
        }


if __name__ == "__main__":
    PARTS = "groups", "aside", "shapes", "cytometry", "race"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rows", type=int, default=500_000, help="of the race")
    parser.add_argument("--limit", type=float, default=90, help="seconds that a peer may take")
    given = parser.parse_args()
    tables = {
        "groups": ("Adjusted mutual information", with_mean(known_groups(given.data, given.seeds))),
        "aside": ("The same on tables that were set aside", with_mean(set_aside(given.data))),
        "shapes": ("Made-up tables", shapes(given.seeds)),
        "cytometry": ("Mean F1 of the gates, over five seeds", cytometry(given.data)),
        "race": (f"From {given.rows:,} x 30 to each row's region", race(given.rows, given.limit)),
    }
    for part in given.parts or (PARTS if given.data else ("shapes", "race")):
        print_table(*tables[part])
