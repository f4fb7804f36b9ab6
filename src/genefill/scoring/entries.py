"""How close the estimate comes to the hidden entries."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from genefill.metrics import aupr
from genefill.missingness import Holdout
from genefill.scoring.base import Scores, Trial
from genefill.scoring.figures.entries import Predictions, draw_fit
from genefill.scoring.strong import is_strong, strong_scores
from genefill.validation.accuracy import accuracy, expected_hidden_counts

STRONGEST_QUANTILE = 0.98
"""`strong_coverage` is over the predictions above this quantile of absolute size, which a lab would follow up."""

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
            predicted = expected_hidden_counts(problem, holdout, fit.estimate, predicted)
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
