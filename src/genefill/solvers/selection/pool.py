"""Random numbers for a jitted sweep, read from a pool that NumPy fills once.

JAX's own generator would take longer to compile, and to run, than all the rest of a sweep. Each request reads a
stretch of the pool from a new random place, so an entry gets an independent number every time.
"""

import math
from typing import NamedTuple, Self

import jax
import numpy as np

PLACES = 1 << 18
"""A stretch may start at this many places, so two requests hardly ever start at the same one."""
MOST_REQUESTS = 12
"""In one jitted call."""


class Pool(NamedTuple):
    normals: jax.Array
    uniforms: jax.Array

    @classmethod
    def filled(cls, largest_request: int, rng: np.random.Generator) -> Self:
        size = largest_request + PLACES
        return cls(jax.device_put(rng.standard_normal(size, np.float32)), jax.device_put(rng.random(size, np.float32)))


def new_places(rng: np.random.Generator) -> np.ndarray:
    return rng.integers(PLACES, size=MOST_REQUESTS, dtype=np.int32)


class Random:
    """Lives within one jitted call, where it hands out that call's places in turn."""

    def __init__(self, pool: Pool, places: jax.Array) -> None:
        self._pool = pool
        self._places = iter(places)

    def normal(self, shape: tuple[int, ...]) -> jax.Array:
        return self._stretch(self._pool.normals, shape)

    def uniform(self, shape: tuple[int, ...]) -> jax.Array:
        return self._stretch(self._pool.uniforms, shape)

    def _stretch(self, numbers: jax.Array, shape: tuple[int, ...]) -> jax.Array:
        return jax.lax.dynamic_slice_in_dim(numbers, next(self._places), math.prod(shape)).reshape(shape)
