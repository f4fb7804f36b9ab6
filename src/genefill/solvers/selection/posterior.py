"""What the chain found: draws of the holes, and the estimates and intervals that follow from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from genefill.data.fit import Censoring, Side

Z_90 = 1.645
"""The standard normal's 95% quantile, which leaves 90% between its two signs."""
TINY = 1e-6
"""Keeps a hole whose draws are all equal from dividing by zero."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """In the problem's layout and units. Of a symmetric map only the upper triangle's holes are drawn.

    Attributes:
        means, spreads, limits: For each entry, the model's mean, the spread of its noise, and its limit.
        chances, softness: Each entry's chance of being lost whatever its value, and the softness of the limits.
        holes: True for the entries that were drawn.
        draws, is_censored: Draws × holes.
        is_reached: For each hole, whether it is among those that a user is given, and not in a group that is off.
    """

    side: Side | None
    means: np.ndarray
    spreads: np.ndarray
    limits: np.ndarray
    chances: np.ndarray
    softness: float
    is_hard: bool
    holes: np.ndarray
    draws: np.ndarray
    is_censored: np.ndarray
    is_reached: np.ndarray
    off_genes: int
    symmetric: bool

    @property
    def censoring(self) -> Censoring | None:
        if self.side is None:
            return None
        share = self.is_censored[:, self.is_reached].mean() if self.is_reached.any() else 0
        return Censoring(self.side, float(share), self.limits, self.is_hard, self.off_genes, self.completions)

    def prediction(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The estimate and the two ends of its 90% interval. An observed entry gets the model's."""
        # With these plotting positions, a new draw falls between the two quantiles nine times in ten.
        lower, upper = np.quantile(self.draws, [0.05, 0.95], axis=0, method="weibull")
        estimate = self.draws.mean(axis=0, dtype=float)
        return (
            self._with_holes(self.means, estimate),
            self._with_holes(self.means - Z_90 * self.spreads, np.minimum(lower, estimate)),
            self._with_holes(self.means + Z_90 * self.spreads, np.maximum(upper, estimate)),
        )

    def ever_censored(self) -> np.ndarray:
        """True for the holes of which any draw was censored."""
        return self._with_holes(np.zeros(self.holes.shape), self.is_censored.sum(axis=0)) > 0

    def completions(self, count: int) -> list[np.ndarray]:
        """Draws from as far apart in the chain as there is room for."""
        numbers = np.linspace(0, len(self.draws) - 1, count).round().astype(int)
        return [self._with_holes(self.means, self.draws[number]) for number in numbers]

    def recentred(self, estimate: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> Self:
        """With a better model's prediction for the draws that aren't censored, which are like the observed values.

        They keep their standard scores, and so their correlations.
        """
        by_chance = ~self.is_censored
        counts = np.maximum(by_chance.sum(axis=0), 1).astype(np.float32)

        def centred(draws: np.ndarray) -> np.ndarray:
            return by_chance * (draws - np.sum(draws, axis=0, where=by_chance) / counts)

        scores = centred(self.draws)
        scores /= np.sqrt(np.sum(scores**2, axis=0) / counts) + TINY
        if scores.any():
            scores /= np.quantile(np.abs(scores[by_chance]), 0.9) + TINY
        middle, low, high = (matrix[self.holes].astype(np.float32) for matrix in (estimate, lower, upper))
        deviations = centred(scores * np.where(scores < 0, middle - low, high - middle))
        return replace(self, means=estimate, draws=np.where(by_chance, middle + deviations, self.draws))

    def _with_holes(self, matrix: np.ndarray, at_holes: np.ndarray) -> np.ndarray:
        matrix = matrix.astype(np.float64)
        matrix[self.holes] = at_holes
        if self.symmetric:
            return np.triu(matrix) + np.triu(matrix, 1).T
        return matrix
