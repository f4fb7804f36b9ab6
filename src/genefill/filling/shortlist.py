"""The filled pairs of genes, ranked by their chance of a strong interaction.

Each pair gets a score for each sign: how far its estimate is past that sign's threshold, in half-widths of its
interval. The held-out pairs of the assessment, whose true values are known, turn a score into a probability. Where
pairs are missing for being low or high, the model's draws of them do.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from genefill.filling.core import Filling
from genefill.filling.held_out import HeldOutTest
from genefill.scoring.strong import is_strong, strong_scores
from genefill.support.errors import Refusal

TOP = 100
"""Precision is reported for this many pairs, which is about what a lab would follow up."""
MOST_PAIRS = 1_000_000
"""A longer list would not open in a spreadsheet."""


class Precision(NamedTuple):
    """Of the list's first `TOP`, the `pairs` of one sign and their expected share of hits, beside that of all holes."""

    pairs: int
    at_top: float
    base_rate: float


class _Examples(NamedTuple):
    """For one sign, each held-out pair's score, and whether the pair is in truth strong."""

    scores: np.ndarray
    is_strong: np.ndarray


class _Chances(NamedTuple):
    """Each filled pair's place, its estimate with any interval, and for each sign its score and its probability."""

    rows: np.ndarray
    columns: np.ndarray
    estimates: dict[str, np.ndarray]
    scores: dict[str, np.ndarray]
    probabilities: dict[str, np.ndarray]


def _chances(filling: Filling, thresholds: dict[str, float]) -> _Chances:
    fit = filling.fit
    rows, columns = _filled_pairs(filling)
    estimates = {"estimate": fit.estimate[rows, columns]}
    if fit.lower is not None:
        estimates |= {"lower": fit.lower[rows, columns], "upper": fit.upper[rows, columns]}
    scores = strong_scores(estimates["estimate"], estimates.get("lower"), estimates.get("upper"), thresholds)
    in_unmeasured_gene = ~filling.problem.blocks.within()[rows, columns]
    return _Chances(rows, columns, estimates, scores, _probabilities(filling, scores, in_unmeasured_gene, thresholds))


def queries(filling: Filling, thresholds: dict[str, float]) -> pd.DataFrame:
    """A row for each gene that could be screened as a query, with the most expected new hits first."""
    problem = filling.problem
    chances = _chances(filling, thresholds)

    def totals(weights: np.ndarray | None) -> np.ndarray:
        """On a symmetric map, screening either of its genes measures a pair."""
        ends = (chances.rows, chances.columns) if problem.symmetric else (chances.rows,)
        return np.sum([np.bincount(genes, weights, len(problem.rows)) for genes in ends], axis=0)

    negative = totals(chances.probabilities["negative"])
    positive = totals(chances.probabilities["positive"])
    table = pd.DataFrame(
        {
            "gene": problem.rows,
            "expected_hits": negative + positive,
            "expected_negative": negative,
            "expected_positive": positive,
            "new_pairs": totals(None),
        }
    )
    return table[table.new_pairs > 0].sort_values("expected_hits", ascending=False, kind="stable", ignore_index=True)


def shortlist(filling: Filling, thresholds: dict[str, float], most: int | None = None) -> pd.DataFrame:
    """A row for each filled pair, likeliest first. `thresholds` has the strong "negative" and "positive" scores.

    The list ends after `most` pairs, or else after `MOST_PAIRS`.
    """
    problem = filling.problem
    chances = _chances(filling, thresholds)
    rows, columns, estimates, _, probabilities = chances
    top, is_negative = _ranked(chances, most or MOST_PAIRS)
    return pd.DataFrame(
        {
            "gene_a": problem.rows[rows[top]],
            "gene_b": problem.columns[columns[top]],
            "sign": np.where(is_negative, "negative", "positive"),
            "probability": np.maximum(probabilities["negative"][top], probabilities["positive"][top]),
            "p_negative": probabilities["negative"][top],
            "p_positive": probabilities["positive"][top],
            **{name: values[top] for name, values in estimates.items()},
            "measured_a": problem.observed.mean(axis=1)[rows[top]],
            "measured_b": problem.observed.mean(axis=0)[columns[top]],
        }
    )


