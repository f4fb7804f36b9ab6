"""Predict whole profiles from what the priors say of each gene."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.baselines.controls import additive_fit
from genefill.solvers.prior_kernels import mean_of, prior_kernels
from genefill.support.errors import NotApplicable
from genefill.support.options import Positive
from genefill.support.resources import require_memory

PENALTY = 0.8


@dataclass(frozen=True)
class PriorRidge:
    """Kernel ridge regression of genes' profiles on their terms and their partners in the whole network.

    No gene is predicted from its own profile, so this is a method for genes that have no measurement.

    Args:
        networks: The names of the priors to use. ``None`` is all of them.
    """

    penalty: Positive = PENALTY
    networks: tuple[str, ...] | None = None

    kinds = REAL_VALUED
    outputs = ("estimate",)
    priors = ("networks",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        if not problem.priors:
            raise NotApplicable("PriorRidge needs a network or annotations")
        require_memory(80 * len(problem.genes) ** 2, "a kernel between all genes", "keep fewer genes")
        mean = np.nanmean(problem.values)
        whole = np.where(problem.observed, problem.values, additive_fit(problem)) - mean
        estimates, weights = [], []
        for axis in (0, 1) if problem.kind == "interactions" else (1,):
            measured = problem.measured[axis]
            kernel = blended(prior_kernels(problem.priors, (problem.rows, problem.columns)[axis]))
            predicted = from_others(kernel, measured, self.penalty)[0] @ np.moveaxis(whole, axis, 0)[measured]
            estimates.append(np.moveaxis(predicted, 0, axis))
            weights.append(np.broadcast_to(np.expand_dims(np.where(measured, 1e-6, 1), 1 - axis), problem.shape))
        return Fit(estimate=mean + symmetrized(problem, np.average(estimates, 0, weights)))


def blended(kernels: Mapping[str, np.ndarray]) -> np.ndarray:
    return mean_of(kernels, "near", 2) + 0.4 * mean_of(kernels, "far", 2)


def from_others(kernel: np.ndarray, measured: np.ndarray, penalty: float = PENALTY) -> tuple[np.ndarray, np.ndarray]:
    """Genes × measured genes weights that leave each gene itself out, and the variance that they leave."""
    kernel = kernel + np.float32(0.1)  # an intercept
    inverse = np.linalg.inv(kernel[np.ix_(measured, measured)] + penalty * np.eye(measured.sum(), dtype=np.float32))
    weights = kernel[:, measured] @ inverse
    variance = kernel.diagonal() - np.sum(weights * kernel[:, measured], axis=1)
    weights[measured] = -inverse / inverse.diagonal()[:, None]
    weights[measured, np.arange(measured.sum())] = 0
    variance[measured] = 1 / inverse.diagonal() - penalty
    return weights, variance / kernel.diagonal()
