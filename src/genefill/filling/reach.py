"""Which holes the observed values and the priors say anything about."""

import numpy as np

from genefill.data.dataset import Lines, Problem


def empty_lines(problem: Problem) -> Lines:
    """The rows and the columns with no observed value."""
    return Lines(~problem.measured.rows, ~problem.measured.columns)


def lines_with_priors(problem: Problem) -> Lines:
    """The rows and the columns whose gene some prior knows. Rows are genes only in interactions."""
    rows = np.zeros(problem.shape[0], bool)
    columns = np.zeros(problem.shape[1], bool)
    for prior in problem.priors.values():
        columns |= prior.covers(problem.columns)
        if problem.kind == "interactions":
            rows |= prior.covers(problem.rows)
    return Lines(rows, columns)


def unknowable_lines(problem: Problem) -> Lines:
    """The rows and the columns with no data and no prior, for which any estimate is a mere average."""
    empty = empty_lines(problem)
    with_priors = lines_with_priors(problem)
    return Lines(empty.rows & ~with_priors.rows, empty.columns & ~with_priors.columns)


def has_unmeasured_genes(problem: Problem) -> bool:
    """Whether some gene has no observed value, and can be predicted from a prior."""
    empty = empty_lines(problem)
    with_priors = lines_with_priors(problem)
    return bool(np.any(empty.rows & with_priors.rows) or np.any(empty.columns & with_priors.columns))
