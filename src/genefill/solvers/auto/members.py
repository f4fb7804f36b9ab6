"""The models that `auto` fits to a matrix and to each of its folds, and the features that follow from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from genefill import validation
from genefill.data.dataset import Problem
from genefill.metrics import rmse
from genefill.missingness import Holdout
from genefill.solvers import gaussian_em, pair_gp
from genefill.solvers.auto import profile_features
from genefill.solvers.auto.features import Features, Matrices
from genefill.solvers.prior_kernels import prior_kernels
from genefill.solvers.soft_impute import FIRST_WIDTH, SoftImpute

Part = Literal["soft_impute", "pair_gp", "gaussian_em", "neighbours", "regression", "profiles", "priors"]
"""What can be left out of `auto`: one of its three members, the priors, or a family of features.

- neighbours: means over the most correlated lines, and each line's own spread.
- regression: each line regressed on all the others.
- profiles: on a symmetric map, how alike a pair's two genes are.
"""

LONGEST_KERNEL = 7000
"""A kernel between more genes than this takes too much memory and time."""
LONGEST_EXPRESSION_KERNEL = 2000
"""The same for `pair_gp` on expression, where it adds less."""
LONGEST_COVARIANCE = 3000
"""`gaussian_em` inverts a covariance along the short side at every step."""
LARGEST_MAP_FOR_EM = 250
"""On a larger symmetric map `gaussian_em` adds half to the time, and nothing to the accuracy."""
MOST_ROWS_PER_COLUMN = 3
"""With more rows than this for each column, a regression on all other rows is too underdetermined to help."""

# Members are fitted roughly, since they are fitted to every fold and the stack corrects what is left.
SOFT_IMPUTE_TOLERANCE = 0.03
SOFT_IMPUTE_STEPS = 60
EM_TOLERANCE = 0.01
EM_STEPS = 6

SEARCH_FACTOR = 2.5
"""A member's error changes slowly with its setting, so coarse steps find a good one."""
SEARCH_LIMITS = (1e-3, 100)
"""The settings are shares of a variance, so these are next to none, and overwhelming."""


class Tuned(NamedTuple):
    """A member's one setting, and the RMSE that it gave on held-out entries."""

    setting: float
    error: float


