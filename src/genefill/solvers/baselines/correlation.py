"""Correlation between genes: the control for the methods that infer a network."""

from dataclasses import dataclass

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.scaling import Scaling
from genefill.solvers.regulation import may_regulate, require_dense_network, sample_pairs

ROUNDING_ERROR = 1e-11
"""A variance below this share of the mean square is float64's rounding error, and the values are constant."""


@dataclass(frozen=True)
class Correlation:
    """Pearson's r between each pair of genes, as the weight of the edge between them.

    For a regulator x and a target y it is::

        r = Σ(x − x̄)(y − ȳ) / √(Σ(x − x̄)² · Σ(y − ȳ)²)

    where the sums and the means are over the samples in which both genes are observed.

    Args:
        dynamic: Correlate the regulator with the target one step later in the time series.

    Example:
        >>> import genefill, numpy as np
        >>> table = [[1, 6], [2, 4], [3, 2], [9, float("nan")]]
        >>> np.asarray(genefill.fit(table, solver="correlation").network).round(6)
        array([[ 0., -1.],
               [-1.,  0.]])

    Reference: pandas' `DataFrame.corr`, which treats holes in the same way.

    Unlike that, it gives 0 where r is undefined, from a gene to itself, and from a gene that may not regulate.
    """

    dynamic: bool = False

    kinds = ("expression",)
    outputs = ("network",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        require_dense_network(problem)
        pairs = sample_pairs(problem, self.dynamic)
        is_regulator = may_regulate(problem)
        regulators = problem.values[pairs.predictor_rows][:, is_regulator]
        targets = problem.values[pairs.target_rows]

        correlations = _correlations(regulators, targets)
        if not self.dynamic:
            # A pair's two directions must tie exactly, or rounding error would rank one above the other.
            among_regulators = correlations[:, is_regulator]
            correlations[:, is_regulator] = np.maximum(among_regulators, among_regulators.T)

        network = np.zeros((problem.shape[1], problem.shape[1]))
        network[is_regulator] = correlations
        np.fill_diagonal(network, 0)
        return Fit(network=network)


def _correlations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson's r of each column of x with each column of y."""
    # Standardising changes no r, and keeps a large mean from swamping the sums of squares.
    x = Scaling.by_column(x).standardize(x)
    y = Scaling.by_column(y).standardize(y)
    if not np.isnan(x).any() and not np.isnan(y).any():
        return x.T @ y / len(x)
    correlations = np.empty((x.shape[1], y.shape[1]))
    for block in row_blocks(correlations.shape):
        correlations[block] = _pairwise_complete(x[:, block], y)
    return correlations


def _pairwise_complete(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """With the holes at zero, each sum over the samples that two columns share is a matrix product."""
    x_observed = (~np.isnan(x)).astype(float)
    y_observed = (~np.isnan(y)).astype(float)
    x = np.nan_to_num(x)
    y = np.nan_to_num(y)
    count = np.maximum(x_observed.T @ y_observed, 1)
    x_mean = x.T @ y_observed / count
    y_mean = x_observed.T @ y / count
    x_variance = _variance(x_mean, mean_square=(x**2).T @ y_observed / count)
    y_variance = _variance(y_mean, mean_square=x_observed.T @ y**2 / count)

    covariance = x.T @ y / count - x_mean * y_mean
    spreads = np.sqrt(x_variance * y_variance)
    correlations = np.divide(covariance, spreads, out=np.zeros_like(covariance), where=spreads > 0)
    return correlations.clip(-1, 1)


def _variance(mean: np.ndarray, mean_square: np.ndarray) -> np.ndarray:
    variance = mean_square - mean**2
    return np.where(variance > ROUNDING_ERROR * mean_square, variance, 0)
