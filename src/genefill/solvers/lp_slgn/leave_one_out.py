"""LP-SLGN's error on samples that it was not fitted to, and the paper's bound on its generalisation error.

No left-out value may inform its own prediction. So each fold fills the predictors' gaps anew, is scaled anew, and
is warm-started only along its own bounds. A start from the full fit would leak: where that fit is exact it stays
optimal without the left-out sample, and predicts it for free.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from genefill.data.fit import keep_observed
from genefill.numerics.iteration import numerics
from genefill.solvers.lp_slgn.engines import Programs
from genefill.solvers.lp_slgn.gaps import FactorModel
from genefill.solvers.lp_slgn.regressions import Regressions, Scaled
from genefill.support.progress import progress

FOLDS_AT_ONCE = 2
"""While one fold waits for its last few genes, another keeps the cores busy."""
RISK = 0.05
"""The paper's δ, the chance that the generalisation bound fails, at the customary level."""


@dataclass(frozen=True)
class LeaveOneOut:
    """Fits the regressions without some of their observations, and predicts those."""

    data: Regressions
    programs: Programs
    bounds: Sequence[float]
    standardize: bool

    def errors(self, folds: int | None, unit: Any) -> np.ndarray:
        """The mean absolute error on the left-out values, for each bound.

        Args:
            folds: The number of groups that are left out in turn. ``None`` leaves out each observation alone.
            unit: What each gene's errors are divided by, so that those of all folds are on one scale.
        """
        observations = len(self.data.targets)
        folds = min(folds or observations, observations)
        fold_of_observation = np.arange(observations) % folds

        def summed_errors(fold: int) -> np.ndarray:
            residuals = self.residuals(left_out=fold_of_observation == fold)
            return np.array([np.nansum(np.abs(at_one_bound) / unit) for at_one_bound in residuals])

        with numerics(), ThreadPoolExecutor(FOLDS_AT_ONCE) as pool:
            totals = np.sum(list(progress(pool.map(summed_errors, range(folds)), "folds", folds)), axis=0)
        return totals / np.sum(~np.isnan(self.data.targets))

    def residuals(self, left_out: np.ndarray) -> list[np.ndarray]:
        """For each bound, the left-out observations' targets less their predictions, in the data's units."""
        data = self.data
        left_out_rows = data.pairs.target_rows[left_out]
        gap_model = None
        if np.isnan(data.values).any():
            data, gap_model = _refilled_without(data, left_out_rows)
        scaled = data.scaled(self.standardize, training=~left_out)
        training_targets = np.where(left_out[:, None], np.nan, scaled.y)
        path = self.programs.solve(scaled.x, training_targets, data.own, self.bounds)

        predictions = [(weights @ scaled.x[left_out].T).T for weights in path]
        # In a time series the predictors come from another sample, whose gaps the targets didn't help to fill.
        if gap_model is not None and not data.dynamic:
            for place, row in enumerate(left_out_rows):
                leaks = _leaks_through_gaps(data.values[row], gap_model, path, data.is_regulator, scaled)
                for predicted, leak in zip(predictions, leaks, strict=True):
                    predicted[place] -= leak
        return [(scaled.y[left_out] - predicted) * scaled.y_scaling.spread for predicted in predictions]


def _refilled_without(data: Regressions, left_out_rows: np.ndarray) -> tuple[Regressions, FactorModel]:
    """The regressions with all their gaps filled by a model of the other samples, and that model."""
    training_rows = np.delete(np.arange(len(data.values)), left_out_rows)
    training_values = data.values[training_rows]
    gap_model = FactorModel.of(training_values, data.seed)
    filled = np.empty_like(data.values)
    filled[training_rows] = keep_observed(training_values, gap_model.estimate, "expression")
    for row in left_out_rows:
        filled[row] = gap_model.filled(data.values[row])
    return replace(data, filled=filled), gap_model


def _leaks_through_gaps(
    sample: np.ndarray, gap_model: FactorModel, path: list[sparse.csr_array], is_regulator: np.ndarray, scaled: Scaled
) -> list[np.ndarray]:
    """For each bound, the part of each target's prediction that comes from the target's own value in this sample.

    That value moves the sample's scores, the scores fill its gaps, and the filled gaps are among the predictors.
    All three steps are linear. So a prediction less this part is exactly the one from gaps filled without the target.
    """
    gap_loadings = np.where(np.isnan(sample)[:, None], gap_model.loadings, 0)
    predictors_per_score = (gap_loadings[is_regulator].T / scaled.x_scaling.spread).T
    influence = gap_model.influence(sample)
    return [np.sum((weights @ predictors_per_score) * influence, axis=1) for weights in path]


def generalisation_bound(leave_one_out_error: float, weights: sparse.csr_array, scaled: Scaled) -> float:
    """The paper's equation 10: the error is at most LOO + 2td + (6td + b/I)·√(I·ln(1/δ)/2).

    Here t is the largest ‖w‖₁, d the largest |x|, b the largest |y|, and I the number of observations.
    """
    observations = len(scaled.y)
    largest_prediction = abs(weights).sum(axis=1).max() * np.abs(scaled.x).max()
    largest_target = np.nanmax(np.abs(scaled.y))
    confidence_factor = np.sqrt(observations * np.log(1 / RISK) / 2)
    margin = 2 * largest_prediction + (6 * largest_prediction + largest_target / observations) * confidence_factor
    return leave_one_out_error + margin
