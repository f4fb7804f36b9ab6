"""Predict the entries of rows and columns that have observed values, by stacking the members."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from genefill import validation
from genefill.data.dataset import Lines, Problem
from genefill.data.fit import Rehearsal
from genefill.missingness import Holdout, each_pair_once
from genefill.numerics.iteration import numerics
from genefill.numerics.scaling import Scaling
from genefill.solvers.auto.calibration import Prediction
from genefill.solvers.auto.centring import Centred, Centring
from genefill.solvers.auto.features import Features
from genefill.solvers.auto.members import Member, Members, Part, Tuned
from genefill.solvers.auto.related import related_in, smoothed_by_name, without_related
from genefill.solvers.auto.related_members import RelatedMembers
from genefill.solvers.auto.stack import Examples, Stack
from genefill.solvers.gaussian_em import usual_shrinkage
from genefill.support.progress import progress
from genefill.support.randomness import generator

FOLDS = 10
"""Each fold lacks at most a tenth of the entries, so the members do nearly as well on it as on the whole."""
ENOUGH_EXAMPLES = 150_000
"""The stack gains little from more, so a large matrix needs fewer folds."""
MOST_ENTRIES_FOR_TWO_THREADS = 4e6
"""Two folds at once keep two cores busy on a small matrix. On a large one a single fold does."""
FEWEST_TO_TUNE_ON = 30
"""A setting that was chosen on fewer entries would be chosen by chance."""
MOST_ENTRIES_TO_TUNE_ON = 600_000
"""A larger matrix is tuned on a random part of about this size. The best setting changes little beyond it."""
FEWEST_TO_JUDGE_BY = 10_000
"""With this many examples, the few weights and settings that all of them share can't flatter the rehearsals."""


class Stacked(NamedTuple):
    """`errors` has each member's RMSE where it was tuned. `trusted` names the related matrices that helped."""

    prediction: Prediction
    errors: dict[str, float]
    stack: Stack
    trusted: set[str]
    rehearsals: Callable[[], Iterator[Rehearsal]] | None


class _HeldOut(NamedTuple):
    """One fold's entries, as examples for the stack, with the scaling that standardised them."""

    examples: Examples
    holdout: Holdout
    scaling: Scaling
    is_like_holes: bool


def stack_members(problem: Problem, without: tuple[Part, ...]) -> Stacked:
    """Tune the members on one fold, train the stack on all folds, and predict from members that saw every entry."""
    members = Members(without_related(problem), without)
    centring = Centring.of(problem)
    pattern = validation.HolePattern.of(problem)
    folds = validation.folds(pattern, FOLDS, ENOUGH_EXAMPLES)
    tuning_fold, tuning_holdout = _fold_to_tune_on(centring, folds)
    if len(tuning_holdout) >= ENOUGH_EXAMPLES:
        folds = folds[:1]
    tuned = _tuned(members, tuning_fold, tuning_holdout)
    with_related = RelatedMembers(members, smoothed_by_name(problem, centring.by_levels), centring.by_levels)
    with_related = with_related.tuned(tuning_fold, tuning_holdout, tuned)
    del tuning_fold

    def features_of(visible: Centred) -> Features:
        with numerics():  # JAX's settings hold for one thread
            return members.features(visible, tuned, with_related.features(visible))

    whole = centring.apply(problem)
    held_out, features = _describe(folds, whole, pattern, centring, features_of)
    examples = Examples.joined([fold.examples for fold in held_out])
    stack = Stack.fitted(examples, features, generator(problem.seed, "stacking"))

    prediction = stack.predict(features, each_pair_once(problem, np.ones(problem.shape, bool)))
    if problem.symmetric:
        prediction = Prediction(*(upper_half + np.triu(upper_half, 1).T for upper_half in prediction))
    errors: dict[str, float] = {member: centring.spread * tuned[member].error for member in tuned}
    errors |= {trust.title: centring.spread * trust.error for trust in with_related.trusts}
    trusted = {trust.name for trust in with_related.trusts}
    rehearsals = None
    if len(examples.truth) >= FEWEST_TO_JUDGE_BY:
        rehearsals = partial(_rehearsals, stack, held_out, problem.shape)
    return Stacked(Prediction(*map(whole.scaling.restore, prediction)), errors, stack, trusted, rehearsals)


