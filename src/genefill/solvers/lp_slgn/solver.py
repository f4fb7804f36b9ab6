"""LP-SLGN: a sparse linear gene network, from one linear program per gene."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.iteration import numerics
from genefill.solvers.lp_slgn.engines import Engine, Programs
from genefill.solvers.lp_slgn.regressions import Regressions
from genefill.support.options import NonNegative
from genefill.support.progress import progress

BOUNDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.55, 0.75, 1.0, 1.4, 2.0)
RISK = 0.05
"""The δ of the generalisation bound."""


class SparseNetwork(sparse.csr_array):
    """A sparse array that `numpy.asarray` makes dense."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.toarray(), dtype)


@dataclass(frozen=True)
class LPSLGN:
    """Each gene as a sparse combination of the others.

    For each gene y, minimises ``Σ|y − wᵀx|`` subject to ``‖w‖₁ ≤ bound``, over the samples in which y is known.

    Args:
        bound: The paper's A. ``None`` chooses among ten values by leave-one-out error.
        positive: Allow no negative weight.
        dynamic: Predict each sample from the one before it in its time series.
        standardize: Give every gene mean 0 and variance 1 first. The paper doesn't.
        engine: "jax" solves all genes together, and hands any whose optimum it can't prove to "cvxpy".
        leave_one_out: Report that error, and the generalisation bound, for a given bound too.
        folds: Leave out groups of samples instead of single ones, to save time.

    Example:
        >>> import genefill, numpy as np
        >>> a, b = np.random.default_rng(0).normal(size=(2, 12))
        >>> fit = genefill.fit(np.c_[a, b, 0.8 * a], solver="lp_slgn", standardize=False)
        >>> np.asarray(fit.network)[:, 2].round(6)
        array([0.8, 0. , 0. ])

    Reference: Bhadra, Bhattacharyya, Chandra and Mian, Algorithms Mol Biol 4, 2009.
    Unlike the paper, it takes missing values: gaps in the predictors are filled by Soft-Impute first.
    """

    bound: NonNegative | None = 1.0
    positive: bool = False
    dynamic: bool = False
    standardize: bool = True
    engine: Engine = "jax"
    leave_one_out: bool = False
    folds: Annotated[int, Field(ge=2)] | None = None

    kinds = ("expression",)
    outputs = ("estimate", "network")
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        data, programs = Regressions.of(problem, self.dynamic), Programs(self.engine, self.positive)
        x, y, mean, spread = data.scaled(self.standardize)
        bounds = BOUNDS if self.bound is None else (self.bound,)
        path = programs.solve(x, y, data.own, bounds)
        table = pd.DataFrame({"bound": bounds, "sparsity": [weights.nnz / len(data.genes) for weights in path]})
        if self.bound is None or self.leave_one_out:
            table["leave_one_out_error"] = self._left_out_errors(data, programs, bounds, spread)
        best = int(table.leave_one_out_error.idxmin()) if self.bound is None else 0

        predicted = (path[best] @ x.T).T
        errors = np.abs(y - predicted)
        found = {"summed_objective": np.nansum(errors), "empirical_error": np.nanmean(errors), **table.iloc[best, 1:]}
        if "leave_one_out_error" in found:
            reach = abs(path[best]).sum(axis=1).max() * np.abs(x).max()
            slack = 2 * reach + (6 * reach + np.nanmax(np.abs(y)) / len(y)) * np.sqrt(len(y) * np.log(1 / RISK) / 2)
            found["generalisation_bound"] = found["leave_one_out_error"] + slack
        estimate = data.filled.copy()  # the first sample of a series has no prediction of its own
        estimate[np.ix_(data.samples, data.genes)] = mean + spread * predicted
        unmeasured = ~problem.observed.any(axis=0)
        estimate[:, unmeasured] = data.filled[:, unmeasured]
        edges = path[best].tocoo()
        return Fit(
            estimate=estimate,
            network=SparseNetwork(
                (edges.data, (data.regulators[edges.col], data.genes[edges.row])), (len(data.genes),) * 2
            ),
            history=np.array([found["summed_objective"]]),
            chosen={"bound": bounds[best]} if self.bound is None else {},
            tables={"bounds": table} if self.bound is None else {},
            diagnostics=found | {"handed_to_cvxpy": programs.handed_over},
        )

    def _left_out_errors(
        self, data: Regressions, programs: Programs, bounds: Sequence[float], unit: np.ndarray
    ) -> np.ndarray:
        """Each fold is scaled anew and warm-started only along its own bounds.

        A start from the full fit would leak: where that fit is exact it stays optimal, and is right for free.
        """
        fold = np.arange(len(data.samples)) % (self.folds or len(data.samples))

        def errors(number: int) -> list[float]:
            out = fold == number
            x, y, _, spread = data.scaled(self.standardize, ~out)
            path = programs.solve(x, np.where(out[:, None], np.nan, y), data.own, bounds)
            return [np.nansum(np.abs(y[out] - (weights @ x[out].T).T) * spread / unit) for weights in path]

        # While one fold waits for its last few genes, another keeps the cores busy.
        with numerics(), ThreadPoolExecutor(2) as pool:
            totals = sum(map(np.array, progress(pool.map(errors, range(fold.max() + 1)), "folds", fold.max() + 1)))
        return totals / np.sum(~np.isnan(data.targets))
