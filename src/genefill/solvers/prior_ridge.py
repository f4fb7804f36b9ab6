"""Predict whole profiles from what the priors say of each gene.

Its constants were developed on the maps of docs/results.md, with other masks than are scored there.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.baselines.controls import additive_fit
from genefill.solvers.prior_kernels import mean_of, prior_kernels
from genefill.support.errors import NotApplicable
from genefill.support.options import Positive
from genefill.support.resources import require_memory

PENALTY = 0.8
"""The default λ. It is near the kernel's own diagonal, since priors explain only a small part of a profile."""
FAR_WEIGHT = 0.4
"""The weight of the `far` kernels, where that of the `near` ones is 1. Indirect links say less."""
INTERCEPT_VARIANCE = 0.1
"""Added to every entry of the kernel, so that a gene that is like no other gets about the mean profile."""
MEASURED_GENE_WEIGHT = 1e-6
"""Where only one of an entry's two genes is unmeasured, its prediction decides, and the other's all but drops out."""
BYTES_PER_KERNEL_ENTRY = 80
"""The memory that the priors' kernels, their blend and its inverse take for each pair of genes."""


@dataclass(frozen=True)
class PriorRidge:
    """Kernel ridge regression of genes' profiles on their terms and their partners in the whole network.

    With Y the centred profiles of the measured genes M, whose holes the `mean` control fills::

        profile of gene g = K[g, M]·(K[M, M] + λI)⁻¹·Y
        K = near² + 0.4·far² + 0.1,  entry by entry, and averaged over the priors

    `near` is the cosine between two genes' terms or partners, and `far` is that a step further out. A measured gene
    is left out of M for its own profile, so this is a method for genes that have no measurement. On a map, the
    predictions for an entry's two genes are averaged, unless only one of them is unmeasured.

    Args:
        penalty: The ridge penalty λ. A larger one shrinks the profiles more.
        networks: The names of the priors to use. ``None`` is all of them.

    Example:
        >>> import genefill, pandas as pd
        >>> scores = pd.DataFrame({"a": [1, 5, 9], "b": [9, 5, 1], "c": [float("nan")] * 3})
        >>> estimate = genefill.fit(scores, solver="prior_ridge", networks=pd.DataFrame([("a", "c")])).estimate
        >>> bool(estimate.c.corr(scores.a) > 0.9)
        True

    It follows no one paper.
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
        needed = BYTES_PER_KERNEL_ENTRY * len(problem.genes) ** 2
        require_memory(needed, "a kernel between all genes", "keep fewer genes")
        mean = np.nanmean(problem.values)
        centred = np.where(problem.observed, problem.values, additive_fit(problem)) - mean
        measured_rows, measured_columns = problem.measured

        def predict(genes: pd.Index, profiles: np.ndarray, measured: np.ndarray) -> np.ndarray:
            kernel = blended(prior_kernels(problem.priors, genes))
            return leave_one_out_weights(kernel, measured, self.penalty).weights @ profiles[measured]

        estimate = predict(problem.columns, centred.T, measured_columns).T
        if problem.kind == "interactions":
            by_rows = predict(problem.rows, centred, measured_rows)
            row_weights = np.where(measured_rows, MEASURED_GENE_WEIGHT, 1)[:, None]
            column_weights = np.where(measured_columns, MEASURED_GENE_WEIGHT, 1)
            estimate = (row_weights * by_rows + column_weights * estimate) / (row_weights + column_weights)
        return Fit(estimate=mean + symmetrized(problem, estimate))


def blended(kernels: Mapping[str, np.ndarray]) -> np.ndarray:
    """One kernel from all of `prior_kernels`. They are squared, so that close neighbours count for most."""
    return mean_of(kernels, "near", power=2) + FAR_WEIGHT * mean_of(kernels, "far", power=2)


class RidgeWeights(NamedTuple):
    """How to predict each gene's profile from those of the measured genes."""

    weights: np.ndarray  # genes × measured genes
    variance: np.ndarray  # the share of each gene's prior variance that its prediction leaves


def leave_one_out_weights(kernel: np.ndarray, measured: np.ndarray, penalty: float = PENALTY) -> RidgeWeights:
    """The weights of kernel ridge regression, in which no gene is predicted from itself."""
    kernel = kernel + np.float32(INTERCEPT_VARIANCE)
    measured_count = measured.sum()
    inverse = np.linalg.inv(kernel[np.ix_(measured, measured)] + penalty * np.eye(measured_count, dtype=np.float32))
    weights = kernel[:, measured] @ inverse
    variance = kernel.diagonal() - np.sum(weights * kernel[:, measured], axis=1)

    # Row i of the inverse, over its diagonal entry, holds the regression of measured gene i on the others.
    weights[measured] = -inverse / inverse.diagonal()[:, None]
    weights[measured, np.arange(measured_count)] = 0
    variance[measured] = 1 / inverse.diagonal() - penalty
    return RidgeWeights(weights, variance / kernel.diagonal())
