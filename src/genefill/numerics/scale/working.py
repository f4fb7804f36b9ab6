"""Take a matrix to its working scale, and estimates back to its own units and bounds."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from genefill.numerics.scale.bounds import Bounds, natural_bounds, whole_of
from genefill.numerics.scale.outliers import find_outliers
from genefill.numerics.scale.transforms import Linear, Log, Logit, PartlyLog, Transform, choose_transform, may_be_logged
from genefill.numerics.scale.units import Units, find_units
from genefill.support.errors import Refusal

Scale = Literal["auto", "linear", "log", "logit"]

FEW_SLIPS = 5
SLIPS_SHARE = 0.002
"""Outliers are few up to this number, or in a large matrix up to this share."""


@dataclass(frozen=True, eq=False)
class WorkingScale:
    """A transform, followed by a change of units for the lines that need one.

    Attributes:
        outliers: True for the observed values that are too extreme to learn from.
        bounds: The natural ones of the values, such as 0 and 1 for proportions.
    """

    transform: Transform
    units: Units
    outliers: np.ndarray
    bounds: Bounds

    @classmethod
    def of(cls, values: np.ndarray, symmetric: bool, scale: Scale = "auto") -> Self:
        """Chosen from the observed values alone. All of a symmetric map is in one unit."""
        transform = _transform_for(_without_slips(values), symmetric, scale)
        is_impossible = transform.cannot_take(values)
        transformed = transform.forward(np.where(is_impossible, np.nan, values))
        units = Units.common(values.shape) if symmetric else find_units(transformed)
        outliers = is_impossible | find_outliers(units.scaling.standardize(transformed))
        if symmetric:
            outliers |= outliers.T
        return cls(transform, units, outliers, natural_bounds(np.where(outliers, np.nan, values), symmetric))

    def forward(self, values: np.ndarray) -> np.ndarray:
        """A whole matrix on the working scale. An estimate that the transform can't take is moved to the bound."""
        possible = np.where(self.transform.cannot_take(values), np.clip(values, *self.bounds), values)
        return self.units.scaling.standardize(self.transform.forward(possible))

    def without_outliers(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.outliers, np.nan, values)

    def restore(self, working: np.ndarray) -> np.ndarray:
        """A whole matrix in the input's units, and within its bounds."""
        values = self.transform.inverse(self.units.scaling.restore(working))
        lowest = np.where(_stays_positive(self.transform), 0, self.bounds.lowest)
        return np.clip(values, lowest, self.bounds.highest)


def _without_slips(values: np.ndarray) -> np.ndarray:
    """A few gross outliers must not sway the choice of the scale. Many are a long tail, which should."""
    observed = values[~np.isnan(values)]
    if not may_be_logged(observed):
        return values
    outliers = find_outliers(values)
    if outliers.sum() > max(FEW_SLIPS, SLIPS_SHARE * len(observed)):
        return values
    return np.where(outliers, np.nan, values)


def _transform_for(values: np.ndarray, symmetric: bool, scale: Scale) -> Transform:
    if scale == "auto":
        return choose_transform(values, symmetric)
    if scale == "linear":
        return Linear()
    observed = values[~np.isnan(values)]
    if scale == "log":
        return Log.for_values(observed)
    whole = whole_of(observed)
    if whole is None:
        span = f"{observed.min():.3g} to {observed.max():.3g}"
        raise Refusal(f"the logit scale is for proportions between 0 and 1, and these values run from {span}")
    return Logit.for_values(observed, whole)


def _stays_positive(transform: Transform) -> np.ndarray | bool:
    """Where the inverse is above zero by itself, so that an estimate needs no floor."""
    if isinstance(transform, PartlyLog):
        return transform.logged & _stays_positive(transform.log)
    if isinstance(transform, Log):
        return not transform.offset
    return isinstance(transform, Logit) and not transform.margin
