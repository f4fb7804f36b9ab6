"""Local least squares."""

from dataclasses import dataclass

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.neighbours import Neighbours, nearest
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.baselines.pooling import Votes, pooled
from genefill.support.options import Count, Positive

SMALLEST_RIDGE = 1e-6
"""Keeps the regression of a gene with no entries, or no neighbours, solvable."""
BLOCK_ENTRIES = 1 << 19
"""The neighbours' profiles are gathered this many entries at a time, so that they stay in the processor's cache."""


@dataclass(frozen=True)
class LLS:
    """Each gene regressed on its most correlated genes, whose gaps are filled by their means first.

    With w a gene's centred profile, and the rows of A those of the k genes that have the largest |r| with it::

        x minimises ‖Aᵀx − w‖² over the gene's observed entries, plus ρ·(A's mean square there)·‖x‖²
        estimate = the gene's mean + Aᵀx

    Args:
        neighbours: The number k of correlated genes that each gene is regressed on.
        ridge: ρ, the weight of the penalty in entries. Without one, the fit of a thinly measured gene now and
            then blows up.
        rounds: The number of regressions in turn. Each after the first fills the gaps with the last one's estimate,
            and finds the neighbours anew.

    Example:
        >>> import genefill
        >>> table = [[1, 2], [2, 4], [float("nan"), 6], [4, 8], [5, 10]]
        >>> round(float(genefill.complete(table, solver="lls")[2, 0]), 1)
        3.0

    Reference: Kim, Golub and Park, Bioinformatics 21, 2005.

    Unlike the paper, it has the ridge, and on a map both genes' predictions are averaged.
    """

    neighbours: Count = 20
    ridge: Positive = 5.0
    rounds: Count = 1

    kinds = REAL_VALUED
    outputs = ("estimate",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=pooled(problem, self._vote))

    def _vote(self, profiles: np.ndarray) -> Votes:
        observed = ~np.isnan(profiles)
        counts = observed.sum(axis=1, keepdims=True, dtype=np.float32)
        means = np.nansum(profiles, axis=1, keepdims=True) / np.maximum(counts, 1)
        centred = np.nan_to_num(profiles - means)

        predicted = self._regress(centred, centred, observed, nearest(profiles, self.neighbours, "strength"))
        for _ in range(self.rounds - 1):
            filled = np.where(observed, centred, predicted)
            predicted = self._regress(centred, filled, observed, nearest(filled, self.neighbours, "strength"))

        # A gene with no entries gets no vote, and any other gets one.
        weight = np.broadcast_to((counts > 0).astype(np.float32), profiles.shape)
        return Votes(total=(means + predicted) * weight, weight=weight)

    def _regress(
        self, targets: np.ndarray, filled: np.ndarray, observed: np.ndarray, neighbours: Neighbours
    ) -> np.ndarray:
        """Predict each row of `targets`, which is zero in its holes, from its neighbours' rows of `filled`."""
        per_gene = neighbours.positions.shape[1]
        counts = np.maximum(observed.sum(axis=1, dtype=np.float32), 1)
        identity = np.eye(per_gene, dtype=np.float32)
        predicted = np.empty_like(filled)
        for genes in row_blocks((len(filled), per_gene * filled.shape[1]), BLOCK_ENTRIES):
            predictors = filled[neighbours.positions[genes]]  # genes × neighbours × samples
            predictors[np.isinf(neighbours.similarity[genes])] = 0  # These only pad out too few neighbours.
            gram = (predictors * observed[genes, None]) @ predictors.mT
            mean_square = np.trace(gram, axis1=1, axis2=2) / counts[genes] / per_gene
            gram += (self.ridge * mean_square + SMALLEST_RIDGE)[:, None, None] * identity
            coefficients = np.linalg.solve(gram, predictors @ targets[genes, :, None])
            predicted[genes] = (coefficients.mT @ predictors)[:, 0]
        return predicted


@dataclass(frozen=True)
class IteratedLLS(LLS):
    """`LLS` repeated on the filled matrix.

    Its equations are those of `LLS`. From the second round on, A's gaps hold the last round's Aᵀx.

    Args:
        neighbours, ridge: As in `LLS`.
        rounds: The number of regressions in turn.

    Reference: Cai, Heydari and Lin, J Bioinform Comput Biol 4, 2006.

    Unlike the paper, it has the ridge, and every gene has the same number of neighbours.
    """

    rounds: Count = 3
