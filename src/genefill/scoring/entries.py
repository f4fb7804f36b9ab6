"""How close the estimate comes to the hidden entries."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genefill import metrics
from genefill.data.blocks import row_blocks
from genefill.data.counts import size_factors
from genefill.data.dataset import Problem
from genefill.missingness import Holdout
from genefill.scoring.base import Scores, Trial
from genefill.scoring.strong import is_strong, strong_chances

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS = 20_000


class HiddenEntries:
    needs = ("estimate", "holdout")

    def score(self, trial: Trial) -> Scores:
        holdout, problem = trial.holdout, trial.problem
        assert holdout is not None
        truth, predicted = holdout.truth, holdout.predicted(trial.fit.estimate)
        found = {"hidden": len(holdout), **accuracy(problem, holdout, trial.fit.estimate, predicted)}
        columns = {"truth": truth, "predicted": predicted}
        if trial.fit.lower is not None and problem.kind != "counts":  # theirs is for the expected count
            lower, upper = holdout.predicted(trial.fit.lower), holdout.predicted(trial.fit.upper)
            columns |= {"lower": lower, "upper": upper}
            covered, strongest = (
                (lower <= truth) & (truth <= upper),
                np.abs(predicted) >= np.quantile(np.abs(predicted), 0.98),
            )
            found |= {"coverage": covered.mean(), "strong_coverage": covered[strongest].mean()}
            found |= {"interval_width": np.mean(upper - lower)}
            found["constant_width"] = 2 * np.quantile(np.abs(truth - predicted), covered.mean())
        if problem.kind == "interactions":
            for name, chances in strong_chances(predicted, columns.get("lower"), columns.get("upper")).items():
                found[f"{name}_aupr"] = metrics.aupr(is_strong(truth)[name], chances)
        labels = [problem.rows[holdout.rows], problem.columns[holdout.columns]]
        row, column = labels[::-1] if trial.dataset.transposed else labels
        table = pd.DataFrame({"row": row, "column": column, **columns})
        figure = partial(_draw, truth, predicted, trial.fit.tables.get("validation"))
        return Scores(found, {"predictions": table}, {"fit": figure})


def accuracy(problem: Problem, holdout: Holdout, estimate: Any, predicted: np.ndarray) -> dict[str, float]:
    """Counts are also scored as McImpute's paper does, on log2(1 + normalised count); thinned ones by deviance."""
    if holdout.thinned:
        return {"poisson_deviance": poisson_deviance(problem, holdout, estimate, predicted)}
    found = metrics.errors(holdout.truth, predicted)
    if problem.kind == "counts":
        factors = size_factors(problem.values)[holdout.rows, 0]
        logs = metrics.errors(*(np.log2(1 + counts.clip(0) / factors) for counts in (holdout.truth, predicted)))
        found |= {f"log_{name}": logs[name] for name in ("nmse", "rmse", "mae")}
    return found


def poisson_deviance(problem: Problem, holdout: Holdout, estimate: Any, predicted: np.ndarray) -> float:
    """Per entry of the matrix, between a cell's hidden counts and their total shared out as predicted."""
    totals = np.concatenate([estimate[block].sum(axis=1, dtype=float) for block in row_blocks(problem.shape)])
    # Half a count keeps a gene that was hidden whole from making every method's deviance infinite.
    genes = np.maximum(problem.values.sum(axis=0).astype(float), 0.5)
    usual, total = (genes / genes.sum())[holdout.columns], totals[holdout.rows]
    shares = np.divide(predicted, total, out=usual.copy(), where=total > 0)
    expected = np.bincount(holdout.rows, holdout.truth)[holdout.rows] * (0.999 * shares + 0.001 * usual)
    return float(2 * holdout.truth @ np.log(holdout.truth / expected) / np.prod(problem.shape))


def _draw(truth: np.ndarray, predicted: np.ndarray, path: pd.DataFrame | None, figure: "Figure") -> None:
    figure.set_size_inches(4.5 if path is None else 9, 4.2)
    axes = figure.subplots(1, 1 if path is None else 2, squeeze=False)[0]
    shown = slice(None, None, 1 + len(truth) // MOST_POINTS)
    axes[0].plot(truth[shown], predicted[shown], ".", markersize=3, alpha=0.4)
    axes[0].axline((truth.mean(),) * 2, slope=1, color="grey", linewidth=0.8)
    axes[0].set(xlabel="true", ylabel="predicted", title=f"{len(truth):,} hidden entries")
    if path is not None:
        setting = path.columns[0]
        axes[1].plot(path[setting], path.rmse, "o-" if path.shape[1] == 2 else "o", markersize=3)
        axes[1].axvline(path[setting][path.rmse.idxmin()], color="grey", linewidth=0.8)
        axes[1].set(xlabel=setting, ylabel="RMSE on held-out entries", title="validation path")
