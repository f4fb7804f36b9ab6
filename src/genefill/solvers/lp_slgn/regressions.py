"""Expression data as one regression per gene on the other genes: what the network methods share."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from genefill.data.dataset import Problem
from genefill.solvers.soft_impute import SoftImpute
from genefill.support.errors import Refusal


@dataclass(frozen=True)
class Regressions:
    """Genes are sorted by their values, so that where optima tie, the file's order doesn't pick the answer.

    Attributes:
        predictors: Samples × regulators, with no gaps.
        targets: Samples × genes, NaN where missing.
        regulators, genes: The problem's column for each of those.
        own: For each target, its place among the predictors if it may not predict itself, or else −1.
        samples: The problem's row for each target sample.
        filled: The problem's values with the gaps filled.
    """

    predictors: np.ndarray
    targets: np.ndarray
    regulators: np.ndarray
    genes: np.ndarray
    own: np.ndarray
    samples: np.ndarray
    filled: np.ndarray

    @classmethod
    def of(cls, problem: Problem, dynamic: bool) -> Self:
        """`dynamic` predicts each sample from the one before it in its series."""
        genes = np.lexsort((problem.columns.astype(str).to_numpy(str), *problem.values[::-1]))
        filled = problem.values
        if not problem.observed.all():
            in_order = replace(problem, values=filled[:, genes], columns=problem.columns[genes])
            filled = np.where(problem.observed, filled, SoftImpute().fit(in_order).estimate[:, np.argsort(genes)])
        before = after = np.arange(len(filled))
        if dynamic:
            series = np.zeros(len(filled)) if problem.series is None else problem.series
            order = np.argsort(series, kind="stable")
            follows = series[order][1:] == series[order][:-1]
            before, after = order[:-1][follows], order[1:][follows]
        allowed = np.ones(len(genes), bool) if problem.regulators is None else problem.regulators[genes]
        if len(after) < 2 or len(genes) < 2:
            raise Refusal(f"a network needs two genes and two {'steps in time' if dynamic else 'samples'}")
        own = np.where(allowed & (not dynamic), np.cumsum(allowed) - 1, -1)
        regulators = genes[allowed]
        return cls(
            filled[before][:, regulators], problem.values[after][:, genes], regulators, genes, own, after, filled
        )

    def scaled(self, standardize: bool, rows: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, ...]:
        """The predictors, the targets, and the targets' means and spreads, all judged on `rows` alone."""
        if not standardize:
            return self.predictors, self.targets, np.zeros(len(self.genes)), np.ones(len(self.genes))
        (mean, spread), (target_mean, target_spread) = (_moments(self.predictors[rows]), _moments(self.targets[rows]))
        return (
            (self.predictors - mean) / spread,
            (self.targets - target_mean) / target_spread,
            target_mean,
            target_spread,
        )

    def in_order(self, weights: np.ndarray) -> np.ndarray:
        """Regulators × targets weights as the problem's genes × genes, with no gene regulating itself."""
        network = np.zeros((len(self.genes),) * 2, weights.dtype)
        network[np.ix_(self.regulators, self.genes)] = weights
        np.fill_diagonal(network, 0)
        return network


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A constant gene keeps its value exactly, and is given a spread of 1."""
    count = np.maximum(np.sum(~np.isnan(values), axis=0), 1)
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    mean = np.where(low == high, low, np.nansum(values, axis=0) / count)
    spread = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / count)
    return mean, np.where(spread > 0, spread, 1)
