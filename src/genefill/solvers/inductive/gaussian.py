"""A Gaussian over the features, whose covariance is that of the training samples plus a ridge.

Its constants were chosen on eisen, ups1, spectronaut, metabolites and methylation.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from genefill.numerics.scaling import Scaling

MOST_FACTORS = 500
"""This bounds the cost of filling a sample. The ridge stands in for the weaker factors."""
FOLDS = 5
MOST_JUDGED_ROWS = 20
"""Of each fold. The ridge is one number, so more would take longer and choose the same."""
JUDGED_SHARE = 0.1
"""This share of a held-out sample's values is hidden, beside its own holes, to choose the ridge by."""
RIDGES = 2.0 ** np.arange(-12, 13)
"""The ridges that may be chosen, in units of each feature's noise."""
FILL_ROUNDS = 2
"""Times that the random holes of the training samples are filled anew."""
PRIOR_SAMPLES = 4
"""A feature's variance is drawn toward the usual one, as if by this many samples."""
SMALLEST_VARIANCE = 1e-8
"""The values are standardised, and this keeps constant or exactly dependent features from dividing by zero."""


class Training(NamedTuple):
    """Samples × features.

    Attributes:
        values: NaN in the holes.
        completed: With an estimate in the holes.
        hole_variances: How far off each estimate may be, which is 0 for an observed value.
    """

    values: np.ndarray
    completed: np.ndarray
    hole_variances: np.ndarray


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A sample x, with z = (x − mean)/√noise, has the covariance  axes·diag(strengths)·axesᵀ + ridge·I  of z.

    Attributes:
        axes: Features × factors, with orthonormal columns.
    """

    mean: np.ndarray
    noise: np.ndarray
    axes: np.ndarray
    strengths: np.ndarray
    ridge: float = 1.0

    @classmethod
    def of(cls, completed: np.ndarray, noise: np.ndarray) -> Self:
        mean = completed.mean(axis=0)
        # A new sample may lie higher or lower as a whole though no training sample does, so one such is added.
        shifted = np.full(len(mean), np.sqrt(np.median(noise)))
        whitened = np.vstack([completed - mean, shifted]) / np.sqrt(noise * len(completed))
        if len(whitened) < len(mean):
            strengths, scores = _leading_eigenpairs(whitened @ whitened.T)
            axes = whitened.T @ (scores / np.sqrt(strengths))
        else:
            strengths, axes = _leading_eigenpairs(whitened.T @ whitened)
        return cls(mean, noise, np.ascontiguousarray(axes), strengths)

    def conditional_means(self, samples: np.ndarray) -> np.ndarray:
        """The samples, with each hole's mean given the observed values of its own sample."""
        spread = np.sqrt(self.noise)
        whitened = (samples - self.mean) / spread
        holes = np.isnan(whitened)
        whitened[holes] = 0
        basis = self.axes * np.sqrt(self._explained_shares())
        scores = whitened @ basis
        for row in np.flatnonzero(holes.any(axis=1)):
            whitened[row, holes[row]] = _mean_of_holes(basis[holes[row]], scores[row])
        return self.mean + spread * whitened

    def residuals(self, completed: np.ndarray) -> np.ndarray:
        """Each value less its mean given all the others of its sample."""
        spread = np.sqrt(self.noise)
        whitened = (completed - self.mean) / spread
        shares = self._explained_shares()
        unexplained = whitened - (whitened @ self.axes * shares) @ self.axes.T
        return spread * unexplained / (1 - self.axes**2 @ shares)

    def _explained_shares(self) -> np.ndarray:
        return self.strengths / (self.strengths + self.ridge)


