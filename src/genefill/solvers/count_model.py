"""A low-rank model of counts on a graph of cells, with a negative binomial likelihood. It stays sparse.

Its constants were developed on the single-cell datasets of docs/results.md, with other masks than are scored there.
"""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from genefill import validation
from genefill.data.blocks import Lazy, row_blocks
from genefill.data.counts import are_molecules
from genefill.data.dataset import Problem
from genefill.data.fit import Fit
from genefill.data.molecules import molecules_in
from genefill.solvers.cell_groups import GroupRates, group_rates
from genefill.solvers.cell_states import SPARSE_BLOCK_ENTRIES, cell_states
from genefill.support.options import Count
from genefill.support.randomness import generator
from genefill.support.resources import require_memory

ANCHORS = 12_000
"""Axes are learnt on, and neighbours looked for among, this many cells. So time is linear in cells."""
BYTES_PER_COUNT = 16
"""The memory that the copies of each non-zero count take."""
BYTES_TO_RECOVER_A_COUNT = 32
"""What a normalised value takes on top of that, in copies by cell and by gene, while its count is recovered."""
BYTES_PER_CELL_OR_GENE = 3000
"""The memory that a cell's states and neighbours, or a gene's loadings, take while they are fitted."""

LEAST_DISPERSION = 0.005
"""Estimates by moments can be negative, and at zero a cell's own count would have no say."""
MOST_DISPERSION = 10
"""Caps the estimate for a gene whose counts are a few bursts."""
DISPERSION_VARIANCE = 0.01
"""Allowed for real differences between genes' dispersions, so that a few deep genes don't decide the usual one."""

FIRST_EXPLAINED_VARIANCE = 0.01
"""Empirical Bayes starts as if each component gave each gene's relative rate this variance."""
EMPIRICAL_BAYES_ROUNDS = 14
"""Updates of the loadings' prior variances. A fixed number keeps the cost small and known."""
PRIOR_COMPONENTS = 2
"""A gene's part of the prior variance is shrunk as if this many more components had shown it to be 1."""
CLEAR_GENE = 4.0
"""In standard errors. A gene whose loadings together fall short of this is taken not to vary."""
CLEAR_LOADING = 2.5
"""In standard errors. Chance loadings, however small, would turn into false calls of differential expression."""

Z_90 = 1.645
"""The standard normal's 95% quantile, which leaves 90% between its two signs."""
CALIBRATION_SHARE = 0.1
"""The share of molecules held out to calibrate the intervals. It is small, so that the model is much the same."""
LEAST_INFLATION = 0.5
"""Calibration is noisy on few counts, so it may at most halve the posterior's variance."""
MOST_INFLATION = 4
"""Likewise, it may at most double the posterior's standard deviation."""
MOST_RELATIVE_VARIANCE = 4
"""Past this, the approximation to a gamma's upper quantile would fall as the variance rose."""

SMALLEST_SIZE = 1e-6
"""Stands in for an empty cell's size in divisions."""
SMALLEST_MEAN = 1e-12
"""Stands in for the mean of a gene with no counts in divisions."""
SMALLEST_VARIANCE = 1e-9
"""Keeps variances that are divided by above zero."""

RECOVERED = "the values are normalised counts: the whole counts were recovered and fitted, and the result scaled back"
MODELLED = (
    "the values are no exact multiples of whole counts, so the value of one molecule was estimated, "
    "and the accuracy is approximate; raw counts are better if you have them"
)


