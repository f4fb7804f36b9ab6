"""Fill the gaps in the predictors, since the linear programs allow missing values only in the targets."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.soft_impute import SoftImpute


def soft_impute(values: np.ndarray, seed: int) -> Fit:
    """Soft-Impute on samples × genes, with its penalty chosen on those values alone."""
    samples, genes = values.shape
    rows = pd.RangeIndex(samples)
    columns = pd.RangeIndex(genes)
    return SoftImpute().fit(Problem(values=values, rows=rows, columns=columns, kind="expression", seed=seed))


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Soft-Impute's fit to some samples, in a form that can fill a sample that it has not seen.

    Soft-Impute's estimate UDVᵀ is also a factorisation with a ridge penalty of the same λ, in which the genes'
    loadings are B = VD^½. So a sample is ``mean + Bz``, where its scores z are the ridge regression of its
    observed values on their genes' loadings.

    Attributes:
        estimate: Soft-Impute's, for the samples that it has seen.
        mean: Each gene's mean in that estimate.
        loadings: Genes × factors.
    """

    estimate: np.ndarray
    mean: np.ndarray
    loadings: np.ndarray
    penalty: float

    @classmethod
    def of(cls, values: np.ndarray, seed: int) -> Self:
        if np.sum(~np.isnan(values)) < 2:
            # Nothing can be held out to choose a penalty, so the model is a constant, and any penalty will do.
            estimate = np.full(values.shape, np.nansum(values))
            return cls(estimate, estimate[0], loadings=np.zeros((values.shape[1], 1)), penalty=1.0)
        fit = soft_impute(values, seed)
        mean = fit.estimate.mean(axis=0)
        svd = np.linalg.svd(fit.estimate - mean, full_matrices=False)
        return cls(fit.estimate, mean, svd.Vh.T * np.sqrt(svd.S), fit.chosen["penalty"])

    def filled(self, sample: np.ndarray) -> np.ndarray:
        """The sample with its gaps filled from its observed values."""
        observed = ~np.isnan(sample)
        scores = (sample - self.mean)[observed] @ self._regression(observed)
        return np.where(observed, sample, self.mean + self.loadings @ scores)

    def influence(self, sample: np.ndarray) -> np.ndarray:
        """Genes × factors: the sample's scores, less what they would be if that one gene were missing too.

        This is the closed form for deleting one observation from a ridge regression, so nothing is fitted again.
        """
        observed = ~np.isnan(sample)
        regression = self._regression(observed)
        loadings = self.loadings[observed]
        centered = (sample - self.mean)[observed]
        residuals = centered - loadings @ (centered @ regression)
        leverages = np.sum(regression * loadings, axis=1)
        influence = np.zeros_like(self.loadings)
        influence[observed] = regression * (residuals / (1 - leverages))[:, None]
        return influence

    def _regression(self, observed: np.ndarray) -> np.ndarray:
        """B(BᵀB + λI)⁻¹ over the observed genes, which takes their centred values to the scores."""
        loadings = self.loadings[observed]
        gram = loadings.T @ loadings + self.penalty * np.eye(loadings.shape[1])
        return np.linalg.solve(gram, loadings.T).T
