"""How well a solver fills this very matrix, judged on entries that it is shown neither to fit nor to tune."""

from dataclasses import dataclass

import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.filling.reach import has_unmeasured_genes, unknowable_lines
from genefill.missingness import Holdout
from genefill.scoring.entries import accuracy
from genefill.solvers.base import Solver, solve
from genefill.solvers.baselines.controls import Mean
from genefill.support.errors import Refusal

HELD_OUT_SHARE = 0.1
"""Enough to judge by, and so little that the fit is nearly as good as the one on all entries."""
ASSESSMENT_FOLD = 1000
"""The number of a split that no solver's own tuning uses."""
FEWEST_ENTRIES = 10
"""A figure from fewer held-out entries would be mostly chance."""
CLEAR_Z = 2.0
"""A gain counts once it is this many standard errors, which chance gives about one time in forty."""
CLEAR_COUNT_RATIO = 0.999
"""Counts have so many entries that any loss below this share of the control's is a real gain."""

UNKNOWN_ACCURACY = "there are too few values to hold any out, so how far to trust the fill is unknown"
NO_BETTER = "this fill is no better than the mean control: don't read anything into its values"


@dataclass(frozen=True)
class HeldOutTest:
    """A fit without some entries, and how near it came to them.

    Attributes:
        predicted, lower, upper: The estimate and any interval, for each held-out entry.
        metrics, control: The scores of the solver, and of the `mean` control on the same entries.
    """

    holdout: Holdout
    predicted: np.ndarray
    lower: np.ndarray | None
    upper: np.ndarray | None
    metrics: dict[str, float]
    control: dict[str, float]
    beats_control: bool


@dataclass(frozen=True)
class Assessment:
    """A test for each sort of hole. One is None if too few values can be held out for it, or it wasn't needed.

    Attributes:
        scattered: For the holes in rows and columns that have other values.
        unmeasured: For the genes that have no value, and are predicted from the priors.
        notes: Sentences that the user should read.
    """

    scattered: HeldOutTest | None = None
    unmeasured: HeldOutTest | None = None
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


def assess(solver: Solver, problem: Problem) -> Assessment:
    """Hide entries that are like the problem's holes, fit again without them, and score the fit on them."""
    scattered = _test(solver, problem, whole_genes=False)
    unmeasured = None
    if problem.kind != "counts" and has_unmeasured_genes(problem):
        unmeasured = _test(solver, problem, whole_genes=True)

    notes = []
    if scattered is None and unmeasured is None:
        notes.append(UNKNOWN_ACCURACY)
    if scattered is not None and not scattered.beats_control:
        notes.append(NO_BETTER)
    if unmeasured is not None and not unmeasured.beats_control:
        notes.append(f"for unmeasured genes, {NO_BETTER}")
    return Assessment(scattered, unmeasured, tuple(notes))


def _test(solver: Solver, problem: Problem, whole_genes: bool) -> HeldOutTest | None:
    try:
        training, holdout = validation.hold_out(problem, HELD_OUT_SHARE, whole_genes=whole_genes, fold=ASSESSMENT_FOLD)
    except Refusal:
        return None
    if whole_genes:  # a gene that no prior knows would be left missing, so it isn't scored
        unknowable = unknowable_lines(training).entries()
        holdout = holdout.part(~unknowable[holdout.rows, holdout.columns])
    if len(holdout) < FEWEST_ENTRIES:
        return None

    fit = solve(solver, training)
    predicted = holdout.predicted(fit.estimate)
    metrics = accuracy(training, holdout, fit.estimate, predicted)
    control_estimate = Mean().fit(training).estimate
    by_control = holdout.predicted(control_estimate)
    control = accuracy(training, holdout, control_estimate, by_control)

    if problem.kind == "counts":
        # Their interval is for the expected count, which held-out molecules can't check.
        loss = "poisson_deviance" if holdout.thinned else "log_rmse"
        beats_control = metrics[loss] < CLEAR_COUNT_RATIO * control[loss]
        return HeldOutTest(holdout, predicted, None, None, metrics, control, beats_control)

    lower = upper = None
    if fit.lower is not None:
        lower = holdout.predicted(fit.lower)
        upper = holdout.predicted(fit.upper)
        metrics["coverage"] = float(np.mean((lower <= holdout.truth) & (holdout.truth <= upper)))
    # On pure noise a constant beats the control's row and column effects, and that is no skill. So both must be beaten.
    rivals = (by_control, np.nanmean(training.values))
    beats_control = all(_clearly_nearer(holdout.truth, predicted, rival) for rival in rivals)
    return HeldOutTest(holdout, predicted, lower, upper, metrics, control, beats_control)


def _clearly_nearer(truth: np.ndarray, predicted: np.ndarray, rival: np.ndarray | np.floating) -> bool:
    """A one-sided paired z-test on the squared errors."""
    gains = (truth - rival) ** 2 - (truth - predicted) ** 2
    return bool(gains.mean() > CLEAR_Z * gains.std() / np.sqrt(len(gains)))
