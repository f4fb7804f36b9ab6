"""How close the estimate comes to the hidden entries."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genefill.data.blocks import row_blocks
from genefill.data.counts import size_factors
from genefill.data.dataset import Problem
from genefill.metrics import aupr, errors
from genefill.missingness import Holdout
from genefill.scoring.base import Scores, Trial
from genefill.scoring.figures.entries import Predictions, draw_fit
from genefill.scoring.strong import is_strong, strong_scores

STRONGEST_QUANTILE = 0.98
"""`strong_coverage` is over the predictions above this quantile of absolute size, which a lab would follow up."""

BACKGROUND_WEIGHT = 0.001
"""The weight of the genes' overall shares in a cell's predicted shares. It keeps a predicted 0 from costing ∞."""

LEAST_GENE_TOTAL = 0.5
"""Half a count keeps a gene that was hidden whole from making every method's deviance infinite."""

QUANTITIES = {"interactions": "score", "expression": "value", "counts": "count"}
"""What the figure calls an entry of each kind of data."""


class HiddenEntries:
    """Scores the estimate, and its intervals if there are any, on the entries that were hidden."""

    needs = ("estimate", "holdout")

    def score(self, trial: Trial) -> Scores:
        problem = trial.problem
        holdout = trial.holdout
        fit = trial.fit
        assert holdout is not None
        truth = holdout.truth
        predicted = holdout.predicted(fit.estimate)
        metrics = {"hidden": len(holdout), **accuracy(problem, holdout, fit.estimate, predicted)}
        if holdout.thinned:
            # The estimate is on the scale of the counts that were left, and the truth is the part that was taken.
            predicted = _expected_hidden_counts(problem, holdout, fit.estimate, predicted)
        else:
            metrics["bias"] = float(np.mean(predicted - truth))
        columns = {**_entry_labels(trial, holdout), "truth": truth, "predicted": predicted}

        lower = upper = None
        # On counts the interval is for the expected count, so the hidden counts can't test it.
        if fit.lower is not None and problem.kind != "counts":
            lower = holdout.predicted(fit.lower)
            upper = holdout.predicted(fit.upper)
            metrics |= _interval_metrics(truth, predicted, lower, upper)
            columns |= {"lower": lower, "upper": upper}

        if problem.kind == "interactions":
            truly_strong = is_strong(truth)
            for sign, chances in strong_scores(predicted, lower, upper).items():
                metrics[f"{sign}_aupr"] = aupr(truly_strong[sign], chances)

        predictions = Predictions(truth, predicted, "hidden count" if holdout.thinned else QUANTITIES[problem.kind])
        return Scores(
            metrics=metrics,
            tables={"predictions": pd.DataFrame(columns)},
            figures={"fit": partial(draw_fit, predictions, fit.tuning, fit.chosen)},
        )


def _entry_labels(trial: Trial, holdout: Holdout) -> dict[str, Any]:
    """Each hidden entry's row and column, as the user's matrix has them."""
    rows = trial.problem.rows[holdout.rows]
    columns = trial.problem.columns[holdout.columns]
    if trial.dataset.transposed:
        return {"row": columns, "column": rows}
    return {"row": rows, "column": columns}


def _interval_metrics(
    truth: np.ndarray, predicted: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> dict[str, float]:
    """Coverage and width. `constant_width` is that of one interval for all entries that covers as many."""
    covered = (lower <= truth) & (truth <= upper)
    coverage = covered.mean()
    strongest = np.abs(predicted) >= np.quantile(np.abs(predicted), STRONGEST_QUANTILE)
    return {
        "coverage": coverage,
        "strong_coverage": covered[strongest].mean(),
        "interval_width": float(np.mean(upper - lower)),
        "constant_width": 2 * np.quantile(np.abs(truth - predicted), coverage),
    }


def accuracy(problem: Problem, holdout: Holdout, estimate: Any, predicted: np.ndarray) -> dict[str, float]:
    """The errors of `predicted`, which is the estimate at the held-out entries.

    Thinned counts are scored by their Poisson deviance alone. Other counts are also scored on
    log2(1 + normalised count), as the McImpute paper does.
    """
    if holdout.thinned:
        return {"poisson_deviance": poisson_deviance(problem, holdout, estimate, predicted)}
    metrics = errors(holdout.truth, predicted)
    if problem.kind == "counts":
        factors = size_factors(problem.values)[holdout.rows, 0]
        log_truth = np.log2(1 + holdout.truth / factors)
        log_predicted = np.log2(1 + predicted.clip(0) / factors)
        log_errors = errors(log_truth, log_predicted)
        metrics |= {f"log_{name}": log_errors[name] for name in ("nmse", "rmse", "mae")}
    return metrics


def poisson_deviance(problem: Problem, holdout: Holdout, estimate: Any, predicted: np.ndarray) -> float:
    """The deviance per entry of the matrix, between each cell's hidden counts and their total shared out as predicted.

    The expected counts add up to the hidden ones, so the deviance is 2 Σ y·log(y / expected). Only the entries
    with a hidden count y > 0 add to that sum.
    """
    expected = _expected_hidden_counts(problem, holdout, estimate, predicted)
    return float(2 * holdout.truth @ np.log(holdout.truth / expected) / np.prod(problem.shape))


def _expected_hidden_counts(problem: Problem, holdout: Holdout, estimate: Any, predicted: np.ndarray) -> np.ndarray:
    """At each thinned entry, its cell's hidden total times the share of the cell that the estimate gives the gene."""
    gene_totals = np.maximum(problem.values.sum(axis=0).astype(float), LEAST_GENE_TOTAL)
    background_shares = (gene_totals / gene_totals.sum())[holdout.columns]

    block_totals = [estimate[block].sum(axis=1, dtype=float) for block in row_blocks(problem.shape)]
    estimated_totals = np.concatenate(block_totals)[holdout.rows]
    # A cell whose whole estimate is zero falls back on the background shares.
    predicted_shares = np.divide(predicted, estimated_totals, out=background_shares.copy(), where=estimated_totals > 0)
    shares = (1 - BACKGROUND_WEIGHT) * predicted_shares + BACKGROUND_WEIGHT * background_shares

    hidden_totals = np.bincount(holdout.rows, weights=holdout.truth)[holdout.rows]
    return hidden_totals * shares
