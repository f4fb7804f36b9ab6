"""The rules by which proteomics and metabolomics fill values that are taken to be below detection."""

from dataclasses import dataclass

import numpy as np

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.scale.robust import row_quantiles
from genefill.numerics.scaling import Scaling
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.support.options import NonNegative, Share
from genefill.support.randomness import generator


@dataclass(frozen=True)
class MinDet:
    """A low quantile of each sample's observed values. A sample with none gets that of the whole matrix.

    Args:
        quantile: The quantile that fills the holes, between 0 and 1.

    Example:
        >>> import genefill
        >>> float(genefill.complete([[1, 2, 3], [4, 6, float("nan")]], solver="min_det", quantile=0.25)[1, 2])
        4.5
    """

    quantile: Share = 0.01

    kinds = REAL_VALUED
    outputs = ("estimate",)
    is_a_rule = True
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        by_sample = row_quantiles(problem.values, self.quantile)
        by_sample[~problem.measured.rows] = np.nanquantile(problem.values, self.quantile)
        return Fit(estimate=symmetrized(problem, np.broadcast_to(by_sample, problem.shape)))


@dataclass(frozen=True)
class HalfMin:
    """Half of each gene's least observed value. A gene with none gets half of the whole matrix's least.

    Args:
        logs: The values are logarithms, so halving subtracts one of 2. They are also taken to be if any is negative,
            or if the dataset has a `log_base`. The base is that, or else 2.

    Example:
        >>> import genefill
        >>> float(genefill.complete([[1, 2, 3], [4, 6, float("nan")]], solver="half_min")[1, 2])
        1.5
    """

    logs: bool = False

    kinds = REAL_VALUED
    outputs = ("estimate",)
    is_a_rule = True
    oriented = True
    tied_to_units = True

    def fit(self, problem: Problem) -> Fit:
        overall = np.nanmin(problem.values)
        least = np.nan_to_num(np.fmin.reduce(problem.values, axis=0), nan=overall)
        if self.logs or problem.log_base or overall < 0:
            halves = least - 1 / np.log2(problem.log_base or 2)
        else:
            halves = least / 2
        return Fit(estimate=symmetrized(problem, np.broadcast_to(halves, problem.shape)))


@dataclass(frozen=True)
class Downshift:
    """Perseus's rule for logarithms: a draw from a narrow normal that lies well below the sample's mean.

    Args:
        shift: How far that normal's mean lies below the sample's, in the sample's standard deviations.
        width: That normal's spread, in the same units.

    Example:
        >>> import genefill
        >>> float(genefill.complete([[1, 2, 3], [4, 6, float("nan")]], solver="downshift", width=0)[1, 2])
        3.2
    """

    shift: NonNegative = 1.8
    width: NonNegative = 0.3

    kinds = REAL_VALUED
    outputs = ("estimate",)
    is_a_rule = True
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        overall = Scaling.overall(problem.values)
        by_sample = Scaling.by_column(problem.values.T)
        varies = np.fmin.reduce(problem.values, axis=1) < np.fmax.reduce(problem.values, axis=1)
        means = np.where(problem.measured.rows, by_sample.center, overall.center)[:, None]
        spreads = np.where(varies, by_sample.spread, overall.spread)[:, None]
        noise = generator(problem.seed, "downshift").normal(size=problem.shape)
        return Fit(estimate=symmetrized(problem, means + spreads * (self.width * noise - self.shift)))
