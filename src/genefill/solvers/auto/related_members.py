"""The members that use related matrices, each trusted as far as held-out entries show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from genefill import validation
from genefill.missingness import Holdout
from genefill.solvers.auto import related
from genefill.solvers.auto.centring import Centred
from genefill.solvers.auto.features import Features
from genefill.solvers.auto.members import SEARCH_FACTOR, SEARCH_LIMITS, Member, Members, Tuned
from genefill.solvers.auto.related import Smoothed

FIRST_WEIGHT = 0.5
"""Where the search for the weight of a related matrix's similarities starts. The problem's own have 1."""

CLEAR_Z = 2.0
"""A related matrix is used only if it lowers the held-out error by this many standard errors."""


class Trust(NamedTuple):
    """How one member uses one related matrix, and the RMSE that this gave on held-out entries."""

    name: str
    member: Member
    settings: Mapping[str, float]
    error: float

    @property
    def title(self) -> str:
        return f"{self.member} with {self.name}"


@dataclass(frozen=True, eq=False)
class RelatedMembers:
    """`trusts` has those that helped, best first. `smoothed` is of the whole problem's related matrices."""

    members: Members
    smoothed: Mapping[str, Smoothed]
    by_levels: bool
    trusts: tuple[Trust, ...] = ()

    def tuned(self, visible: Centred, holdout: Holdout, alone: Mapping[Member, Tuned]) -> Self:
        trusts = []
        for name in self.smoothed:
            smoothed = self._as_visible(name, visible)
            for member in alone:
                trust = self._search(name, member, smoothed, visible, holdout, alone[member].setting)
                if trust is not None:
                    trusts.append(trust)
        trusts.sort(key=lambda trust: trust.error)
        return type(self)(self.members, self.smoothed, self.by_levels, tuple(trusts))

    def _search(
        self, name: str, member: Member, smoothed: Smoothed, visible: Centred, holdout: Holdout, setting: float
    ) -> Trust | None:
        def fit(settings: Mapping[str, float], _best_so_far: Any) -> np.ndarray:
            return self._estimate(member, smoothed, visible, settings)

        start = {"weight": FIRST_WEIGHT, "setting": setting}
        limits = dict.fromkeys(start, SEARCH_LIMITS)
        choice = validation.search(fit, start, dict.fromkeys(start, SEARCH_FACTOR), holdout, limits=limits)
        errors = (holdout.predicted(choice.fitted) - holdout.truth) ** 2
        errors_alone = (holdout.predicted(self.members.estimate(member, visible, setting)) - holdout.truth) ** 2
        gains = errors_alone - errors
        if gains.mean() <= CLEAR_Z * gains.std() / np.sqrt(len(gains)):
            return None
        return Trust(name, member, choice.settings, float(np.sqrt(errors.mean())))

    def _estimate(
        self, member: Member, smoothed: Smoothed, visible: Centred, settings: Mapping[str, float]
    ) -> np.ndarray:
        weight, setting = settings["weight"], settings["setting"]
        if member == "pair_gp":
            return related.by_kernels(visible.values, smoothed, self.members.prior_similarity, weight, setting)
        if member == "gaussian_em":
            estimate = related.by_covariance(visible.values, visible.levels, smoothed, weight, setting)
            return (estimate + estimate.T) / 2 if visible.problem.symmetric else estimate
        trend = smoothed.trend(visible.values)
        return trend + self.members.estimate(member, visible.less(trend), setting)

    def _as_visible(self, name: str, visible: Centred) -> Smoothed:
        """A fold may lack some related values too, and then those must not show through the smoothing."""
        as_given = related.related_in(visible.problem)[name]
        if as_given is self.smoothed[name].related:
            return self.smoothed[name]
        return Smoothed.of(as_given, visible.problem, self.by_levels)

    def features(self, visible: Centred) -> Features:
        smoothed = {
            name: self._as_visible(name, visible) for name in dict.fromkeys(trust.name for trust in self.trusts)
        }
        features = Features({})
        for trust in self.trusts:
            features.estimates[trust.title] = self._estimate(
                trust.member, smoothed[trust.name], visible, trust.settings
            )
        for name in smoothed:
            features.of_entry.update({f"{name}: {what}": matrix for what, matrix in smoothed[name].of_entries.items()})
        return features
