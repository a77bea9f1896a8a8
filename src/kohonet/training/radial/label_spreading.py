"""Let a few labels spread to the unlabelled rows, along chains of near neighbours."""

import numpy as np

from kohonet.layers.outputs import softmax
from kohonet.training.radial.branches import Branch, start_branches
from kohonet.training.radial.calibration import clearly_less, fit_calibration, misses
from kohonet.training.radial.examples import Examples
from kohonet.training.radial.metric_learning import learn_metrics
from kohonet.training.radial.ridge import cholesky, fit_on_own_rows, regress, solve_factored
from kohonet.training.radial.shares import fit_shares

MOST_LABELS = 1000  # with more, unlabelled rows have little left to teach
MOST_NODES = 4000
N_NEIGHBOURS = 8
LEAK = 0.01  # the share of a label that each step loses
CLEAR_GAIN = 1.0  # standard errors


def spread_labels(
    examples: Examples, unlabelled: np.ndarray, is_share: np.ndarray, rng: np.random.Generator
) -> Examples:
    """Add unlabelled rows with likely targets, if that predicts held-out labels clearly better."""
    if examples.are_numbers or not 2 < len(examples) <= min(MOST_LABELS, len(unlabelled)):
        return examples
    unlabelled = unlabelled[: MOST_NODES - len(examples)]
    nodes = np.concatenate([examples.features, unlabelled])
    branches = learn_metrics(start_branches(examples, unlabelled, is_share, [], rng), rng)[0]
    direct = np.mean([_direct_scores(branch, unlabelled) for branch in branches], axis=0)
    linked = _linked_scores(_neighbour_links(branches, nodes), examples)

    known = len(examples)  # the scores of these first nodes are held out
    shares = fit_shares([direct[:known], linked[:known]], examples)
    blend = shares[0] * direct + shares[1] * linked
    losses = [misses(scores[:known], examples) ** 2 for scores in (blend, direct)]
    if not clearly_less(losses[0], losses[1], CLEAR_GAIN):
        return examples
    likely = softmax(fit_calibration(blend[:known], examples).forward(blend[known:]), axis=1)
    targets = np.concatenate([examples.targets, likely], dtype=np.float32)
    weights = np.append(examples.weights, np.ones(len(unlabelled), np.float32))
    order = rng.permutation(len(nodes))
    return Examples.dealt(nodes[order], targets[order], weights[order], np.arange(len(nodes)), rng)


def _direct_scores(branch: Branch, unlabelled: np.ndarray) -> np.ndarray:
    head, held_out, _ = fit_on_own_rows(branch.layer(branch.examples.features), branch.examples)
    return np.concatenate([held_out, head.scores(branch.warp.forward(unlabelled))])


def _neighbour_links(branches: list[Branch], nodes: np.ndarray) -> np.ndarray:
    """Each node is linked to those that are nearest by both branches at once."""
    links = 1 - np.eye(len(nodes), dtype=np.float32)
    for branch in branches:
        layer = branch.layer(branch.warp.forward(nodes))
        links *= layer.activations(layer.prototypes)
    rank = max(0, len(nodes) - N_NEIGHBOURS)
    links *= links >= np.partition(links, rank, axis=1)[:, rank, None]
    return links + links.T


def _linked_scores(links: np.ndarray, examples: Examples) -> np.ndarray:
    """Ridge regression where similarity is the square of the graph Laplacian's inverse."""
    degrees = links.sum(axis=1)
    factor = cholesky(np.negative(links, out=links), degrees + LEAK * degrees.mean())
    similarity = solve_factored(factor, solve_factored(factor, np.eye(len(links), len(examples))))
    similarity /= similarity.diagonal().mean()
    weights, held_out = regress(similarity[: len(examples)], examples)
    return np.concatenate([held_out, similarity[len(examples) :] @ weights + examples.prior])
