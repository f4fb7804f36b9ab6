"""What the other rows of a matrix say of each entry. For what the other columns say, pass the transpose.

Values are standardised. The constants here were chosen on the yeast maps and arrays that docs/results.md names.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from genefill.data.blocks import row_blocks
from genefill.numerics.kernels import raised, tempered
from genefill.numerics.neighbours import best, graph_of, similar_groups
from genefill.solvers.auto.features import Matrices
from genefill.solvers.prior_kernels import mean_of

MOST_ROWS_FOR_DENSE = 2000
"""With more rows than this, a weight for every pair of them costs too much, and each keeps only its nearest."""
NEAREST_KEPT = 60
"""How many it then keeps."""
LARGEST_GROUP = 8000
"""With still more rows, the nearest are looked for only within a group of similar rows, so the time grows in
proportion to their number."""

BROAD_POWER = 3
NARROW_POWER = 8
"""A neighbour's weight is its correlation to one of these powers. The higher leaves only the very nearest."""
PROFILE_POWER = 4
"""The power where one set of weights serves."""
PRIOR_POWER = 3
"""The power on a prior's kernel."""

SHRINKAGE = np.float32(0.02)
"""Added to the weight of the neighbours that have an entry, so that a mean of few is drawn toward 0."""
PRIOR_SHRINKAGE = np.float32(0.1)
"""The same for neighbours in the priors, whose weights aren't scaled to sum to 1."""
SPREAD_PRIOR_ENTRIES = 2
"""A row's spread is drawn toward 1, as if it had this many more entries of that size."""
TINY = np.float32(1e-12)
"""This keeps a row with no neighbour from dividing by zero."""


def row_summaries(values: np.ndarray, estimate: np.ndarray) -> Matrices:
    """How much each row varies, how badly the estimate fits it, and how much of it is observed.

    What counts observed values is relative to the whole matrix here and below. A fold has fewer than the whole, and
    the neural net would otherwise be used outside the range that it was trained on.
    """
    count = np.sum(~np.isnan(values), axis=1, keepdims=True, dtype=np.float32)

    def spread(deviations: np.ndarray) -> np.ndarray:
        squares = np.nansum(deviations**2, axis=1, keepdims=True)
        return np.sqrt((squares + SPREAD_PRIOR_ENTRIES) / (count + SPREAD_PRIOR_ENTRIES))

    return {
        "spread": spread(values),
        "residual spread": spread(values - estimate),
        "relative count": count / count.mean(),
    }


def neighbour_means(values: np.ndarray, estimate: np.ndarray) -> Matrices:
    """For each entry, weighted means of its column over the rows most correlated with its row.

    A `support` is the share of the weight that falls on rows in which the column is observed.
    """
    observed = (~np.isnan(values)).astype(np.float32)
    known = np.nan_to_num(values)
    residuals = observed * (known - estimate)
    correlations = positive_correlations(np.where(observed > 0, known, estimate))
    quantities = {"value": known, "size": np.abs(known), "residual": residuals}

    def means(name: str, power: int) -> Matrices:
        weights = summing_to_one(raised(correlations, power))
        support = weights @ observed + SHRINKAGE
        features = {f"{name} support": support / observed.mean()}
        for quantity, matrix in quantities.items():
            features[f"{name} {quantity}"] = weights @ matrix / support
        return features

    return means("broad neighbours'", BROAD_POWER) | means("nearest neighbours'", NARROW_POWER)


def prior_neighbour_means(values: np.ndarray, kernels: Mapping[str, np.ndarray]) -> Matrices:
    """For each entry, the mean of its column over the genes that the priors put near its row's gene."""
    weights = mean_of(kernels, "near", PRIOR_POWER)
    np.fill_diagonal(weights, 0)
    observed = (~np.isnan(values)).astype(np.float32)
    support = weights @ observed + PRIOR_SHRINKAGE
    return {
        "prior neighbours' log support": np.log(support / observed.mean()),
        "prior neighbours' value": weights @ np.nan_to_num(values) / support,
    }


def neighbours_links(values: np.ndarray, estimate: np.ndarray, links: Matrices) -> Matrices:
    """On a symmetric map, how closely the priors link the genes most correlated with a pair's first to its second."""
    correlations = positive_correlations(np.where(np.isnan(values), estimate, values))
    weights = summing_to_one(raised(correlations, PROFILE_POWER))
    return {f"neighbours' {name}": weights @ matrix for name, matrix in links.items()}


def prior_links(kernels: Mapping[str, np.ndarray], networks: Mapping[str, sparse.csr_array]) -> Matrices:
    """What the priors say of each pair of genes itself: how alike they are, and whether they are linked."""
    links = {name: kernel.copy() for name, kernel in kernels.items()}
    for name, network in networks.items():
        links[f"link in {name}"] = (network + network.T).sign().astype(np.float32).toarray()
    for matrix in links.values():
        np.fill_diagonal(matrix, 0)
    return links


def positive_correlations(filled: np.ndarray) -> Any:
    """Between different rows, with 0 for a negative one. It is sparse if there are many rows."""
    profiles = tempered(filled)
    count = len(profiles)
    if count <= MOST_ROWS_FOR_DENSE:
        return _positive_correlations(profiles, slice(None))

    positions = np.empty((count, NEAREST_KEPT), np.int32)
    weights = np.empty((count, NEAREST_KEPT), profiles.dtype)
    for group in similar_groups(profiles, LARGEST_GROUP):
        members = profiles[group]
        for block in row_blocks((len(group), len(group))):
            nearest = best(_positive_correlations(members, block), NEAREST_KEPT)
            positions[group[block]] = group[nearest.positions]
            weights[group[block]] = nearest.similarity
    return graph_of(positions, weights)


def _positive_correlations(profiles: np.ndarray, block: slice) -> np.ndarray:
    correlations = np.maximum(profiles[block] @ profiles.T, 0)
    np.fill_diagonal(correlations[:, block], 0)
    return correlations


def summing_to_one(weights: Any) -> Any:
    """Each row over its sum. A row of zeros stays so."""
    return weights / (weights.sum(axis=1)[:, None] + TINY)
