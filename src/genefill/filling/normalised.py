"""Let normalised counts be judged as whole ones are, by thinning the molecules behind them."""

from dataclasses import dataclass, replace

from genefill.data.counts import are_molecules
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.data.molecules import Units, molecules_in
from genefill.data.multiples import with_values
from genefill.solvers.base import Solver, solve


def in_molecules(solver: Solver, problem: Problem) -> tuple[Solver, Problem]:
    """A problem of whole counts, and a solver for it that does just what this one does with the user's values.

    Any other problem comes back as it is.
    """
    if problem.kind != "counts" or are_molecules(problem.values):
        return solver, problem
    molecules = molecules_in(problem.values)
    return _InInputUnits(solver, molecules.units), replace(problem, values=molecules.counts)


@dataclass(frozen=True)
class _InInputUnits:
    """Takes and estimates molecules, but shows the solver inside the units that the user gave."""

    solver: Solver
    units: Units

    kinds = ("counts",)
    outputs = ("estimate",)

    def fit(self, problem: Problem) -> Fit:
        counts = problem.values
        values = with_values(counts, counts.data * self.units.of_entries(counts))
        fit = solve(self.solver, replace(problem, values=values))
        return Fit(estimate=self.units.to_counts(fit.estimate))
