"""Scale intervals so that they cover 90% of the entries that the neural net was not trained on.

This follows split conformal prediction. The coverage is empirical and not guaranteed, since the members are then
fitted again to all entries.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

COVERAGE = 0.9
EXTREME_QUANTILES = (0.94, 0.98)
"""The 2% of estimates furthest from the mean are those that users follow up, so they get a factor of their own.
Between these two quantiles of that distance, the factor passes from the usual one to theirs."""
FEWEST_EXTREME = 10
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
    """The `factors` that half-widths are multiplied by at two `distances` from the mean, and in proportion between."""

    distances: tuple[float, ...] = (0.0, 1.0)
    factors: tuple[float, ...] = (1.0, 1.0)

    @classmethod
    def fitted(cls, prediction: Prediction, truth: np.ndarray, groups: np.ndarray) -> Self:
        """Entries with one number in `groups` err together, and so count as one."""
        estimate, lower, upper = prediction
        half_widths = np.where(truth < estimate, estimate - lower, upper - estimate)
        # An entry's score is the factor at which its interval would just reach the truth.
        scores = np.abs(truth - estimate) / np.maximum(half_widths, TINY)
        for_all = _conformal_quantile(scores, groups)

        distance = np.abs(estimate)
        distances = tuple(np.quantile(distance, EXTREME_QUANTILES))
        is_extreme = distance >= distances[1]
        for_extreme = for_all
        if np.count_nonzero(is_extreme) >= FEWEST_EXTREME:
            for_extreme = max(_conformal_quantile(scores[is_extreme], groups[is_extreme]), for_all)

        # Widening the extreme intervals covers more entries, so the usual factor is found again with that done.
        extreme_widening = max(for_extreme / max(for_all, TINY), 1)
        widening = np.interp(distance, distances, (1, extreme_widening))
        for_usual = _conformal_quantile(scores / widening, groups)
        return cls(distances, (for_usual, for_extreme))

    def apply(self, prediction: Prediction) -> Prediction:
        estimate, lower, upper = prediction
        factor = np.interp(np.abs(estimate), self.distances, self.factors)
        return Prediction(estimate, estimate - factor * (estimate - lower), estimate + factor * (upper - estimate))


def _conformal_quantile(scores: np.ndarray, groups: np.ndarray) -> float:
    """The score that a new entry stays under nine times in ten. With few groups it is above their 90% quantile."""
    level = min(COVERAGE * (1 + 1 / len(np.unique(groups))), 1)
    return float(np.quantile(scores, level))
