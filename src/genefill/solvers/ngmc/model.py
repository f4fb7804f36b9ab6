"""Turn a problem into NG-MC's arrays, and fitted parameters back into an estimate."""

from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from genefill.data.dataset import Lines, Problem
from genefill.numerics.iteration import Iterated
from genefill.numerics.products import for_products
from genefill.numerics.scaling import Scaling
from genefill.solvers.base import symmetrized
from genefill.solvers.ngmc.descent import descend
from genefill.solvers.ngmc.objective import NO_GUIDE, Data, Guide, Parameters
from genefill.support.randomness import generator

MEAN_RANGE = (0.02, 0.98)
"""The scaled data's mean is clipped to this before it sets the intercept, since the link is flat near 0 and 1."""
LEAST_SPREAD = 1e-4
"""A floor on the scaled data's standard deviation, so that constant data get a positive penalty and step size."""
NOISE_SHARE = 0.35
"""The first penalty that is tried, as a share of the one that would shrink a matrix of pure noise to zero."""
START_SHARE = 0.1
"""The size of the random start's entries, as a share of a fitted factor's. It starts near the intercept alone."""


class Settings(NamedTuple):
    """The options that can be chosen on held-out entries."""

    penalty: float
    network_penalty: float
    rank: int


class Model:
    """One problem, ready to be fitted.

    Args:
        scaled_like: The problem whose range is mapped to [0, 1]. Fits of models that share it can start each other.

    Attributes:
        first_penalty: A guess at the penalty, from which the search starts.
        factor_size: About the size of a fitted factor's entries.
    """

    def __init__(
        self, problem: Problem, scaled_like: Problem, *, optimizer: str, learning_rate: float, shuffled: bool
    ) -> None:
        self.problem = problem
        self.optimizer = optimizer
        self.scaling = _to_unit_interval(scaled_like.values)
        scaled = self.scaling.standardize(problem.values)
        mean = np.clip(np.nanmean(scaled), *MEAN_RANGE)
        self.intercept = np.float32(2 * special.logit(mean))
        row_guide, column_guide = _guides(problem, shuffled)
        self.data = jax.device_put(Data(scaled.astype(np.float32), self.intercept, row_guide, column_guide))

        link_slope = float(mean * (1 - mean) / 2)
        spread = max(float(np.nanstd(scaled)), LEAST_SPREAD)
        # This is about the largest singular value of noise with a variance of 1 and the problem's share of holes.
        noise_norm = float(np.sqrt(problem.observed.mean()) * np.sum(np.sqrt(problem.shape)))
        self.first_penalty = NOISE_SHARE * link_slope * spread * noise_norm
        self.factor_size = (spread / link_slope) ** 0.5 / min(problem.shape) ** 0.25
        # Adaptive optimisers normalise the gradient, so their steps have to be given the factors' size.
        self.step_size = learning_rate if optimizer == "sgd" else learning_rate * self.factor_size

    def random_start(self, rank: int) -> Parameters:
        rng = generator(self.problem.seed, "ngmc")
        rows, columns = self.problem.shape
        rank = min(rank, rows, columns)
        size = START_SHARE * self.factor_size
        return Parameters(
            row_factor=size * rng.standard_normal((rows, rank), np.float32),
            column_factor=size * rng.standard_normal((columns, rank), np.float32),
            row_weights=self.data.row_guide.even_weights,
            column_weights=self.data.column_guide.even_weights,
        )

    def minimize(
        self, start: Parameters, settings: Settings, tolerance: float, max_updates: int
    ) -> Iterated[Parameters]:
        """Fit with the penalties of `settings`. The rank is that of the start."""
        return descend(
            self.data,
            start,
            penalty=settings.penalty,
            network_penalty=settings.network_penalty,
            optimizer=self.optimizer,
            step_size=self.step_size,
            tolerance=tolerance,
            max_updates=max_updates,
        )

    def estimate(self, parameters: Parameters) -> np.ndarray:
        product = np.asarray(parameters.row_factor) @ np.asarray(parameters.column_factor).T
        scaled = special.expit((self.intercept + product) / 2)
        if self.problem.symmetric:
            # Only F is guided, so nothing informs an unmeasured gene's H. Its column is copied from its row.
            measured_rows, measured_columns = self.problem.measured
            scaled = np.where(measured_rows[:, None] & ~measured_columns, scaled.T, scaled)
        return self.scaling.restore(symmetrized(self.problem, scaled))

    def weight_tables(self, parameters: Parameters) -> dict[str, pd.DataFrame]:
        """Each gene's weight for each network. On a screen, the library's genes are in a second table."""
        tables = []
        for genes, learnt_weights, guide in (
            (self.problem.rows, parameters.row_weights, self.data.row_guide),
            (self.problem.columns, parameters.column_weights, self.data.column_guide),
        ):
            if guide.networks:
                weights = np.where(guide.learns_weights, learnt_weights, guide.even_weights)
                tables.append(pd.DataFrame(weights, pd.Index(genes, name="gene"), list(self.problem.priors)))
        return dict(zip(("network_weights", "network_weights_library"), tables, strict=False))


