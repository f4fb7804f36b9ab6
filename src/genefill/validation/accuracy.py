"""The errors of an estimate at held-out entries, for each kind of data."""

from typing import Any

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.data.counts import size_factors
from genefill.data.dataset import Problem
from genefill.metrics import errors
from genefill.missingness import Holdout

BACKGROUND_WEIGHT = 0.001
"""The weight of the genes' overall shares in a cell's predicted shares. It keeps a predicted 0 from costing ∞."""

LEAST_GENE_TOTAL = 0.5
"""Half a count keeps a gene that was hidden whole from making every method's deviance infinite."""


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
    expected = expected_hidden_counts(problem, holdout, estimate, predicted)
    return float(2 * holdout.truth @ np.log(holdout.truth / expected) / np.prod(problem.shape))


def expected_hidden_counts(problem: Problem, holdout: Holdout, estimate: Any, predicted: np.ndarray) -> np.ndarray:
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
