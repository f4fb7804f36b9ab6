"""An ensemble of LP-SLGN networks, which only ranks edges."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.lp_slgn.engines import Programs
from genefill.solvers.lp_slgn.regressions import Regressions
from genefill.solvers.lp_slgn.responses import excess_kurtosis, responses
from genefill.solvers.regulation import require_dense_network
from genefill.support.options import Count, NonNegative
from genefill.support.progress import progress
from genefill.support.randomness import generator

BOUNDS = (0.25, 0.5, 1.0)
"""Each member is solved for these bounds. Chosen with DREAM4's multifactorial gold standards in view."""
WEAKNESS = 0.3
"""The least factor that a regulator is multiplied by: the randomised lasso's α. Chosen on the same data."""
FEWEST_SAMPLES = 3
"""A member sees at least this many samples. With two, every standardised gene is the same but for its sign."""
MOST_SAMPLES = 50
"""A member sees at most this many, since the programs' time grows steeply with their samples."""
CLEAR_KURTOSIS = 0.5
"""From this excess kurtosis on, the responses count in full. In Gaussian data they would only add noise."""
LEAST_CREDIT = 0.05
"""An edge that no member found still gets this much of a typical weight, so that its response ranks it."""


@dataclass(frozen=True)
class Ensemble:
    """The mean of many LP-SLGN networks, weighted by each gene's response to a perturbed regulator.

    Each of the `members` sees a random half of the samples, or 50 at most, standardised. Each regulator j is
    weakened by a factor uⱼ drawn from [0.3, 1], so that correlated ones take turns. For each gene y, and A = 0.25,
    0.5 and 1, it solves::

        minimise Σᵢ|yᵢ − Σⱼ wⱼuⱼxᵢⱼ|   subject to   ‖w‖₁ ≤ A

    M is the mean of those weights, scaled to a root mean square of 1. Rⱼₖ is the z-score of gene k in the samples
    that perturb j, or where j is lowest. With κ the values' excess kurtosis, the edge from j to k is::

        Sⱼₖ·(Σₗ Sⱼₗ²)^hub_power,   where   |Sⱼₖ| = |Rⱼₖ|^p·(|Mⱼₖ| + κ + 0.05)

    S has the sign of M + R. The power p is min(2κ, 1), or 1 if the perturbed genes are known.
    So the regressions choose the edges in Gaussian data, and count for less the more that a few samples stand out.

    Args:
        members: The number of subsamples.
        hub_power: A pair's weights are nearly equal in both directions, and this gives the edge to the gene that
            has many others. 0 leaves S as it is.
        dynamic: Predict each sample from the one before it in its time series. ``None`` does so if there are series.

    Example:
        >>> import genefill, numpy as np
        >>> a, b = np.random.default_rng(0).normal(size=(2, 12))
        >>> fit = genefill.fit(np.c_[a, b, 0.8 * a], solver="lp_slgn_ensemble", members=10)
        >>> int(np.asarray(fit.network)[:, 2].argmax())
        0

    Reference: Bhadra, Bhattacharyya, Chandra and Mian, Algorithms Mol Biol 4, 2009.

    The paper proposes an ensemble over the bound alone. The subsamples and the weakening are the randomised lasso
    of Meinshausen and Bühlmann, 2010.
    """

    members: Count = 100
    hub_power: NonNegative = 0.5
    dynamic: bool | None = None

    kinds = ("expression",)
    outputs = ("network",)
    oriented = True
    uses_perturbed = True

    def fit(self, problem: Problem) -> Fit:
        require_dense_network(problem)
        dynamic = problem.series is not None if self.dynamic is None else self.dynamic
        data = Regressions.of(problem, dynamic)
        perturbed_regulators = None
        if problem.perturbed is not None:
            # A perturbed gene no longer follows its regulators, so there it predicts others but isn't predicted.
            data = replace(data, values=np.where(problem.perturbed[:, data.genes], np.nan, data.values))
            perturbed_regulators = problem.perturbed[np.ix_(data.pairs.predictor_rows, data.regulators)]
        programs = Programs("jax", positive=False)
        scaled = data.scaled(standardize=True)
        kurtosis = excess_kurtosis(scaled.x)
        response_power = 1.0 if problem.perturbed is not None else min(kurtosis / CLEAR_KURTOSIS, 1)

        weights = self._mean_weights(data, programs)
        network = np.zeros_like(weights)
        network[np.ix_(data.regulators, data.genes)] = responses(scaled.x, scaled.y, perturbed_regulators)
        for block in row_blocks(network.shape):
            strengths = np.abs(network[block]) ** response_power * (np.abs(weights[block]) + kurtosis + LEAST_CREDIT)
            network[block] = np.sign(network[block] + weights[block]) * strengths
        np.fill_diagonal(network, 0)
        network *= np.sum(network**2, axis=1, keepdims=True) ** self.hub_power
        return Fit(network=network, diagnostics={"handed_to_cvxpy": programs.handed_over})

    def _mean_weights(self, data: Regressions, programs: Programs) -> np.ndarray:
        """M, as the problem's genes × genes."""
        rng = generator(data.seed, "ensemble")
        weights = np.zeros((len(data.genes), len(data.genes)))
        for _ in progress(range(self.members), "ensemble", self.members):
            edges = _member(data, programs, rng)
            weights[data.regulators[edges.col], data.genes[edges.row]] += edges.data
        np.fill_diagonal(weights, 0)
        root_mean_square = np.linalg.norm(weights) / np.sqrt(len(data.regulators) * len(data.genes))
        return weights / (root_mean_square or 1)


def _member(data: Regressions, programs: Programs, rng: np.random.Generator) -> sparse.coo_array:
    """One member's targets × predictors weights, summed over the bounds."""
    observations = len(data.targets)
    seen = rng.permutation(observations)[: np.clip(observations // 2, FEWEST_SAMPLES, MOST_SAMPLES)]
    scaled = data.scaled(standardize=True, training=seen)
    weakened = scaled.x[seen] * rng.uniform(WEAKNESS, 1, len(data.regulators))
    return sparse.coo_array(sum(programs.solve(weakened, scaled.y[seen], data.own, BOUNDS)))
