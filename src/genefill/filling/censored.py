"""The accuracy on holes that are low or high. No observed value is like them, so it is the model's own expectation."""

from dataclasses import replace

import numpy as np

from genefill.data.dataset import Problem
from genefill.data.fit import MOST_DRAWS, Censoring, Fit
from genefill.filling.held_out import HeldOutTest, compare, pooled_scores
from genefill.missingness import Holdout, each_pair_once
from genefill.numerics.scale import WorkingScale
from genefill.support.display import number

ENOUGH_ENTRIES = 200_000
"""Draws stand in for the truth until they make this many entries, which fixes the RMSE to well under 1%."""
MOST_ENTRIES_DRAWN = 20_000_000
"""Each draw is a whole matrix, so a large one gets few."""
NEARLY_ALL = 0.9
HARDLY_ANY = 0.02
"""Shares of the holes that are called so."""
SAME_LIMIT = 0.1
"""Limits count as one if eight in ten lie within this share of their size, and of their distance to the median."""


def expected_accuracy(problem: Problem, fit: Fit, working: WorkingScale, holes: np.ndarray) -> HeldOutTest:
    """The scores that the fit and the control would get if the fit's own draws were the truth."""
    assert fit.censoring is not None
    rows, columns = np.nonzero(each_pair_once(problem, holes))
    count = int(np.clip(min(ENOUGH_ENTRIES // len(rows), MOST_ENTRIES_DRAWN // holes.size), 2, MOST_DRAWS))
    truths = [Holdout(rows, columns, draw[rows, columns]) for draw in fit.censoring.draws(count)]
    test = pooled_scores(compare(problem, fit, working, truths, groups=rows))
    # Its own draws would always confirm the model's intervals.
    scores = {name: score for name, score in test.metrics.items() if name != "coverage"}
    return replace(test, metrics=scores, is_modelled=True)


def describe(censoring: Censoring, problem: Problem) -> list[str]:
    """What was found: a sentence on the genes that are off in a group, and one on the limit, as far as either holds."""
    sentences = []
    if censoring.off_genes:
        sentences.append(
            f"{censoring.off_genes:,} of the genes seem to be switched off in a whole group of samples, since they are "
            "well measured elsewhere, and were filled as far "
            f"{'lower' if censoring.side == 'low' else 'higher'} there; if the groups are batches that missed them, "
            "say --holes random (holes='random')"
        )
    if censoring.share >= HARDLY_ANY:
        sentences.append(_describe_limit(censoring, problem))
    return sentences or [f"hardly any hole seems to be missing because it is {censoring.side}"]


def _describe_limit(censoring: Censoring, problem: Problem) -> str:
    holes_meant = "other holes" if censoring.off_genes else "holes"
    share = f"about {censoring.share:.0%} of the {holes_meant}"
    if censoring.share >= NEARLY_ALL:
        share = f"nearly all {holes_meant}"
    beyond = "below" if censoring.side == "low" else "above"
    sort = "hard" if censoring.is_hard else "soft"
    holes = ~problem.observed
    low, middle, high = np.quantile(censoring.limits[holes], [0.1, 0.5, 0.9])
    distance_to_median = abs(np.nanmedian(problem.values) - middle)
    if high - low > SAME_LIMIT * min(distance_to_median, abs(middle)):
        limit = f"{sort} limits that mostly run from {number(low)} to {number(high)}"
    else:
        limit = f"a {sort} limit near {number(middle)}"
    return f"{share} are missing because they are {censoring.side}, {beyond} {limit}, and were filled as such"
