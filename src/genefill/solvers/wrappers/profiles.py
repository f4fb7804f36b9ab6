"""Let a solver of expression fill an interaction map or screen."""

from collections.abc import Callable
from dataclasses import replace

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.base import symmetrized


def fit_as_profiles(fit_expression: Callable[[Problem], Fit], problem: Problem) -> Fit:
    """Each column is a gene's profile, and the rows take the place of samples.

    So modules and networks are among the column genes. A symmetric map stays marked as one, so that tuning holds
    (i, j) and (j, i) out together, and its two estimates of each pair are averaged.
    """
    fit = fit_expression(replace(problem, kind="expression"))
    return replace(fit, estimate=symmetrized(problem, fit.estimate))
