"""The default for filling a matrix: several strong models, combined as held-out entries show best."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from genefill import validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.missingness import each_pair_once
from genefill.numerics.iteration import numerics
from genefill.numerics.scaling import Scaling
from genefill.solvers.auto.calibration import Prediction
from genefill.solvers.auto.members import LONGEST_KERNEL, Members, Part, Tuned
from genefill.solvers.auto.stack import Examples, Stack
from genefill.solvers.auto.unmeasured import fill_unmeasured
from genefill.solvers.base import REAL_VALUED, symmetrized
from genefill.solvers.count_model import CountModel
from genefill.support.errors import Refusal
from genefill.support.progress import progress
from genefill.support.randomness import generator
from genefill.support.resources import require_memory

FOLDS = 10
"""Each fold lacks a tenth of the entries, so the members do nearly as well on it as on the whole. Up to this many
partition the entries at random, and a few more are drawn in the shape of the holes."""
ENOUGH_EXAMPLES = 150_000
"""The stack gains little from more, so a large matrix needs fewer folds."""
FEWEST_VALUES = 4
"""With fewer, there is nothing to train on, calibrate on and fit to."""
BYTES_PER_ENTRY = 300
"""The features are some forty float32 matrices, and two folds may hold theirs at once."""
MOST_ENTRIES_FOR_TWO_THREADS = 4e6
"""Two folds at once keep two cores busy on a small matrix. On a large one a single fold does."""
ROUNDING = 2**-14
"""Standardised values are rounded to this, so that data in other units give the very same numbers to learn from."""


@dataclass(frozen=True)
class Auto:
    """Chooses its models by the problem, and has nothing to tune.

    Counts go to `CountModel`. Other data are filled by stacking (Wolpert, Neural Networks 5, 1992)::

        estimate = Σₘ weightₘ · estimateₘ + trust · neural net(features)

    The members m are Soft-Impute, `GaussianEM` and `PairGP`, as the matrix's shape allows. They are fitted to folds
    that each lack some entries. On those entries the weights are fitted, and a small neural net learns to correct the
    blend and to say how far off it may be. Genes with no measurement get a second stack, which learns from the priors.
    If no observed value is negative, no estimate is.

    Args:
        networks: The names of the priors to use. ``None`` is all of them.
        without: Parts to leave out, to measure what they contribute.

    Example:
        >>> import genefill, numpy as np
        >>> table = np.outer(np.arange(1.0, 31), np.arange(1.0, 21))
        >>> table[9, 9] = np.nan
        >>> fit = genefill.fit(table, solver="auto")
        >>> bool(95 < fit.lower[9, 9] < fit.upper[9, 9] < 105)
        True
    """

    networks: tuple[str, ...] | None = None
    without: tuple[Part, ...] = ()

    kinds = (*REAL_VALUED, "counts")
    outputs = ("estimate", "lower", "upper")
    priors = ("networks",)

    def fit(self, problem: Problem) -> Fit:
        if problem.kind == "counts":
            return replace(CountModel().fit(problem), chosen={"models": "count_model", "why": "the data are counts"})
        if np.count_nonzero(problem.observed) < FEWEST_VALUES:
            raise Refusal("too few values are observed to hold any out")
        require_memory(BYTES_PER_ENTRY * problem.values.size, "auto", "keep fewer genes or samples")

        problem, notes = self._with_usable_priors(problem)
        scaling = Scaling.overall(problem.values)
        standardized = replace(problem, values=np.round(scaling.standardize(problem.values) / ROUNDING) * ROUNDING)
        with numerics():
            stacked = _stack_members(Members(_measured_part(standardized), self.without))
            prediction = _with_unmeasured_lines(standardized, stacked.prediction)

        estimate, lower, upper = (_in_input_units(problem, scaling, matrix) for matrix in prediction)
        members = _members_table(stacked, scaling)
        return Fit(
            estimate=estimate,
            lower=lower,
            upper=upper,
            chosen=_account_of(problem, members),
            tables={"members": members},
            diagnostics={"trust_in_stack": stacked.stack.trust},
            notes=notes,
        )

    def _with_usable_priors(self, problem: Problem) -> tuple[Problem, tuple[str, ...]]:
        """The problem, and a note if its priors had to be dropped."""
        if "priors" in self.without:
            return replace(problem, priors={}), ()
        genes = max(problem.shape) if problem.kind == "interactions" else problem.shape[1]
        if problem.priors and genes > LONGEST_KERNEL:
            return replace(problem, priors={}), (f"auto uses no gene network past {LONGEST_KERNEL:,} genes",)
        return problem, ()


class _Stacked(NamedTuple):
    prediction: Prediction
    tuned: dict[Part, Tuned]
    stack: Stack


def _measured_part(problem: Problem) -> Problem:
    """Without the rows and columns that have no observed value."""
    rows, columns = problem.measured
    values = problem.values[np.ix_(rows, columns)]
    return replace(problem, values=values, rows=problem.rows[rows], columns=problem.columns[columns])


def _stack_members(members: Members) -> _Stacked:
    """Tune the members on one fold, train the stack on all folds, and predict from members that saw every entry."""
    problem = members.problem
    folds = validation.folds(problem, FOLDS, ENOUGH_EXAMPLES)
    tuned = members.tune(*folds[0]())
    examples = _held_out_examples(members, tuned, folds)
    features = members.features(problem, tuned)
    stack = Stack.fitted(examples, features, generator(problem.seed, "stacking"))

    prediction = stack.predict(features, each_pair_once(problem, np.ones(problem.shape, bool)))
    if problem.symmetric:
        prediction = Prediction(*(upper_half + np.triu(upper_half, 1).T for upper_half in prediction))
    return _Stacked(prediction, tuned, stack)


def _held_out_examples(
    members: Members, tuned: dict[Part, Tuned], folds: list[Callable[[], validation.Split]]
) -> Examples:
    """Each fold's held-out entries, with the features that the rest of that fold gives them."""
    shape = members.problem.shape

    def examples_of(fold: Callable[[], validation.Split]) -> Examples:
        with numerics():  # JAX's settings hold for one thread
            training, holdout = fold()
            features = members.features(training, tuned).at(holdout.rows, holdout.columns)
        return Examples(features, holdout.truth, groups=np.ravel_multi_index((holdout.rows, holdout.columns), shape))

    threads = 2 if members.problem.values.size < MOST_ENTRIES_FOR_TWO_THREADS else 1
    with ThreadPoolExecutor(threads) as pool:
        return Examples.joined(list(progress(pool.map(examples_of, folds), "folds", len(folds))))