def _ranked(chances: _Chances, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The places of the likeliest pairs, in order, and whether each is listed as negative."""
    negative, positive = chances.probabilities["negative"], chances.probabilities["positive"]
    is_negative = negative >= positive
    # Calibration gives many pairs one probability, and their scores break those ties.
    scores = np.where(is_negative, chances.scores["negative"], chances.scores["positive"])
    top = _first(count, np.maximum(negative, positive), scores)
    return top, is_negative[top]


def _first(count: int, values: np.ndarray, tie_breakers: np.ndarray) -> np.ndarray:
    """The places of the highest values, in order. Only those that can be among them are sorted."""
    contenders = np.arange(len(values))
    if count < len(values):
        contenders = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return contenders[np.lexsort((-tie_breakers[contenders], -values[contenders]))[:count]]


def precisions(filling: Filling, thresholds: dict[str, float]) -> dict[str, Precision]:
    """For each sign, what to expect of the list's first pairs. It is empty if only the model's draws could say.

    The precision of the held-out pairs' own top would not do, since it rises with the number of pairs to pick from.
    """
    test = _main_test(filling)
    if test is not None and test.is_modelled:
        return {}
    chances = _chances(filling, thresholds)
    top, is_negative = _ranked(chances, TOP)
    by_sign = {}
    for sign, listed in (("negative", top[is_negative]), ("positive", top[~is_negative])):
        probabilities = chances.probabilities[sign]
        by_sign[sign] = Precision(len(listed), _mean(probabilities[listed]), _mean(probabilities))
    return by_sign


def _mean(probabilities: np.ndarray) -> float:
    return float(probabilities.mean()) if len(probabilities) else np.nan


def _filled_pairs(filling: Filling) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the holes that were filled: each pair once, and no gene with itself."""
    problem = filling.problem
    holes = ~problem.observed
    if filling.left_missing is not None:
        holes &= ~filling.left_missing
    if problem.symmetric:
        rows, columns = np.nonzero(np.triu(holes, 1))
        return rows, columns
    rows, columns = np.nonzero(holes)
    are_two_genes = problem.rows.to_numpy()[rows] != problem.columns.to_numpy()[columns]
    return rows[are_two_genes], columns[are_two_genes]


def _probabilities(
    filling: Filling, scores: dict[str, np.ndarray], in_unmeasured_gene: np.ndarray, thresholds: dict[str, float]
) -> dict[str, np.ndarray]:
    """Each pair is calibrated on the held-out pairs of its own sort of hole, since unmeasured genes are harder."""
    assessment = filling.assessment
    probabilities = {sign: np.empty(len(in_unmeasured_gene)) for sign in scores}
    for test, pairs in ((assessment.scattered, ~in_unmeasured_gene), (assessment.unmeasured, in_unmeasured_gene)):
        if pairs.any():
            for sign, examples in _examples(test, thresholds).items():
                probabilities[sign][pairs] = _calibrated(scores[sign][pairs], examples)
    return probabilities


def _main_test(filling: Filling) -> HeldOutTest | None:
    return filling.assessment.scattered or filling.assessment.unmeasured


def _examples(test: HeldOutTest | None, thresholds: dict[str, float]) -> dict[str, _Examples]:
    if test is None or test.predictions is None:
        raise Refusal("too few values like the holes can be held out to say how likely a candidate is")
    truth, estimate, lower, upper = test.predictions
    if test.predictions.has_intervals:
        scores = strong_scores(estimate, lower, upper, thresholds)
    else:
        scores = strong_scores(estimate, None, None, thresholds)
    strong = is_strong(truth, thresholds)
    return {sign: _Examples(scores[sign], strong[sign]) for sign in scores}


def _calibrated(scores: np.ndarray, examples: _Examples) -> np.ndarray:
    """The share of strong pairs among examples with a like score, as a rising step function (isotonic regression)."""
    # Among equal scores the strong pairs come first, so that the regression pools them all.
    strong_pairs = np.sort(examples.scores[examples.is_strong])
    other_pairs = np.sort(examples.scores[~examples.is_strong])
    places = np.searchsorted(other_pairs, strong_pairs)
    rising_scores = np.insert(other_pairs, places, strong_pairs)
    strong = np.insert(np.zeros(len(other_pairs), bool), places, True)
    step_edges = isotonic_regression(strong).blocks
    step_sizes = np.diff(step_edges)
    strong_in_step = np.add.reduceat(strong, step_edges[:-1], dtype=float)
    # Half a case added each way (Jeffreys' prior) keeps a small step from a probability of exactly 0 or 1.
    rates = (strong_in_step + 0.5) / (step_sizes + 1)
    rising_rates = isotonic_regression(rates, weights=step_sizes).x
    step_ends = np.column_stack([step_edges[:-1], step_edges[1:] - 1]).ravel()
    return np.interp(scores, rising_scores[step_ends], np.repeat(rising_rates, 2))
