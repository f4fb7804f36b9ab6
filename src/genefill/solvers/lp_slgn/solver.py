"""LP-SLGN: a sparse linear gene network, from one linear program per gene."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.lp_slgn.engines import Engine, Programs
from genefill.solvers.lp_slgn.leave_one_out import LeaveOneOut, generalisation_bound
from genefill.solvers.lp_slgn.regressions import Regressions, Scaled
from genefill.solvers.wrappers.profiles import fit_as_profiles
from genefill.support.options import NonNegative

BOUNDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.55, 0.75, 1.0, 1.4, 2.0)
"""The bounds that are tried, from a nearly empty network to twice the paper's A = 1."""


class SparseNetwork(sparse.csr_array):
    """A sparse array that `numpy.asarray` makes dense."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.toarray(), dtype)


@dataclass(frozen=True)
class LPSLGN:
    """Each gene as a sparse linear combination of the others.

    For each gene y, with x the other genes, it solves::

        minimise Σᵢ|yᵢ − wᵀxᵢ|   subject to   ‖w‖₁ ≤ bound

    over the samples i in which y is observed. The weights w are the network's edges into y. On interactions,
    each column's profile is regressed on the others', with the rows as samples.

    Args:
        bound: The limit on a gene's sum of absolute weights, the paper's A. A smaller one gives a sparser network.
            ``None`` chooses among ten values by leave-one-out error.
        positive: Allow no negative weight. This is the paper's problem 5, and the default is its problem 4.
        dynamic: Predict each sample from the one before it in its time series.
        standardize: Give every gene mean 0 and variance 1 first.
        engine: "jax" solves all genes together, and hands any whose optimum it can't prove to "cvxpy", which
            solves one gene at a time with HiGHS.
        leave_one_out: Report that error, and the generalisation bound, for a given bound too.
        folds: Leave out this many groups of samples in turn instead of single ones, to save time.

    Example:
        >>> import genefill, numpy as np
        >>> a, b = np.random.default_rng(0).normal(size=(2, 12))
        >>> fit = genefill.fit(np.c_[a, b, 0.8 * a], solver="lp_slgn", standardize=False)
        >>> np.asarray(fit.network)[:, 2].round(6)
        array([0.8, 0. , 0. ])

    Reference: Bhadra, Bhattacharyya, Chandra and Mian, Algorithms Mol Biol 4, 2009.

    Unlike the paper, it standardises the genes by default, and it takes missing values. Gaps in the predictors are
    filled by Soft-Impute first, and for the leave-one-out error again in each fold, without the value to be predicted.
    """

    bound: NonNegative | None = 1.0
    positive: bool = False
    dynamic: bool = False
    standardize: bool = True
    engine: Engine = "jax"
    leave_one_out: bool = False
    folds: Annotated[int, Field(ge=2)] | None = None

    outputs = ("estimate", "network")
    oriented = True

    @property
    def kinds(self) -> tuple[str, ...]:
        """The rows of a map are in no order of time."""
        return ("expression",) if self.dynamic else REAL_VALUED

    def fit(self, problem: Problem) -> Fit:
        if problem.kind == "interactions":
            return fit_as_profiles(self.fit, problem)
        data = Regressions.of(problem, self.dynamic)
        scaled = data.scaled(self.standardize)
        programs = Programs(self.engine, self.positive)
        bounds = BOUNDS if self.bound is None else (self.bound,)
        path = programs.solve(scaled.x, scaled.y, data.own, bounds)

        table = pd.DataFrame({"bound": bounds, "sparsity": [weights.nnz / len(data.genes) for weights in path]})
        if self.bound is None or self.leave_one_out:
            folds = LeaveOneOut(data, programs, bounds, self.standardize)
            table["leave_one_out_error"] = folds.errors(self.folds, unit=scaled.y_scaling.spread)
        best = int(table["leave_one_out_error"].idxmin()) if self.bound is None else 0

        weights = path[best]
        predicted = (weights @ scaled.x.T).T
        diagnostics = _diagnostics(scaled, predicted, weights, table.iloc[best])
        fit = Fit(
            estimate=_estimate(data, scaled.y_scaling.restore(predicted)),
            network=_network(data, weights),
            history=np.array([diagnostics["summed_objective"]]),
            diagnostics=diagnostics | {"handed_to_cvxpy": programs.handed_over},
        )
        if self.bound is None:
            return replace(fit, chosen={"bound": bounds[best]}, tuning=table, tables={"bounds": table})
        return fit


def _diagnostics(scaled: Scaled, predicted: np.ndarray, weights: sparse.csr_array, row: pd.Series) -> dict[str, float]:
    """The paper's measures of a fit. `row` is its bound's row in the table of bounds."""
    errors = np.abs(scaled.y - predicted)
    diagnostics = {
        "summed_objective": np.nansum(errors),
        "empirical_error": np.nanmean(errors),
        "sparsity": row["sparsity"],
    }
    if "leave_one_out_error" in row:
        diagnostics["leave_one_out_error"] = row["leave_one_out_error"]
        diagnostics["generalisation_bound"] = generalisation_bound(row["leave_one_out_error"], weights, scaled)
    return diagnostics


def _estimate(data: Regressions, predicted: np.ndarray) -> np.ndarray:
    """The predictions in the problem's layout.

    The first sample of a series has no prediction, and a gene with no measurement has no regression. Those keep
    the values that their gaps were filled with.
    """
    in_gene_order = data.filled.copy()
    in_gene_order[data.pairs.target_rows] = predicted
    unmeasured = np.isnan(data.values).all(axis=0)
    in_gene_order[:, unmeasured] = data.filled[:, unmeasured]
    return np.take(in_gene_order, np.argsort(data.genes), axis=1)


def _network(data: Regressions, weights: sparse.csr_array) -> SparseNetwork:
    """Targets × predictors weights as the problem's genes × genes, [regulator, target]."""
    edges = weights.tocoo()
    regulators = data.regulators[edges.col]
    targets = data.genes[edges.row]
    return SparseNetwork((edges.data, (regulators, targets)), (len(data.genes), len(data.genes)))
