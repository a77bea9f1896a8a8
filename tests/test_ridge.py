"""The heads' shortcuts against plain least squares in float64."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from kohonet.layers.base import Chain
from kohonet.layers.radial import Radial
from kohonet.rows.rows import Batch, Rows
from kohonet.rows.sources import open_source
from kohonet.rows.targets import Classes
from kohonet.training.radial import every_row, ridge
from kohonet.training.radial.branches import DISTANCES, Branch
from kohonet.training.radial.calibration import fit_calibration
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.shares import fit_shares

STRENGTH = 0.3
THREE = Classes(labels=np.arange(3))


@pytest.fixture(autouse=True)
def one_strength(monkeypatch):
    monkeypatch.setattr(ridge, "STRENGTHS", (STRENGTH,) * len(ridge.STRENGTHS))


def weighted_batch(n_rows, groups=None):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((n_rows, 3), np.float32)
    labels = (features + rng.normal(size=features.shape) / 2).argmax(axis=1)
    return Batch(features, labels, rng.uniform(0.5, 2, n_rows).astype(np.float32), groups)


def examples_of(batch):
    return Examples.of(batch, THREE, np.random.default_rng(0))


def layer_on(prototypes):
    return Radial(prototypes, np.full(3, 0.5, np.float32), np.empty((0, len(prototypes))), True)


def least_squares(layer, examples, new_rows):
    similarity = layer.activations(layer.prototypes).astype(float)
    penalty = np.pad(STRENGTH * (1 - similarity.mean()) * similarity, (0, 1))
    design, new = (
        np.column_stack([layer.activations(rows), np.ones(len(rows))])
        for rows in (examples.features, new_rows)
    )
    weighted = design.T * examples.weights
    return new @ np.linalg.solve(weighted @ design + penalty, weighted @ examples.targets)


@pytest.mark.parametrize("groups", [None, np.arange(40) ** 2 // 100])
def test_closed_form_held_out_scores_equal_refitting_without_each_group(groups):
    examples = examples_of(weighted_batch(40, groups))
    layer = layer_on(examples.features)
    held_out = ridge.fit_on_own_rows(layer, examples).held_out
    similarity = layer.activations(examples.features).astype(float)
    system = similarity + np.diag(STRENGTH * (1 - similarity.mean()) / examples.weights)
    for group in np.unique(examples.groups):
        out = examples.groups == group
        weights = np.linalg.solve(system[~out][:, ~out], examples.targets[~out] - examples.prior)
        expected = similarity[out][:, ~out] @ weights + examples.prior
        np.testing.assert_allclose(held_out[out], expected, atol=1e-3)


def test_a_fold_is_scored_by_a_head_that_saw_none_of_its_groups():
    examples = examples_of(weighted_batch(3000, groups=np.arange(3000) % 3))
    layer = layer_on(examples.features[:30])
    head, held_out, _ = ridge.fit_by_folds(layer, examples)
    expected = least_squares(layer, examples, examples.features)
    np.testing.assert_allclose(head.scores(examples.features), expected, atol=3e-3)
    for group in range(3):
        out = examples.groups == group
        expected = least_squares(layer, examples[~out], examples.features[out])
        np.testing.assert_allclose(held_out[out], expected, atol=3e-3)


def test_a_pass_over_every_row_comes_near_the_solution_for_every_row():
    batch = weighted_batch(30_000)
    source = open_source(batch.features, batch.labels, batch.weights)
    rows = Rows.survey(source, None, np.random.default_rng(0))
    rows = rows.with_classes(np.arange(3), {0: 3})
    examples = examples_of(rows.all())
    layer = layer_on(examples.features[:50])
    sampled, unchanged = ridge.fit_by_folds(layer, examples[:2000]), Chain([])
    branch = Branch(DISTANCES[0], unchanged, examples[:2000], layer.metric, layer.metric)
    (improved,) = every_row.learn_from_every_row(
        rows, unchanged, [branch], [sampled], examples[-5000:]
    )
    expected = least_squares(layer, examples, examples.features)
    before, after = (
        (fit.head.scores(examples.features) - expected).std() for fit in (sampled, improved)
    )
    assert after < before / 4


def test_calibration_recovers_the_map_that_made_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.random((20_000, 3), np.float32)
    truth = softmax(scores @ [[5, 2, 0], [0, 5, 0], [-1, 0, 4]] + [0, -1, 1], axis=1)
    labels = (rng.random((len(scores), 1)) > truth.cumsum(axis=1)).sum(axis=1)
    examples = examples_of(Batch(scores, labels, np.ones(len(scores), np.float32)))
    found = softmax(fit_calibration(scores, examples).forward(scores), axis=1)
    assert abs(found - truth).mean() < 0.01
    assert (fit_shares([scores, scores[::-1]], examples) > 0).tolist() == [True, False]
    first, second = fit_shares([scores[:500], scores[:500]], examples[:500])
    assert first == pytest.approx(second)


def test_copies_merge_with_their_weights_and_labels_but_chance_twins_do_not():
    batch = weighted_batch(50)[np.append(np.arange(50), [0, 0])]
    batch.labels[[0, 50, 51]], batch.weights[:] = (0, 0, 2), 1
    examples = examples_of(batch)
    assert len(examples) == 50
    np.testing.assert_allclose(examples.targets[0], [2 / 3, 0, 1 / 3])
    assert examples.weights[0] == pytest.approx(3 * examples.weights[1])
    coarse = weighted_batch(300)
    assert len(examples_of(replace(coarse, features=coarse.features.round()))) > 290


def test_a_matrix_that_rounding_left_indefinite_gets_more_jitter():
    matrix = np.ones((4, 4), np.float32) - np.float32(1e-4) * np.eye(4, dtype=np.float32)
    factor = np.triu(ridge.cholesky(matrix.copy()))
    np.testing.assert_allclose(factor.T @ factor, matrix, atol=1e-3)
