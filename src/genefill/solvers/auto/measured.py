"""Predict the entries of rows and columns that have observed values, by stacking the members."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.missingness import Holdout, each_pair_once
from genefill.numerics.iteration import numerics
from genefill.solvers.auto.calibration import Prediction
from genefill.solvers.auto.centring import Centred, Centring
from genefill.solvers.auto.members import Members, Part
from genefill.solvers.auto.related import smoothed_by_name, without_related
from genefill.solvers.auto.related_members import RelatedMembers
from genefill.solvers.auto.stack import Examples, Stack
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


class Stacked(NamedTuple):
    """`errors` has each member's RMSE on the fold that tuned it. `trusted` names the related matrices that helped."""

    prediction: Prediction
    errors: dict[str, float]
    stack: Stack
    trusted: set[str]


def stack_members(problem: Problem, without: tuple[Part, ...]) -> Stacked:
    """Tune the members on one fold, train the stack on all folds, and predict from members that saw every entry."""
    members = Members(without_related(problem), without)
    centring = Centring.of(problem)
    pattern = validation.HolePattern.of(problem)
    folds = validation.folds(pattern, FOLDS, ENOUGH_EXAMPLES)
    tuning_fold, tuning_holdout = _fold_to_tune_on(centring, folds)
    tuned = members.tune(tuning_fold, tuning_holdout)
    with_related = RelatedMembers(members, smoothed_by_name(problem, centring.by_levels), centring.by_levels)
    with_related = with_related.tuned(tuning_fold, tuning_holdout, tuned)

    def examples_of(fold: validation.Fold) -> Examples:
        training, holdout = fold.split()
        visible = centring.apply(training)
        with numerics():  # JAX's settings hold for one thread
            features = members.features(visible, tuned, with_related.features(visible))
        return Examples(
            features=features.at(holdout.rows, holdout.columns),
            truth=visible.standardized(holdout).truth,
            groups=pattern.groups_of(holdout.rows, holdout.columns),
            is_like_holes=np.full(len(holdout), fold.is_like_holes),
        )

    threads = 2 if problem.values.size < MOST_ENTRIES_FOR_TWO_THREADS else 1
    with ThreadPoolExecutor(threads) as pool:
        examples = Examples.joined(list(progress(pool.map(examples_of, folds), "folds", len(folds))))
    whole = centring.apply(problem)
    features = members.features(whole, tuned, with_related.features(whole))
    stack = Stack.fitted(examples, features, generator(problem.seed, "stacking"))

    prediction = stack.predict(features, each_pair_once(problem, np.ones(problem.shape, bool)))
    if problem.symmetric:
        prediction = Prediction(*(upper_half + np.triu(upper_half, 1).T for upper_half in prediction))
    errors: dict[str, float] = {member: centring.spread * tuned[member].error for member in tuned}
    errors |= {trust.title: centring.spread * trust.error for trust in with_related.trusts}
    trusted = {trust.name for trust in with_related.trusts}
    return Stacked(Prediction(*map(whole.scaling.restore, prediction)), errors, stack, trusted)


def _fold_to_tune_on(centring: Centring, folds: list[validation.Fold]) -> tuple[Centred, Holdout]:
    """A fold like the holes, unless that has too few entries to choose by. The last fold is a random one."""
    training, holdout = folds[0].split()
    if len(holdout) < FEWEST_TO_TUNE_ON:
        training, holdout = folds[-1].split()
    visible = centring.apply(training)
    return visible, visible.standardized(holdout)
