"""Similarities between the rows of a matrix."""

from typing import Any

import numpy as np
from scipy import sparse

OUTLIER_SCALE = 3
"""In standard deviations. Values well within this are kept in proportion, and larger ones grow as their logarithm."""
SMALLEST_SQUARED_LENGTH = 1e-20
"""Keeps an empty row's cosines at 0."""
SMALLEST_CENTRED_LENGTH = 1e-6
"""Keeps the rounding errors of a constant row from being scaled up to unit length."""


def cosines(features: Any) -> np.ndarray:
    """The cosine between each pair of rows, dense or sparse, in float32. An empty row is like no other."""
    products = features @ features.T
    if sparse.issparse(products):
        products = products.toarray()
    products = np.asarray(products, np.float32)
    lengths = np.sqrt(np.maximum(products.diagonal(), SMALLEST_SQUARED_LENGTH))
    return products / lengths / lengths[:, None]


def tempered(profiles: Any, xp: Any = np) -> Any:
    """Standardised rows with their outliers damped, then centred and scaled to unit length.

    The product of two such rows is a correlation that a few extreme entries can't dominate.

    Args:
        xp: The array library: NumPy, or `jax.numpy` inside jitted code.
    """
    damped = xp.arcsinh(profiles / OUTLIER_SCALE)
    damped -= damped.mean(axis=1, keepdims=True)
    lengths = xp.linalg.norm(damped, axis=1, keepdims=True)
    return damped / xp.maximum(lengths, SMALLEST_CENTRED_LENGTH)


def raised(weights: Any, power: int) -> Any:
    """Each entry to a whole power. Squaring repeatedly is ten times as fast as NumPy's general power."""
    if power == 1:
        return weights
    if power % 2:
        return weights * raised(weights, power - 1)
    return raised(weights**2, power // 2)
