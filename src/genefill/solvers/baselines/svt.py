"""Singular value thresholding."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.data.layout import Turn
from genefill.numerics.iteration import numerics
from genefill.numerics.scaling import Scaling
from genefill.numerics.spectral import leading, refine
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.baselines.controls import additive_fit
from genefill.support.options import Count
from genefill.support.randomness import generator

THRESHOLD_PER_SIDE = 5
"""The paper takes τ = 5n for an n × n matrix."""
STEP_SIZE = 1.2
"""The paper takes δ to be this over the share of the entries that is observed."""
LARGEST_STEP_SIZE = 1.9
"""The paper proves convergence only for δ below 2."""
MOST_STEPS = 600
"""The search for the number of steps ends here, if the held-out error is still falling."""
STEPS_PER_CHECK = 4
"""The held-out error changes slowly, so it is measured only once in this many steps."""
PATIENCE = 5
"""The search ends after this many checks in a row that are no better."""
SMALLEST_SINGULAR_VALUE = 1e-6
"""Keeps the start finite on constant data."""


@dataclass(frozen=True)
class SVT:
    """Matrix completion by singular value thresholding, stopped early.

    With M the data, standardised about the `mean` control's estimate, and P keeping its observed entries::

        X = shrink(Y, τ),   which lowers each singular value by τ = 5·√(rows × columns), down to 0
        Y ← Y + δ·P(M − X),   with δ = 1.2/(the share that is observed), and at most 1.9

    Args:
        steps: The number of steps. Run to the end it would fit the noise, so it stops early. ``None`` chooses the
            number on held-out entries.
        rank: The most singular vectors to follow.

    Example:
        >>> import genefill
        >>> table = [[1, 2, 3], [2, 3, 4], [3, 4, float("nan")], [4, 5, 6]]
        >>> round(float(genefill.complete(table, solver="svt", steps=20)[2, 2]))
        5

    Reference: Cai, Candès and Shen, SIAM J Optim 20, 2010.

    Unlike the paper, it stops where the held-out error is least, and not once the observed entries are fitted.
    """

    steps: Count | None = None
    rank: Count = 128

    kinds = REAL_VALUED
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        with numerics():
            if self.steps is not None:
                return Fit(estimate=self._estimate_after(self.steps, problem))
            choice = self._tuned(problem)
            estimate = self._estimate_after(choice.settings["steps"], problem)
        return Fit(estimate=estimate, chosen=choice.settings, tuning=choice.path)

    def _tuned(self, problem: Problem) -> validation.Choice:
        training, holdout = validation.hold_out(problem, whole_genes=False)
        every_step = (({"steps": steps}, estimate) for steps, estimate in enumerate(self._estimates(training), start=1))
        return validation.choose(islice(every_step, 0, MOST_STEPS, STEPS_PER_CHECK), holdout, patience=PATIENCE)

    def _estimate_after(self, steps: int, problem: Problem) -> np.ndarray:
        return next(islice(self._estimates(problem), steps - 1, None))

    def _estimates(self, problem: Problem) -> Iterator[np.ndarray]:
        """The estimate after each step, without end."""
        scaling = Scaling.about(additive_fit(problem), problem.values)
        turn = Turn.to_wide(problem.shape)
        data = np.ascontiguousarray(turn(scaling.standardize(problem.values).astype(np.float32)))
        threshold = np.float32(THRESHOLD_PER_SIDE * np.sqrt(data.size))
        step_size = np.float32(min(STEP_SIZE / problem.observed.mean(), LARGEST_STEP_SIZE))
        state = self._start(data, threshold, problem.seed)
        on_device = jax.device_put(data)
        while True:
            state, low_rank = _step(on_device, state, threshold, step_size)
            yield scaling.restore(symmetrized(problem, turn(np.asarray(low_rank))))

    def _start(self, data: np.ndarray, threshold: np.floating, seed: int) -> _State:
        """X stays zero until Y's largest singular value reaches the threshold, so Y starts there."""
        zero_filled = np.nan_to_num(data)
        values, right = leading(zero_filled, min(self.rank, len(data)), generator(seed, "svt"))
        growth = np.float32(threshold / max(values[0], SMALLEST_SINGULAR_VALUE))
        return _State(dual=zero_filled * growth, right=right)


class _State(NamedTuple):
    dual: jax.Array | np.ndarray  # Y
    right: jax.Array | np.ndarray  # its leading right singular vectors


@jax.jit
def _step(data: jax.Array, state: _State, threshold: float, step_size: float) -> tuple[_State, jax.Array]:
    """The next state, and the X that led to it."""
    triplets = refine(state.dual, state.right)
    low_rank = triplets.matrix(jnp.maximum(triplets.values - threshold, 0))
    residual = jnp.where(jnp.isnan(data), 0, data - low_rank)
    return _State(dual=state.dual + step_size * residual, right=triplets.right), low_rank