@dataclass(frozen=True, eq=False)
class Members:
    """The members for one standardised problem that has no empty row or column.

    Its methods take a `visible` problem, which is that one or one of its folds.
    """

    problem: Problem
    without: tuple[Part, ...]

    def uses(self, part: Part) -> bool:
        """A part is used unless it was left out, or would cost too much on a matrix of this shape."""
        if part in self.without:
            return False
        if part == "pair_gp":
            limit = LONGEST_KERNEL if self.problem.kind == "interactions" else LONGEST_EXPRESSION_KERNEL
            return max(self.problem.shape) <= limit
        if part == "gaussian_em":
            limit = LARGEST_MAP_FOR_EM if self.problem.symmetric else LONGEST_COVARIANCE
            return min(self.problem.shape) <= limit
        return True

    def tune(self, training: Problem, holdout: Holdout) -> dict[Part, Tuned]:
        """Choose each member's setting on one fold."""
        tuned: dict[Part, Tuned] = {}
        start = np.zeros(training.shape, np.float32)
        if self.uses("soft_impute"):
            penalty = SoftImpute(max_rank=FIRST_WIDTH).tuned(training, holdout).settings["penalty"]
            start = self._estimate("soft_impute", training, penalty, start)
            tuned["soft_impute"] = Tuned(penalty, rmse(holdout.truth, holdout.predicted(start)))

        def search(member: Part, first_setting: float) -> Tuned:
            choice = validation.search(
                lambda settings, _: self._estimate(member, training, settings["value"], start),
                start={"value": first_setting},
                factors={"value": SEARCH_FACTOR},
                holdout=holdout,
                limits={"value": SEARCH_LIMITS},
            )
            return Tuned(choice.settings["value"], rmse(holdout.truth, holdout.predicted(choice.fitted)))

        if self.uses("gaussian_em"):
            tuned["gaussian_em"] = search("gaussian_em", gaussian_em.usual_shrinkage(training.shape))
        if self.uses("pair_gp"):
            tuned["pair_gp"] = search("pair_gp", pair_gp.NOISE)
        return tuned

    def features(self, visible: Problem, tuned: dict[Part, Tuned]) -> Features:
        """Fit each member, and describe every entry by their estimates and by the profiles as the best fills them."""
        zeros = np.zeros(visible.shape, np.float32)
        estimates: Matrices = {}
        for member, (setting, _) in tuned.items():
            estimates[member] = self._estimate(member, visible, setting, start=estimates.get("soft_impute", zeros))
        if tuned:
            best_estimate = estimates[min(tuned, key=lambda member: tuned[member].error)]
        else:  # every member was left out, so the blend starts from the mean
            estimates["mean"] = zeros
            best_estimate = zeros

        values = visible.values.astype(np.float32)
        if visible.symmetric:
            return self._features_of_a_map(estimates, values, best_estimate)
        by_rows, _ = self._from_other_rows(values, best_estimate, self._row_kernels)
        by_columns, _ = self._from_other_rows(_transposed(values), _transposed(best_estimate), self._column_kernels)
        of_entry = {f"rows: {name}": matrix for name, matrix in by_rows.items()}
        of_entry |= {f"columns: {name}": matrix.T for name, matrix in by_columns.items()}
        return Features(estimates, of_entry)

    def _estimate(self, member: Part, visible: Problem, setting: float, start: np.ndarray) -> np.ndarray:
        """Soft-Impute is fitted first. Its estimate is the `start` from which the others fill the holes."""
        if member == "soft_impute":
            rough = SoftImpute(
                setting, tolerance=SOFT_IMPUTE_TOLERANCE, max_steps=SOFT_IMPUTE_STEPS, max_rank=FIRST_WIDTH
            )
            return rough.fit(visible).estimate.astype(np.float32)
        values = visible.values.astype(np.float32)
        if member == "pair_gp":
            return pair_gp.posterior(values, start, self._prior_similarity, setting)
        estimate = gaussian_em.conditional_means(values, start, setting, EM_TOLERANCE, EM_STEPS).state
        return (estimate + estimate.T) / 2 if visible.symmetric else estimate

    def _features_of_a_map(self, estimates: Matrices, values: np.ndarray, estimate: np.ndarray) -> Features:
        of_first_gene, partial_correlations = self._from_other_rows(values, estimate, self._row_kernels)
        of_entry = {}
        if partial_correlations is not None:
            of_entry["partial correlation"] = partial_correlations
        if self.uses("profiles"):
            pairs = profile_features.pair_similarities(np.where(np.isnan(values), estimate, values), self._links)
            of_entry |= pairs.of_entry
            of_first_gene |= pairs.of_first_gene
        return Features(estimates, of_entry, of_first_gene)

    def _from_other_rows(
        self, values: np.ndarray, estimate: np.ndarray, kernels: Matrices
    ) -> tuple[Matrices, np.ndarray | None]:
        """The features, and the partial correlations between rows if the regression was run."""
        features: Matrices = {}
        if self.uses("neighbours"):
            features |= profile_features.row_summaries(values, estimate)
            features |= profile_features.neighbour_means(values, estimate)
            if kernels:
                features |= profile_features.prior_neighbour_means(values, kernels)
        rows, columns = values.shape
        if not self.uses("regression") or rows > min(LONGEST_KERNEL, MOST_ROWS_PER_COLUMN * columns):
            return features, None
        regression = profile_features.regress_on_other_rows(np.where(np.isnan(values), estimate, values))
        return features | {"regression": regression.predicted}, regression.partial_correlations

    # What the priors say is the same in every fold, so it is computed once.

    @cached_property
    def _prior_similarity(self) -> Any:
        return pair_gp.prior_similarity(self.problem)

    @cached_property
    def _row_kernels(self) -> Matrices:
        """Rows are genes only in interactions."""
        return self._kernels(self.problem.rows) if self.problem.kind == "interactions" else {}

    @cached_property
    def _column_kernels(self) -> Matrices:
        return self._kernels(self.problem.columns)

    @cached_property
    def _links(self) -> Matrices:
        networks = {name: prior.among(self.problem.rows) for name, prior in self.problem.priors.items()}
        return profile_features.prior_links(self._row_kernels, networks)

    def _kernels(self, genes: pd.Index) -> Matrices:
        return prior_kernels(self.problem.priors, genes)


def _transposed(matrix: np.ndarray) -> np.ndarray:
    """As a copy, since products and sums along rows are faster on contiguous memory."""
    return np.ascontiguousarray(matrix.T)