def _mean_of_holes(basis: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """With B the basis at the holes and s the scores, (I − BBᵀ)⁻¹B·s = B(I − BᵀB)⁻¹s. The smaller system is solved."""
    if len(basis) < len(scores):
        return np.linalg.solve(np.eye(len(basis)) - basis @ basis.T, basis @ scores)
    return basis @ np.linalg.solve(np.eye(len(scores)) - basis.T @ basis, scores)


def _leading_eigenpairs(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, vectors = linalg.eigh(gram, driver="evd")
    kept = np.flatnonzero(values > SMALLEST_VARIANCE * values[-1])[-MOST_FACTORS:]
    return values[kept], vectors[:, kept]


def with_random_holes_filled(values: np.ndarray, rng: np.random.Generator) -> Training:
    """Each fold of samples is filled from the others, as new samples are. Left in, a sample would only predict itself.

    A hole is taken to be as far off as the feature's observed values are, when the rest of their sample predicts them.
    """
    holes = np.isnan(values)
    counts = np.sum(~holes, axis=0)
    means = np.where(counts > 0, Scaling.by_column(values).center, np.nanmean(values))
    completed = np.where(holes, means, values)
    training = Training(values, completed, np.zeros(values.shape))
    if len(values) == 1 or not holes.any():
        return training
    noise = _moderated((completed - means) ** 2, training)
    residuals = np.zeros(values.shape)
    for _ in range(FILL_ROUNDS):
        for fold in _folds(len(values), rng):
            model = Gaussian.of(np.delete(completed, fold, axis=0), noise)
            completed[fold] = np.where(holes[fold], model.conditional_means(values[fold]), values[fold])
            residuals[fold] = model.residuals(completed[fold])
    errors = np.sum(residuals**2, axis=0, where=~holes) / np.maximum(counts, 1)
    return Training(values, completed, holes * errors)


def _folds(samples: int, rng: np.random.Generator) -> list[np.ndarray]:
    return np.array_split(rng.permutation(samples), min(FOLDS, samples))


def learn(training: Training, rng: np.random.Generator) -> Gaussian:
    """Each feature's noise is the error with which the others predict it, in samples that were held out."""
    completed = training.completed
    noise = _moderated((completed - completed.mean(axis=0)) ** 2, training)
    if len(completed) == 1:
        return Gaussian.of(completed, noise)
    folds = _folds(len(completed), rng)
    is_judged = rng.random(completed.shape) < max(JUDGED_SHARE, 1 / completed.shape[1])

    def fold_models(noise: np.ndarray) -> list[Gaussian]:
        return [Gaussian.of(np.delete(completed, fold, axis=0), noise) for fold in folds]

    models = fold_models(noise)
    ridge = _best_ridge(models, folds, training.values, is_judged)
    residuals = np.zeros_like(completed)
    for model, fold in zip(models, folds, strict=True):
        residuals[fold] = replace(model, ridge=ridge).residuals(completed[fold])
    noise = _moderated(residuals**2, training)
    ridge = _best_ridge(fold_models(noise), folds, training.values, is_judged)
    return replace(Gaussian.of(completed, noise), ridge=ridge)


def _moderated(squares: np.ndarray, training: Training) -> np.ndarray:
    """Each feature's mean square, drawn toward the usual one. Estimates vary too little, so their variance is added."""
    variances = np.mean(squares + training.hole_variances, axis=0)
    counts = np.sum(~np.isnan(training.values), axis=0)
    moderated = (counts * variances + PRIOR_SAMPLES * np.median(variances)) / (counts + PRIOR_SAMPLES)
    return moderated + SMALLEST_VARIANCE


def _best_ridge(models: list[Gaussian], folds: list[np.ndarray], values: np.ndarray, is_judged: np.ndarray) -> float:
    """Walk downhill among the `RIDGES`, by the error on hidden values of the samples that each model lacks."""

    @cache
    def error(place: int) -> float:
        total = 0.0
        for model, fold in zip(models, folds, strict=True):
            rows = fold[:MOST_JUDGED_ROWS]
            given = np.where(is_judged[rows], np.nan, values[rows])
            predicted = replace(model, ridge=RIDGES[place]).conditional_means(given)
            total += np.nansum(np.where(is_judged[rows], predicted - values[rows], 0) ** 2 / model.noise)
        return total

    place = len(RIDGES) // 2
    for step in (1, -1):
        while 0 <= place + step < len(RIDGES) and error(place + step) < error(place):
            place += step
    return float(RIDGES[place])
