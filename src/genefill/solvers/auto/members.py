"""The models that `auto` fits to a matrix, and to each of its folds, with settings chosen once."""

from dataclasses import replace
from typing import Literal

import numpy as np

from genefill import validation
from genefill.data.dataset import Problem
from genefill.metrics import rmse
from genefill.missingness import Holdout
from genefill.solvers import gaussian_em, pair_gp
from genefill.solvers.auto import features as evidence
from genefill.solvers.auto.features import MOST_DENSE, Evidence
from genefill.solvers.prior_kernels import prior_kernels
from genefill.solvers.soft_impute import FIRST_WIDTH, SoftImpute

Part = Literal["soft_impute", "pair_gp", "gaussian_em", "neighbours", "regression", "profiles", "priors"]
LONGEST_KERNEL, LONGEST_COVARIANCE = 7000, 3000
"""Past these, a kernel along the long side or a covariance along the short one costs too much."""
LARGEST_MAP_FOR_EM = 250
"""On a larger symmetric map it adds half to the time, and nothing to the accuracy."""
EM_STEPS = 6


class Members:
    """For a standardised problem with no empty row or column."""

    def __init__(self, problem: Problem, without: tuple[Part, ...]) -> None:
        self.problem, self.left_out = problem, set(without)
        if max(problem.shape) > (LONGEST_KERNEL if problem.kind == "interactions" else MOST_DENSE):
            self.left_out.add("pair_gp")
        if min(problem.shape) > (LARGEST_MAP_FOR_EM if problem.symmetric else LONGEST_COVARIANCE):
            self.left_out.add("gaussian_em")
        if max(problem.shape) > LONGEST_KERNEL or "priors" in without:
            self.problem = problem = replace(problem, priors={})
        self.known = pair_gp.known_likeness(problem) if self.uses("pair_gp") else ()
        genes = [problem.kind == "interactions", not problem.symmetric]
        self.kernels = [
            prior_kernels(problem.priors if g else {}, a)
            for g, a in zip(genes, (problem.rows, problem.columns), strict=True)
        ]
        self.links = evidence.links_of(
            self.kernels[0], [p.among(problem.rows) for p in problem.priors.values()] if problem.symmetric else []
        )
        self.settings: dict[str, float] = {}
        self.errors: dict[str, float] = {}

    def uses(self, part: Part) -> bool:
        return part not in self.left_out

    def tune(self, training: Problem, holdout: Holdout) -> None:
        """Choose each model's setting on one fold."""
        values = training.values.astype(np.float32)
        guess, predicted = np.zeros_like(values), {}
        if self.uses("soft_impute"):
            choice = SoftImpute(max_rank=FIRST_WIDTH).tuned(training, holdout)
            self.settings |= choice.settings
            guess = self._fitted("soft_impute", training, values, guess, self.settings["penalty"])
            predicted["soft_impute"] = holdout.predicted(guess)
        searches: dict[Part, tuple[str, float]] = {
            "gaussian_em": ("shrinkage", gaussian_em.usual_shrinkage(values.shape)),
            "pair_gp": ("noise", pair_gp.NOISE),
        }
        for name, (setting, start) in searches.items():
            if self.uses(name):
                choice = validation.search(
                    lambda at, _: self._fitted(name, training, values, guess, at[setting]),  # noqa: B023
                    {setting: start},
                    {setting: 2.5},
                    holdout,
                    limits={setting: (1e-3, 100)},
                )
                self.settings |= choice.settings
                predicted[name] = holdout.predicted(choice.fitted)
        self.errors = {name: rmse(holdout.truth, entries) for name, entries in predicted.items()}

    def _fitted(self, name: str, visible: Problem, values: np.ndarray, guess: np.ndarray, setting: float) -> np.ndarray:
        """The others start from Soft-Impute's estimate, as their `guess`."""
        if name == "soft_impute":
            return (
                SoftImpute(setting, tolerance=0.03, max_steps=60, max_rank=FIRST_WIDTH)
                .fit(visible)
                .estimate.astype(np.float32)
            )
        if name == "gaussian_em":
            estimate = gaussian_em.conditional_means(values, guess, setting, 0.01, EM_STEPS).state
            return (estimate + estimate.T) / 2 if visible.symmetric else estimate
        return pair_gp.posterior(values, guess, self.known, setting)

    def evidence(self, visible: Problem) -> Evidence:
        values = visible.values.astype(np.float32)
        guess = np.zeros_like(values)
        estimates: dict[str, np.ndarray] = {}
        sided: list[np.ndarray] = []
        for name, setting in zip(self.errors, self.settings.values(), strict=True):
            estimates[name] = self._fitted(name, visible, values, estimates.get("soft_impute", guess), setting)
        shared = list(estimates.values()) or [guess]
        count, estimate = (len(shared), estimates[min(estimates, key=self.errors.__getitem__)] if estimates else guess)
        whole = np.where(visible.observed, values, estimate)
        for axis in (0,) if visible.symmetric else (0, 1):
            own, other, filled = (
                np.ascontiguousarray(np.moveaxis(part, axis, 0)) for part in (values, estimate, whole)
            )
            found = evidence.from_neighbours(own, other, self.kernels[axis]) if self.uses("neighbours") else []
            if self.uses("regression") and len(own) <= min(LONGEST_KERNEL, 3 * own.shape[1]):
                regressed, partial_correlations = evidence.from_regression(filled)
                found.append(regressed)
                shared += [partial_correlations] * visible.symmetric
            (sided if visible.symmetric else shared).extend(np.moveaxis(matrix, 0, axis) for matrix in found)
        if visible.symmetric and self.uses("profiles"):
            of_pairs, of_rows = evidence.from_profiles(whole, self.links)
            return Evidence(count, shared + of_pairs, sided + of_rows)
        return Evidence(count, shared, sided)
