"""NG-MC's equation 5, its gradients, and Algorithm 1's gradient descent."""

import numpy as np


def objective_and_gradients(g, f, h, w, networks, intercept, penalty, network_penalty):
    """`g` is in [0, 1] with NaN holes. A gene with no neighbour is left out of the network term."""
    link = 1 / (1 + np.exp(-(intercept + f @ h.T) / 2))
    error = np.where(np.isnan(g), 0, link - g)
    means = [network @ f for network in networks]
    linked = (sum(network.sum(axis=1) for network in networks) > 0)[:, None]
    gap = linked * (f - sum(w[:, [p]] * mean for p, mean in enumerate(means)))
    value = (np.sum(error**2) + penalty * (np.sum(f**2) + np.sum(h**2)) + network_penalty * np.sum(gap**2)) / 2
    slope = error * link * (1 - link) / 2
    back = sum(network.T @ (w[:, [p]] * gap) for p, network in enumerate(networks))
    by_f = slope @ h + penalty * f + network_penalty * (gap - back)
    by_w = -network_penalty * np.stack([np.sum(gap * mean, axis=1) for mean in means], axis=1)
    return value, by_f, slope.T @ f + penalty * h, by_w


def descent(g, network, intercept, rank, penalty, network_penalty, rate=0.1):
    """Yields the objective before each step, with one network."""
    f, h = np.random.default_rng(0).normal(0, 0.1, (2, len(g), rank))
    while True:
        value, by_f, by_h, _ = objective_and_gradients(
            g, f, h, np.ones((len(g), 1)), [network], intercept, penalty, network_penalty
        )
        yield value
        f, h = f - rate * by_f, h - rate * by_h
