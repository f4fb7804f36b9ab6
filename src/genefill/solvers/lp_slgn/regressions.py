"""Expression data as one regression per gene on the other genes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from genefill.data.dataset import Problem
from genefill.data.fit import keep_observed
from genefill.numerics.scaling import Scaling
from genefill.solvers.lp_slgn.gaps import soft_impute
from genefill.solvers.regulation import SamplePairs, may_regulate, sample_pairs


class Scaled(NamedTuple):
    """The predictors x and the targets y as the linear programs get them, and the scalings that made them."""

    x: np.ndarray
    y: np.ndarray
    x_scaling: Scaling
    y_scaling: Scaling


@dataclass(frozen=True, eq=False)
class Regressions:
    """The genes are sorted by their values, so that where optima tie, the file's order doesn't pick the answer.

    Attributes:
        values: The problem's values with the genes in that order, NaN where missing.
        filled: The same, with the gaps filled.
        genes: The problem's column for each gene.
        is_regulator: Which of the genes are predictors.
        pairs: The rows that give the predictors and the targets of each observation.
        dynamic: Whether each sample is predicted from the one before it in its series, and not from itself.
    """

    values: np.ndarray
    filled: np.ndarray
    genes: np.ndarray
    is_regulator: np.ndarray
    pairs: SamplePairs
    dynamic: bool
    seed: int

    @classmethod
    def of(cls, problem: Problem, dynamic: bool) -> Self:
        pairs = sample_pairs(problem, dynamic)
        genes = _sorted_by_values(problem)
        values = problem.values[:, genes]
        filled = values
        if not problem.observed.all():
            filled = keep_observed(values, soft_impute(values, problem.seed).estimate, problem.kind)
        return cls(values, filled, genes, may_regulate(problem)[genes], pairs, dynamic, problem.seed)

    @cached_property
    def predictors(self) -> np.ndarray:
        """Observations × regulators, with no gaps."""
        return self.filled[self.pairs.predictor_rows][:, self.is_regulator]

    @cached_property
    def targets(self) -> np.ndarray:
        """Observations × genes, NaN where missing. Each gene's values are adjacent, as the programs read them."""
        return np.asfortranarray(self.values[self.pairs.target_rows])

    @property
    def regulators(self) -> np.ndarray:
        """The problem's column for each predictor."""
        return self.genes[self.is_regulator]

    @property
    def own(self) -> np.ndarray:
        """For each target, the predictor that it may not use, or −1. In time, a gene's own past may predict it."""
        own = np.full(len(self.genes), -1)
        if not self.dynamic:
            own[self.is_regulator] = np.arange(len(self.regulators))
        return own

    def scaled(self, standardize: bool, training: np.ndarray | slice = slice(None)) -> Scaled:
        """All the observations, standardised if that is asked for by the means and spreads of the `training` ones."""
        if not standardize:
            unchanged = Scaling(center=0.0, spread=1.0)
            return Scaled(self.predictors, self.targets, unchanged, unchanged)
        x_scaling = Scaling.by_column(self.predictors[training])
        y_scaling = Scaling.by_column(self.targets[training])
        return Scaled(x_scaling.standardize(self.predictors), y_scaling.standardize(self.targets), x_scaling, y_scaling)


def _sorted_by_values(problem: Problem) -> np.ndarray:
    """The columns in order of the first sample's values. The later samples break ties, and then the labels."""
    labels = problem.columns.astype(str).to_numpy(str)
    return np.lexsort((labels, *problem.values[::-1]))  # `lexsort` sorts by its last key first.
