"""McImpute's nuclear variant as the paper states it: float64, and a full SVD at every step.

The constants are written out here, and not imported, so that a change to the solver's own fails a test.
"""

from typing import NamedTuple

import numpy as np

MAJORISER = 1.1
COOLING = 0.7
LAST_PENALTY_SHARE = 1e-4
STEPS_PER_STAGE = 20
TOLERANCE = 1e-4


class Prepared(NamedTuple):
    logs: np.ndarray  # the paper's Y
    kept_genes: np.ndarray
    size_factors: np.ndarray


def prepare(counts):
    """Keep the genes with 3 reads in 3 cells, scale the cells to the median library size, and take logs."""
    kept = (counts >= 3).sum(axis=0) >= 3
    sizes = counts[:, kept].sum(axis=1, keepdims=True, dtype=float)
    factors = sizes / np.median(sizes)
    return Prepared(np.log2(1 + counts[:, kept] / factors), kept, factors)


def nuclear(y, floor=0):
    """The completed values, whose holes are the zeros. LAPACK is faster on a tall matrix, so a wide one is turned."""
    if y.shape[0] < y.shape[1]:
        return nuclear(np.ascontiguousarray(y.T), floor).T

    def residual(x):
        return np.where(y != 0, y - x, 0)

    x = np.zeros_like(y)
    objective = np.linalg.norm(y)
    penalty = COOLING * np.abs(y).max()
    last_penalty = LAST_PENALTY_SHARE * penalty
    while penalty > last_penalty:
        for _ in range(STEPS_PER_STAGE):
            u, s, vt = np.linalg.svd(x + residual(x) / MAJORISER, full_matrices=False)
            shrunk = np.maximum(s - penalty / (2 * MAJORISER), 0)
            x = np.maximum((u * shrunk) @ vt, floor)
            previous = objective
            objective = np.linalg.norm(residual(x)) + penalty * np.abs(x).sum()
            if abs(objective - previous) < TOLERANCE * (objective + previous):
                break
        penalty *= COOLING
    return x
