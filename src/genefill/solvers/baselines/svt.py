"""Singular value thresholding."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import jax
import jax.numpy as jnp
import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.iteration import numerics
from genefill.numerics.spectral import leading, refine
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.baselines.controls import standardized
from genefill.support.options import Count
from genefill.support.randomness import generator

MOST_STEPS, STEPS_PER_LOOK = 600, 4


@dataclass(frozen=True)
class SVT:
    """Repeats ``Z = shrink(Y, τ); Y += δ·P(X − Z)``, with τ = 5·√(entries) on standardised data.

    Args:
        steps: Run to the end it would fit the noise, so it stops early. ``None`` chooses on held-out entries.
        rank: The most singular vectors to follow.

    Reference: Cai, Candès and Shen, SIAM J Optim 20, 2010.
    """

    steps: Count | None = None
    rank: Count = 128

    kinds = REAL_VALUED
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        steps, tables = self.steps, {}
        with numerics():
            if steps is None:
                training, holdout = validation.hold_out(problem, whole_genes=False)
                looks = islice(enumerate(self._iterates(training), 1), 0, MOST_STEPS, STEPS_PER_LOOK)
                choice = validation.choose((({"steps": n}, estimate) for n, estimate in looks), holdout, patience=5)
                steps, tables = choice.settings["steps"], {"validation": choice.path}
            estimate = next(islice(self._iterates(problem), steps - 1, None))
        return Fit(estimate=estimate, chosen={} if self.steps else {"steps": steps}, tables=tables)

    def _iterates(self, problem: Problem) -> Iterator[np.ndarray]:
        center, scale, data = standardized(problem)
        wide = data.shape[0] <= data.shape[1]
        data = np.ascontiguousarray(data if wide else data.T)
        threshold, pace = (np.float32(5 * np.sqrt(data.size)), np.float32(min(1.2 / problem.observed.mean(), 1.9)))
        known = np.nan_to_num(data)
        values, right = leading(known, min(self.rank, len(data)), generator(problem.seed, "svt"))
        # Z stays zero until Y's largest singular value reaches the threshold, so start there.
        dual, on_device = known * np.float32(threshold / max(values[0], 1e-6)), jax.device_put(data)
        while True:
            dual, right, low_rank = _step(on_device, dual, right, threshold, pace)
            yield center + scale * symmetrized(problem, np.asarray(low_rank) if wide else np.asarray(low_rank).T)


@jax.jit
def _step(data: jax.Array, dual: jax.Array, right: jax.Array, threshold: float, pace: float) -> tuple[jax.Array, ...]:
    triplets = refine(dual, right)
    low_rank = triplets.matrix(jnp.maximum(triplets.values - threshold, 0))
    return dual + pace * jnp.where(jnp.isnan(data), 0, data - low_rank), triplets.right, low_rank
