"""Scale intervals so that they cover 90% of entries that the stack was not trained on (split conformal prediction)."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

COVERAGE = 0.9
STRONG_QUANTILES = (0.94, 0.98)
"""The strongest 2% of estimates are those that users follow up, so they get a factor of their own. Between these
two quantiles of the estimates' size, the factor passes from the usual one to theirs."""
FEWEST_STRONG = 10
"""The 90% quantile of fewer would be a guess."""
TINY = 1e-9
"""This keeps an interval of no width from dividing by zero."""


class Prediction(NamedTuple):
    """An estimate and its 90% interval, as three arrays of one shape."""

    estimate: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True)
class Calibration:
    """The `factors` that half-widths are multiplied by at two `sizes` of the estimate, with a straight line between."""

    sizes: tuple[float, ...] = (0.0, 1.0)
    factors: tuple[float, ...] = (1.0, 1.0)

    @classmethod
    def fitted(cls, prediction: Prediction, truth: np.ndarray) -> Self:
        estimate, lower, upper = prediction
        half_widths = np.where(truth < estimate, estimate - lower, upper - estimate)
        # An entry's score is the factor at which its interval would just reach the truth.
        scores = np.abs(truth - estimate) / np.maximum(half_widths, TINY)
        for_all = _conformal_quantile(scores)

        size = np.abs(estimate)
        sizes = tuple(np.quantile(size, STRONG_QUANTILES))
        strong_scores = scores[size >= sizes[1]]
        for_strong = for_all
        if len(strong_scores) >= FEWEST_STRONG:
            for_strong = max(_conformal_quantile(strong_scores), for_all)

        # The strong entries are now covered more often, so the others need a little less.
        extra = np.interp(size, sizes, (1, max(for_strong / max(for_all, TINY), 1)))
        return cls(sizes, (_conformal_quantile(scores / extra), for_strong))

    def apply(self, prediction: Prediction) -> Prediction:
        estimate, lower, upper = prediction
        factor = np.interp(np.abs(estimate), self.sizes, self.factors)
        return Prediction(estimate, estimate - factor * (estimate - lower), estimate + factor * (upper - estimate))


def _conformal_quantile(scores: np.ndarray) -> float:
    """The score that a new entry stays under nine times in ten. With few scores it is above their 90% quantile."""
    level = min(COVERAGE * (1 + 1 / len(scores)), 1)
    return float(np.quantile(scores, level))
