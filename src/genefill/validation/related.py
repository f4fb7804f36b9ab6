"""Make a related matrix know no more of the held-out entries than it does of the holes, or they would flatter it."""

import numpy as np

from genefill.data.dataset import Lines, Problem
from genefill.data.related import Related
from genefill.missingness import Holdout
from genefill.support.randomness import generator

NEGLIGIBLE_SHARE = 0.02
"""A related matrix may have this much more of what is held out than of the holes, as chance alone gives it."""


def known_to_priors(problem: Problem) -> Lines:
    """The rows and columns of which any prior says something."""
    rows = np.zeros(problem.shape[0], bool)
    columns = np.zeros(problem.shape[1], bool)
    for prior in problem.priors.values():
        columns |= prior.covers(problem.columns)
        if problem.kind == "interactions":
            rows |= prior.covers(problem.rows)
        if isinstance(prior, Related):
            rows |= prior.known_rows
    return Lines(rows, columns)


def as_patchy_as_in_the_holes(related: Related, problem: Problem, training: Problem, holdout: Holdout) -> Related:
    """`training` is the problem without the `holdout`."""
    rng = generator(problem.seed, "related")
    related = _lacking_as_many_lines(related, problem, training, rng)
    return _lacking_as_many_entries(related, problem, training, holdout, rng)


def _lacking_as_many_lines(related: Related, problem: Problem, training: Problem, rng: np.random.Generator) -> Related:
    """It may have the measured genes, which are the ones held out, and lack unmeasured ones that a network has."""
    reached = known_to_priors(problem)

    def dropped(is_known: np.ndarray, is_reached: np.ndarray, measured: np.ndarray, kept: np.ndarray) -> np.ndarray:
        held_out = np.flatnonzero(measured & ~kept & is_reached)
        return held_out[_surplus(is_known[held_out], is_known[~measured & is_reached], rng)]

    rows = dropped(related.known_rows, reached.rows, problem.measured.rows, training.measured.rows)
    if problem.symmetric:
        return related.without_lines(rows, rows)
    columns = dropped(related.known_columns, reached.columns, problem.measured.columns, training.measured.columns)
    return related.without_lines(rows, columns)


def _lacking_as_many_entries(
    related: Related, problem: Problem, training: Problem, holdout: Holdout, rng: np.random.Generator
) -> Related:
    """A replicate often lacks the matrix's scattered holes and has its unmeasured genes, so each sort is matched."""
    has_value = np.isfinite(related.values[related.shared])
    holes = ~problem.observed
    if problem.symmetric:
        np.fill_diagonal(holes, False)

    mask = np.zeros(problem.shape, bool)
    for in_problem, in_training in zip(_sorts(problem, related), _sorts(training, related), strict=True):
        held_out = holdout.part(in_training[holdout.rows, holdout.columns])
        is_dropped = _surplus(has_value[held_out.rows, held_out.columns], has_value[holes & in_problem], rng)
        mask[held_out.rows[is_dropped], held_out.columns[is_dropped]] = True
    if not mask.any():
        return related
    return related.without(mask | mask.T if problem.symmetric else mask)


def _sorts(problem: Problem, related: Related) -> tuple[np.ndarray, np.ndarray]:
    """The entries of measured lines, and those of the lines that are measured only in the related matrix."""
    rows, columns = problem.measured
    of_measured = np.outer(rows, columns)
    return of_measured, np.outer(rows | related.known_rows, columns | related.known_columns) & ~of_measured


def _surplus(has_held_out: np.ndarray, has_missing: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which held-out items the related matrix must lose, to have the same share of them as of the missing ones."""
    if not len(has_held_out) or not len(has_missing) or has_missing.mean() >= has_held_out.mean() - NEGLIGIBLE_SHARE:
        return np.zeros(len(has_held_out), bool)
    return rng.random(len(has_held_out)) >= has_missing.mean() / has_held_out.mean()
