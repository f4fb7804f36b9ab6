"""NNSCB's objective and the paper's own updates, with a dense K."""

import numpy as np


def co_binding(binding):
    together = (binding @ binding.T > 0).astype(float)
    scale = np.maximum(together.sum(axis=1), 1) ** -0.5
    return scale[:, None] * together * scale


def objective(x, a, s, k, weight):
    return (np.sum((x - a @ s) ** 2) + weight * np.sum(s * (s - s @ k))) / 2


def updates(x, k, rank, weight, steps, rate):
    rng = np.random.default_rng(0)
    a, s = rng.random((len(x), rank)), rng.random((rank, x.shape[1]))
    for _ in range(steps):
        a = np.maximum(a + rate * (x - a @ s) @ s.T, 1e-12)
        a /= np.linalg.norm(a, axis=0)
        s *= (a.T @ x + weight * s @ k) / (a.T @ a @ s + weight * s + 1e-12)
    return a, s
