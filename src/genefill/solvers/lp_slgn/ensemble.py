"""An ensemble of LP-SLGN networks, which only ranks edges."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.lp_slgn.engines import Programs
from genefill.solvers.lp_slgn.regressions import Regressions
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


@dataclass(frozen=True)
class Ensemble:
    """The mean of many LP-SLGN networks, with each regulator's edges scaled up by how much it regulates.

    Each of the `members` sees a random half of the samples, standardised. Each regulator j is weakened by a factor
    uⱼ drawn from [0.3, 1], so that correlated ones take turns. For each gene y, and A = 0.25, 0.5 and 1, it solves::

        minimise Σᵢ|yᵢ − Σⱼ wⱼuⱼxᵢⱼ|   subject to   ‖w‖₁ ≤ A

    With M the mean of those weights, the edge from j to k is ``Mⱼₖ·(Σₗ Mⱼₗ²)^hub_power``.

    Args:
        members: The number of half-samples.
        hub_power: A pair's weights are nearly equal in both directions, and this gives the edge to the gene that
            has many others. 0 leaves the mean as it is.
        dynamic: Predict each sample from the one before it in its time series.

    Example:
        >>> import genefill, numpy as np
        >>> a, b = np.random.default_rng(0).normal(size=(2, 12))
        >>> fit = genefill.fit(np.c_[a, b, 0.8 * a], solver="lp_slgn_ensemble", members=10)
        >>> int(np.asarray(fit.network)[:, 2].argmax())
        0

    Reference: Bhadra, Bhattacharyya, Chandra and Mian, Algorithms Mol Biol 4, 2009.

    The paper proposes an ensemble over the bound alone. The half-samples and the weakening are the randomised lasso
    of Meinshausen and Bühlmann, 2010.
    """

    members: Count = 100
    hub_power: NonNegative = 0.75
    dynamic: bool = False

    kinds = ("expression",)
    outputs = ("network",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        require_dense_network(problem)
        data = Regressions.of(problem, self.dynamic)
        programs = Programs("jax", positive=False)
        rng = generator(problem.seed, "ensemble")

        network = np.zeros((len(data.genes), len(data.genes)))
        for _ in progress(range(self.members), "ensemble", self.members):
            edges = _member(data, programs, rng)
            network[data.regulators[edges.col], data.genes[edges.row]] += edges.data
        network /= self.members * len(BOUNDS)
        np.fill_diagonal(network, 0)
        network *= np.sum(network**2, axis=1, keepdims=True) ** self.hub_power
        return Fit(network=network, diagnostics={"handed_to_cvxpy": programs.handed_over})


def _member(data: Regressions, programs: Programs, rng: np.random.Generator) -> sparse.coo_array:
    """One member's targets × predictors weights, summed over the bounds."""
    observations = len(data.targets)
    half = rng.permutation(observations)[: max(observations // 2, FEWEST_SAMPLES)]
    scaled = data.scaled(standardize=True, training=half)
    weakened = scaled.x[half] * rng.uniform(WEAKNESS, 1, len(data.regulators))
    return sparse.coo_array(sum(programs.solve(weakened, scaled.y[half], data.own, BOUNDS)))
