"""The vector kernels against plain float64 NumPy."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kohonet.kernels.compiling import kernel
from kohonet.kernels.simd.vectors import LANES, exp, load, store
from kohonet.layers.grid import Grid
from kohonet.layers.kohonen import Kohonen
from kohonet.rows.rows import Batch
from kohonet.training.maps.epochs import Epochs
from kohonet.training.maps.kohonen import train_kohonen
from kohonet.training.maps.schedule import Schedule


def plain_distances(rows, prototypes, metric="euclidean"):
    rows, prototypes = rows.astype(float)[:, None], prototypes.astype(float)[None]
    if metric == "cosine":
        lengths = np.nansum(rows**2, 2) * (prototypes**2 * ~np.isnan(rows)).sum(2)
        return 1 - np.nansum(rows * prototypes, 2) / np.sqrt(lengths)
    gaps = np.abs(rows - prototypes)
    return np.nansum(gaps, 2) if metric == "manhattan" else np.sqrt(np.nansum(gaps**2, 2))


def as_batch(rows, weights):
    return Batch(rows, np.full(len(rows), -1), weights.astype(np.float32))


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    n_rows=st.integers(1, 100),
    width=st.integers(1, 40),
    n_neurons=st.integers(2, 70),
    metric=st.sampled_from(["euclidean", "manhattan", "cosine"]),
    blank=st.sampled_from([0, 0.02, 0.3]),
)
def test_search_agrees_with_float64(n_rows, width, n_neurons, metric, blank):
    rng = np.random.default_rng([n_rows, width, n_neurons])
    rows = rng.standard_normal((n_rows, width), np.float32)
    rows[:, 1:][rng.random((n_rows, width - 1)) < blank] = np.nan
    layer = Kohonen(rng.standard_normal((n_neurons, width), np.float32), metric)
    expected = plain_distances(rows, layer.prototypes, metric)

    winners, distances, runners_up = layer.search(rows, ranked=True)

    nearest, own = np.sort(expected, axis=1), np.arange(n_rows)
    np.testing.assert_allclose(expected[own, winners], nearest[:, 0], atol=1e-6)
    np.testing.assert_allclose(expected[own, runners_up], nearest[:, 1], atol=1e-5)
    assert (winners != runners_up).all()
    np.testing.assert_allclose(distances**2, nearest[:, 0] ** 2, rtol=1e-5, atol=1e-6 * width)
    np.testing.assert_allclose(layer.forward(rows), expected, rtol=1e-5, atol=1e-5)


def test_tight_clusters_far_apart_get_their_true_winners():
    rng = np.random.default_rng(0)
    centres = rng.choice([-3000, 3000], (1100, 1))
    rows, prototypes = np.split((centres + rng.normal(size=(1100, 7))).astype(np.float32), [1000])
    expected = plain_distances(rows, prototypes)
    for exact in (True, False):
        match = Kohonen(prototypes).search(rows, exact)
        np.testing.assert_array_equal(match.winners, expected.argmin(axis=1))


def test_gradients_match_finite_differences():
    rng = np.random.default_rng(0)
    rows, prototypes = rng.normal(size=(5, 3)).astype("f"), rng.normal(size=(4, 3)).astype("f")
    layer, slope = Kohonen(prototypes), rng.normal(size=(5, 4))
    signals = rows, layer.forward(rows), slope
    row_step, prototype_step = rng.normal(size=(5, 3)), rng.normal(size=(4, 3))

    def loss(by):
        moved = plain_distances(rows + by * row_step, prototypes + by * prototype_step)
        return (moved * slope).sum()

    derivative = (layer.backward(*signals) * row_step).sum()
    derivative += (layer.gradients(*signals)[0] * prototype_step).sum()
    assert derivative == pytest.approx((loss(1e-6) - loss(-1e-6)) / 2e-6, rel=1e-4)


@pytest.mark.parametrize("blank", [0, 0.2])
@pytest.mark.parametrize("grid", [Grid(5, 3), Grid(4, 7, True), Grid(4, 5, True, True), Grid(1, 6)])
def test_a_batch_epoch_is_the_neighbourhoods_weighted_mean(grid, blank):
    rng = np.random.default_rng(0)
    rows, weights = rng.standard_normal((301, 19), np.float32), rng.random(301)
    rows[rng.random(rows.shape) < blank] = np.nan
    start = rng.standard_normal((len(grid), 19), np.float32)

    trained = train_kohonen(as_batch(rows, weights), Kohonen(start), grid, Schedule(1, 1, 1), rng)

    steps = np.abs(grid.positions[:, None] - grid.positions)
    closeness = np.exp(-(np.minimum(steps, grid.periods - steps) ** 2).sum(axis=2) / 2)
    pulls = closeness[:, plain_distances(rows, start).argmin(axis=1)] * weights
    expected = pulls @ np.nan_to_num(rows) / (pulls @ ~np.isnan(rows))
    np.testing.assert_allclose(trained.layer.prototypes, expected, atol=1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_a_teams_epochs_equal_the_block_runners(metric):
    rng, grid = np.random.default_rng(0), Grid(6, 9, hexagonal=True)
    batch = as_batch(rng.standard_normal((700, 16), np.float32), rng.random(700))
    layer = Kohonen(batch.features[:54].copy(), metric, rng.random(16, np.float32))
    epochs, sigmas = Epochs(grid.squared_steps(), gaps=False), np.array([2.0, 1.0, 0.0])

    together, errors, _ = epochs.on_runs(batch, layer, np.array([[100, 555]] * 3), sigmas)

    for sigma, error in zip(sigmas, errors, strict=True):
        layer, cells = epochs.on_all(batch[100:655], layer, sigma)
        assert error == pytest.approx(cells.distance / cells.weight, rel=1e-4)
    np.testing.assert_allclose(together.prototypes, layer.prototypes, atol=1e-5)


@pytest.mark.parametrize("algorithm", ["wtm", "wta"])
def test_online_rules_match_a_plain_loop_that_uses_each_row_once(algorithm):
    rng, grid = np.random.default_rng(0), Grid(5, 7, hexagonal=True)
    rows = rng.standard_normal((150, 5), np.float32)
    rows[::7, 2] = np.nan
    start, schedule = rng.standard_normal((35, 5), np.float32), Schedule(1, 3, 1, algorithm)

    batch = as_batch(rows, np.ones(150))
    trained = train_kohonen(batch, Kohonen(start), grid, schedule, np.random.default_rng(1))

    expected, fatigue = start.astype(float), np.zeros(35)
    steps = schedule.row_steps(np.arange(1, 151) / 150, 35).T
    order = np.random.default_rng(1).permutation(150)
    for row, (rate, sigma, rest) in zip(rows[order], steps, strict=True):
        winner = np.where(fatigue < 1, plain_distances(row[None], expected)[0], np.inf).argmin()
        fatigue -= 1
        fatigue[winner] = rest
        squares = ((grid.positions - grid.positions[winner]) ** 2).sum(axis=1)
        pull = np.exp(-squares / (2 * sigma**2)) if sigma else squares == 0
        expected += rate * pull[:, None] * np.nan_to_num(row - expected)
    np.testing.assert_allclose(trained.layer.prototypes, expected, atol=1e-3)


@kernel
def _exponentials(values):
    for start in range(0, len(values), LANES):
        store(values, start, exp(load(values, start)))


def test_exp_keeps_five_digits():
    values = np.linspace(-60, 88, 4096, dtype=np.float32)
    expected = np.exp(values.astype(float))
    _exponentials(values)
    np.testing.assert_allclose(values, expected, rtol=1e-5)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="The processors named are x86.")
@pytest.mark.parametrize("processor", ["haswell", "generic"])
def test_kernels_are_right_without_avx512(processor):
    environment = os.environ | {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": ""}
    encoder_tests = Path(__file__).with_name("test_encoder.py")
    command = [sys.executable, "-m", "pytest", "-q", __file__, encoder_tests, "-k", "not avx512"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
