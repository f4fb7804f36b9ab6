"""Local least squares."""

from dataclasses import dataclass

import numpy as np

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.neighbours import nearest
from genefill.solvers.base import REAL_VALUED
from genefill.solvers.baselines.pooling import pooled
from genefill.support.options import Count, Positive


@dataclass(frozen=True)
class LLS:
    """Each gene regressed on its most correlated genes, whose gaps are filled by their means first.

    Args:
        ridge: The weight of a penalty on the coefficients, in entries. Without one, the fit of a thinly
            measured gene now and then blows up.
        rounds: Each after the first fills the gaps with the last one's estimate.

    Reference: Kim, Golub and Park, Bioinformatics 21, 2005. On a map, both genes' predictions are averaged.
    """

    neighbours: Count = 20
    ridge: Positive = 5.0
    rounds: Count = 1

    kinds = REAL_VALUED
    outputs = ("estimate",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        return Fit(estimate=pooled(problem, self._votes))

    def _votes(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen = ~np.isnan(profiles)
        counts = seen.sum(axis=1, keepdims=True, dtype=np.float32)
        means = np.nansum(profiles, axis=1, keepdims=True) / np.maximum(counts, 1)
        targets = filled = np.nan_to_num(profiles - means)
        for done in range(self.rounds):
            positions, strength = nearest(filled if done else profiles, self.neighbours, "strength")
            predicted = np.empty_like(filled)
            for block in row_blocks((len(filled), positions.shape[1] * filled.shape[1]), 1 << 19):
                others = filled[positions[block]] * np.isfinite(strength[block, :, None])
                gram = (others * seen[block, None]) @ others.transpose(0, 2, 1)
                scale = np.trace(gram, axis1=1, axis2=2) / np.maximum(counts[block, 0], 1) / gram.shape[1]
                gram += (self.ridge * scale + 1e-6)[:, None, None] * np.eye(gram.shape[1], dtype=np.float32)
                coefficients = np.linalg.solve(gram, others @ targets[block, :, None])
                predicted[block] = (coefficients.transpose(0, 2, 1) @ others)[:, 0]
            filled = np.where(seen, targets, predicted)
        weight = np.broadcast_to(np.sign(counts), profiles.shape)
        return (means + predicted) * weight, weight


@dataclass(frozen=True)
class IteratedLLS(LLS):
    """`LLS` repeated on the filled matrix. Reference: Cai, Heydari and Lin, J Bioinform Comput Biol 4, 2006."""

    rounds: Count = 3