def _has_empty_lines(problem: Problem) -> bool:
    return not (problem.measured.rows.all() and problem.measured.columns.all())


def _with_unmeasured_lines(problem: Problem, of_measured_part: Prediction) -> Prediction:
    if not _has_empty_lines(problem):
        return of_measured_part
    prediction = Prediction(*np.zeros((3, *problem.shape), np.float32))
    for matrix, part in zip(prediction, of_measured_part, strict=True):
        matrix[np.ix_(*problem.measured)] = part
    fill_unmeasured(problem, prediction)
    return prediction


def _in_input_units(problem: Problem, scaling: Scaling, standardized: np.ndarray) -> np.ndarray:
    values = scaling.restore(symmetrized(problem, standardized))
    if np.nanmin(problem.values) >= 0:  # intensities and fitnesses can't be negative
        return np.maximum(values, 0)
    return values


def _members_table(stacked: _Stacked, scaling: Scaling) -> pd.DataFrame:
    """Each member's error on the fold that tuned it, and its weight in the blend, best first."""
    errors = [scaling.spread * tuned.error for tuned in stacked.tuned.values()]
    weights = stacked.stack.blend_weights[: len(errors)]
    table = pd.DataFrame({"held_out_rmse": errors, "share": weights}, pd.Index(list(stacked.tuned), name="model"))
    return table.sort_values("held_out_rmse")


def _account_of(problem: Problem, members: pd.DataFrame) -> dict[str, str]:
    """Which models were used, and why."""
    models = list(members.index)
    best = models[0] if models else "none"
    if problem.priors and _has_empty_lines(problem):
        models.append("prior_ridge")
    rows, columns = (np.count_nonzero(lines) for lines in problem.measured)
    shape = "a symmetric map" if problem.symmetric else f"a {rows:,} × {columns:,} matrix"
    return {"models": " + ".join(models), "why": f"they suit {shape}, and {best} did best alone"}
