"""NNSCB's objective, minimised one module at a time with extrapolation."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.numerics.iteration import Iterated, iterate
from genefill.numerics.products import for_products, times

UPDATES_PER_STEP = 5
MOMENTUM = 0.9
"""What the extrapolation tends to while moves keep helping."""


class CoBinding(NamedTuple):
    """K = D^−½ σ(BᵀB) D^−½, held per distinct set of factors and never as genes × genes.

    σ(BᵀB) is BᵀB less an `excess` for the few pairs that share more than one factor.
    """

    signature: Any
    scale: Any
    factors: Any
    excess: Any

    @classmethod
    def of(cls, binding: sparse.csr_array) -> "CoBinding":
        """From genes × factors."""
        lists = pd.Series([row.tobytes() for row in np.split(binding.sorted_indices().indices, binding.indptr[1:-1])])
        signature = pd.factorize(lists)[0].astype(np.int32)
        factors, sizes = binding[np.unique(signature, return_index=True)[1]], np.bincount(signature)
        shared = (factors[block] @ factors.T for block in row_blocks((len(sizes),) * 2))
        excess = sparse.vstack([counts - counts.sign() for counts in shared], "csr")
        degree = factors @ (factors.T @ sizes) - excess @ sizes
        scale = (np.where(degree > 0, degree, np.inf) ** -0.5).astype(np.float32)[signature, None]
        return cls(signature, scale, factors.astype(np.float32).toarray(), for_products(excess))

    def applied(self, modules: jax.Array) -> jax.Array:
        """SK, for the up and the down half of S alike."""
        by_gene = modules.reshape(-1, len(self.signature)).T * self.scale
        sums = jax.ops.segment_sum(by_gene, self.signature, len(self.factors))
        spread = self.factors @ (self.factors.T @ sums) - times(self.excess, sums)
        return (spread[self.signature] * self.scale).T.reshape(modules.shape)


class Point(NamedTuple):
    """Aᵀ, S, and SK."""

    loadings: Any
    modules: Any
    smoothed: Any


class _State(NamedTuple):
    best: Point
    before: Point
    objective: Any
    momentum: Any


def _sweep(rows: jax.Array, gram: jax.Array, target: jax.Array, settle: Any) -> jax.Array:
    """Each row in turn moves to `settle(row, its pull)`."""

    def update(k: jax.Array, rows: jax.Array) -> jax.Array:
        return rows.at[k].set(settle(rows[k], target[k] - gram[k] @ rows, gram[k, k]))

    return jax.lax.fori_loop(0, len(rows), update, rows)


def _unit(row: jax.Array, otherwise: jax.Array) -> jax.Array:
    row = jnp.maximum(row, 0)
    norm = jnp.linalg.norm(row, axis=-1, keepdims=True)
    return jnp.where(norm > 1e-12, row / jnp.maximum(norm, 1e-12), otherwise)


def _update(data: jax.Array, links: CoBinding | None, weight: jax.Array, frozen: bool, state: _State) -> _State:
    """Holes are filled from the best point, which majorises the loss. A move that doesn't help is not made."""
    best, holes = state.best, jnp.isnan(data)
    ahead = jax.tree.map(lambda new, old: new + state.momentum * (new - old), best, state.before)
    filled, loadings = (jnp.where(holes, best.loadings.T @ best.modules, data), _unit(ahead.loadings, best.loadings))
    # I − K is at most 2I, which bounds the penalty's curvature.
    curvature = 1 + weight * (1 if links is None else 2)
    target = loadings @ filled - weight * (ahead.modules - ahead.smoothed)
    modules = _sweep(
        ahead.modules, loadings @ loadings.T, target, lambda s, pull, _: jnp.maximum(s + pull / curvature, 0)
    )
    if not frozen:
        loadings = _sweep(
            loadings, modules @ modules.T, modules @ filled.T, lambda a, pull, own: _unit(own * a + pull, a)
        )
    moved = Point(loadings, modules, best.smoothed if links is None else links.applied(modules))
    misfit = jnp.sum(jnp.where(holes, 0, data - loadings.T @ modules) ** 2)
    objective = (misfit + weight * jnp.sum(modules * (modules - moved.smoothed))) / 2
    helps = objective <= state.objective
    momentum = jnp.where(helps, 0.1 * MOMENTUM + 0.9 * state.momentum, 0.7 * state.momentum)
    kept = jax.tree.map(lambda new, old: jnp.where(helps, new, old), moved, best)
    return _State(kept, best, jnp.minimum(objective, state.objective), momentum)


@partial(jax.jit, static_argnums=3)
def _step(data: jax.Array, links: CoBinding | None, weight: jax.Array, frozen: bool, states: _State) -> Any:
    update = jax.vmap(partial(_update, data, links, weight, frozen))
    after = jax.lax.fori_loop(0, UPDATES_PER_STEP, lambda _, states: update(states), states)
    # The floor lets a fit that has become exact stop.
    fall = (states.objective - after.objective) / (after.objective + 1e-6 * data.size)
    return after, after.objective.mean(), fall.max()


def factorize(
    data: np.ndarray, starts: np.ndarray, links: CoBinding | None, weight: float, *, frozen: bool = False, **limits: Any
) -> Iterated[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Aᵀ, S and the objective of each restart, from restarts × modules × samples of unit rows.

    Args:
        frozen: Fit S alone.
        limits: `iterate`'s.
    """
    modules = np.zeros((*starts.shape[:2], data.shape[1]), np.float32)
    start = Point(starts, modules, modules if links else modules[:, :1, :1])
    states = _State(start, start, *np.full((len(starts), 2), (np.inf, 0.5), np.float32).T)
    found = iterate(partial(_step, *jax.device_put((data, links, np.float32(weight))), frozen), states, **limits)
    parts = found.state.best.loadings, found.state.best.modules, found.state.objective
    return Iterated((np.asarray(parts[0]), np.asarray(parts[1]), np.asarray(parts[2])), found.history, found.converged)
