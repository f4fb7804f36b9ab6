"""A small neural network that turns the evidence on an entry into an estimate and a 90% interval."""

from dataclasses import dataclass, replace
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.optimize import nnls

WIDTH, BATCH, BATCHES_PER_CALL = 64, 256, 100
MOST_BATCHES, MOST_PASSES, RATE, DECAY = 4000, 20, 5e-3, 0.05
TAIL = 0.05
EVENNESS, SKEW = 0.6, 0.25
"""Powers on an interval's learnt size and lopsidedness. Below 1, the same coverage takes less width on average."""
STRONG = (0.94, 0.98)
"""Between these quantiles of the estimate's size, the stretch passes to one set for the strongest alone."""
_ADAM = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(), optax.add_decayed_weights(DECAY))

Weights = dict[str, Any]


def _forward(weights: Weights, x: Any, xp: Any) -> tuple[Any, Any]:
    """The correction to the blend, and the logs of the interval's reach below and above."""
    hidden = xp.maximum(x @ weights["first"] + weights["first_bias"], 0)
    hidden = xp.maximum(hidden @ weights["second"] + weights["second_bias"], 0)
    out = hidden @ weights["last"] + weights["last_bias"]
    return x @ weights["linear"] + out[:, 0] * (1 + xp.abs(x[:, 0])), xp.clip(out[:, 1:], -6, 6)


def _loss(weights: Weights, x: jax.Array, y: jax.Array) -> jax.Array:
    """Squared error, weighted down where entries are hard; and the pinball loss of each end, likewise."""
    correction, logs = _forward(weights, x, jnp)
    ease = jax.lax.stop_gradient(jnp.exp(-logs.mean(axis=1)))
    beyond = jax.lax.stop_gradient(y - correction)[:, None] * jnp.array([-1, 1], x.dtype) - jnp.exp(logs)
    pinball = jnp.maximum((1 - TAIL) * beyond, -TAIL * beyond).sum(axis=1)
    return jnp.mean(jnp.minimum(ease, 4) * (y - correction) ** 2 + 2 * ease * pinball)


@jax.jit
def _train(state: Any, batches: tuple[jax.Array, jax.Array, jax.Array]) -> Any:
    def update(state: Any, batch: Any) -> tuple[Any, None]:
        (weights, moments), (x, y, rate) = state, batch
        moves, moments = _ADAM.update(jax.grad(_loss)(weights, x, y), moments, weights)
        return (jax.tree.map(lambda weight, move: weight - rate * move, weights, moves), moments), None

    return jax.lax.scan(update, state, batches)[0]


