"""The transforms that a matrix may be modelled under, and the choice among them."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import special

from genefill.data.layout import Turn
from genefill.numerics.scale.bounds import LONG_LINE, are_grades, whole_of
from genefill.numerics.scale.robust import robust_sd, row_medians

LARGEST_EXPONENT = 1000
"""2 to this power is still a finite float64."""
OFFSET_QUANTILE = 0.05
"""Where there are zeros, the logarithm turns linear at this quantile of the other values' sizes."""
LOGIT_MARGIN = 0.5
"""An exact 0 or 1 is squeezed inward by this share of the least distance that any other value has from either."""

MOST_NEGATIVE_SHARE = 0.1
"""Subtracting a background makes a few intensities negative. With more, the values are no intensities."""
WIDE_LOG_SPREAD = 1.0
"""The robust standard deviation of intensities' log2 is above this. That of values which are logs already is not."""
LEAST_RATIO_TO_LOG = 1.7
"""Over a narrower range the logarithm is nearly linear, and the values are probably logarithms already."""
RIGHT_SKEW = 2
"""Intensities reach this many times as far above their median as below it. With that spread, lognormal ones do 2.4."""
NEAR_ZERO = 0.2
NEAR_ONE = 0.9
"""Values between 0 and 1 that reach beyond both of these suggest proportions."""
CLEARLY_BETTER = 0.04
"""In log-likelihood for each entry. It amounts to errors that are 4% smaller."""

SAMPLE_SHAPE = (1500, 150)
"""Transforms are compared on evenly spaced lines of a large matrix: at most this many of its long and short side."""
FEWEST_TO_COMPARE = 100
"""On fewer values the comparison would be decided by chance."""
MOST_COMPONENTS = 5
SIDE_PER_COMPONENT = 5
"""The model under which transforms are compared has a component for this many lines of the short side."""
FILL_ROUNDS = 4
"""Its holes are filled from its own last fit this many times."""
SPREAD_ROUNDS = 3
"""The rows' and the columns' spreads are fitted in turn this many times."""
PRECISION = 1e-6
"""No measurement is taken to have more than six significant digits."""
TINY = 1e-300
"""This keeps the logarithm of an exact fit finite."""


@dataclass(frozen=True)
class Linear:
    name: ClassVar[str] = "linear"

    def cannot_take(self, values: np.ndarray) -> np.ndarray:
        return np.zeros(values.shape, bool)

    def forward(self, values: np.ndarray) -> np.ndarray:
        return values

    def inverse(self, values: np.ndarray) -> np.ndarray:
        return values

    def log_slope(self, values: np.ndarray) -> np.ndarray:
        """The logarithm of the derivative of `forward`."""
        return np.zeros_like(values)


@dataclass(frozen=True)
class Log:
    """log2((x + √(x² + offset²))/2), the generalised logarithm (Durbin et al., Bioinformatics 18, 2002).

    With no offset it is log2(x). With one it is linear near zero, so it takes zeros and negative values too.
    """

    offset: float
    name: ClassVar[str] = "log2"

    @classmethod
    def for_values(cls, observed: np.ndarray) -> Self:
        if observed.min() > 0:
            return cls(0.0)
        sizes = np.abs(observed[observed != 0])
        return cls(float(np.quantile(sizes, OFFSET_QUANTILE)) if len(sizes) else 1.0)

    def cannot_take(self, values: np.ndarray) -> np.ndarray:
        return np.zeros(values.shape, bool) if self.offset else values <= 0

    def forward(self, values: np.ndarray) -> np.ndarray:
        if not self.offset:
            return np.log2(values)
        return np.arcsinh(values / self.offset) / np.log(2) + np.log2(self.offset / 2)

    def inverse(self, values: np.ndarray) -> np.ndarray:
        power = np.exp2(np.clip(values, -LARGEST_EXPONENT, LARGEST_EXPONENT))
        return power - self.offset**2 / (4 * power)

    def log_slope(self, values: np.ndarray) -> np.ndarray:
        return -np.log(np.hypot(values, self.offset) * np.log(2))


