"""A low-rank model of counts on a graph of cells, with a negative binomial likelihood. It stays sparse."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from genefill import validation
from genefill.data.blocks import Lazy, row_blocks
from genefill.data.counts import normalised
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.numerics.neighbours import graph_of, nearest_cells
from genefill.numerics.spectral import principal_axes
from genefill.support.options import Count
from genefill.support.randomness import generator
from genefill.support.resources import require_memory

ANCHORS = 12_000
"""Axes are learnt on, and neighbours looked for among, this many cells. So time is linear in cells."""
CLEAR_GENE, CLEAR_LOADING = 4.0, 2.5
"""In standard errors. Chance loadings, however small, would turn into false calls of differential expression."""
Z_90, SMOOTHINGS, LEAST_DISPERSION = 1.645, 3, 0.005


@dataclass(frozen=True)
class CountModel:
    """Each cell's expected counts, given its own counts and those of cells like it.

    A cell's state is its principal components, averaged over its neighbours. Each gene's rate is linear in that
    state, with loadings shrunk by empirical Bayes, and none at all for a gene that shows no sign of varying.
    The estimate is the posterior mean under a gamma prior about that rate, so well-measured counts hardly move.

    The interval is for the expected count. Its width is calibrated on a tenth of the molecules, held out.

    Args:
        components: Of the cell's state.
        neighbours: Averaged over, three times.
    """

    components: Count = 40
    neighbours: Count = 20

    kinds = ("counts",)
    outputs = ("estimate", "lower", "upper")

    def fit(self, problem: Problem) -> Fit:
        require_memory(16 * problem.values.nnz + 3000 * sum(problem.shape), "this fit", "keep fewer cells")
        model = self._model(problem.values, problem.seed)
        widening = cache(partial(self._widening, problem))
        estimate = Lazy(problem.shape, lambda cells: model.posterior(cells)[0])
        lower, upper = (Lazy(problem.shape, partial(_quantile, model, widening, z)) for z in (-Z_90, Z_90))
        return Fit(
            estimate=estimate, lower=lower, upper=upper, diagnostics={"varying_genes": model.loadings.any(axis=0).sum()}
        )

    def _model(self, counts: sparse.csr_array, seed: int) -> "_Model":
        sizes = counts.sum(axis=1).astype(float)
        sizes = (sizes / sizes.mean()).astype(np.float32)[:, None]
        states = self._states(counts, np.maximum(sizes, 1e-6), generator(seed, "count_model"))
        return _regressed(counts, sizes, states)

    def _states(self, counts: sparse.csr_array, sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Orthonormal under the cells' sizes as weights."""
        anchors = np.sort(rng.permutation(counts.shape[0])[:ANCHORS])
        axes = principal_axes(normalised(counts[anchors], sizes[anchors]).log1p(), self.components, rng, passes=3)
        parts = (
            normalised(counts[cells], sizes[cells]).log1p() @ axes.T for cells in row_blocks(counts.shape, 1 << 26)
        )
        smooth = np.concatenate(list(parts))
        points = smooth[:, : max(self.components // 2, 1)]
        positions, _ = nearest_cells(
            points - points.mean(axis=0), min(self.neighbours, 1 + len(anchors) // 10) + 1, anchors
        )
        weights = np.full(positions.shape, 1 / positions.shape[1], np.float32)
        for _ in range(SMOOTHINGS):
            smooth = graph_of(positions, weights) @ smooth
        states = smooth.astype(float)
        states = (states - np.average(states, 0, sizes[:, 0])) * np.sqrt(sizes)
        left, values, _ = np.linalg.svd(states, full_matrices=False)
        return (left[:, values > 1e-4 * values[0]] / np.sqrt(sizes)).astype(np.float32)

    def _widening(self, problem: Problem) -> float:
        """By how much the posterior's variance falls short of the errors on held-out molecules."""
        some = generator(problem.seed, "calibration").permutation(problem.shape[0])[:ANCHORS]
        training, holdout = validation.hold_out(
            replace(problem, values=problem.values[some], rows=problem.rows[some]), 0.1
        )
        if not (holdout.thinned and len(holdout) and training.values.nnz):
            return 1.0
        model, claimed, seen = self._model(training.values, problem.seed), 1e-9, 0.0
        hidden = sparse.csr_array((holdout.truth, (holdout.rows, holdout.columns)), training.shape)
        for block in row_blocks(training.shape):
            mean, spread = model.posterior(np.arange(len(some))[block])
            expected, test = mean / 9, hidden[block].toarray()
            weight = 1 / (1 + expected) ** 2
            seen += np.sum(weight * ((test - expected) ** 2 - test))
            claimed += np.sum(weight * expected**2 * spread)
        return float(np.clip(seen / claimed, 0.5, 4))


class _Model(NamedTuple):
    counts: sparse.csr_array
    sizes: np.ndarray
    states: np.ndarray
    means: np.ndarray
    loadings: np.ndarray
    doubt: np.ndarray  # the variance of each gene's relative rate that comes of its loadings' errors
    dispersion: np.ndarray

    def posterior(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean of each expected count, and its squared coefficient of variation."""
        rate = 1 + self.states[cells] @ self.loadings
        rate = (rate + np.sqrt(rate**2 + self.doubt)) / 2  # above zero by about as much as it is in doubt
        prior, spread = rate * self.means * self.sizes[cells], self.dispersion + self.doubt
        evidence = 1 + spread * self.counts[cells].toarray()
        return prior * evidence / (1 + spread * prior), spread / evidence


def _regressed(counts: sparse.csr_array, sizes: np.ndarray, states: np.ndarray) -> _Model:
    (cells, genes), count = counts.shape, states.shape[1]
    means, squares = counts.sum(axis=0) / cells, np.zeros(genes)
    for block in row_blocks(counts.shape, 1 << 26):
        squares += counts[block].power(2).T @ (1 / np.maximum(sizes[block, 0], 1e-6))
    level = np.maximum(means, 1e-12).astype(float)
    raw = (counts.T @ states).T / level

    # What the states leave of each gene's Pearson statistic, beyond sampling, is its dispersion.
    freedom = max(cells - count - 1, 1)
    excess = (squares / level - cells * level - level * np.sum(raw**2, axis=0)) / freedom - 1
    error = (2 + 1 / level) / freedom / level**2
    usual = max(np.quantile(excess / level, 0.5, weights=1 / (error + 0.01), method="inverted_cdf"), LEAST_DISPERSION)
    trust = usual**2 / (usual**2 + error)
    dispersion = np.clip(trust * excess / level + (1 - trust) * usual, LEAST_DISPERSION, 10)
    noise = 1 / level + dispersion
    dispersion = np.sqrt(dispersion * np.minimum(dispersion, usual))  # a few bursts inflate a gene's moments

    # A loading's prior variance is a gene's part times a component's part.
    of_gene, of_component = np.ones(genes), np.full((count, 1), float(cells) / 100)
    for _ in range(15):
        kept = of_gene * of_component / (of_gene * of_component + noise)
        of_component = (
            np.sum((kept * raw) ** 2 / of_gene, axis=1, keepdims=True) / kept.sum(axis=1, keepdims=True) + 1e-9
        )
        of_gene = (np.sum(((kept * raw) ** 2 + kept * noise) / of_component, axis=0) + 2) / (count + 2)
    varies = np.sum(kept * (raw**2 / noise - 1), axis=0) > CLEAR_GENE * np.sqrt(2 * np.sum(kept**2, axis=0))
    parts = (
        means,
        kept * raw * varies * (raw**2 > CLEAR_LOADING**2 * noise),
        np.sum(kept, axis=0) * noise / cells,
        dispersion,
    )
    return _Model(counts, sizes, states, *(part.astype(np.float32) for part in parts))


def _quantile(model: _Model, widening: Callable[[], float], z: float, cells: np.ndarray) -> np.ndarray:
    """Of a gamma distribution, by Wilson and Hilferty's cube."""
    mean, spread = model.posterior(cells)
    spread = np.minimum(spread * widening(), 4) / 9
    return mean * np.maximum(1 - spread + z * np.sqrt(spread), 0) ** 3
