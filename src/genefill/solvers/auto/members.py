"""The models that `auto` fits to a matrix and to each of its folds, and the features that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from genefill import validation
from genefill.data.dataset import Problem
from genefill.missingness import Holdout
from genefill.solvers import gaussian_em, pair_gp
from genefill.solvers.auto import profile_features
from genefill.solvers.auto.centring import Centred
from genefill.solvers.auto.features import Features, Matrices
from genefill.solvers.auto.limits import (
    EM_STEPS,
    EM_TOLERANCE,
    LARGEST_MAP_FOR_EM,
    LONGEST_COVARIANCE,
    SOFT_IMPUTE_STEPS,
    SOFT_IMPUTE_TOLERANCE,
    longest_kernel,
)
from genefill.solvers.baselines.lls import LLS
from genefill.solvers.prior_kernels import prior_kernels
from genefill.solvers.soft_impute import FIRST_WIDTH, SoftImpute

Member = Literal["pair_gp", "gaussian_em", "soft_impute"]
Part = Literal["pair_gp", "gaussian_em", "lls", "neighbours", "links", "priors"]
"""What can be left out of `auto`: a member, the priors, or a family of features.

- lls: on a symmetric map, the estimate of `LLS`, which needs no tuning.
- neighbours: means over the most correlated lines, and each line's own spread.
- links: on a symmetric map, what the priors say of a pair's two genes, and of their neighbours.
"""

SEARCH_FACTOR = 2.5
"""A member's error changes slowly with its setting, so coarse steps find a good one."""
SEARCH_LIMITS = (1e-5, 100)
"""The settings are shares of a variance, so these are next to none, and overwhelming."""


class Tuned(NamedTuple):
    """A member's one setting, and the RMSE that it gave on held-out entries."""

    setting: float
    error: float


@dataclass(frozen=True, eq=False)
class Members:
    """The members for one problem that has no empty row or column.

    Its methods take what is `visible`, which is that problem or one of its folds, centred.
    """

    problem: Problem
    without: tuple[Part, ...]

    @property
    def names(self) -> list[Member]:
        """Those that are affordable for a matrix of this shape. Soft-Impute adds nothing to the others."""
        names: list[Member] = []
        if max(self.problem.shape) <= longest_kernel(self.problem) and "pair_gp" not in self.without:
            names.append("pair_gp")
        largest = LARGEST_MAP_FOR_EM if self.problem.symmetric else LONGEST_COVARIANCE
        if min(self.problem.shape) <= largest and "gaussian_em" not in self.without:
            names.append("gaussian_em")
        return names or ["soft_impute"]

    def tune(self, visible: Centred, holdout: Holdout, names: list[Member] | None = None) -> dict[Member, Tuned]:
        """Choose each member's setting on one fold. `names` are those of a larger problem that this is a part of."""
        tuned = {}
        for member in names or self.names:
            if member == "soft_impute":
                choice = SoftImpute(max_rank=FIRST_WIDTH).tuned(visible.problem, holdout)
            else:
                choice = self._search(member, visible, holdout)
            (setting,) = choice.settings.values()
            tuned[member] = Tuned(setting, choice.path.rmse[choice.path.iloc[:, 0] == setting].item())
        return tuned

    def _search(self, member: Member, visible: Centred, holdout: Holdout) -> validation.Choice:
        def fit(settings: Mapping[str, float], _best_so_far: Any) -> np.ndarray:
            return self.estimate(member, visible, settings["value"])

        first = pair_gp.NOISE if member == "pair_gp" else gaussian_em.usual_shrinkage(self.problem.shape)
        return validation.search(
            fit, {"value": first}, {"value": SEARCH_FACTOR}, holdout, limits={"value": SEARCH_LIMITS}
        )

    def estimate(self, member: Member, visible: Centred, setting: float) -> np.ndarray:
        values = visible.values
        if member == "pair_gp":
            return pair_gp.two_passes(values, self.prior_similarity, setting)
        if member == "gaussian_em":
            # Its covariance learns a short row's level better than centring does, so it gets the levels back.
            levels = visible.levels
            fitted = gaussian_em.conditional_means(values + levels, levels, setting, EM_TOLERANCE, EM_STEPS)
            estimate = fitted.state - levels
            return (estimate + estimate.T) / 2 if self.problem.symmetric else estimate
        rough = SoftImpute(setting, tolerance=SOFT_IMPUTE_TOLERANCE, max_steps=SOFT_IMPUTE_STEPS, max_rank=FIRST_WIDTH)
        return rough.fit(visible.problem).estimate.astype(np.float32)

    def features(self, visible: Centred, tuned: dict[Member, Tuned], of_related: Features) -> Features:
        """Fit each member, and describe every entry by their estimates and by the profiles as the best fills them.

        `of_related` has the estimates that use related matrices, best first, and each is better than the members'.
        """
        estimates: Matrices = {member: self.estimate(member, visible, tuned[member].setting) for member in tuned}
        best_estimate = estimates[min(tuned, key=lambda member: tuned[member].error)]
        best_estimate = next(iter(of_related.estimates.values()), best_estimate)
        estimates |= of_related.estimates
        # Noise often depends on the level, as it does on a protein's abundance.
        of_entry = {"level": visible.levels} if visible.levels.any() else {}
        of_entry |= of_related.of_entry

        by_rows = self._from_other_rows(visible.values, best_estimate, self._row_kernels)
        if not self.problem.symmetric:
            transposed = _transposed(visible.values), _transposed(best_estimate)
            by_columns = self._from_other_rows(*transposed, self._column_kernels)
            of_entry |= {f"rows: {name}": matrix for name, matrix in by_rows.items()}
            of_entry |= {f"columns: {name}": matrix.T for name, matrix in by_columns.items()}
            return Features(estimates, of_entry)

        if self.problem.observed.diagonal().any():  # a gene with itself is unlike any pair
            of_entry["diagonal"] = np.eye(len(best_estimate), dtype=np.float32)
        if "lls" not in self.without:
            estimates["lls"] = LLS().fit(visible.problem).estimate.astype(np.float32)
        if self._links and "links" not in self.without:
            of_entry |= self._links
            by_rows |= profile_features.neighbours_links(visible.values, best_estimate, self._links)
        return Features(estimates, of_entry, of_first_gene=by_rows)

    def _from_other_rows(self, values: np.ndarray, estimate: np.ndarray, kernels: Matrices) -> Matrices:
        if "neighbours" in self.without:
            return {}
        features = profile_features.row_summaries(values, estimate) | profile_features.neighbour_means(values, estimate)
        if kernels:
            features |= profile_features.prior_neighbour_means(values, kernels)
        return features

    # What the priors say is the same in every fold, so it is computed once.

    @cached_property
    def prior_similarity(self) -> Any:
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
