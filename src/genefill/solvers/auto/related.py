"""What a related matrix says of each entry: its own value for it, and which lines are alike.

The constants were developed on k562 and jurkat_map, and on noisy copies of other data, with other masks than are
scored in docs/results.md.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from genefill.data.dataset import Problem
from genefill.data.related import Related
from genefill.numerics.scale import WorkingScale
from genefill.numerics.scaling import Scaling
from genefill.solvers import gaussian_em, pair_gp
from genefill.solvers.auto.centring import Centring
from genefill.solvers.auto.features import Matrices
from genefill.solvers.auto.limits import EM_STEPS, EM_TOLERANCE, LONGEST_COVARIANCE, longest_kernel

TREND_PENALTY = 10
"""The trend's slopes are shrunk as if this many more entries had shown none."""

MOST_COMPONENTS = 100
"""A longer profile is cut to this many principal components before it is set beside the matrix's own."""


def related_in(problem: Problem) -> dict[str, Related]:
    return {name: prior for name, prior in problem.priors.items() if isinstance(prior, Related)}


def without_related(problem: Problem) -> Problem:
    priors = {name: prior for name, prior in problem.priors.items() if not isinstance(prior, Related)}
    return replace(problem, priors=priors)


@dataclass(frozen=True, eq=False)
class Smoothed:
    """A related matrix in standard units. Each array is shaped like `related.values`.

    Attributes:
        filled: Its values, with `smooth` in their holes.
        smooth: A model's estimate of each entry. It is zero in a line that has no value.
    """

    related: Related
    filled: np.ndarray
    smooth: np.ndarray

    @classmethod
    def of(cls, related: Related, like: Problem, by_levels: bool) -> Self:
        """`by_levels` takes its lines' levels out, as was done to the problem."""
        known = np.isfinite(related.values)
        lines = np.ix_(known.any(axis=1), known.any(axis=0))
        filled, smooth = np.zeros((2, *related.values.shape), np.float32)
        if known.any():
            values = _standardized(related.values[lines], like, by_levels)
            smooth[lines] = _smooth(values, like)
            filled[lines] = np.where(np.isnan(values), smooth[lines], values)
        return cls(related, filled, smooth)

    @property
    def T(self) -> Self:
        related = self.related
        turned = replace(related, values=related.values.T, rows=related.columns, columns=related.rows)
        return type(self)(turned, self.filled.T, self.smooth.T)

    @cached_property
    def of_entries(self) -> Matrices:
        """Shaped like the problem. They are empty if the two matrices have no entry in common."""
        shared = self.related.shared
        is_measured = np.isfinite(self.related.values[shared])
        if not (self.related.known_rows.any() and self.related.known_columns.any()):
            return {}
        return {
            "value": self.filled[shared],
            "smoothed value": self.smooth[shared],
            "is measured": is_measured.astype(np.float32),
            "has both lines": np.outer(self.related.known_rows, self.related.known_columns).astype(np.float32),
        }

    @cached_property
    def row_profiles(self) -> np.ndarray:
        """For each of the problem's rows, its values in all the related matrix's columns that have any."""
        profiles = self.filled[: len(self.related.rows)]
        return profiles[:, profiles.any(axis=0)]

    @cached_property
    def row_components(self) -> np.ndarray:
        """Short profiles with the same products as `row_profiles`, as far as `MOST_COMPONENTS` columns can."""
        profiles = self.row_profiles
        if profiles.shape[1] <= MOST_COMPONENTS:
            return profiles
        from sklearn.utils.extmath import randomized_svd  # slow to import

        left, singular_values, _ = randomized_svd(profiles, MOST_COMPONENTS, random_state=0)
        return left * singular_values * np.float32(np.sqrt(len(singular_values) / profiles.shape[1]))

    @cached_property
    def kernels(self) -> tuple[np.ndarray, ...]:
        """Between the problem's rows, and unless it is symmetric between its columns."""
        if self.related.symmetric:
            return (self.row_kernel,)
        return self.row_kernel, self.T.row_kernel

    @cached_property
    def row_kernel(self) -> np.ndarray:
        if not self.row_profiles.size:
            return np.zeros((len(self.row_profiles),) * 2, np.float32)
        return pair_gp.profile_kernel(self.row_profiles, np)

    def trend(self, values: np.ndarray) -> np.ndarray:
        """The regression of the problem's standardised values on the related value and on its smoothed form."""
        if not self.of_entries:
            return np.zeros_like(values)
        predictors = np.stack([self.of_entries["value"], self.of_entries["smoothed value"]], axis=-1)
        observed = np.isfinite(values)
        known = predictors[observed]
        slopes = np.linalg.solve(known.T @ known + TREND_PENALTY * np.eye(2), known.T @ values[observed])
        return predictors @ slopes.astype(np.float32)


def smoothed_by_name(problem: Problem, by_levels: bool) -> dict[str, Smoothed]:
    return {name: Smoothed.of(related, problem, by_levels) for name, related in related_in(problem).items()}


def _standardized(values: np.ndarray, like: Problem, by_levels: bool) -> np.ndarray:
    """On its own working scale, since it may be in other units than the problem."""
    working = WorkingScale.of(values, like.symmetric, "auto")
    rows, columns = map(pd.RangeIndex, values.shape)
    on_scale = working.forward(working.without_outliers(values))
    problem = Problem(values=on_scale, rows=rows, columns=columns, kind=like.kind, symmetric=like.symmetric)
    if by_levels:
        on_scale = Centring(by_levels=True, spread=1.0).apply(problem).problem.values
    return Scaling.overall(on_scale).standardize(on_scale).astype(np.float32)


def _smooth(values: np.ndarray, like: Problem) -> np.ndarray:
    if max(values.shape) <= longest_kernel(like):
        no_prior = (np.float32(0),) * (1 if like.symmetric else 2)
        return pair_gp.two_passes(values, no_prior, pair_gp.NOISE)
    if min(values.shape) <= LONGEST_COVARIANCE:
        shrinkage = gaussian_em.usual_shrinkage(values.shape)
        return gaussian_em.conditional_means(values, np.zeros_like(values), shrinkage, EM_TOLERANCE, EM_STEPS).state
    return np.nan_to_num(values)


def by_kernels(values: np.ndarray, smoothed: Smoothed, prior: tuple, weight: float, noise: float) -> np.ndarray:
    """`PairGP` on what the trend leaves, with the related matrix's kernels added to its own at this weight."""
    trend = smoothed.trend(values)
    similarity = tuple(own + np.float32(weight) * kernel for own, kernel in zip(prior, smoothed.kernels, strict=True))
    return trend + pair_gp.two_passes(values - trend, similarity, noise)


def by_covariance(
    values: np.ndarray, levels: np.ndarray, smoothed: Smoothed, weight: float, shrinkage: float
) -> np.ndarray:
    """`GaussianEM` on what the trend leaves, with each line's related profile set beside it at this weight."""
    if values.shape[0] < values.shape[1]:
        return by_covariance(values.T, levels.T, smoothed.T, weight, shrinkage).T
    trend = smoothed.trend(values)
    beside = np.where(smoothed.related.known_rows[:, None], np.float32(weight) * smoothed.row_components, np.nan)
    joint = np.hstack([values - trend + levels, beside], dtype=np.float32)
    guess = np.hstack([levels, np.zeros_like(beside)], dtype=np.float32)
    fitted = gaussian_em.conditional_means(joint, guess, shrinkage, EM_TOLERANCE, EM_STEPS)
    return trend + fitted.state[:, : values.shape[1]] - levels
