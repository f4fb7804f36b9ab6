"""Generated log2 intensities, and holes for them."""

import numpy as np

SHAPE = (600, 16)
SECOND_GROUP = np.arange(SHAPE[1]) >= SHAPE[1] // 2


def intensities(seed=0, noise=0.3, structure=0.3):
    """Proteins × samples, with widely different levels and two factors."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(SHAPE[0], 2)) @ rng.normal(size=(2, SHAPE[1]))
    return rng.normal(24, 2, (SHAPE[0], 1)) + structure * factors + rng.normal(0, noise, SHAPE)


def lowest(values, softness=0.0, share=0.2, axis=None):
    signal = values + softness * np.random.default_rng(1).logistic(size=values.shape)
    return signal < np.quantile(signal, share, axis=axis, keepdims=True)


def at_random(share=0.2, seed=1):
    return np.random.default_rng(seed).random(SHAPE) < share


def without(values, holes):
    return np.where(holes, np.nan, values)
