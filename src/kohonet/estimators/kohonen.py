"""The default classifier: one set of prototypes, seen through two learned metrics."""

from dataclasses import replace
from typing import Any

import numpy as np

from kohonet.estimators.base import PrototypeClassifier
from kohonet.estimators.settings import AUTO, whole
from kohonet.layers.base import Chain, Layer, Sum
from kohonet.layers.dense import Dense
from kohonet.progress import remark
from kohonet.training.branches import Branch, start_branches
from kohonet.training.calibration import fit_calibration, fit_shares
from kohonet.training.every_row import learn_from_every_row
from kohonet.training.examples import Examples
from kohonet.training.prototypes import train_prototypes
from kohonet.training.relevance import learn_metrics
from kohonet.training.ridge import Fitted, fit_by_folds, fit_on_own_rows
from kohonet.training.rows import Rows
from kohonet.training.spreading import spread_labels
from kohonet.training.threads import in_parallel

USUAL_BUDGET, LARGEST_BUDGET = 1500, 10_000
SAMPLE_ROWS, SAMPLE_CELLS = 40_000, 20_000_000


class KohonenClassifier(PrototypeClassifier):
    """A prototype network that needs no settings."""

    _rules = {"n_prototypes": AUTO | whole(1, LARGEST_BUDGET)}  # noqa: RUF012
    _takes_any_size = True
    scale = "standard"

    def __init__(
        self,
        n_prototypes: int | str = "auto",
        *,
        class_weight: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _train(self, rows: Rows, rng: np.random.Generator) -> Chain:
        budget = USUAL_BUDGET if self.n_prototypes == "auto" else int(self.n_prototypes)
        fill = rows.encoder.fill()
        sample = rows.sample(min(SAMPLE_ROWS, SAMPLE_CELLS // rows.n_features), rng)
        sample = replace(sample, features=fill.forward(sample.features))
        labelled, unlabelled = sample.labelled(), sample.features[sample.labels < 0]
        examples = Examples.of(labelled, len(rows.classes))
        is_whole = len(labelled) >= rows.class_counts @ (rows.class_weights[:-1] > 0)
        if is_whole:
            examples = spread_labels(examples, unlabelled, rng)

        branches, difficulty = learn_metrics(start_branches(examples, unlabelled), rng)
        if own_rows := is_whole and len(examples) <= budget:
            prototypes = examples.features
        else:
            prototypes = train_prototypes(branches[0], difficulty, budget, rng)

        def fit_head(branch: Branch) -> Fitted:
            layer = branch.layer(branch.warp.forward(prototypes))
            return (fit_on_own_rows if own_rows else fit_by_folds)(layer, branch.examples)

        heads, held_out, problems = zip(*in_parallel(fit_head, branches), strict=True)
        shares = fit_shares(*held_out, examples)
        blend = np.average(held_out, axis=0, weights=shares)
        output = fit_calibration(blend, examples)
        if not is_whole:
            remark(f"The prototypes train on a sample of {len(labelled):,} rows, the head on all.")
            fronts: list[Layer] = [Chain([fill, branch.warp]) for branch in branches]
            heads = learn_from_every_row(rows, len(examples), fronts, heads, problems)

        self.prototypes_ = rows.encoder.decode(prototypes[:, : rows.n_features])
        joined = Sum(
            [
                Chain([b.warp, replace(head.layer, weights=share * head.layer.weights)])
                for b, head, share in zip(branches, heads, shares, strict=True)
            ]
        )
        bias = shares @ [head.bias for head in heads]
        return Chain([fill, joined, Dense(output.weights, output.forward(bias))])
