"""Standardise a matrix, and each of its folds, for the members."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from genefill.data.dataset import Problem
from genefill.missingness import Holdout
from genefill.numerics.levels import fit_levels
from genefill.numerics.scaling import Scaling

LEVELS_DIFFER = 0.5
"""Levels are taken out if their variance is over this share of what they leave. Below it, as on the published maps
and arrays, taking them out made no clear difference."""


@dataclass(frozen=True, eq=False)
class Centred:
    """A `problem` in standard units, the `scaling` that took it there, and the `levels` that this took out."""

    problem: Problem
    scaling: Scaling
    levels: np.ndarray

    @cached_property
    def values(self) -> np.ndarray:
        return self.problem.values.astype(np.float32)

    def less(self, trend: np.ndarray) -> Self:
        return replace(self, problem=replace(self.problem, values=self.problem.values - trend))

    def standardized(self, holdout: Holdout) -> Holdout:
        at_entries = Scaling(holdout.predicted(self.scaling.center), self.scaling.spread)
        return replace(holdout, truth=at_entries.standardize(holdout.truth))


@dataclass(frozen=True)
class Centring:
    """Members are fitted about the levels of rows and columns if those differ, and else about the overall mean."""

    by_levels: bool
    spread: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        levels = fit_levels(problem.values, problem.symmetric)
        if np.var(levels.rows) + np.var(levels.columns) > LEVELS_DIFFER * levels.residual_variance:
            return cls(by_levels=True, spread=Scaling.about(levels.matrix(), problem.values).spread)
        return cls(by_levels=False, spread=Scaling.overall(problem.values).spread)

    def apply(self, visible: Problem) -> Centred:
        """Each fold gets its own centre, or a short row's level would give away the values that it holds out."""
        mean = np.nanmean(visible.values)
        if self.by_levels:
            center = fit_levels(visible.values, visible.symmetric).matrix()
        else:
            center = np.broadcast_to(mean, visible.shape)
        scaling = Scaling(center, self.spread)
        levels = ((center - mean) / self.spread).astype(np.float32)
        return Centred(replace(visible, values=scaling.standardize(visible.values)), scaling, levels)
