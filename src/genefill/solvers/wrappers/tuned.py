"""Tune any solver's options on entries that are held out from what it may see."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genefill import metrics, validation
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.missingness import Holdout
from genefill.numerics.scale import WorkingScale
from genefill.solvers.base import Solver, solve
from genefill.solvers.wrappers.search_space import Space, combinations_in, new_study, parse_space, with_settings
from genefill.solvers.wrappers.wrapper import Wrapper
from genefill.support.errors import NotApplicable, Refusal, one_line
from genefill.support.options import Count, Share, build, named_config, option_names
from genefill.support.progress import progress
from genefill.validation.accuracy import accuracy

if TYPE_CHECKING:
    from optuna import Trial

NEIGHBOURS = {"neighbours": {"low": 2, "high": 100, "log": True}}
"""The space that is searched if none is given. It spans the best values for the nearest-neighbour methods."""


@dataclass(frozen=True)
class Tuned(Wrapper):
    """Another solver, with the options that best predict held-out entries.

    The entries are held out from the problem, in the shape of its holes, so the hidden ones play no part. Optuna's
    tree-structured Parzen estimator proposes each setting, and the best is then fitted to the whole problem. The
    error is the RMSE on the matrix's working scale, or for counts the Poisson deviance of held-out molecules.

    Args:
        solver: A solver's name, or its config with a `_target_`.
        options: Its options that stay fixed.
        space: For each option to tune, a list of choices, or `low` and `high` with an optional `log` or `step`.
            Whole bounds give whole values. A dotted name reaches a nested option. By default it is `neighbours`.
        trials: The most settings to try. A space of choices that has no more than this is tried in full.
        fraction: The share of the observed entries that is held out.

    Example:
        >>> import genefill, numpy as np
        >>> table = np.outer(np.arange(1.0, 31), np.arange(1.0, 21))
        >>> genefill.fit(table, solver="tuned", space={"neighbours": [2, 19]}).chosen["neighbours"]
        2

    Reference: Akiba, Sano, Yanase, Ohta and Koyama, KDD, 2019.
    """

    solver: str | dict[str, Any] = "knn"
    options: dict[str, Any] | None = None
    space: dict[str, Any] | None = None
    trials: Count = 20
    fraction: Share = 0.1

    takes_configs = ("solver", "options", "space")

    def __post_init__(self) -> None:
        if self.space is None and "neighbours" not in option_names("solver.solver", self._config):
            raise Refusal("solver.space must name the options to tune, such as {penalty: {low: 1, high: 50}}")
        if "estimate" not in self.outputs:
            raise NotApplicable("only a solver that gives an estimate can be tuned on held-out entries")

    @cached_property
    def _config(self) -> dict[str, Any]:
        config = named_config("solver", self.solver) if isinstance(self.solver, str) else self.solver
        return with_settings(config, self.options or {})

    @cached_property
    def _space(self) -> Space:
        return parse_space(NEIGHBOURS if self.space is None else self.space)

    @cached_property
    def inner(self) -> Solver:
        """The solver at one corner of the space. Building it shows a misspelt option before any fit."""
        return self._with({name: option.first for name, option in self._space.items()})

    def _with(self, settings: Mapping[str, Any]) -> Solver:
        return build("solver.solver", with_settings(self._config, settings))

    def fit(self, problem: Problem) -> Fit:
        training, holdout = validation.hold_out(problem, self.fraction)
        loss_name, loss = _loss_on(training, holdout)
        trials = self._search(lambda settings: loss(solve(self._with(settings), training).estimate), problem.seed)
        failed = [trial for trial in trials if trial.failure]
        if len(failed) == len(trials):
            raise Refusal(f"every setting that was tried failed: {failed[0].failure}")

        best = min((trial for trial in trials if not trial.failure), key=lambda trial: trial.error)
        fit = solve(self._with(best.settings), problem)
        notes = fit.notes
        if failed:
            notes += (f"{len(failed)} of {len(trials)} trials failed, the first with: {failed[0].failure}",)
        table = pd.DataFrame([{**trial.settings, loss_name: trial.error} for trial in trials])
        return replace(fit, chosen={**fit.chosen, **best.settings}, tuning=table, notes=notes, rehearsals=None)

    def _search(self, error_at: Callable[[Mapping[str, Any]], float], seed: int) -> list[_Trial]:
        """A setting that is proposed again isn't fitted again."""
        tried: dict[str, _Trial] = {}

        def objective(proposal: Trial) -> float:
            settings = {name: option.suggest(proposal, name) for name, option in self._space.items()}
            if repr(settings) not in tried:
                tried[repr(settings)] = _attempt(error_at, settings)
            trial = tried[repr(settings)]
            return np.inf if trial.failure else trial.error

        with new_study(self._space, self.trials, seed) as study:
            for _ in progress(range(int(min(self.trials, combinations_in(self._space)))), "tuning"):
                study.optimize(objective, n_trials=1)
        return list(tried.values())


@dataclass(frozen=True)
class _Trial:
    settings: Mapping[str, Any]
    error: float = np.nan
    failure: str = ""


def _attempt(error_at: Callable[[Mapping[str, Any]], float], settings: Mapping[str, Any]) -> _Trial:
    """One setting that diverges, or that the method refuses, must not end the search."""
    try:
        error = error_at(settings)
    except Exception as failure:
        return _Trial(settings, failure=one_line(failure))
    if not np.isfinite(error):
        return _Trial(settings, failure="its error is not finite")
    return _Trial(settings, error)


def _loss_on(training: Problem, holdout: Holdout) -> tuple[str, Callable[[Any], float]]:
    """The name of the loss, and its value for an estimate. It is the one that `genefill complete` judges by."""
    if training.kind == "counts":
        name = "poisson_deviance" if holdout.thinned else "log_rmse"
        return name, lambda estimate: accuracy(training, holdout, estimate, holdout.predicted(estimate))[name]
    to_scale = WorkingScale.of(training.values, training.symmetric, "auto").forward
    truth = holdout.predicted(to_scale(holdout.as_matrix(training.shape)))
    return "rmse", lambda estimate: metrics.rmse(truth, holdout.predicted(to_scale(np.asarray(estimate))))
