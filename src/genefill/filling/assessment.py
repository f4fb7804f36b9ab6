"""How well a solver fills this very matrix, judged on entries that were kept from it.

As a rule it is fitted and tuned again without them. A solver that gives rehearsals is judged by those instead, in
which only a few shared settings were chosen with all entries in view.

The control is the row and column levels. Levels that differ widely give any fill a high correlation with the truth,
so the leading figure is the share of the control's error that the fill removes.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.filling.censored import expected_accuracy
from genefill.filling.held_out import Draw, HeldOutTest, judge_by_rehearsals, judge_on_counts, judge_on_values
from genefill.filling.normalised import in_molecules
from genefill.filling.reach import holes_by_sort
from genefill.numerics.scale import WorkingScale
from genefill.solvers.base import Solver
from genefill.solvers.selection.layout import Layout
from genefill.solvers.selection.solver import for_random_holes, holes_of
from genefill.solvers.wrappers.scaled import scale_of
from genefill.support.display import listed

HELD_OUT_SHARE = 0.1
"""Enough to judge by, and so little that the fit is nearly as good as the one on all entries."""
FIRST_FOLD = 1000
"""The splits are numbered from here, so that none is one that a solver's own tuning uses."""
LEAST_IMITATED = 0.75
"""Unless held-out entries can stand for this share of the holes, a figure from them would mislead."""
CLEARLY_WORSE = -0.1
"""A fill whose error is a tenth above the control's is not merely no better."""

NO_BETTER = "the fill is no better than the mean control, so it shows no more than the levels of rows and columns"
WORSE = "the fill is no better than the mean control, and is worse: the levels of rows and columns alone come nearer"
UNKNOWN = "the accuracy is unknown, since too few values like the holes can be held out"
MODELLED = "by the model's own estimate, which no observed value can check"
UNSEEN_TAIL = "the missing values lie as far beyond the limit as the model expects; if further, the errors are larger"
SEEM_RANDOM = "no value is missing because it is low or high, since the holes show no clear sign of that"
TOLD_RANDOM = "no value is missing because it is low or high, as you said"


@dataclass(frozen=True)
class Assessment:
    """How well a matrix is filled, as `assess` returns it.

    It has a test for each sort of hole. One is None if there are no such holes, or none like them can be held out.

    Attributes:
        scattered: The test for the holes that observed entries reach.
        unmeasured: The test for those that only the priors reach, such as the holes of a gene with no value.
        verdict: One sentence on how far to trust the fill.
        assumptions: What the figures rest on.
        notes: In Python, every sentence that the command prints.
    """

    scattered: HeldOutTest | None = None
    unmeasured: HeldOutTest | None = None
    verdict: str = ""
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def metrics(self) -> dict[str, float]:
        """All scores by name. The control's start with `control_`, and those on whole genes have `unmeasured_`."""
        metrics: dict[str, float] = {}
        for prefix, test in (("", self.scattered), ("unmeasured_", self.unmeasured)):
            if test is not None:
                metrics |= {f"{prefix}{name}": value for name, value in test.metrics.items()}
                metrics |= {f"control_{prefix}{name}": value for name, value in test.control.items()}
        return metrics


def assess(solver: Solver, problem: Problem, fit: Fit) -> Assessment:
    """Hide entries that are like the problem's holes, fit again without them, and score the fit on them.

    `fit` is the solver's on the whole problem. If it found the holes to be low or high, no entry is like them.
    If it rehearsed on such entries itself, no second fit is needed.
    """
    if problem.kind == "counts":
        solver, problem = in_molecules(solver, problem)
        test = judge_on_counts(solver, validation.hold_out(problem, HELD_OUT_SHARE, fold=FIRST_FOLD))
        return Assessment(test, verdict=_verdict_on(test), assumptions=("zeros are counts that sampling missed",))

    scattered_holes, unmeasured_holes = holes_by_sort(problem)
    nothing_is_reached = not (scattered_holes.any() or unmeasured_holes.any())
    if nothing_is_reached and not problem.blocks.within().all():
        return Assessment(verdict="no hole could be filled, so there is no accuracy to give")

    working = WorkingScale.of(problem.values, problem.symmetric, scale_of(solver) or "auto")
    assessment = Assessment()
    if fit.censoring is not None and scattered_holes.any():
        test = expected_accuracy(problem, fit, working, scattered_holes)
        assessment = Assessment(test, verdict=f"{MODELLED}, {_verdict_on(test)}", assumptions=(UNSEEN_TAIL,))
    elif scattered_holes.any() or not unmeasured_holes.any():
        assessment = _on_scattered_holes(solver, problem, fit, working)
    if unmeasured_holes.any():
        draw = partial(_whole_genes, problem)
        unmeasured = judge_on_values(for_random_holes(solver), problem, working, draw)
        verdicts = [assessment.verdict, f"for unmeasured genes, {_verdict_on(unmeasured)}"]
        assessment = replace(assessment, unmeasured=unmeasured, verdict="; ".join(filter(None, verdicts)))
    return replace(assessment, assumptions=(_describe_scale(problem, working), *assessment.assumptions))


