"""NG-MC's objective, and its minimisation with optax."""

from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd
from scipy import sparse, special

from genefill.data.dataset import Problem
from genefill.numerics.iteration import Iterated, iterate
from genefill.numerics.products import for_products, times
from genefill.solvers.base import symmetrized
from genefill.support.errors import unknown
from genefill.support.randomness import generator

OPTIMIZERS = ("adam", "nadam", "adabelief", "adamax", "amsgrad", "radam", "rmsprop", "adagrad", "sgd", "yogi")
UPDATES_PER_STEP = 10
WEIGHT_PACE = 0.01
"""The paper's learning rate for W over that for the factors."""


class Factors(NamedTuple):
    """F and H, and for each of them the genes × networks weights."""

    factors: tuple[Any, Any]
    weights: tuple[Any, Any]

    @property
    def rank(self) -> int:
        return self.factors[0].shape[1]

    def truncated(self, rank: int) -> "Factors":
        """With the weakest directions at zero. They have no gradient there, so nothing is compiled anew."""
        left, right = map(np.asarray, self.factors)
        if rank >= np.count_nonzero(left.any(axis=0)):
            return self
        rotation = np.linalg.eigh(left.T @ left + right.T @ right)[1][:, ::-1] * (np.arange(self.rank) < rank)
        return self._replace(factors=(left @ rotation, right @ rotation))


class Guide(NamedTuple):
    """The networks on one axis. Genes with no link aren't `linked`, and start with `even` weights."""

    networks: tuple[Any, ...]
    linked: Any
    even: Any
    learns: Any


class Data(NamedTuple):
    scaled: Any
    offset: Any
    guides: tuple[Guide, Guide]


def objective(parameters: Factors, data: Data, penalty: Any, network_penalty: Any) -> jax.Array:
    left, right = parameters.factors
    holes = jnp.isnan(data.scaled)
    predicted = jax.nn.sigmoid((data.offset + left @ right.T) / 2)
    total = jnp.sum(jnp.where(holes, 0, jnp.where(holes, 0, data.scaled) - predicted) ** 2)
    for factor, learnt, guide in zip(parameters.factors, parameters.weights, data.guides, strict=True):
        total += penalty * jnp.sum(factor**2)
        if guide.networks:
            weights = jnp.where(guide.learns, learnt, guide.even)
            expected = sum(weights[:, [p]] * times(links, factor) for p, links in enumerate(guide.networks))
            total += network_penalty * jnp.sum(guide.linked * (factor - expected) ** 2)
    return total / 2


@cache
def _optimizer(name: str) -> optax.GradientTransformation:
    if name not in OPTIMIZERS:
        raise unknown("optimizer", name, OPTIMIZERS)
    return getattr(optax, name)(1.0)


@partial(jax.jit, static_argnums=0)
def _step(name: str, data: Data, settings: jax.Array, state: Any) -> tuple[Any, jax.Array]:
    penalty, network_penalty, rate = settings

    def update(state: Any, _: None) -> tuple[Any, jax.Array]:
        parameters, moments = state
        value, gradient = jax.value_and_grad(objective)(parameters, data, penalty, network_penalty)
        moves, moments = _optimizer(name).update(gradient, moments, parameters)
        paces = Factors((rate, rate), (WEIGHT_PACE, WEIGHT_PACE))
        parameters = jax.tree.map(lambda old, move, pace: old + pace * move, parameters, moves, paces)
        return (parameters._replace(weights=tuple(map(_as_shares, parameters.weights))), moments), value

    state, values = jax.lax.scan(update, state, length=UPDATES_PER_STEP)
    return state, values[-1]


def _as_shares(weights: jax.Array) -> jax.Array:
    """Left free, weights grow until a gene's neighbours explain it whatever they are."""
    weights = jnp.maximum(weights, 0)
    return weights / jnp.maximum(weights.sum(axis=-1, keepdims=True), 1e-6)


@partial(jax.jit, static_argnums=0)
def _moments(name: str, parameters: Factors) -> Any:
    return _optimizer(name).init(parameters)


