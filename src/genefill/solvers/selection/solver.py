"""A selection model: the complete data, fitted together with the chance that a value is seen."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from genefill.data.dataset import Problem
from genefill.data.fit import Fit, Side
from genefill.numerics.scale import Scale, WorkingScale
from genefill.solvers.base import REAL_VALUED, Solver, name_of
from genefill.solvers.selection.layout import Layout
from genefill.solvers.selection.sampling import MOST_FACTORS, Sampler
from genefill.solvers.wrappers.scaled import fit_on_working_scale
from genefill.support.display import number
from genefill.support.errors import Refusal
from genefill.support.options import Count, Finite

Holes = Literal["auto", "random", "low", "high"]

MOST_BEYOND_LIMIT = 0.02
"""A limit is often given roughly. With a larger share of the observed values beyond it, it is in other units."""
FURTHEST_LIMIT = 1.0
"""So is one that lies this many standard deviations from every observed value, since it could censor next to none."""


@dataclass(frozen=True)
class Selection:
    """Fills holes that are missing because they are low or high, as at a detection limit.

    On the working scale, with levels a and b, scores u and v, and spreads s and t::

        X[i, j] = aᵢ + bⱼ + uᵢ·vⱼ + sᵢ·tⱼ·ε
        P(hole | X[i, j] = x) = π + (1 − π)·Φ((L − x)/τ)

    The scores and ε have heavy tails, and the spreads follow the levels. L is the limit, τ its softness, and π the
    chance of losing a value whatever it is. L and π may differ by line. A Gibbs sampler draws the holes and the
    parameters of X, and L, τ and π are fitted with the holes integrated out. The estimate is the posterior
    mean. A gene that is absent from a whole group of samples may be *off* there, and is then drawn far below the limit.

    Args:
        holes: Which values go missing: "low", "high" or "random". "auto" tests the data for that.
        limit: A hard limit in the input's units, if it is known.
        rank: The most factors.
        scale: The transform: "linear", "log" or "logit". "auto" chooses it from the data.

    Example:
        >>> import genefill, numpy as np
        >>> table = np.random.default_rng(0).normal(size=(200, 6))
        >>> table[table < -1] = np.nan
        >>> filled = genefill.complete(table, solver="selection", limit=-1)
        >>> bool(filled[np.isnan(table)].mean() < -1.3)
        True

    The selection model is Heckman's (Econometrica 47, 1979). The model of the data follows no one paper.
    """

    holes: Holes = "auto"
    limit: Finite | None = None
    rank: Count = MOST_FACTORS
    scale: Scale = "auto"

    kinds = REAL_VALUED
    outputs = ("estimate", "lower", "upper")
    gives_draws = True

    @property
    def working_scale(self) -> Scale:
        return self.scale

    def fit(self, problem: Problem) -> Fit:
        return fit_on_working_scale(self._fit_working, problem, self.scale)

    def _fit_working(self, problem: Problem, working: WorkingScale) -> Fit:
        layout = Layout.of(problem)
        side, limits = mechanism_of(layout, working, self.holes, self.limit)
        sampler = Sampler(layout, side, limits, self.rank)
        posterior = sampler.sample()
        estimate, lower, upper = posterior.prediction()
        return Fit(
            estimate=estimate,
            lower=lower,
            upper=upper,
            draws=sampler.draws_for_comparing(posterior.completions),
            censoring=posterior.censoring,
            chosen={"holes": side or "random"},
        )


def holes_of(solver: Solver) -> Holes | None:
    """What a solver was told of the holes, or None if it takes them all to be like the observed values."""
    return getattr(solver, "holes", None) if getattr(solver, "gives_draws", False) else None


def for_holes(solver: Any, holes: Holes | None, limit: float | None) -> Solver:
    """The solver, told what the user knows of the holes. Any solver takes random ones."""
    told = {name: value for name, value in {"holes": holes, "limit": limit}.items() if value is not None}
    if holes_of(solver) is not None:
        return replace(solver, **told)
    if limit is not None or holes in ("low", "high"):
        raise Refusal(f"{name_of(solver)} can't allow for holes that are low or high; use auto or selection")
    return solver


def for_random_holes(solver: Any) -> Solver:
    """The solver as it should fill held-out entries, which are missing for no reason of their own."""
    return solver if holes_of(solver) is None else replace(solver, holes="random", limit=None)


class Mechanism(NamedTuple):
    """The side that is censored, if any, and the user's limit for each entry on the working scale, if any."""

    side: Side | None
    limits: np.ndarray | None = None


def mechanism_of(layout: Layout, working: WorkingScale, holes: Holes, limit: float | None) -> Mechanism:
    """What the user says, and else what the data show. If neither does, a limit is at the nearer end."""
    if limit is None:
        if holes == "auto":
            return Mechanism(layout.evidence.side)
        return Mechanism(None if holes == "random" else holes)
    if holes == "random":
        raise Refusal("a limit is for holes that are low or high, so it can't go with random ones")

    problem = layout.problem
    given = np.full(problem.shape, limit)
    if working.transform.cannot_take(given).any():
        raise Refusal(f"no value can be {number(limit)} on the {working.transform.name} scale, so that is no limit")
    limits = working.forward(given)
    margins = (problem.values - limits)[problem.observed]
    nearer: Side = "low" if np.median(margins) > 0 else "high"
    side = (layout.evidence.side or nearer) if holes == "auto" else holes
    beyond = np.mean(margins < 0 if side == "low" else margins > 0)
    if beyond > MOST_BEYOND_LIMIT:
        raise Refusal(
            f"{beyond:.0%} of the observed values are {'below' if side == 'low' else 'above'} the limit "
            f"{number(limit)}; give it in the input's units, or leave it to be found"
        )
    if np.abs(margins).min() > FURTHEST_LIMIT * np.nanstd(problem.values):
        raise Refusal(f"no observed value comes near the limit {number(limit)}; give it in the input's units")
    return Mechanism(side, limits)
