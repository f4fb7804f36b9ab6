"""Where NNSCB's restarts begin, and how their modules are merged into one set."""

from typing import NamedTuple

import numpy as np

FEWEST_ENTRIES = 500_000
"""A smaller matrix is fitted whole at once, since a first fit to a part saves less than it takes to compile."""
STRONG_SHARE = 0.2
"""The share of the columns in that first fit. Ratios have long tails, so these hold most of the sum of squares."""
FEWEST_STRONG = 500
"""The first fit has at least this many columns, so that there are several for each module."""
CANDIDATES = 8
"""Profiles that are drawn for each module's start, so that one outlying gene seldom takes a module."""
DRAW_EXPONENT = 3
"""A profile is drawn in proportion to its unexplained sum of squares to this power, so weak ones seldom are."""
PROFILE_OFFSET = np.float32(1e-6)
"""Added to every entry, so that a profile of zeros has a direction."""
LEAST_NEW_NORM = 1e-4
"""What is new in a unit profile is scaled up only from this norm. Below it, it is float32's rounding error."""
LEAST_UNEXPLAINED = 1e-12
"""A floor on a profile's unexplained sum of squares, so that there is one to draw when all are explained."""
SMALLEST_NORM = 1e-20
"""A guard against division by zero."""


def strong_columns(data: np.ndarray) -> np.ndarray:
    """Which columns the restarts are fitted to first: those with the largest sums of squares, or all."""
    columns = data.shape[1]
    if data.size < FEWEST_ENTRIES:
        return np.ones(columns, bool)
    count = max(FEWEST_STRONG, int(STRONG_SHARE * columns))
    strong = np.zeros(columns, bool)
    strong[np.argsort(-np.nansum(data**2, axis=0), kind="stable")[:count]] = True
    return strong


def starting_loadings(data: np.ndarray, restarts: int, rank: int, rng: np.random.Generator) -> np.ndarray:
    """Restarts × modules × samples. Each row is the profile of one of the data's columns, scaled to unit norm.

    For each module a few profiles are drawn from those that the modules before it leave unexplained. The one that
    explains most of what is left of the data is taken.
    """
    profiles = np.nan_to_num(data.T) + PROFILE_OFFSET
    squared_norms = np.sum(profiles**2, axis=1)
    scatter = profiles.T @ profiles
    starts = np.empty((restarts, rank, len(data)), np.float32)
    for start in starts:
        unexplained = squared_norms.astype(float)
        basis = np.zeros_like(start)  # Its rows become an orthonormal basis of the profiles that are taken.
        for module in range(rank):
            odds = unexplained**DRAW_EXPONENT
            drawn = rng.choice(len(profiles), CANDIDATES, p=odds / np.sum(odds))
            candidates = profiles[drawn] / np.sqrt(squared_norms[drawn, None])
            new_directions = candidates - candidates @ basis.T @ basis
            new_directions /= np.maximum(np.linalg.norm(new_directions, axis=1, keepdims=True), LEAST_NEW_NORM)
            explained = np.sum((new_directions @ scatter) * new_directions, axis=1)
            best = np.argmax(explained)
            start[module] = candidates[best]
            basis[module] = new_directions[best]
            unexplained = np.maximum(unexplained - (profiles @ basis[module]) ** 2, LEAST_UNEXPLAINED)
    return starts


class Consensus(NamedTuple):
    """One set of modules, the strongest first.

    Attributes:
        loadings: Modules × samples, from the best restart. They carry each module's strength.
        modules: Modules × the data's columns, with rows of unit norm.
        stability: Each module's mean cosine with its matches in the other restarts, or NaN if there is one restart.
    """

    loadings: np.ndarray
    modules: np.ndarray
    stability: np.ndarray


def consensus(loadings: np.ndarray, modules: np.ndarray, best: int) -> Consensus:
    """Average each module of the `best` restart with its matches, which count by their squared cosines."""
    norms = np.linalg.norm(modules, axis=2, keepdims=True)
    unit_modules = modules / np.maximum(norms, SMALLEST_NORM)
    reference = unit_modules[best]

    merged = reference.copy()
    cosines_by_restart = []
    for other in np.delete(unit_modules, best, axis=0):
        matches = _matched(other, reference)
        cosines = np.sum(reference * matches, axis=1)
        merged += cosines[:, None] ** 2 * matches
        cosines_by_restart.append(cosines)
    merged /= np.maximum(np.linalg.norm(merged, axis=1, keepdims=True), SMALLEST_NORM)

    stability = np.mean(cosines_by_restart, axis=0) if cosines_by_restart else np.full(len(merged), np.nan)
    order = np.argsort(-norms[best, :, 0], kind="stable")
    return Consensus((loadings[best] * norms[best])[order], merged[order], stability[order])


def _matched(modules: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The modules in the order that gives the largest sum of cosines with the reference's."""
    from scipy.optimize import linear_sum_assignment  # It is slow to import, and a single restart doesn't need it.

    _, order = linear_sum_assignment(reference @ modules.T, maximize=True)
    return modules[order]
