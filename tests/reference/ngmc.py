"""NG-MC's equation 5, its gradients, and Algorithm 1's gradient descent, in the paper's symbols."""

from typing import NamedTuple

import numpy as np


class Evaluation(NamedTuple):
    objective: float
    f_gradient: np.ndarray
    h_gradient: np.ndarray
    w_gradient: np.ndarray


def objective_and_gradients(g, f, h, w, networks, intercept, penalty, network_penalty):
    """`g` is in [0, 1] with NaN holes. A gene with no neighbour is left out of the network term."""
    predicted = 1 / (1 + np.exp(-(intercept + f @ h.T) / 2))
    error = np.where(np.isnan(g), 0, predicted - g)
    neighbour_means = [network @ f for network in networks]
    has_neighbour = sum(network.sum(axis=1) for network in networks) > 0
    weighted_mean = sum(w[:, [p]] * mean for p, mean in enumerate(neighbour_means))
    deviation = np.where(has_neighbour[:, None], f - weighted_mean, 0)
    squared_norms = np.sum(f**2) + np.sum(h**2)

    product_gradient = error * predicted * (1 - predicted) / 2
    # A gene's factor also enters its neighbours' deviations.
    through_neighbours = sum(network.T @ (w[:, [p]] * deviation) for p, network in enumerate(networks))
    return Evaluation(
        objective=(np.sum(error**2) + penalty * squared_norms + network_penalty * np.sum(deviation**2)) / 2,
        f_gradient=product_gradient @ h + penalty * f + network_penalty * (deviation - through_neighbours),
        h_gradient=product_gradient.T @ f + penalty * h,
        w_gradient=-network_penalty * np.stack([np.sum(deviation * mean, axis=1) for mean in neighbour_means], axis=1),
    )


def descent(g, network, intercept, rank, penalty, network_penalty, rate=0.1):
    """Yields the objective before each step, with one network."""
    rng = np.random.default_rng(0)
    f = rng.normal(0, 0.1, (len(g), rank))
    h = rng.normal(0, 0.1, (len(g), rank))
    w = np.ones((len(g), 1))
    while True:
        evaluation = objective_and_gradients(g, f, h, w, [network], intercept, penalty, network_penalty)
        yield evaluation.objective
        f = f - rate * evaluation.f_gradient
        h = h - rate * evaluation.h_gradient
