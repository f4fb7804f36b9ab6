"""Seeded random numbers, drawn with NumPy so that they don't depend on JAX's precision or device."""

from zlib import crc32

import numpy as np


def generator(seed: int, purpose: str) -> np.random.Generator:
    """An independent stream for each purpose, so that a mask and a validation split from one seed are unrelated."""
    return np.random.default_rng([seed, crc32(purpose.encode())])