class Model:
    """One problem, ready to be fitted. It is scaled `like` another, so that their fits can start each other."""

    def __init__(self, problem: Problem, like: Problem, optimizer: str, learning_rate: float, shuffled: bool) -> None:
        self.problem, self.optimizer = problem, optimizer
        self.low = float(np.nanmin(like.values))
        self.range = float(np.nanmax(like.values)) - self.low or 1.0
        scaled = (problem.values - self.low) / self.range
        center = np.clip(np.nanmean(scaled), 0.02, 0.98)
        self.offset = np.float32(2 * special.logit(center))
        self.measured = problem.measured
        guided = (problem.kind == "interactions", not problem.symmetric)
        guides = [self._guide(axis, shuffled) if guided[axis] else _NO_GUIDE for axis in (0, 1)]
        self.data = jax.device_put(Data(scaled.astype(np.float32), self.offset, (guides[0], guides[1])))

        slope = float(center * (1 - center) / 2)
        spread = max(float(np.nanstd(scaled)), 1e-4)
        edge = np.sqrt(problem.observed.mean()) * np.sum(np.sqrt(problem.shape))
        self.noise_penalty = 0.35 * slope * spread * float(edge)
        """A first guess at the penalty: a share of the largest singular value that noise would have."""
        self.unit = (spread / slope) ** 0.5 / min(problem.shape) ** 0.25
        """About the size of a factor's entries."""
        self.rate = learning_rate * (1 if optimizer == "sgd" else self.unit)

    def _guide(self, axis: int, shuffled: bool) -> Guide:
        labels = (self.problem.rows, self.problem.columns)[axis]
        labels = labels[generator(self.problem.seed, "shuffle").permutation(len(labels))] if shuffled else labels
        networks = [prior.among(labels) for prior in self.problem.priors.values()]
        if not networks:
            return _NO_GUIDE
        sums = np.stack([links.sum(axis=1) for links in networks], axis=1)
        present = (sums > 0).astype(np.float32)
        count = present.sum(axis=1, keepdims=True)
        normalised = (sparse.diags_array(1 / np.where(s > 0, s, 1)) @ n for s, n in zip(sums.T, networks, strict=True))
        # With nothing measured, a gene's weights would only shrink to zero along with its factor.
        learns = self.measured[axis][:, None] & (len(networks) > 1)
        return Guide(tuple(map(for_products, normalised)), np.sign(count), present / np.maximum(count, 1), learns)

    def start(self, rank: int) -> Factors:
        rng = generator(self.problem.seed, "ngmc")
        rank = min(rank, *self.problem.shape)
        left, right = (rng.standard_normal((side, rank), np.float32) * (0.1 * self.unit) for side in self.problem.shape)
        return Factors((left, right), (self.data.guides[0].even, self.data.guides[1].even))

    def minimize(
        self, start: Factors, penalty: float, network_penalty: float, tolerance: float, max_steps: int
    ) -> Iterated[Factors]:
        def step(state: Any) -> tuple[Any, float, float]:
            inner, last, rate = state
            inner, value = _step(
                self.optimizer, self.data, np.array([penalty, network_penalty, rate], np.float32), inner
            )
            fall = (last - float(value)) / max(float(value), 1e-6)
            return (inner, float(value), rate / 2 if fall < 0 else rate), value, abs(fall)

        start = jax.tree.map(lambda part: np.asarray(part, np.float32), start)
        state = (start, _moments(self.optimizer, start)), np.inf, self.rate
        found = iterate(step, state, tolerance=tolerance, max_steps=-(-max_steps // UPDATES_PER_STEP))
        return Iterated(found.state[0][0], found.history, found.converged)

    def estimate(self, parameters: Factors) -> np.ndarray:
        left, right = map(np.asarray, parameters.factors)
        scaled = special.expit((self.offset + left @ right.T) / 2)
        if self.problem.symmetric:  # an unmeasured gene has no H, so only its row knows of it
            rows, columns = self.measured
            scaled = np.where(rows[:, None] & ~columns, scaled.T, scaled)
        return self.low + self.range * symmetrized(self.problem, scaled)

    def weight_tables(self, parameters: Factors) -> dict[str, pd.DataFrame]:
        axes = zip((self.problem.rows, self.problem.columns), parameters.weights, self.data.guides, strict=True)
        parts = [
            pd.DataFrame(
                np.where(guide.learns, learnt, guide.even), pd.Index(labels, name="gene"), list(self.problem.priors)
            )
            for labels, learnt, guide in axes
            if guide.networks
        ]
        names = ("network_weights", "network_weights_library")
        return dict(zip(names, parts, strict=False))


_NO_GUIDE = Guide((), *np.zeros((3, 0), np.float32))