@dataclass(frozen=True)
class CountModel:
    """Each cell's expected counts, given its own counts and those of cells like it.

    Cell c has the relative library size s and the state u: its principal components, averaged over its neighbours.
    Gene g has the mean m, the loadings β and the dispersion φ. Their count x is modelled as::

        x ~ Poisson(λ),   λ ~ Gamma with the mean μ = s·m·(1 + u·β) and the variance v·μ²

    Here v is φ plus the variance that β's errors give to u·β. The loadings are shrunk by empirical Bayes, and are
    all zero for a gene that shows no sign of varying. The estimate is λ's posterior mean, μ·(1 + v·x)/(1 + v·μ), so
    well-measured counts hardly move.

    If the cells have groups, μ is scaled to a group's own counts for the genes that clearly depart from it there.

    The interval is for λ, not for a new count. Its width is calibrated on a tenth of the molecules, held out.
    Being a gamma's, it seldom reaches zero where a gene is off.

    Values that aren't whole, such as RPM or FPKM, are turned into counts first, and the results into their units.

    Args:
        components: The number of principal components, which is the length of u.
        neighbours: The number of cells that a state is averaged over, three times in turn.

    Example:
        >>> import genefill
        >>> counts = [[9, 18, 4], [8, 17, 0], [10, 21, 4], [7, 15, 3]]
        >>> bool(genefill.complete(counts, kind="counts", solver="count_model")[1, 2] > 1)
        True

    It follows no one paper. It takes zeros as counts, and not as holes.
    """

    components: Count = 40
    neighbours: Count = 20

    kinds = ("counts",)
    outputs = ("estimate", "lower", "upper")

    def fit(self, problem: Problem) -> Fit:
        needed = BYTES_PER_COUNT * problem.values.nnz + BYTES_PER_CELL_OR_GENE * sum(problem.shape)
        require_memory(needed, "this fit", "keep fewer cells")
        if are_molecules(problem.values):
            return self._fit_whole_counts(problem)

        require_memory(needed + BYTES_TO_RECOVER_A_COUNT * problem.values.nnz, "this fit", "keep fewer cells")
        counts, units, exact = molecules_in(problem.values)
        fit = self._fit_whole_counts(replace(problem, values=counts))
        return replace(
            fit,
            estimate=units.to_values(fit.estimate),
            lower=units.to_values(fit.lower),
            upper=units.to_values(fit.upper),
            notes=(RECOVERED if exact else MODELLED,),
        )

    def _fit_whole_counts(self, problem: Problem) -> Fit:
        model = self._fit_model(problem)
        # Calibration costs a second fit, so it waits until an interval is read.
        inflation = cache(partial(self._variance_inflation, problem))

        def quantile(z: float, cells: np.ndarray) -> np.ndarray:
            posterior = model.posterior(cells)
            return _gamma_quantile(posterior.mean, posterior.relative_variance * inflation(), z)

        return Fit(
            estimate=Lazy(problem.shape, lambda cells: model.posterior(cells).mean),
            lower=Lazy(problem.shape, partial(quantile, -Z_90)),
            upper=Lazy(problem.shape, partial(quantile, Z_90)),
            diagnostics={"varying_genes": model.genes.loadings.any(axis=0).sum()},
        )

    def _fit_model(self, problem: Problem) -> _Model:
        counts = problem.values
        totals = counts.sum(axis=1).astype(float)
        sizes = (totals / totals.mean()).astype(np.float32)[:, None]
        positive_sizes = np.maximum(sizes, SMALLEST_SIZE)
        rng = generator(problem.seed, "count_model")
        anchors = np.sort(rng.permutation(counts.shape[0])[:ANCHORS])
        states = cell_states(
            counts, positive_sizes, anchors, components=self.components, neighbours=self.neighbours, rng=rng
        )
        model = _Model(counts, sizes, states, _fit_gene_rates(counts, positive_sizes, states))
        if problem.groups is None:
            return model
        by_group = group_rates(counts, problem.groups, model.prior_means, model.genes.dispersion)
        return model._replace(by_group=by_group)

    def _variance_inflation(self, problem: Problem) -> float:
        """The factor by which the posterior's variance falls short of the errors on held-out molecules."""
        cells = generator(problem.seed, "calibration").permutation(problem.shape[0])[:ANCHORS]
        groups = None if problem.groups is None else problem.groups[cells]
        sample = replace(problem, values=problem.values[cells], rows=problem.rows[cells], groups=groups)
        training, holdout = validation.hold_out(sample, CALIBRATION_SHARE)
        if not (len(holdout) and training.values.nnz):
            return 1.0
        model = self._fit_model(training)
        held_out = sparse.csr_array((holdout.truth, (holdout.rows, holdout.columns)), training.shape)
        visible_per_held_out = (1 - CALIBRATION_SHARE) / CALIBRATION_SHARE

        measured_variance = 0.0
        claimed_variance = SMALLEST_VARIANCE
        for block in row_blocks(training.shape):
            posterior = model.posterior(np.arange(block.start, block.stop))
            expected = posterior.mean / visible_per_held_out
            counts = held_out[block].toarray()
            weights = 1 / (1 + expected) ** 2  # Otherwise the few largest counts would decide.
            # A count estimates its own Poisson variance. What is left of the squared error is λ's variance.
            measured_variance += np.sum(weights * ((counts - expected) ** 2 - counts))
            claimed_variance += np.sum(weights * expected**2 * posterior.relative_variance)
        return float(np.clip(measured_variance / claimed_variance, LEAST_INFLATION, MOST_INFLATION))