def _on_scattered_holes(solver: Solver, problem: Problem, fit: Fit, working: WorkingScale) -> Assessment:
    """For a fit that took the holes to be like the observed values. A solver that can't tell otherwise may be wrong."""
    pattern = validation.HolePattern.of(problem)
    test = _test_like_holes(for_random_holes(solver), fit, working, pattern)
    assumptions = []
    if pattern.comes_in_groups:
        assumptions.append(
            "holes come in groups, such as replicates or batches, so values were held out in like groups"
        )
    if holes_of(solver) == "random":
        return Assessment(test, verdict=_verdict_on(test), assumptions=(*assumptions, TOLD_RANDOM))

    side = None
    if holes_of(solver) != "auto":  # which has just tested for it, and found none
        on_working_scale = replace(problem, values=working.forward(working.without_outliers(problem.values)))
        side = Layout.of(on_working_scale).evidence.side
    if side is None:
        return Assessment(test, verdict=_verdict_on(test), assumptions=(*assumptions, SEEM_RANDOM))
    verdict = (
        f"the accuracy is unknown, since the holes seem to be missing because they are {side}; "
        "any figures are for values like the observed ones, and the solver auto allows for such holes"
    )
    return Assessment(test, verdict=verdict, assumptions=tuple(assumptions))


def _test_like_holes(
    solver: Solver, fit: Fit, working: WorkingScale, pattern: validation.HolePattern
) -> HeldOutTest | None:
    if pattern.imitated_share(HELD_OUT_SHARE) < LEAST_IMITATED:
        return None
    if fit.rehearsals is not None:
        return judge_by_rehearsals(pattern.problem, working, fit.rehearsals())

    def draw(number: int) -> Draw:
        split = pattern.hold_out(HELD_OUT_SHARE, FIRST_FOLD + number)
        return Draw(split, pattern.groups_of(split.holdout.rows, split.holdout.columns))

    return judge_on_values(solver, pattern.problem, working, draw)


def _whole_genes(problem: Problem, number: int) -> Draw:
    split = validation.hold_out(problem, HELD_OUT_SHARE, whole_genes=True, fold=FIRST_FOLD + number)
    training, holdout = split
    # Each entry is grouped with the held-out gene that it belongs to. Columns are numbered after the rows.
    column_numbers = holdout.columns if problem.symmetric else problem.shape[0] + holdout.columns
    return Draw(split, np.where(training.measured.rows[holdout.rows], column_numbers, holdout.rows))


def _verdict_on(test: HeldOutTest | None) -> str:
    if test is None:
        return UNKNOWN
    if not test.beats_control:
        return WORSE if test.metrics["error_removed"] < CLEARLY_WORSE else NO_BETTER
    return f"the fill removes {test.metrics['error_removed']:.0%} of the error that row and column levels leave"


def _describe_scale(problem: Problem, working: WorkingScale) -> str:
    description = f"the scale is {working.transform.name}"
    converted = [*problem.rows[working.units.converted.rows], *problem.columns[working.units.converted.columns]]
    if converted:
        are_samples = problem.kind == "expression" and working.units.converted.rows.any()
        lines = f"{'sample' if are_samples else 'gene'}{'s' if len(converted) > 1 else ''} {listed(converted, most=3)}"
        description += f", with {lines} converted to the others' usual level and spread"
    return description
