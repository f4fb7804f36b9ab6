"""Two ways to solve LP-SLGN's linear programs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.numerics.iteration import numerics
from genefill.solvers.lp_slgn.simplex import solve_path
from genefill.support.errors import Refusal
from genefill.support.progress import progress

Engine = Literal["jax", "cvxpy"]
SMALLEST_WEIGHT = 1e-8
"""An edge needs more than this."""


@dataclass
class Programs:
    """Solves min Σ|y − Xw| subject to ‖w‖₁ ≤ A for many y, and counts those that the JAX engine handed over."""

    engine: Engine
    positive: bool
    handed_over: int = 0

    def solve(self, x: np.ndarray, y: np.ndarray, own: np.ndarray, bounds: Sequence[float]) -> list[sparse.csr_array]:
        """Targets × predictors weights for each of the rising bounds. `solve_path` describes the arguments."""
        blocks = list(row_blocks((y.shape[1], (len(x) + 1) ** 2 + x.shape[1])))
        with numerics():
            solved = [
                list(self._path(x, y[:, part], own[part], bounds)) for part in progress(blocks, "genes", len(blocks))
            ]
        return [sparse.vstack(parts, "csr") for parts in zip(*solved, strict=True)]

    def _path(
        self, x: np.ndarray, y: np.ndarray, own: np.ndarray, bounds: Sequence[float]
    ) -> Iterator[sparse.csr_array]:
        path = solve_path(x, y, own, bounds, self.positive) if self.engine == "jax" else [None] * len(bounds)
        for bound, found in zip(bounds, path, strict=True):
            left, parts = np.arange(y.shape[1]), []
            if found is not None:
                rows, places = np.nonzero(found.proved[:, None] & (found.predictors >= 0))
                parts.append((found.weights[rows, places], rows, found.predictors[rows, places]))
                left = left[~found.proved]
                self.handed_over += len(left)
            for target in progress(left, "genes by HiGHS", len(left)):
                row = self._by_cvxpy(x, y[:, target], own[target], bound)
                parts.append((row[row != 0], np.full(np.count_nonzero(row), target), np.flatnonzero(row)))
            weights, rows, columns = map(np.concatenate, zip(*parts, strict=True))
            edges = np.abs(weights) > SMALLEST_WEIGHT
            yield sparse.csr_array((weights[edges], (rows[edges], columns[edges])), (y.shape[1], x.shape[1]))

    def _by_cvxpy(self, x: np.ndarray, y: np.ndarray, own: int, bound: float) -> np.ndarray:
        """The paper's problems 4 and 5, on data scaled to suit HiGHS's absolute tolerances."""
        import cvxpy as cp

        seen, allowed = ~np.isnan(y), np.arange(x.shape[1]) != own
        weights = np.zeros(x.shape[1])
        if not (allowed.any() and y[seen].any()):
            return weights
        unit = np.abs(y[seen]).max()
        design = x[seen][:, allowed] / unit
        up, down = (cp.Variable(design.shape[1], nonneg=True) for _ in range(2))
        over, under = (cp.Variable(len(design), nonneg=True) for _ in range(2))
        w = up if self.positive else up - down
        program = cp.Problem(
            cp.Minimize(cp.sum(over + under)), [design @ w + under - over == y[seen] / unit, cp.sum(up + down) <= bound]
        )
        program.solve(cp.HIGHS, primal_feasibility_tolerance=1e-9, dual_feasibility_tolerance=1e-9)
        if w.value is None:
            raise Refusal(f"HiGHS could not solve a gene's program ({program.status}); standardise the genes")
        weights[allowed] = w.value
        return weights