@dataclass(frozen=True)
class Logit:
    """log2(p/(1 − p)), which for methylation is the M-value. p is the value's share of the `whole`, 1 or 100.

    If any share is exactly 0 or 1, all are first squeezed to lie `margin` inside those.
    """

    whole: float
    margin: float
    name: ClassVar[str] = "logit"

    @classmethod
    def for_values(cls, observed: np.ndarray, whole: float) -> Self:
        distances = np.minimum(observed, whole - observed) / whole
        if distances.min() > 0:
            return cls(whole, 0.0)
        return cls(whole, LOGIT_MARGIN * float(np.min(distances, where=distances > 0, initial=0.5)))

    def cannot_take(self, values: np.ndarray) -> np.ndarray:
        return (values < 0) | (values > self.whole)

    def forward(self, values: np.ndarray) -> np.ndarray:
        return special.logit(self._squeezed(values)) / np.log(2)

    def inverse(self, values: np.ndarray) -> np.ndarray:
        squeezed = special.expit(np.maximum(values, -LARGEST_EXPONENT) * np.log(2))
        return self.whole * (squeezed - self.margin) / (1 - 2 * self.margin)

    def log_slope(self, values: np.ndarray) -> np.ndarray:
        squeezed = self._squeezed(values)
        return np.log((1 - 2 * self.margin) / (self.whole * squeezed * (1 - squeezed) * np.log(2)))

    def _squeezed(self, values: np.ndarray) -> np.ndarray:
        squeezed = self.margin + (1 - 2 * self.margin) * values / self.whole
        return np.clip(squeezed, TINY, np.nextafter(1, 0))


@dataclass(frozen=True, eq=False)
class PartlyLog:
    """The logarithm of the positive features, in a table that also has signed ones. `logged` broadcasts to it."""

    log: Log
    logged: np.ndarray
    name: ClassVar[str] = "log2 where a feature is positive"

    def cannot_take(self, values: np.ndarray) -> np.ndarray:
        return self.logged & self.log.cannot_take(values)

    def forward(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.logged, self.log.forward(np.where(self.logged, values, 1)), values)

    def inverse(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.logged, self.log.inverse(values), values)


Uniform = Linear | Log | Logit
Transform = Uniform | PartlyLog


def may_be_logged(observed: np.ndarray) -> bool:
    return not _is_signed(observed) and bool(observed.max() > max(observed.min(), 0))


def choose_transform(values: np.ndarray, symmetric: bool) -> Transform:
    """One for the whole matrix, unless the lines of its short side are features of different sorts."""
    turn = Turn.to_wide(values.shape)
    lines = turn(values)
    if symmetric or lines.shape[1] < LONG_LINE:
        return _choose_uniform(values)
    observed = [line[~np.isnan(line)] for line in lines]
    is_other = np.array([len(line) >= LONG_LINE and (are_grades(line) or _is_signed(line)) for line in observed])
    is_long = np.array([len(line) >= LONG_LINE for line in observed])
    if not (is_other.any() and (is_long & ~is_other).any()):
        return _choose_uniform(values)
    of_the_rest = _choose_uniform(lines[~is_other])
    if isinstance(of_the_rest, Log):
        return PartlyLog(of_the_rest, turn(~is_other[:, None]))
    return Linear()


def _is_signed(observed: np.ndarray) -> bool:
    return bool(np.mean(observed < 0) > MOST_NEGATIVE_SHARE)


def _choose_uniform(values: np.ndarray) -> Uniform:
    """The transform that the values' range suggests, unless another that they allow fits clearly better.

    This is Box and Cox's comparison (J R Stat Soc B 26, 1964): the likelihood of the original values, under a simple
    model of the transformed ones.
    """
    observed = values[~np.isnan(values)]
    if not may_be_logged(observed) or are_grades(observed):
        return Linear()
    log = Log.for_values(observed)
    candidates: list[Uniform] = [Linear()]
    low, high = np.quantile(observed, [0.01, 0.99])
    if high > LEAST_RATIO_TO_LOG * low:
        candidates.append(log)
    suggested: Uniform = Linear()
    if log in candidates and _look_like_intensities(values):
        suggested = log
    # Values that never come near 1 show no sign of a bound there.
    whole = whole_of(observed)
    if whole and np.quantile(observed, 0.999) > NEAR_ONE * whole:
        logit = Logit.for_values(observed, whole)
        candidates.append(logit)
        if low < NEAR_ZERO * whole:
            suggested = logit

    sample = _sample(values)
    if np.count_nonzero(~np.isnan(sample)) < FEWEST_TO_COMPARE:
        return suggested
    likelihoods = {transform: log_likelihood(sample, transform) for transform in candidates}
    likelihoods[suggested] += CLEARLY_BETTER
    return max(candidates, key=likelihoods.__getitem__)


