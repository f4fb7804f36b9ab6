"""Whether a fill of a disguised matrix is as good as that of the tidy one, and whether its printed figure is true."""

from dataclasses import dataclass

import numpy as np

from genefill.metrics import rmse
from genefill.numerics.scale import WorkingScale
from genefill.scoring.base import Scores, Trial


@dataclass(frozen=True)
class TidyError:
    """`tidy_rmse` is the error in the tidy dataset's units, whatever the disguise was."""

    needs = ("estimate", "holdout", "tidy")

    def score(self, trial: Trial) -> Scores:
        assert trial.holdout is not None
        tidy = trial.dataset.truths["tidy"]
        estimate = tidy.undo(np.asarray(trial.fit.estimate))
        return Scores({"tidy_rmse": rmse(trial.holdout.predicted(tidy.values), trial.holdout.predicted(estimate))})


@dataclass(frozen=True)
class PrintedFigure:
    """What `genefill complete` would print for this run's problem, against the truth of its hidden entries.

    `printed_rmse_ratio` is the printed RMSE over the real one, both on the working scale, and `printed_error` is
    how far that is from 1. Both are undefined where the command says that the accuracy is unknown.
    """

    needs = ("estimate", "holdout", "assessment")

    def score(self, trial: Trial) -> Scores:
        assert trial.holdout is not None and trial.printed is not None
        if trial.problem.kind == "counts":
            return Scores()
        working = WorkingScale.of(trial.problem.values, trial.problem.symmetric, trial.printed.scale)
        # A hidden outlier is no truth that a fill should repeat.
        outliers = WorkingScale.of(trial.dataset.values, trial.dataset.symmetric, trial.printed.scale).outliers
        # Nor is the figure for the holes that the command leaves missing, such as an empty row's.
        is_scored = ~outliers & trial.problem.blocks.within()
        holdout = trial.holdout.part(is_scored[trial.holdout.rows, trial.holdout.columns])
        truth = holdout.predicted(working.forward(trial.dataset.values))
        real = rmse(truth, holdout.predicted(working.forward(np.asarray(trial.fit.estimate))))
        ratio = trial.printed.rmse / real
        return Scores({"printed_rmse_ratio": ratio, "printed_error": abs(ratio - 1)})
