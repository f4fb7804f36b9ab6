"""Genes whose rate in a group of cells is not what the cells' states predict, such as one that is off there."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from genefill.data.blocks import row_blocks

CLEAR_DEVIANCE = 16
"""Four standard errors. Chance differences, spread over a whole group, would become false calls."""
PRIOR_COUNT = 0.5
"""Jeffreys' prior, which keeps the rate of a gene that is off just above zero."""


class GroupRates(NamedTuple):
    """`factors` is groups × genes. Its last row is for the cells that are in no group, whose number is −1."""

    groups: np.ndarray
    factors: np.ndarray

    def of(self, cells: np.ndarray) -> np.ndarray:
        return self.factors[self.groups[cells]]


def group_rates(
    counts: sparse.csr_array, groups: np.ndarray, predict: Callable[[np.ndarray], np.ndarray], dispersion: np.ndarray
) -> GroupRates:
    """A group's count of a gene over the predicted one where they clearly differ, and else 1."""
    factors = np.ones((groups.max() + 2, counts.shape[1]), np.float32)
    for group in np.unique(groups[groups >= 0]):
        cells = np.flatnonzero(groups == group)
        observed = counts[cells].sum(axis=0, dtype=float)
        blocks = row_blocks((len(cells), counts.shape[1]))
        predicted = sum(predict(cells[block]).sum(axis=0, dtype=float) for block in blocks)
        overdispersion = 1 + dispersion * predicted / len(cells)
        is_clear = 2 * special.kl_div(observed, predicted) > CLEAR_DEVIANCE * overdispersion
        factors[group] = np.where(is_clear, (observed + PRIOR_COUNT) / (predicted + PRIOR_COUNT), 1)
    return GroupRates(groups, factors)