def _look_like_intensities(values: np.ndarray) -> bool:
    """Whether the positive values span a wide range and are skewed to the right, apart from their columns' units."""
    wide = Turn.to_tall(values.shape)(np.where(values > 0, values, np.nan)).T
    relative = wide / row_medians(wide)
    positive = relative[~np.isnan(wide)]
    low, median, high = np.quantile(positive, [0.1, 0.5, 0.9])
    return robust_sd(np.log2(positive)) > WIDE_LOG_SPREAD and high - median > RIGHT_SKEW * (median - low)


def _sample(values: np.ndarray) -> np.ndarray:
    """A tall part of the matrix."""
    tall = Turn.to_tall(values.shape)(values)
    row_step, column_step = np.ceil(np.divide(tall.shape, SAMPLE_SHAPE)).astype(int)
    return tall[::row_step, ::column_step]


def log_likelihood(values: np.ndarray, transform: Uniform) -> float:
    """For each entry, under levels plus a few components, with Laplace errors whose spread is a row's × a column's.

    The least and greatest values are left out. They are often tied, and a density has no bound at a tie.
    """
    errors = np.abs(_residuals(transform.forward(values)))
    counted = ~np.isnan(values) & (values > np.nanmin(values)) & (values < np.nanmax(values))
    if not counted.any():
        return 0.0
    slopes = np.exp(transform.log_slope(values[counted]))
    # In the values' own units, and no less than their precision, so that a constant line fits equally under all.
    spreads = _two_way_spreads(errors)[counted] / slopes + PRECISION * np.abs(values[counted])
    return float(-np.mean(np.log(spreads) + errors[counted] / slopes / spreads))


def _residuals(values: np.ndarray) -> np.ndarray:
    """What is left by the medians of the lines, and by the leading components of the rest in its lines' own units."""
    # Features in different units may be on either axis, so both orders are tried.
    by_order = [_after_medians(values), _after_medians(values.T).T]
    centred = min(by_order, key=lambda residuals: np.nanmean(np.log(_two_way_spreads(np.abs(residuals)) + TINY)))
    spreads = _two_way_spreads(np.abs(centred)) + TINY
    standardized = centred / spreads
    components = min(MOST_COMPONENTS, values.shape[1] // SIDE_PER_COMPONENT)
    low_rank = np.zeros(values.shape)
    if components:
        for _ in range(FILL_ROUNDS):
            filled = np.where(np.isnan(values), low_rank, standardized)
            axes = np.linalg.eigh(filled.T @ filled).eigenvectors[:, -components:]
            low_rank = filled @ axes @ axes.T
    return (standardized - low_rank) * spreads


def _after_medians(values: np.ndarray) -> np.ndarray:
    """Less each row's median, and then each column's in units of its rows' spreads."""
    centred = values - row_medians(values)
    spreads = _mean_of_rows(np.abs(centred)) + TINY
    return centred - spreads * row_medians((centred / spreads).T).T


def _mean_of_rows(values: np.ndarray) -> np.ndarray:
    counts = np.sum(~np.isnan(values), axis=1, keepdims=True)
    return np.nansum(values, axis=1, keepdims=True) / np.maximum(counts, 1)


def _two_way_spreads(errors: np.ndarray) -> np.ndarray:
    """For each entry, its row's mean error times its column's relative one."""
    columns = _mean_of_rows(errors.T).T + TINY
    for _ in range(SPREAD_ROUNDS):
        rows = _mean_of_rows(errors / columns)
        rows = np.where(rows > 0, rows, np.median(rows) + TINY)
        columns = _mean_of_rows((errors / rows).T).T + TINY
    return rows * columns
