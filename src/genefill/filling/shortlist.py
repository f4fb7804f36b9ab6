"""Unmeasured pairs, ranked by their chance of a strong interaction."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.filling.assessment import Assessment, empty_lines, unknowable_lines
from genefill.scoring.strong import is_strong, strong_chances
from genefill.support.errors import Refusal

TOP, MOST_PAIRS = 100, 1_000_000


def shortlist(
    problem: Problem, fit: Fit, assessments: Mapping[str, Assessment], thresholds: dict[str, float]
) -> pd.DataFrame:
    """Chances are calibrated on the held-out entries of the same sort of hole."""
    if "scattered" not in assessments:
        raise Refusal("too few values are observed to rank candidates")
    (empty_rows, empty_columns), (lost_rows, lost_columns) = empty_lines(problem), unknowable_lines(problem)
    holes = ~problem.observed & ~lost_rows[:, None] & ~lost_columns
    rows, columns = np.nonzero(np.triu(holes, 1) if problem.symmetric else holes)
    distinct = problem.symmetric | (problem.rows.to_numpy()[rows] != problem.columns.to_numpy()[columns])
    rows, columns = rows[distinct], columns[distinct]
    named = {"estimate": fit.estimate, "lower": fit.lower, "upper": fit.upper}
    values = {name: matrix[rows, columns] for name, matrix in named.items() if matrix is not None}
    scores = strong_chances(values["estimate"], values.get("lower"), values.get("upper"), thresholds)

    chances = {sign: np.empty(len(rows)) for sign in scores}
    unmeasured = empty_rows[rows] | empty_columns[columns]
    for sort, among in (("scattered", ~unmeasured), ("unmeasured", unmeasured)):
        for sign, (held_out, strong) in _held_out(assessments.get(sort, assessments["scattered"]), thresholds).items():
            chances[sign][among] = _calibrated(held_out, strong, scores[sign][among])
    is_negative = chances["negative"] >= chances["positive"]
    probability = np.maximum(*chances.values())
    table = pd.DataFrame(
        {
            "gene_a": problem.rows[rows],
            "gene_b": problem.columns[columns],
            "sign": np.where(is_negative, "negative", "positive"),
            "probability": probability,
            **{f"p_{sign}": chance for sign, chance in chances.items()},
            **values,
            "measured_a": problem.observed.mean(axis=1)[rows],
            "measured_b": problem.observed.mean(axis=0)[columns],
        }
    )
    order = np.lexsort((-np.where(is_negative, scores["negative"], scores["positive"]), -probability))
    return table.iloc[order[:MOST_PAIRS]].reset_index(drop=True)


def precisions(assessment: Assessment, thresholds: dict[str, float]) -> dict[str, float]:
    """For each sign, the share of the top held-out pairs that are strong, and the share of them all."""
    found = {}
    for sign, (scores, strong) in _held_out(assessment, thresholds).items():
        found[f"{sign}_top_precision"] = float(strong[np.argsort(-scores, kind="stable")[:TOP]].mean())
        found[f"{sign}_base_rate"] = float(strong.mean())
    return found


def _held_out(assessment: Assessment, thresholds: dict[str, float]) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    strong = is_strong(assessment.holdout.truth, thresholds)
    scores = strong_chances(assessment.predicted, *assessment.bounds, thresholds)
    return {sign: (scores[sign], strong[sign]) for sign in scores}


def _calibrated(held_out: np.ndarray, strong: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """By isotonic regression. Half a case each way keeps a small step from 0 and from 1."""
    order = np.argsort(held_out)
    edges = isotonic_regression(strong[order]).blocks
    sizes, hits = np.diff(edges), np.add.reduceat(strong[order], edges[:-1], dtype=float)
    rates = isotonic_regression((hits + 0.5) / (sizes + 1), weights=sizes).x
    return np.interp(scores, held_out[order], np.repeat(rates, sizes))
