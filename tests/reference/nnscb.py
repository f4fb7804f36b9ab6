"""NNSCB's objective and the paper's own updates, in its symbols and with a dense K."""

import numpy as np

TINY = 1e-12
"""A guard against division by zero."""


def co_binding(binding):
    """K = D^−½ σ(BᵀB) D^−½, from genes × factors."""
    bound_together = (binding @ binding.T > 0).astype(float)
    scale = np.maximum(bound_together.sum(axis=1), 1) ** -0.5
    return scale[:, None] * bound_together * scale


def objective(x, a, s, k, weight):
    return (np.sum((x - a @ s) ** 2) + weight * np.sum(s * (s - s @ k))) / 2


def updates(x, k, rank, weight, steps, rate):
    """A and S, after projected gradient steps on A and multiplicative ones on S."""
    rng = np.random.default_rng(0)
    a = rng.random((len(x), rank))
    s = rng.random((rank, x.shape[1]))
    for _ in range(steps):
        a = np.maximum(a + rate * (x - a @ s) @ s.T, TINY)
        a /= np.linalg.norm(a, axis=0)
        s *= (a.T @ x + weight * s @ k) / (a.T @ a @ s + weight * s + TINY)
    return a, s
