"""Two ways to solve LP-SLGN's linear programs: a batched simplex method in JAX, and HiGHS through cvxpy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.numerics.iteration import numerics
from genefill.solvers.lp_slgn.simplex import FIRST_SLOTS, Solution, solve_path
from genefill.support.errors import Refusal
from genefill.support.progress import progress

Engine = Literal["jax", "cvxpy"]

SMALLEST_WEIGHT = 1e-8
"""An edge needs a larger weight than this. Smaller ones are the solvers' rounding error."""
HIGHS_TOLERANCE = 1e-9
"""HiGHS's feasibility tolerances. Its default of 1e-7 would leave errors large enough to count as edges."""


class _Entries(NamedTuple):
    """Some entries of a targets × predictors matrix."""

    weights: np.ndarray
    targets: np.ndarray
    predictors: np.ndarray


@dataclass
class Programs:
    """Solves min Σ|y − Xw| subject to ‖w‖₁ ≤ A, for many targets y.

    Attributes:
        positive: Allow no negative weight.
        handed_over: How many programs the JAX engine has passed to cvxpy, because it couldn't prove their optima.
    """

    engine: Engine
    positive: bool
    handed_over: int = 0

    def solve(self, x: np.ndarray, y: np.ndarray, own: np.ndarray, bounds: Sequence[float]) -> list[sparse.csr_array]:
        """Targets × predictors weights for each bound.

        Args:
            x: Samples × predictors.
            y: Samples × targets, NaN where missing.
            own: For each target, the predictor that it may not use, or −1.
            bounds: The values of A, in rising order.
        """
        samples, predictors = x.shape
        # Each target needs the inverse of its basis, and a price for every predictor.
        entries_per_target = (samples + 1) * min(samples + 1, FIRST_SLOTS) + predictors
        blocks = list(row_blocks((y.shape[1], entries_per_target)))
        paths = []
        with numerics():
            for block in progress(blocks, "genes", len(blocks)):
                paths.append(self._solve_block(x, y[:, block], own[block], bounds))
        return [sparse.vstack(blocks_at_one_bound, "csr") for blocks_at_one_bound in zip(*paths, strict=True)]

    def _solve_block(
        self, x: np.ndarray, y: np.ndarray, own: np.ndarray, bounds: Sequence[float]
    ) -> list[sparse.csr_array]:
        shape = (y.shape[1], x.shape[1])
        if self.engine == "cvxpy":
            all_targets = np.arange(y.shape[1])
            return [_edges(self._by_cvxpy(x, y, own, bound, all_targets), shape) for bound in bounds]

        path = []
        for bound, solution in zip(bounds, solve_path(x, y, own, bounds, self.positive), strict=True):
            unproved = np.flatnonzero(~solution.proved)
            self.handed_over += len(unproved)
            entries = [_proved_entries(solution), *self._by_cvxpy(x, y, own, bound, unproved)]
            path.append(_edges(entries, shape))
        return path

    def _by_cvxpy(
        self, x: np.ndarray, y: np.ndarray, own: np.ndarray, bound: float, targets: np.ndarray
    ) -> list[_Entries]:
        entries = []
        for target in progress(targets, "genes by HiGHS", len(targets)):
            weights = _solve_one(x, y[:, target], own[target], bound, self.positive)
            predictors = np.flatnonzero(weights)
            entries.append(_Entries(weights[predictors], np.full(len(predictors), target), predictors))
        return entries


def _proved_entries(solution: Solution) -> _Entries:
    targets, places = np.nonzero(solution.proved[:, None] & (solution.predictors >= 0))
    return _Entries(solution.weights[targets, places], targets, solution.predictors[targets, places])


def _edges(entries: list[_Entries], shape: tuple[int, int]) -> sparse.csr_array:
    weights = np.concatenate([part.weights for part in entries])
    targets = np.concatenate([part.targets for part in entries])
    predictors = np.concatenate([part.predictors for part in entries])
    is_edge = np.abs(weights) > SMALLEST_WEIGHT
    return sparse.csr_array((weights[is_edge], (targets[is_edge], predictors[is_edge])), shape)


def _solve_one(x: np.ndarray, y: np.ndarray, own: int, bound: float, positive: bool) -> np.ndarray:
    """One target's weights, from the paper's problem 4, or its problem 5 if they must be `positive`."""
    import cvxpy as cp  # It is slow to import, and the JAX engine seldom needs it.

    observed = ~np.isnan(y)
    allowed = np.arange(x.shape[1]) != own
    weights = np.zeros(x.shape[1])
    if not allowed.any() or not y[observed].any():
        return weights

    # HiGHS's tolerances are absolute, so both sides are divided by the target's size.
    scale = np.abs(y[observed]).max()
    design = x[observed][:, allowed] / scale
    positive_part = cp.Variable(design.shape[1], nonneg=True)
    negative_part = cp.Variable(design.shape[1], nonneg=True)
    overshoot = cp.Variable(len(design), nonneg=True)
    undershoot = cp.Variable(len(design), nonneg=True)
    w = positive_part if positive else positive_part - negative_part
    constraints = [
        design @ w + undershoot - overshoot == y[observed] / scale,
        cp.sum(positive_part + negative_part) <= bound,
    ]
    program = cp.Problem(cp.Minimize(cp.sum(overshoot + undershoot)), constraints)
    program.solve(cp.HIGHS, primal_feasibility_tolerance=HIGHS_TOLERANCE, dual_feasibility_tolerance=HIGHS_TOLERANCE)
    if w.value is None:
        raise Refusal(f"HiGHS could not solve a gene's program ({program.status}); standardise the genes")
    weights[allowed] = w.value
    return weights
