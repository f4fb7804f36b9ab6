"""Let a solver that starts from zero, and shrinks toward it, fill real values in any units."""

from collections.abc import Callable
from dataclasses import replace

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.scaling import Scaling
from genefill.solvers.base import symmetrized
from genefill.solvers.baselines.controls import additive_fit


def fit_on_residuals(fit_residuals: Callable[[Problem], Fit], problem: Problem) -> Fit:
    """Fit what the `mean` control leaves, scaled to a root mean square of 1, and go back to the input's units."""
    scaling = Scaling.about(additive_fit(problem), problem.values)
    fit = fit_residuals(replace(problem, values=scaling.standardize(problem.values)))
    return replace(fit, estimate=scaling.restore(symmetrized(problem, fit.estimate)))
