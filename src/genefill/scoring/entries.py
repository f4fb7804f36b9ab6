"""How close the estimate comes to the hidden entries."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from genefill import metrics
from genefill.scoring.base import Scores, Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS = 20_000


class HiddenEntries:
    needs = ("estimate", "holdout")

    def score(self, trial: Trial) -> Scores:
        holdout, problem = trial.holdout, trial.problem
        assert holdout is not None
        truth, predicted = holdout.truth, holdout.predicted(trial.fit.estimate)
        found = {"hidden": len(holdout), **metrics.errors(truth, predicted)}
        labels = [problem.rows[holdout.rows], problem.columns[holdout.columns]]
        row, column = labels[::-1] if trial.dataset.transposed else labels
        table = pd.DataFrame({"row": row, "column": column, "truth": truth, "predicted": predicted})
        figure = partial(_draw, truth, predicted, trial.fit.tables.get("validation"))
        return Scores(found, {"predictions": table}, {"fit": figure})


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
