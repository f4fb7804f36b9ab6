"""Methods that only rank edges: an ensemble of LP-SLGN networks, and correlation as its control."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.solvers.lp_slgn.engines import Programs
from genefill.solvers.lp_slgn.regressions import Regressions
from genefill.support.options import Count, NonNegative
from genefill.support.progress import progress
from genefill.support.randomness import generator
from genefill.support.resources import require_memory

BOUNDS, WEAKEST = (0.25, 0.5, 1.0), 0.3


@dataclass(frozen=True)
class Correlation:
    """Pearson's r between each pair of genes, or with `dynamic` between one and the other a step later."""

    dynamic: bool = False

    kinds = ("expression",)
    outputs = ("network",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        require_memory(32 * problem.shape[1] ** 2, "a dense network", "keep fewer genes")
        data = Regressions.of(problem, self.dynamic)
        x, y, *_ = data.scaled(True)
        return Fit(network=data.in_order(x.T @ np.nan_to_num(y) / len(x)))


@dataclass(frozen=True)
class Ensemble:
    """The mean of many LP-SLGN networks, with each regulator's edges scaled up by how much it regulates.

    Each member sees a random half of the samples, and regulators weakened at random so that correlated ones
    take turns (the randomised lasso of Meinshausen and Bühlmann, 2010). It is solved for three bounds.

    Args:
        hub_power: A regulator's edges are multiplied by their sum of squares to this power. A pair's weights
            are near equal in both directions, and this gives the edge to the gene that has many others.
        dynamic: Predict each sample from the one before it in its time series.

    Reference: Bhadra et al., Algorithms Mol Biol 4, 2009, propose an ensemble over the bound alone.
    """

    members: Count = 100
    hub_power: NonNegative = 0.75
    dynamic: bool = False

    kinds = ("expression",)
    outputs = ("network",)
    oriented = True

    def fit(self, problem: Problem) -> Fit:
        require_memory(32 * problem.shape[1] ** 2, "a dense network", "keep fewer genes")
        data, programs = Regressions.of(problem, self.dynamic), Programs("jax", positive=False)
        rng, total = generator(problem.seed, "ensemble"), np.zeros((len(data.genes), len(data.regulators)))
        for _ in progress(range(self.members), "ensemble", self.members):
            rows = rng.permutation(len(data.samples))[: max(len(data.samples) // 2, 3)]
            x, y = data.scaled(True, rows)[:2]
            weakened = x[rows] * rng.uniform(WEAKEST, 1, x.shape[1])
            edges = sparse.coo_array(sum(programs.solve(weakened, y[rows], data.own, BOUNDS)))
            total[edges.coords] += edges.data
        network = data.in_order(total.T / (self.members * len(BOUNDS)))
        network *= np.sum(network**2, axis=1, keepdims=True) ** self.hub_power
        return Fit(network=network, diagnostics={"handed_to_cvxpy": programs.handed_over})
