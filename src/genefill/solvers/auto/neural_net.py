"""The stack's small neural network: two hidden layers beside a linear term, trained with AdamW.

From an entry's standardised features it predicts the residual that the members' blend leaves, and the half-widths
of a 90% interval below and above. Its constants were chosen on the development datasets of docs/results.md.
"""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

HIDDEN_UNITS = 64
BATCH_SIZE = 256
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.03
LARGEST_GRADIENT = 1.0
"""Gradients are clipped to this norm, since a batch with one very strong score would throw the weights far."""
WARM_UP_PERCENT = 10
"""The learning rate rises from 0 over this much of the training, and falls to 0 along a cosine."""
EPOCHS = (4, 5)
EXAMPLES_FOR_EPOCHS = (30_000, 100_000)
"""The epochs rise with the number of examples, between these ends. Longer training fitted a small matrix's noise."""
MOST_BATCHES = 4000
"""Training ends here at the latest, since a net this small gains no more."""
BATCHES_PER_CALL = 50
"""One jitted call trains on this many, so that one compilation serves any length of training."""

TAIL = 0.05
"""The share of true values that should fall below the interval, and above it."""
INTERVAL_LOSS_WEIGHT = 0.7
"""The weight of the interval's loss beside that of the squared error."""
LARGEST_WEIGHT = 1.5
"""An easy entry's squared error counts at most this many times as much as a usual one's."""
FIRST_LOG_HALF_WIDTH = 0.4
"""e^0.4 is about 1.5 times the residuals' root mean square, which is near a 90% interval."""
LARGEST_LOG_HALF_WIDTH = 6
"""This keeps the exponential finite."""
RIDGE = 100
RIDGE_PER_EXAMPLE = 1e-4
"""The penalty of the ridge regression that the linear term starts from."""


class Weights(NamedTuple):
    first: Any
    first_bias: Any
    second: Any
    second_bias: Any
    last: Any
    last_bias: Any
    linear: Any


class Output(NamedTuple):
    """For each entry, its predicted residual, and the logs of its half-widths below and above as two columns."""

    residual: Any
    log_half_widths: Any


class _Training(NamedTuple):
    weights: Weights
    optimizer_state: Any


def forward(weights: Weights, features: Any, xp: Any = np) -> Output:
    """`xp` is jax.numpy in training, and NumPy afterwards, so that no new shape needs compiling."""
    hidden = xp.maximum(features @ weights.first + weights.first_bias, 0)
    hidden = xp.maximum(hidden @ weights.second + weights.second_bias, 0)
    last = hidden @ weights.last + weights.last_bias
    # The first feature is a member's estimate. Where that is large, so is the correction that may be needed.
    gain = 1 + xp.abs(features[:, 0])
    residual = features @ weights.linear + gain * last[:, 0]
    return Output(residual, xp.clip(last[:, 1:], -LARGEST_LOG_HALF_WIDTH, LARGEST_LOG_HALF_WIDTH))


def batches_for(examples: int) -> int:
    """How long a net is trained on this many examples."""
    epochs = float(np.interp(examples, EXAMPLES_FOR_EPOCHS, EPOCHS))
    batches = min(MOST_BATCHES, epochs * examples / BATCH_SIZE)
    return BATCHES_PER_CALL * max(math.ceil(batches / BATCHES_PER_CALL), 1)


class Lesson(NamedTuple):
    """All that training a net takes. Its random choices are made already, so that several can be trained at once.

    Attributes:
        features, residuals: Both should have a spread of about 1.
        batches: The positions of the examples in each batch of each jitted call.
    """

    features: np.ndarray
    residuals: np.ndarray
    first_weights: Weights
    batches: np.ndarray

    @classmethod
    def drawn(cls, features: np.ndarray, residuals: np.ndarray, most_batches: int, rng: np.random.Generator) -> Lesson:
        calls = min(batches_for(len(features)), most_batches) // BATCHES_PER_CALL
        weights = _initial_weights(features, residuals, rng)
        return cls(
            features, residuals, weights, rng.integers(len(features), size=(calls, BATCHES_PER_CALL, BATCH_SIZE))
        )