class _GeneRates(NamedTuple):
    """A gene's relative rate in a cell is 1 + u·β."""

    means: np.ndarray  # m
    loadings: np.ndarray  # β, as components × genes
    rate_variance: np.ndarray  # what the errors of β give to the relative rate
    dispersion: np.ndarray  # φ


class _Posterior(NamedTuple):
    """The gamma distribution of each expected count."""

    mean: np.ndarray
    relative_variance: np.ndarray  # the variance over the squared mean


class _Model(NamedTuple):
    counts: sparse.csr_array
    sizes: np.ndarray
    states: np.ndarray
    genes: _GeneRates
    by_group: GroupRates | None = None

    def prior_means(self, cells: np.ndarray) -> np.ndarray:
        linear_rate = 1 + self.states[cells] @ self.genes.loadings
        # A smooth max(rate, 0), which stays above zero by about as much as the rate is uncertain.
        rate = (linear_rate + np.sqrt(linear_rate**2 + self.genes.rate_variance)) / 2
        if self.by_group is not None:
            rate *= self.by_group.of(cells)
        return rate * self.genes.means * self.sizes[cells]

    def posterior(self, cells: np.ndarray) -> _Posterior:
        prior_mean = self.prior_means(cells)
        prior_relative_variance = self.genes.dispersion + self.genes.rate_variance
        # The count multiplies the gamma's shape by this.
        shape_gain = 1 + prior_relative_variance * self.counts[cells].toarray()
        return _Posterior(
            mean=prior_mean * shape_gain / (1 + prior_relative_variance * prior_mean),
            relative_variance=prior_relative_variance / shape_gain,
        )


def _fit_gene_rates(counts: sparse.csr_array, sizes: np.ndarray, states: np.ndarray) -> _GeneRates:
    """Regress each gene on the cells' states, estimate its dispersion from what is left, and shrink its loadings."""
    cells = counts.shape[0]
    means = counts.sum(axis=0) / cells
    positive_means = np.maximum(means, SMALLEST_MEAN).astype(float)
    # The states are orthonormal under the sizes, so this product is weighted least squares.
    raw_loadings = (counts.T @ states).T / positive_means

    raw_dispersion = _dispersion_by_moments(counts, sizes, positive_means, raw_loadings)
    dispersion, usual_dispersion = _shrink_dispersion(raw_dispersion)
    sampling_variance = 1 / positive_means + dispersion  # of each of a gene's raw loadings

    shares_kept = _empirical_bayes_shares(raw_loadings, sampling_variance, cells)
    is_clear = _clear_loadings(raw_loadings, sampling_variance, shares_kept)
    loadings = np.where(is_clear, shares_kept * raw_loadings, 0)
    rate_variance = np.sum(shares_kept, axis=0) * sampling_variance / cells

    # A few bursts inflate a gene's moments, so a high dispersion is brought halfway to the usual one, in logs.
    robust_dispersion = np.sqrt(dispersion * np.minimum(dispersion, usual_dispersion))
    return _GeneRates(
        means=means.astype(np.float32),
        loadings=loadings.astype(np.float32),
        rate_variance=rate_variance.astype(np.float32),
        dispersion=robust_dispersion.astype(np.float32),
    )


class _RawDispersion(NamedTuple):
    estimate: np.ndarray
    sampling_variance: np.ndarray


