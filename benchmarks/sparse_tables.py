"""Wide sparse tables: the default networks beside a linear model, in accuracy, time and memory.

It makes its own tables, and takes no data folder.
"""

import resource
import time

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import OneHotEncoder

from kohonet import KohonenClassifier, KohonenRegressor

N_COLUMNS = 50_000
N_TRAINED, N_TESTED = 20_000, 5000


def counts(words):
    rows = np.repeat(np.arange(len(words)), words.shape[1])
    cells = rows.astype(np.int32), words.ravel().astype(np.int32)
    return csr_array((np.ones(words.size), cells), shape=(len(words), N_COLUMNS))


def topics(n_rows, rng, n_topics=10):
    """Texts of 60 words with Zipf's frequencies, each topic favouring some of them."""
    y, words = rng.integers(n_topics, size=n_rows), np.empty((n_rows, 60), int)
    for topic in range(n_topics):
        chances = rng.lognormal(0, 0.35, N_COLUMNS) / np.arange(10, N_COLUMNS + 10)
        size = np.count_nonzero(y == topic), 60
        words[y == topic] = rng.choice(N_COLUMNS, size, p=chances / chances.sum())
    return TfidfTransformer().fit_transform(counts(words)), y


def even_words(n_rows, rng):
    """Every column is as rare as any other, and each has a weight: components tell nothing."""
    X = counts(rng.integers(N_COLUMNS, size=(n_rows, 25)))
    return X, X @ rng.normal(size=N_COLUMNS) > 0


def levels(n_rows, rng):
    """Twenty one-hot columns of skewed categories, whose effects add up to a number."""
    X = OneHotEncoder().fit_transform(rng.zipf(1.25, (n_rows, 20)) % (N_COLUMNS // 20))
    return X, X @ rng.normal(size=X.shape[1]) + rng.normal(size=n_rows)


def main(n_rows=N_TRAINED):
    print(
        "| Table | Model | Accuracy or R squared | Fit, s | Peak so far, MB |\n" + "|---" * 5 + "|"
    )
    for make in (topics, even_words, levels):
        X, y = make(n_rows + N_TESTED, np.random.default_rng(0))
        if y.dtype.kind == "f":
            models = KohonenRegressor(random_state=0), Ridge()
        else:
            linear = [LogisticRegression(C=C, max_iter=300) for C in (1, 10)]
            models = KohonenClassifier(random_state=0), *linear
        for model in models:
            start = time.perf_counter()
            model.fit(X[:n_rows], y[:n_rows])
            seconds, score = time.perf_counter() - start, model.score(X[n_rows:], y[n_rows:])
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # kB on Linux
            print(f"| {make.__name__} | {model} | {score:.3f} | {seconds:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
