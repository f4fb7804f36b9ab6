"""What it says of a value that it went missing, under the curve that `Selection`'s sampler fitted."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from genefill.data.fit import Side
from genefill.solvers.selection.model import FIRST_NOISE_SHARES, NOISE_WIDTHS
from genefill.solvers.selection.posterior import Posterior
from genefill.solvers.selection.sampling import TAIL_SHARE, TAIL_SPREADS


@dataclass(frozen=True, eq=False)
class Detection:
    """P(hole | value = x) = π + (1 − π)·Φ((L − x)/τ) for low holes, and its mirror image for high ones.

    Attributes:
        limits, chances: L and π, for each feature. L is on the working scale.
        softness: τ.
    """

    side: Side
    limits: np.ndarray
    chances: np.ndarray
    softness: float

    @classmethod
    def of(cls, posterior: Posterior) -> Self:
        """A new sample is taken to be measured as well as the median training sample."""
        assert posterior.side is not None
        limits = np.median(posterior.limits, axis=0)
        return cls(posterior.side, limits, np.median(posterior.chances, axis=0), posterior.softness)

    @classmethod
    def beyond(cls, values: np.ndarray, side: Side, limits: np.ndarray | None) -> Self:
        """With no hole to fit a curve to, the limit is hard. It is the user's, or else the most extreme value."""
        if limits is None:
            limits = np.full(values.shape, values.min() if side == "low" else values.max())
        return cls(side, limits[0], np.zeros(values.shape[1]), softness=0.0)

    def means_if_missing(self, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """The mean of values with these means and variances, and the sampler's heavy tails, given that they are holes.

        For each width of the noise the censored part is a truncated normal, whose mean follows from Mills's ratio.
        """
        sign = 1 if self.side == "low" else -1
        narrowest = np.sqrt(variances / (FIRST_NOISE_SHARES @ NOISE_WIDTHS**2))
        with np.errstate(divide="ignore"):
            log_weights = [np.broadcast_to(np.log(self.chances), means.shape)]
        falls = [np.zeros(means.shape)]
        for share, width in zip(FIRST_NOISE_SHARES, NOISE_WIDTHS, strict=True):
            noise_variances = (width * narrowest) ** 2
            signal_spreads = np.sqrt(noise_variances + self.softness**2)
            scores = sign * (self.limits - means) / signal_spreads
            log_weights.append(np.log(share * (1 - self.chances)) + special.log_ndtr(scores))
            inverse_mills_ratio = np.sqrt(2 / np.pi) / special.erfcx(-scores / np.sqrt(2))
            falls.append(noise_variances / signal_spreads * inverse_mills_ratio + TAIL_SHARE * TAIL_SPREADS * narrowest)
        return means - sign * np.sum(special.softmax(log_weights, axis=0) * falls, axis=0)