def _to_unit_interval(values: np.ndarray) -> Scaling:
    lowest = float(np.nanmin(values))
    highest = float(np.nanmax(values))
    return Scaling(lowest, (highest - lowest) or 1.0)


def _guides(problem: Problem, shuffled: bool) -> tuple[Guide, Guide]:
    """The guides of the rows and of the columns. Samples have none, and a symmetric map's genes need only one."""
    measured_rows, measured_columns = problem.measured
    row_guide = column_guide = NO_GUIDE
    if problem.priors and problem.kind == "interactions":
        row_guide = _guide(problem, problem.rows, measured_rows, shuffled)
    if problem.priors and not problem.symmetric:
        column_guide = _guide(problem, problem.columns, measured_columns, shuffled)
    return row_guide, column_guide


def cut_off(problem: Problem, shuffled: bool) -> Lines:
    """The unmeasured lines that no chain of links joins to a measured gene of their own axis."""

    def on_axis(genes: pd.Index, measured: np.ndarray) -> np.ndarray:
        if not problem.priors:
            return ~measured
        _, components = connected_components(sum(_networks(problem, genes, shuffled)) > 0, directed=False)
        return ~np.isin(components, components[measured])

    measured_rows, measured_columns = problem.measured
    rows = on_axis(problem.rows, measured_rows) if problem.kind == "interactions" else ~measured_rows
    return Lines(rows, on_axis(problem.columns, measured_columns))


def _networks(problem: Problem, genes: pd.Index, shuffled: bool) -> list[Any]:
    if shuffled:
        genes = genes[generator(problem.seed, "shuffle").permutation(len(genes))]
    return [prior.among(genes) for prior in problem.priors.values()]


def _guide(problem: Problem, genes: pd.Index, measured: np.ndarray, shuffled: bool) -> Guide:
    networks = _networks(problem, genes, shuffled)
    is_linked = np.stack([network.sum(axis=1) > 0 for network in networks], axis=1)
    networks_per_gene = is_linked.sum(axis=1, keepdims=True, dtype=np.float32)
    return Guide(
        networks=tuple(for_products(_row_normalized(network)) for network in networks),
        has_neighbour=networks_per_gene > 0,
        even_weights=np.where(is_linked, 1 / np.maximum(networks_per_gene, 1), 0),
        # With nothing measured, a gene's weights would only shrink to zero along with its factor.
        learns_weights=measured[:, None] & (len(networks) > 1),
    )


def _row_normalized(network: sparse.csr_array) -> sparse.csr_array:
    degrees = network.sum(axis=1)
    return sparse.diags_array(1 / np.where(degrees > 0, degrees, 1)) @ network