def _describe(
    folds: list[validation.Fold],
    whole: Centred,
    pattern: validation.HolePattern,
    centring: Centring,
    features_of: Callable[[Centred], Features],
) -> tuple[list[_HeldOut], Features]:
    """The examples that each fold gives, and the features of the whole matrix."""

    def held_out_by(fold: validation.Fold) -> _HeldOut:
        training, holdout = fold.split()
        visible = centring.apply(training)
        examples = Examples(
            features=features_of(visible).at(holdout.rows, holdout.columns),
            truth=visible.standardized(holdout).truth,
            groups=pattern.groups_of(holdout.rows, holdout.columns),
            is_like_holes=np.full(len(holdout), fold.is_like_holes),
        )
        scaling = Scaling(holdout.predicted(visible.scaling.center), visible.scaling.spread)
        return _HeldOut(examples, holdout, scaling, fold.is_like_holes)

    threads = 2 if whole.values.size < MOST_ENTRIES_FOR_TWO_THREADS else 1
    # As one `map`, they share a bar, and Ctrl-C cancels all that have not begun.
    tasks: list[Callable[[], Any]] = [partial(held_out_by, fold) for fold in folds]
    tasks.append(partial(features_of, whole))
    with ThreadPoolExecutor(threads) as pool:
        *held_out, features = progress(pool.map(lambda task: task(), tasks), "folds", len(tasks))
    return held_out, features


def _rehearsals(stack: Stack, held_out: list[_HeldOut], shape: tuple[int, ...]) -> Iterator[Rehearsal]:
    """The folds that are like the holes. No member saw their entries, and nor did the net that predicts each."""
    ends = np.cumsum([len(fold.holdout) for fold in held_out])
    by_fold = np.split(np.array(stack.cross_validated()), ends[:-1], axis=1)
    for fold, standardized in zip(held_out, by_fold, strict=True):
        if fold.is_like_holes:
            rows, columns = fold.holdout.rows, fold.holdout.columns
            matrices = np.zeros((3, *shape))
            matrices[:, rows, columns] = fold.scaling.restore(standardized)
            yield Rehearsal(rows, columns, fold.examples.groups, *matrices)


def _fold_to_tune_on(centring: Centring, folds: list[validation.Fold]) -> tuple[Centred, Holdout]:
    """A fold like the holes, unless that has too few entries to choose by. The last fold is a random one."""
    training, holdout = folds[0].split()
    if len(holdout) < FEWEST_TO_TUNE_ON:
        training, holdout = folds[-1].split()
    visible = centring.apply(training)
    return visible, visible.standardized(holdout)


def _tuned(members: Members, visible: Centred, holdout: Holdout) -> dict[Member, Tuned]:
    """On a large matrix each trial would cost as much as a fold, so some of its lines stand for it.

    Soft-Impute's best penalty grows with the matrix, and its trials are cheap, so it is always tuned on the whole.
    """
    problem = visible.problem
    if problem.values.size <= MOST_ENTRIES_TO_TUNE_ON or "soft_impute" in members.names:
        return members.tune(visible, holdout)
    lines = _some_lines(problem)
    is_inside = lines.rows[holdout.rows] & lines.columns[holdout.columns]
    if is_inside.sum() < FEWEST_TO_TUNE_ON:
        return members.tune(visible, holdout)
    inside = holdout.part(is_inside)
    row_numbers, column_numbers = (np.cumsum(kept) - 1 for kept in lines)
    inside = replace(inside, rows=row_numbers[inside.rows], columns=column_numbers[inside.columns])
    part = replace(visible, problem=part_of(problem, lines), levels=visible.levels[np.ix_(*lines)])
    tuned = Members(without_related(part.problem), members.without).tune(part, inside, members.names)
    if "gaussian_em" in tuned:  # A covariance needs less shrinking when more lines show it.
        change = usual_shrinkage(problem.shape) / usual_shrinkage(part.problem.shape)
        tuned["gaussian_em"] = tuned["gaussian_em"]._replace(setting=change * tuned["gaussian_em"].setting)
    return tuned


def _some_lines(problem: Problem) -> Lines:
    """The longer side is cut first, and neither to less than the side of a square of the wanted size."""
    rng = generator(problem.seed, "tuning")
    short_side = min(*problem.shape, math.isqrt(MOST_ENTRIES_TO_TUNE_ON))
    long_side = MOST_ENTRIES_TO_TUNE_ON // short_side
    height, width = problem.shape
    rows = rng.permutation(height) < (long_side if height > width else short_side)
    columns = rng.permutation(width) < (short_side if height > width else long_side)
    return Lines(rows, rows if problem.symmetric else columns)


def part_of(problem: Problem, lines: Lines) -> Problem:
    values = problem.values[np.ix_(*lines)]
    rows = problem.rows[lines.rows]
    columns = problem.columns[lines.columns]
    priors = {**problem.priors, **{name: related.for_part(*lines) for name, related in related_in(problem).items()}}
    return replace(problem, values=values, rows=rows, columns=columns, groups=None, priors=priors)
