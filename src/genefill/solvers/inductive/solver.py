"""Learn from training samples a model that fills any sample by itself."""

from dataclasses import dataclass, replace

import numpy as np

from genefill.data.dataset import Problem
from genefill.data.fit import Fit, keep_observed
from genefill.numerics.iteration import numerics
from genefill.numerics.scale import Scale, WorkingScale
from genefill.numerics.scale.robust import row_medians
from genefill.numerics.scaling import Scaling
from genefill.solvers.inductive.detection import Detection
from genefill.solvers.inductive.feature_scale import feature_scale
from genefill.solvers.inductive.gaussian import Gaussian, Training, learn, with_random_holes_filled
from genefill.solvers.selection.layout import Layout
from genefill.solvers.selection.sampling import Sampler
from genefill.solvers.selection.solver import Holes, mechanism_of
from genefill.solvers.wrappers.scaled import with_outliers_noted
from genefill.support.display import listed
from genefill.support.options import Finite
from genefill.support.randomness import generator

GROSS_DEVIATION = 15
"""A value that is this many times as far from its feature's mean as is usual, both for the feature and within its
sample, is taken for a slip. It is kept, but says nothing of the sample's holes."""
ROWS_AT_ONCE = 256
"""Samples are filled in blocks, so that the working copies stay small."""


@dataclass(frozen=True, eq=False)
class SampleModel:
    """All that is kept of the training samples. It holds only NumPy arrays and numbers, so it pickles.

    Attributes:
        scaling: From the working scale to the Gaussian's.
        spreads: Each feature's standard deviation on the Gaussian's scale, or NaN if it had no training value.
        detection: None if the holes are random.
    """

    working: WorkingScale
    scaling: Scaling
    spreads: np.ndarray
    gaussian: Gaussian
    detection: Detection | None

    def fill(self, samples: np.ndarray) -> np.ndarray:
        """The observed values as they are, and each hole from those of its own row alone."""
        filled = np.empty(samples.shape)
        for first in range(0, len(samples), ROWS_AT_ONCE):
            block = samples[first : first + ROWS_AT_ONCE].astype(np.float64, order="C")
            filled[first : first + ROWS_AT_ONCE] = keep_observed(block, self._estimate(block), "expression")
        return filled

    def _estimate(self, samples: np.ndarray) -> np.ndarray:
        possible = np.where(self.working.transform.cannot_take(samples), np.nan, samples)
        evidence = self._informative(self.scaling.standardize(self.working.forward(possible)))
        means = self.scaling.restore(self.gaussian.conditional_means(evidence))
        if self.detection is not None:
            variances = self.gaussian.noise * self.scaling.spread**2
            # A sample with no value has failed as a whole, which is no sign that its values are low.
            is_empty = np.isnan(samples).all(axis=1, keepdims=True)
            means = np.where(is_empty, means, self.detection.means_if_missing(means, variances))
        return self.working.restore(means)

    def _informative(self, samples: np.ndarray) -> np.ndarray:
        """Without the slips, and without the features that training never saw."""
        deviations = np.abs(samples - self.gaussian.mean) / self.spreads
        usual = np.maximum(row_medians(deviations), 1)
        return np.where(deviations <= GROSS_DEVIATION * usual, samples, np.nan)


@dataclass(frozen=True, kw_only=True, eq=False)
class InductiveFit(Fit):
    model: SampleModel


@dataclass(frozen=True)
class Inductive:
    """Each sample is a draw from one Gaussian over the features, which is kept to fill other samples.

    The training samples are completed on their working scale: each from the others, or by `Selection`'s sampler if the
    holes are low or high. With μ and S their mean and covariance, a sample's holes h follow from its other values o::

        Σ = S + γ·D
        estimateₕ = μₕ + Σₕₒ Σₒₒ⁻¹ (xₒ − μₒ)

    D is diagonal, and has the error with which each feature is predicted in held-out samples. γ is chosen on those too.
    S is kept as its factors, so the cost is linear in the features where they outnumber the samples. A hole that is low
    or high gets its mean given that it went missing, under the sampler's curve.

    Args:
        scale, holes, limit: As for `Auto`.

    It follows no one paper.
    """

    scale: Scale = "auto"
    holes: Holes = "auto"
    limit: Finite | None = None

    kinds = ("expression",)
    outputs = ("estimate",)
    oriented = True

    @property
    def working_scale(self) -> Scale:
        return self.scale

    def fit(self, problem: Problem) -> Fit:
        working = feature_scale(problem.values, self.scale)
        values = working.forward(working.without_outliers(problem.values))
        has_values = ~np.isnan(values).all(axis=1)
        measured = replace(problem, values=values[has_values], rows=problem.rows[has_values])
        scaling = Scaling.overall(measured.values)
        rng = generator(problem.seed, "inductive")
        with numerics():
            training, detection = self._complete(measured, working, scaling, rng)
            gaussian = learn(training, rng)
        spreads = np.sqrt(training.completed.var(axis=0) + gaussian.noise)
        spreads[~measured.measured.columns] = np.nan
        model = SampleModel(working, scaling, spreads, gaussian, detection)

        estimate = np.broadcast_to(scaling.restore(gaussian.mean), problem.shape).copy()
        estimate[has_values] = scaling.restore(training.completed)
        chosen = {"scale": working.transform.name, "holes": detection.side if detection else "random"}
        fit = InductiveFit(estimate=working.restore(estimate), model=model, chosen=chosen)
        if not measured.measured.columns.all():
            unseen = listed([*problem.columns[~measured.measured.columns]])
            fit = replace(fit, notes=(f"these features have no training value, so they get a rough guess: {unseen}",))
        return with_outliers_noted(fit, problem, working)

    def _complete(
        self, problem: Problem, working: WorkingScale, scaling: Scaling, rng: np.random.Generator
    ) -> tuple[Training, Detection | None]:
        """The training samples on the Gaussian's scale, and how their holes came about."""
        layout = Layout.of(problem)
        side, limits = mechanism_of(layout, working, self.holes, self.limit)
        values = scaling.standardize(problem.values)
        if side is None:
            return with_random_holes_filled(values, rng), None
        hole_variances = np.zeros(problem.shape)
        if problem.observed.all():
            return Training(values, values, hole_variances), Detection.beyond(problem.values, side, limits)
        posterior = Sampler(layout, side, limits).sample()
        estimate, _, _ = posterior.prediction()
        completed = keep_observed(values, scaling.standardize(estimate), problem.kind)
        hole_variances[posterior.holes] = posterior.draws.var(axis=0) / scaling.spread**2
        return Training(values, completed, hole_variances), Detection.of(posterior)