def train(lesson: Lesson) -> Weights:
    steps = np.float32(len(lesson.batches) * BATCHES_PER_CALL)
    state = _start_training(lesson.first_weights, steps)
    for examples in lesson.batches:
        state = _train_on(state, lesson.features[examples], lesson.residuals[examples], steps)
    return jax.tree.map(np.asarray, state.weights)


def _initial_weights(features: np.ndarray, residuals: np.ndarray, rng: np.random.Generator) -> Weights:
    """The last layer starts at zero, so training begins from a ridge regression with a constant interval."""
    examples, inputs = features.shape
    penalty = (RIDGE + RIDGE_PER_EXAMPLE * examples) * np.eye(inputs)
    weights = Weights(
        first=rng.normal(0, inputs**-0.5, (inputs, HIDDEN_UNITS)),
        first_bias=np.zeros(HIDDEN_UNITS),
        second=rng.normal(0, HIDDEN_UNITS**-0.5, (HIDDEN_UNITS, HIDDEN_UNITS)),
        second_bias=np.zeros(HIDDEN_UNITS),
        last=np.zeros((HIDDEN_UNITS, 3)),
        last_bias=np.array([0, FIRST_LOG_HALF_WIDTH, FIRST_LOG_HALF_WIDTH]),
        linear=np.linalg.solve(features.T @ features + penalty, features.T @ residuals),
    )
    return jax.tree.map(lambda part: part.astype(np.float32), weights)


def _loss(weights: Weights, features: jax.Array, residuals: jax.Array) -> jax.Array:
    """The squared error of the estimate, plus the pinball loss of each end of the interval.

    Each entry is weighted by 1 / its predicted half-width, so that the hard ones don't drown the rest.
    """
    output = forward(weights, features, jnp)
    errors = residuals - output.residual
    entry_weights = jax.lax.stop_gradient(jnp.exp(-output.log_half_widths.mean(axis=1)))
    squared_loss = jnp.minimum(entry_weights, LARGEST_WEIGHT) * errors**2

    # The interval learns from the errors, and must not move the estimate.
    below_and_above = jax.lax.stop_gradient(jnp.stack([-errors, errors], axis=1))
    overshoot = below_and_above - jnp.exp(output.log_half_widths)
    pinball_loss = jnp.maximum((1 - TAIL) * overshoot, -TAIL * overshoot).sum(axis=1)
    return jnp.mean(squared_loss + INTERVAL_LOSS_WEIGHT * entry_weights * pinball_loss)


def _optimizer(steps: jax.Array) -> optax.GradientTransformation:
    """The schedules run over percent of the training, so that its number of `steps` needn't be known to compile."""
    warm_up = optax.linear_schedule(0.0, 1.0, WARM_UP_PERCENT)
    decay = optax.cosine_decay_schedule(LEARNING_RATE, 100)

    def learning_rate(step: Any) -> Any:
        percent = 100 * (step.astype(jnp.float32) + 0.5) / steps
        return warm_up(percent) * decay(percent)

    adamw = optax.adamw(learning_rate, weight_decay=WEIGHT_DECAY)
    return optax.chain(optax.clip_by_global_norm(LARGEST_GRADIENT), adamw)


@jax.jit
def _start_training(weights: Weights, steps: jax.Array) -> _Training:
    return _Training(weights, _optimizer(steps).init(weights))


@jax.jit
def _train_on(state: _Training, features: jax.Array, residuals: jax.Array, steps: jax.Array) -> _Training:
    """One update for each batch along the first axis."""
    optimizer = _optimizer(steps)

    def update(state: _Training, batch: tuple[jax.Array, jax.Array]) -> tuple[_Training, None]:
        gradient = jax.grad(_loss)(state.weights, *batch)
        updates, optimizer_state = optimizer.update(gradient, state.optimizer_state, state.weights)
        return _Training(optax.apply_updates(state.weights, updates), optimizer_state), None

    state, _ = jax.lax.scan(update, state, (features, residuals))
    return state
