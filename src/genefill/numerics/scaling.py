"""Standardise values that have holes, and bring estimates back to their units."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Scaling:
    """A centre and a spread. Each is a number, or an array that broadcasts to the values."""

    center: Any
    spread: Any

    @classmethod
    def overall(cls, values: np.ndarray) -> Self:
        """The mean and standard deviation of all observed values. Constant values get a spread of 1."""
        observed = values[~np.isnan(values)]
        return cls(observed.mean(), observed.std() or 1.0)

    @classmethod
    def about(cls, center: np.ndarray, values: np.ndarray) -> Self:
        """A given centre for each entry, and the root mean square of the observed values about it."""
        deviations = (values - center)[~np.isnan(values)]
        return cls(center, float(np.sqrt(np.mean(deviations**2))) or 1.0)

    @classmethod
    def by_largest_deviation(cls, center: np.ndarray, values: np.ndarray) -> Self:
        """A given centre for each entry, and the spread that brings every observed value within ±1 of it."""
        deviations = values - center
        highest = np.fmax.reduce(deviations, axis=None)
        lowest = np.fmin.reduce(deviations, axis=None)
        return cls(center, float(max(highest, -lowest)) or 1.0)

    @classmethod
    def by_column(cls, values: np.ndarray) -> Self:
        """Each column's mean and standard deviation. A constant column keeps its value exactly, with a spread of 1."""
        count = np.maximum(np.sum(~np.isnan(values), axis=0), 1)
        lowest = np.fmin.reduce(values)
        highest = np.fmax.reduce(values)
        mean = np.where(lowest == highest, lowest, np.nansum(values, axis=0) / count)
        spread = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / count)
        return cls(mean, np.where(spread > 0, spread, 1))

    def standardize(self, values: np.ndarray) -> np.ndarray:
        return (values - self.center) / self.spread

    def restore(self, standardized: np.ndarray) -> np.ndarray:
        return self.center + self.spread * standardized