@dataclass(frozen=True)
class Stack:
    """Blends the members' estimates by their `shares`, and corrects the blend.

    Attributes:
        mirror: The order that reads an entry's features from its other gene's side. Both readings are averaged.
        trust: How much of the correction to apply.
        strengths, stretches: What intervals are stretched by, against the size of the estimate.
    """

    shares: np.ndarray
    weights: Weights
    center: np.ndarray
    spread: np.ndarray
    unit: float
    mirror: np.ndarray | None
    trust: float = 1.0
    strengths: tuple[float, ...] = (0.0, 1.0)
    stretches: tuple[float, ...] = (1.0, 1.0)

    @classmethod
    def learnt(
        cls,
        features: np.ndarray,
        truth: np.ndarray,
        estimates: int,
        mirror: np.ndarray | None,
        rng: np.random.Generator,
    ) -> Self:
        """The first few features are `estimates` of the truth."""
        shares = nnls(features[:, :estimates].astype(float), truth)[0].astype(np.float32)
        blend = features[:, :estimates] @ shares
        if mirror is not None:
            features, truth = np.concatenate([features, features[:, mirror]]), np.tile(truth, 2)
            blend = np.tile(blend, 2)
        center, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
        center, spread = center.astype(np.float32), np.where(spread > 1e-5, spread, np.inf).astype(np.float32)
        x, y = _scaled(features, center, spread), (truth - blend).astype(np.float32)
        unit = float(np.sqrt(np.mean(y**2))) or 1e-6
        y /= unit
        count = x.shape[1]
        shapes = {"first": (count, WIDTH), "second": (WIDTH, WIDTH)}
        weights = {name: rng.normal(0, shape[0] ** -0.5, shape) for name, shape in shapes.items()}
        weights |= {f"{name}_bias": np.zeros(WIDTH) for name in shapes}
        weights |= {"last": np.zeros((WIDTH, 3)), "last_bias": np.array([0, 0.4, 0.4])}
        weights["linear"] = np.linalg.solve(x.T @ x + (100 + 1e-4 * len(x)) * np.eye(count), x.T @ y)
        weights = {name: part.astype(np.float32) for name, part in weights.items()}

        calls = -(-min(MOST_BATCHES, MOST_PASSES * len(x) // BATCH + 1) // BATCHES_PER_CALL)
        progress = (np.arange(calls * BATCHES_PER_CALL) + 0.5) / (calls * BATCHES_PER_CALL)
        rates = RATE * np.minimum(10 * progress, 1) * np.cos(np.pi / 2 * progress) ** 2
        state = weights, jax.jit(_ADAM.init)(weights)
        for rate in rates.astype(np.float32).reshape(calls, -1):
            picked = rng.integers(len(x), size=(BATCHES_PER_CALL, BATCH))
            state = _train(state, (x[picked], y[picked], rate))
        return cls(shares, jax.tree.map(np.asarray, state[0]), center, spread, unit, mirror)

    def predict(self, features: np.ndarray) -> np.ndarray:
        """The estimate, the lower ends and the upper ends, as three rows."""
        correction, logs = _forward(self.weights, _scaled(features, self.center, self.spread), np)
        if self.mirror is not None:
            other = _forward(self.weights, _scaled(features[:, self.mirror], self.center, self.spread), np)
            correction, logs = (correction + other[0]) / 2, (logs + other[1]) / 2
        estimate = self._blend(features) + self.trust * self.unit * correction
        size = logs.mean(axis=1)
        reach = self.unit * np.exp(EVENNESS * size + SKEW * (logs.T - size))
        reach *= np.interp(np.abs(estimate), self.strengths, self.stretches)
        return np.stack([estimate, estimate - reach[0], estimate + reach[1]])

    def _blend(self, features: np.ndarray) -> np.ndarray:
        return features[:, : len(self.shares)] @ self.shares

    def calibrated(self, features: np.ndarray, truth: np.ndarray) -> Self:
        """On entries that it wasn't trained on, by split conformal prediction."""
        correction, wanted = self.predict(features)[0] - self._blend(features), truth - self._blend(features)
        trust = float(np.clip(correction @ wanted / (correction @ correction + 1e-12), 0, 1))
        estimate, lower, upper = replace(self, trust=trust).predict(features)
        needed = np.abs(truth - estimate) / np.maximum(
            np.where(truth < estimate, estimate - lower, upper - estimate), 1e-9
        )
        strengths = tuple(np.quantile(np.abs(estimate), STRONG))
        strong = needed[np.abs(estimate) >= strengths[1]]
        extra = max(_enough(strong) / max(_enough(needed), 1e-9), 1) if len(strong) >= 10 else 1
        stretch = _enough(needed / np.interp(np.abs(estimate), strengths, (1, extra)))
        return replace(self, trust=trust, strengths=strengths, stretches=(stretch, _enough(needed) * extra))


def _enough(needed: np.ndarray) -> float:
    """The stretch that covers a new entry nine times in ten."""
    return float(np.quantile(needed, min((1 - 2 * TAIL) * (1 + 1 / len(needed)), 1)))


def _scaled(features: np.ndarray, center: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Far outside its training range the network isn't to be trusted."""
    return np.clip((features - center) / spread, -25, 25)
