"""Real values as the nonnegative matrix that NNSCB factorises, and back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genefill.support.errors import Refusal

LARGEST_RATIO = 1e9
"""No expression ratio is as large as this, so values that imply one aren't log ratios."""


@dataclass(frozen=True, eq=False)
class Parts:
    """A gene with the ratio r has an up part, max(r − 1, 0), and a down part, max(1/r − 1, 0).

    A signed score s has the parts max(s, 0) and max(−s, 0). Other nonnegative data are their own single part.

    Attributes:
        values: Samples × parts × genes, in float32, divided by `scale`.
        scale: The root mean square of the parts.
        log_base: The base of the log ratios, or ``None`` if the data aren't such.
    """

    values: np.ndarray
    scale: float
    log_base: float | None

    @classmethod
    def of(cls, values: np.ndarray, log_base: float | None) -> Self:
        if log_base is not None:
            parts = _up_and_down(values, log_base)
        elif np.nanmin(values) < 0:
            parts = _by_sign(values)
        else:
            parts = values[:, None]
        scale = float(np.sqrt(np.nanmean(parts**2))) or 1.0
        return cls((parts / scale).astype(np.float32), scale, log_base)

    @property
    def per_gene(self) -> int:
        return self.values.shape[1]

    def matrix(self, genes: np.ndarray) -> np.ndarray:
        """The paper's X for some genes: a row per sample, with all the up parts and then all the down parts."""
        return self.values[:, :, genes].reshape(len(self.values), -1)

    def by_part(self, matrix: np.ndarray) -> np.ndarray:
        """A matrix with the columns of X, as rows × parts × genes."""
        return matrix.reshape(len(matrix), self.per_gene, -1)

    def restore(self, fitted: np.ndarray) -> np.ndarray:
        """An array like `values` as samples × genes, in the data's units."""
        net = up_less_down(fitted.astype(np.float64) * self.scale)
        if self.log_base is None:
            return net
        return np.sign(net) * np.log1p(np.abs(net)) / np.log(self.log_base)


def up_less_down(parts: np.ndarray) -> np.ndarray:
    """Rows × parts × genes as one signed value for each row and gene."""
    if parts.shape[1] == 1:
        return parts[:, 0]
    return parts[:, 0] - parts[:, 1]


def _up_and_down(log_ratios: np.ndarray, log_base: float) -> np.ndarray:
    largest = np.nanmax(np.abs(log_ratios))
    if largest * np.log(log_base) > np.log(LARGEST_RATIO):
        raise Refusal(f"values up to {largest:.3g} can't be log ratios; give those, or nonnegative data")
    return np.expm1(np.log(log_base) * _by_sign(log_ratios))


def _by_sign(values: np.ndarray) -> np.ndarray:
    return np.stack([values, -values], axis=1).clip(min=0)