def _dispersion_by_moments(
    counts: sparse.csr_array, sizes: np.ndarray, means: np.ndarray, raw_loadings: np.ndarray
) -> _RawDispersion:
    """What the states leave of a gene's Pearson statistic, Σ(x − s·m)²/(s·m), is 1 + m·φ per degree of freedom."""
    cells, genes = counts.shape
    weighted_squares = np.zeros(genes)
    for block in row_blocks(counts.shape, SPARSE_BLOCK_ENTRIES):
        weighted_squares += counts[block].power(2).T @ (1 / sizes[block, 0])
    pearson_statistic = weighted_squares / means - cells * means
    explained = means * np.sum(raw_loadings**2, axis=0)
    degrees_of_freedom = max(cells - len(raw_loadings) - 1, 1)
    excess = (pearson_statistic - explained) / degrees_of_freedom - 1
    # Under Poisson sampling, each term of the statistic has the variance 2 + 1/m.
    return _RawDispersion(excess / means, (2 + 1 / means) / degrees_of_freedom / means**2)


def _shrink_dispersion(raw: _RawDispersion) -> tuple[np.ndarray, float]:
    """Each gene's dispersion, moved toward the usual one as far as it is uncertain; and that usual one."""
    precision = 1 / (raw.sampling_variance + DISPERSION_VARIANCE)
    median = np.quantile(raw.estimate, 0.5, weights=precision, method="inverted_cdf")
    usual = max(median, LEAST_DISPERSION)
    # The prior's standard deviation is taken to be as large as its mean.
    own_weight = usual**2 / (usual**2 + raw.sampling_variance)
    shrunk = own_weight * raw.estimate + (1 - own_weight) * usual
    return np.clip(shrunk, LEAST_DISPERSION, MOST_DISPERSION), usual


def _empirical_bayes_shares(raw_loadings: np.ndarray, sampling_variance: np.ndarray, cells: int) -> np.ndarray:
    """The share of each raw loading that its posterior mean keeps.

    A loading's prior is normal about zero. Its variance is a gene's part times a component's part, and the two
    parts are fitted in turn.
    """
    components, genes = raw_loadings.shape

    def shares_under(prior_variance: np.ndarray) -> np.ndarray:
        return prior_variance / (prior_variance + sampling_variance)

    gene_part = np.ones(genes)
    # The states' squares average 1/cells, so a loading's variance is that many times what it gives to the rate.
    component_part = np.full((components, 1), cells * FIRST_EXPLAINED_VARIANCE)
    shares = shares_under(gene_part * component_part)
    for _ in range(EMPIRICAL_BAYES_ROUNDS):
        squared_means = (shares * raw_loadings) ** 2
        second_moments = squared_means + shares * sampling_variance
        # The components get MacKay's fixed-point update, and the genes get EM's.
        well_determined = shares.sum(axis=1, keepdims=True)
        component_part = np.sum(squared_means / gene_part, axis=1, keepdims=True) / well_determined + SMALLEST_VARIANCE
        gene_sums = np.sum(second_moments / component_part, axis=0)
        gene_part = (gene_sums + PRIOR_COMPONENTS) / (components + PRIOR_COMPONENTS)
        shares = shares_under(gene_part * component_part)
    return shares


def _clear_loadings(raw_loadings: np.ndarray, sampling_variance: np.ndarray, shares_kept: np.ndarray) -> np.ndarray:
    """Which loadings stand out from chance themselves, and belong to a gene that does so too."""
    # For a gene that doesn't vary, each squared z-score has the mean 1 and the variance 2.
    squared_z = raw_loadings**2 / sampling_variance
    gene_statistic = np.sum(shares_kept * (squared_z - 1), axis=0)
    standard_error = np.sqrt(2 * np.sum(shares_kept**2, axis=0))
    gene_varies = gene_statistic > CLEAR_GENE * standard_error
    return gene_varies & (squared_z > CLEAR_LOADING**2)


def _gamma_quantile(mean: np.ndarray, relative_variance: np.ndarray, z: float) -> np.ndarray:
    """The quantile at the normal score z, by Wilson and Hilferty's rule that a gamma's cube root is near normal."""
    root_variance = np.minimum(relative_variance, MOST_RELATIVE_VARIANCE) / 9
    return mean * np.maximum(1 - root_variance + z * np.sqrt(root_variance), 0) ** 3
